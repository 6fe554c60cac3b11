import { realpathSync, statSync } from "node:fs";
import type { OwnFiles } from "./confinement.ts";

/** One of the gateway's own files or folders, as it is now. */
export interface OwnFile {
  readonly real: string;
  readonly isSecret: boolean;
  readonly isFolder: boolean;
  /** Changes when the file is replaced, which takes any mount off it. An inode's number alone is soon reused. */
  readonly identity: string;
}

/** Finds those that exist. It is synchronous, so that no message is passed on between a change and the response to it. */
export function survey({ secret, code }: Pick<OwnFiles, "secret" | "code">): OwnFile[] {
  const found = [...code.flatMap((path) => inspect(path, false)), ...secret.flatMap((path) => inspect(path, true))];
  return [...new Map(found.map((file) => [file.real, file])).values()];
}

/** Returns a cheap test of whether any of these files has been replaced since the last test. */
export function replacementTest(paths: readonly string[]): () => boolean {
  let last = "";
  return () => {
    const before = last;
    last = "";
    for (const path of paths) {
      try {
        const { ino, birthtimeMs } = statSync(path);
        last += `${ino} ${birthtimeMs} `;
      } catch {
        // It is gone, which counts as a change.
      }
    }
    return last !== before;
  };
}

function inspect(path: string, isSecret: boolean): OwnFile[] {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (!stats) return [];
    const real = realpathSync.native(path);
    return [{ real, isSecret, isFolder: stats.isDirectory(), identity: `${stats.ino} ${stats.birthtimeNs} ${real}` }];
  } catch {
    // What the gateway's account cannot reach, a server cannot either.
    return [];
  }
}
