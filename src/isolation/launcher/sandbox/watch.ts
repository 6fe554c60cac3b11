import { spawn } from "node:child_process";
import { once } from "node:events";
import { type FSWatcher, watch } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { isWithin } from "../../paths/links.ts";
import type { ProcessGroup } from "../process-group.ts";
import type { Confinement } from "./confinement.ts";
import { type OwnFile, replacementTest, survey } from "./own-files.ts";
import type { View } from "./view.ts";

/** For what no folder's watcher reports, such as a path that a changed config adds. */
const pollMs = 3000;

export interface Sandbox {
  readonly group: ProcessGroup;
  /** Its first process. */
  readonly pid: Promise<number>;
  readonly view: View;
  /** The gateway's files as they were when its mounts were chosen. */
  readonly own: readonly OwnFile[];
}

/**
 * Keeps the gateway's own files guarded while a sandbox runs. A mount guards only the file that it was put on, not one
 * that is made later or renamed over it. So a new secret kills the server, whose unread output is dropped and which is
 * started again with the secret hidden. New code is made read-only while the server is stopped.
 */
export function keepGuarded({ group, pid, view, own }: Sandbox, confinement: Confinement): void {
  let known = own;
  let mounting = Promise.resolve();

  /** Whether only a mount on the file itself guards it. */
  function dependsOnMount(file: OwnFile): boolean {
    const covers = (other: OwnFile): boolean =>
      other.real !== file.real && isWithin(other.real, file.real) && (other.isSecret || !file.isSecret);
    return view.exposes(file) && !known.some(covers);
  }

  function check(): void {
    const before = new Set(known.map(({ identity }) => identity));
    known = survey(confinement.ownFiles());
    const exposed = known.filter((file) => !before.has(file.identity) && dependsOnMount(file));
    const [first] = [...exposed.filter(({ isSecret }) => isSecret), ...exposed];
    if (!first) return;
    const kill = (): void => {
      const because = `${first.real} was made or replaced`;
      group.kill(because);
      confinement.warn(`It is restarted so that its sandbox guards the new file: ${because}.`);
    };
    if (first.isSecret) kill();
    else {
      const remount = async (): Promise<void> => mountReadOnly(confinement.bubblewrap, await pid, exposed);
      mounting = mounting.then(() => group.whileStopped(remount)).catch(kill);
    }
  }

  const { secret, replaceable, code, mayBeSecret } = confinement.ownFiles();
  const paths = [...secret, ...code, ...own.map(({ real }) => real)];
  const names = new Set(paths.map((path) => basename(path)));
  const watchers = [...new Set(paths.map(dirname))].flatMap((folder) =>
    watchNames(folder, (name) => (names.has(name) || mayBeSecret(name)) && check()),
  );
  // Output can arrive before the watcher's event does, so each piece waits for a look at the likeliest files.
  const fragile = (path: string): boolean => survey({ secret: [path], code: [] }).some(dependsOnMount);
  const wasReplaced = replacementTest(replaceable.filter(fragile));
  const { stdout } = group.leader;
  const { push } = stdout;
  stdout.push = (chunk) => {
    if (wasReplaced()) check();
    return !stdout.destroyed && push.call(stdout, chunk);
  };
  const poll = setInterval(check, pollMs).unref();
  void group.ended.then(() => {
    clearInterval(poll);
    for (const watcher of watchers) watcher.close();
  });
  check();
}

/** Reports each name that comes or goes in a folder. One that cannot be watched is left to the poll. */
function watchNames(folder: string, listener: (name: string) => unknown): FSWatcher[] {
  try {
    const watcher = watch(folder, { persistent: false }, (event, name) => event === "rename" && name && listener(name));
    return [watcher.on("error", () => undefined)];
  } catch {
    return [];
  }
}

/** Bubblewrap joins the sandbox's user namespace with the right to mount, and `nsenter` its mount namespace. */
async function mountReadOnly(bubblewrap: string, pid: number, files: readonly OwnFile[]): Promise<void> {
  const script = 'for path; do mount --rbind -o ro,nosuid,nodev "$path" "$path" || exit; done';
  const users = await open(`/proc/${pid}/ns/user`);
  try {
    const args = [
      ...["--userns", "3", "--cap-add", "ALL", "--dev-bind", "/", "/", "--setenv", "PATH", "/usr/bin:/bin"],
      ...["nsenter", `--mount=/proc/${pid}/ns/mnt`, "sh", "-c", script, "sh", ...files.map(({ real }) => real)],
    ];
    const [status] = await once(
      spawn(bubblewrap, args, {
        env: { PATH: process.env.PATH },
        stdio: ["ignore", "ignore", "ignore", users.fd],
        timeout: 10_000,
      }),
      "exit",
    );
    if (status !== 0) throw new Error("The mount failed.");
  } finally {
    await users.close();
  }
}
