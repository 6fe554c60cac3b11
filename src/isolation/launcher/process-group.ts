import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";

const isWindows = process.platform === "win32";
const graceMs = 1000;

/** Kills the group when its stdin closes, which happens however Toolkeep exits. */
const watchdogScript = 'read -r _; kill -s TERM -- "-$0" && { sleep 1; kill -s KILL -- "-$0"; }';

export interface Program {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
}

/** A program and all that it starts, such as `npx` and its server. None of them outlives the program, or us. */
export class ProcessGroup {
  readonly leader: ChildProcessWithoutNullStreams;
  /** Resolves to how the program ended, after its output is read and its group is killed. */
  readonly ended: Promise<string>;
  readonly #isSandbox: boolean;
  #isGone = false;
  #wasAskedToEnd = false;
  #killedBecause?: string;

  /** `sandboxStdio` is given when the program is bubblewrap, and has its descriptors from 3 on. */
  constructor({ command, args, ...options }: Program, sandboxStdio?: readonly ("pipe" | "ipc" | "ignore")[]) {
    this.#isSandbox = sandboxStdio !== undefined;
    this.leader = spawn(command, args, {
      ...options,
      stdio: ["pipe", "pipe", "pipe", ...(sandboxStdio ?? [])],
      detached: !isWindows,
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    for (const stream of this.leader.stdio ?? []) stream?.on("error", () => undefined);
    this.ended = this.#follow(isWindows ? undefined : watch(this.leader));
  }

  /** Closes its stdin, then sends SIGTERM, then SIGKILL. */
  async end(isGraceful: boolean): Promise<void> {
    this.leader.stdin?.end();
    const ask = setTimeout(() => this.#signal("SIGTERM"), isGraceful ? graceMs : 0);
    const force = setTimeout(() => this.#signal("SIGKILL"), isGraceful ? 2 * graceMs : graceMs);
    await this.ended;
    clearTimeout(ask);
    clearTimeout(force);
  }

  /** Ends it at once, and discards the output that has not been read. */
  kill(because: string): void {
    this.#killedBecause ??= because;
    this.#signal("SIGKILL");
    this.leader.stdout.destroy();
    this.leader.stderr.destroy();
  }

  /** Keeps it from running until `work` is done. */
  async whileStopped(work: () => Promise<void>): Promise<void> {
    this.#signal("SIGSTOP");
    await work();
    this.#signal("SIGCONT");
  }

  async #follow(watchdog: ChildProcess | undefined): Promise<string> {
    const { leader } = this;
    const drained = new Promise((resolve) => leader.once("close", resolve));
    const how = await new Promise<string>((resolve) => {
      leader.on("error", (error) => resolve(`could not be started (${error.message})`));
      leader.once("exit", (code, signal) => resolve(this.#describeExit(code, signal)));
    });
    // Bubblewrap ends on SIGTERM at once, while the program in it may still be saving its work.
    const waitMs = this.#wasAskedToEnd ? graceMs : graceMs / 2;
    if (!this.#wasAskedToEnd) this.#signal("SIGTERM");
    await Promise.race([drained, sleep(waitMs, undefined, { ref: false })]);
    this.#signal("SIGKILL");
    this.#isGone = true;
    for (const stream of leader.stdio ?? []) stream?.destroy();
    if (watchdog?.kill("SIGKILL")) await new Promise((resolve) => watchdog.once("close", resolve));
    return how;
  }

  #describeExit(code: number | null, signal: NodeJS.Signals | null): string {
    if (this.#killedBecause) return `was stopped because ${this.#killedBecause}`;
    // Bubblewrap reports a signal as a shell does.
    const relayed = this.#isSandbox && Object.entries(constants.signals).find(([, number]) => 128 + number === code);
    const name = relayed ? relayed[0] : signal;
    return name ? `was ended by ${name}` : `exited with status ${code}`;
  }

  #signal(signal: NodeJS.Signals): void {
    this.#wasAskedToEnd ||= signal === "SIGTERM";
    const { pid, exitCode } = this.leader;
    if (pid === undefined || this.#isGone) return;
    try {
      if (!isWindows) process.kill(-pid, signal);
      else if (exitCode === null) spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    } catch {
      // The group is empty, and its id may be reused.
      this.#isGone = true;
    }
  }
}

function watch({ pid }: ChildProcess): ChildProcess | undefined {
  if (pid === undefined) return undefined;
  return spawn("/bin/sh", ["-c", watchdogScript, String(pid)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: process.env.PATH },
  }).on("error", () => undefined);
}
