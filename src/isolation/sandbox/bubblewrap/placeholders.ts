import { createHash } from "node:crypto";
import { once } from "node:events";
import { lstat, mkdir, rm, rmdir, writeFile } from "node:fs/promises";
import { createServer, type Server } from "node:net";
import { basename, dirname, extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FairQueue, type Requester } from "../../../lib/fair-queue.ts";
import { explainFor } from "../../paths/errors.ts";
import { isWithin } from "../../paths/links.ts";
import type { Workspace } from "../../paths/workspace.ts";

interface Command extends Requester {
  workspace: Workspace;
  writable: boolean;
}

/** One queue per workspace. The lock is not fair, so this process's callers queue before they try it. */
const queues = new Map<string, FairQueue>();

/**
 * A mount can hide only a path that exists, so each missing private path gets an empty placeholder while a command may
 * write. `job` gets the paths to hide. Removing a placeholder would expose it in other sandboxes, so such commands run
 * one at a time, across processes too.
 */
export function withPlaceholders<Value>(command: Command, job: (covered: string[]) => Promise<Value>): Promise<Value> {
  const { workspace } = command;
  if (workspace.hiddenIn().length === 0) return job([]);
  const queue = queues.get(workspace.root) ?? new FairQueue(1);
  queues.set(workspace.root, queue);
  return queue.run(command, () => underLock(command, job));
}

async function underLock<Value>(
  { workspace, writable, signal }: Command,
  job: (covered: string[]) => Promise<Value>,
): Promise<Value> {
  const lock = await takeTurn(workspace.root, signal);
  const [covered, placed]: [Set<string>, string[]] = [new Set(), []];
  try {
    for (const path of workspace.hiddenIn()) {
      if ([...covered].some((other) => isWithin(other, path))) continue;
      const top = await firstInAFolder(path);
      if (!(await lstat(top).catch(() => undefined))) {
        if (!writable) continue;
        await place(top, top !== path).catch(explainFor(workspace.nameOf(dirname(top))));
        placed.push(top);
      }
      covered.add(top);
    }
    return await job([...covered]);
  } finally {
    await Promise.allSettled(placed.map(removeIfBlank));
    lock.close();
  }
}

/** The path, or the nearest one above it, whose folder exists. */
async function firstInAFolder(path: string): Promise<string> {
  const parent = await lstat(dirname(path)).catch(() => undefined);
  return parent?.isDirectory() ? path : firstInAFolder(dirname(path));
}

/** Creates a file or a folder, whichever the gateway expects to find there. An import would load a blank file, and skips a folder. */
function place(path: string, isAbove: boolean): Promise<void> {
  const isImportable = /\.([cm]?[jt]sx?|json|node)$/.test(path) && basename(path) !== "package.json";
  const isFile = !isAbove && !isImportable && (extname(path) !== "" || basename(path) === ".env");
  return isFile ? writeFile(path, blankFor(path), { flag: "wx", mode: 0o600 }) : mkdir(path);
}

function blankFor(path: string): string {
  return extname(path) === ".json" ? "{}" : "";
}

async function removeIfBlank(path: string): Promise<void> {
  const stats = await lstat(path);
  if (stats.isDirectory()) await rmdir(path);
  else if (stats.size === blankFor(path).length) await rm(path);
}

/** The lock is a name among Linux's abstract sockets, which the kernel frees when its holder dies. */
async function takeTurn(root: string, signal: AbortSignal): Promise<Server> {
  const path = `\0toolkeep-${createHash("sha256").update(root).digest("hex")}`;
  for (;;) {
    const lock = createServer((socket) => socket.destroy()).listen({ path, exclusive: true });
    try {
      await once(lock, "listening");
      return lock;
    } catch (error) {
      if (Object(error).code !== "EADDRINUSE") throw error;
    }
    await sleep(25, undefined, { signal });
  }
}
