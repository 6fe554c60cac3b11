import { statSync } from "node:fs";

/** Changes when a file is written, replaced, created or removed, and when a link on its path is repointed. */
export function fileVersion(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return "";
  }
}
