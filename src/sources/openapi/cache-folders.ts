import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Config } from "../../config/load.ts";

/** Where converted documents are kept: in the project, or in the user's cache if the project cannot be written. */
export function cacheFolders({ file, folder }: Pick<Config, "file" | "folder">): string[] {
  return [...(file ? [join(folder, ".toolkeep", "cache")] : []), ...userCacheFolder()];
}

/** Empty if there is none. */
export function userCacheFolder(): string[] {
  try {
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolkeep");
    return isAbsolute(folder) ? [folder] : [];
  } catch {
    // A container's user may have no home.
    return [];
  }
}
