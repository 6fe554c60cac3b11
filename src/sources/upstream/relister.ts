import { setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "./connection.ts";
import { reasonOf } from "./errors.ts";
import type { Upstream } from "./upstream.ts";

/** Not every server announces its changes. */
export const relistMs: number = 5 * 60_000;
/** The minimum delay before the lists are read again. */
const minDelayMs = 200;
/** The delay is ten times what the last read took, up to this. */
const maxDelayMs = 10_000;
/** How long a result with links waits for a list that is being read. */
const linkWaitMs = 1000;

/** Reads a server's lists, one read at a time so that an older list never replaces a newer. */
export class Relister {
  readonly #upstream: Upstream;
  readonly #live: () => Connection | undefined;
  readonly #read: (connection: Connection) => Promise<void>;
  #reading: Promise<unknown> = Promise.resolve();
  #due?: Promise<void>;
  #delayMs = minDelayMs;

  constructor(upstream: Upstream, live: () => Connection | undefined, read: (connection: Connection) => Promise<void>) {
    this.#upstream = upstream;
    this.#live = live;
    this.#read = read;
  }

  now(connection: Connection): Promise<void> {
    const read = this.#reading.then(() => this.#read(connection));
    this.#reading = read.catch(() => undefined);
    return read;
  }

  /** Merges the requests that come before the read begins. */
  soon(): void {
    this.#due ??= sleep(this.#delayMs, undefined, { ref: false }).then(async () => {
      await this.#reading;
      this.#due = undefined;
      const connection = this.#live();
      if (!connection) return;
      const began = performance.now();
      await this.now(connection).catch((error: unknown) => {
        if (!connection.isOpen) return;
        const { name, settings, log, scrubber } = this.#upstream;
        // What a server answers one person is not for the log.
        const reason = settings.perUser ? "" : `: ${reasonOf(error)}`;
        log.warn(scrubber.scrub(`The tools of ${name} stay as they were, as listing failed${reason}.`));
        connection.check();
      });
      this.#delayMs = Math.min(maxDelayMs, Math.max(minDelayMs, 10 * (performance.now() - began)));
    });
  }

  /** Waits briefly for a read that is due or under way. */
  async caughtUp(): Promise<void> {
    await Promise.race([this.#due ?? this.#reading, sleep(linkWaitMs, undefined, { ref: false })]);
  }

  async finished(): Promise<void> {
    await this.#reading;
  }
}
