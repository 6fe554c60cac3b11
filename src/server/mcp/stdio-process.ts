import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";

/**
 * Tools share their process's descriptors 0 and 1 with every program that they start, and Node cannot move a
 * descriptor. So a stdio server runs in a child process, which has the client's streams under other numbers.
 */
const fds = { input: 3, output: 4, lifeline: 5 };
const childMarker = "TOOLKEEP_STDIO_CHILD";

export interface ClientStreams {
  readonly input: Readable;
  readonly output: Writable;
}

/** What the parent asks of the child, by closing the lifeline or writing to it. */
interface ParentRequests {
  readonly stopRequested: Promise<unknown>;
  onReloadRequest(listener: () => void): void;
}

/** In the child, returns the client's streams and the parent's requests. */
export function inheritedStreams(): (ClientStreams & ParentRequests) | undefined {
  if (!process.env[childMarker]) return undefined;
  delete process.env[childMarker];
  const lifeline = new Socket({ fd: fds.lifeline, writable: false }).resume();
  return {
    input: asSocket({ fd: fds.input, writable: false }) ?? createReadStream("", { fd: fds.input }),
    output: asSocket({ fd: fds.output, readable: false }) ?? createWriteStream("", { fd: fds.output }),
    stopRequested: new Promise((resolve) => lifeline.on("close", resolve).on("error", resolve)),
    onReloadRequest: (listener) => void lifeline.on("data", listener),
  };
}

/** Returns `undefined` for a file or a terminal. */
function asSocket(options: ConstructorParameters<typeof Socket>[0]): Socket | undefined {
  try {
    return new Socket(options);
  } catch {
    return undefined;
  }
}

/**
 * Runs this same command as that child, and gives its exit code. SIGHUP asks it to reload its config. Another signal
 * asks it to end, and a second one kills it.
 */
export async function runInChild(): Promise<number> {
  // The child has the same flags, and needs the debugger's port.
  if (process.features.inspector) (await import("node:inspector")).close();
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, [childMarker]: "1" },
    stdio: ["ignore", 2, 2, 0, 1, "pipe"],
    windowsHide: true,
  });
  const lifeline = child.stdio.at(fds.lifeline) as Socket | undefined;
  // Not forwarded as a signal: Ctrl-C reaches the child too, and two signals would kill it.
  const stop = (): unknown => (lifeline?.destroyed ? child.kill("SIGKILL") : lifeline?.destroy());
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, stop);
  // A write fails only when the child has ended, which the exit below reports.
  lifeline?.on("error", () => undefined);
  process.on("SIGHUP", () => lifeline?.write("\n"));
  const [code] = await once(child, "exit");
  return code ?? 1;
}
