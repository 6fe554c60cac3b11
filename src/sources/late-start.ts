import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SealedCache } from "../lib/sealed-cache.ts";
import type { Project } from "../project.ts";
import type { SourceManager } from "./manager.ts";
import { cacheFolders } from "./openapi/cache-folders.ts";
import type { SourceSpec } from "./type.ts";
import { sourcesIn } from "./types.ts";

/** How long a source that let a client wait in vain is not waited for. */
const memoMs = 24 * 3_600_000;
/** A client that leaves after waiting this long has run out of time. The shortest limit that clients have is 5 s. */
const gaveUpMs = 4000;

/**
 * Holds a client's first lists until the sources that were slow to start have had their first attempt, since many
 * clients list only once. A source that was waited for in vain is remembered, so that it delays one start and not all.
 */
export class LateStart {
  readonly #sources: SourceManager;
  readonly #log: Project["log"];
  /** When each source was waited for in vain, or 0 if it has started in time since. */
  readonly #memo: SealedCache<number>;
  readonly #stop = new AbortController();
  readonly #awaited: Promise<unknown>;
  readonly #watches: Promise<void>[] = [];
  #askedAt?: number;

  constructor({ config, store, log, sources }: Project & { sources: SourceManager }, waitSeconds: number) {
    const folders = store.isDurable ? cacheFolders(config).map((folder) => join(folder, "late")) : [];
    const limits = { maxEntries: 256, maxBytes: 2 ** 20, maxAgeMs: memoMs };
    this.#memo = new SealedCache(folders, store.cipher.derive("late sources"), limits);
    this.#sources = sources;
    this.#log = log;
    const { signal } = this.#stop;
    const deadline = sleep(waitSeconds * 1000, undefined, { signal }).catch(() => undefined);
    const remote = waitSeconds > 0 ? sourcesIn(config.settings).filter(({ isRemote }) => isRemote) : [];
    this.#awaited = Promise.all(remote.map((spec) => this.#await(spec, deadline)));
  }

  /** Resolves when there is nothing more to wait for, at most `waitSeconds` after this was made. */
  async wait(): Promise<void> {
    this.#askedAt ??= performance.now();
    await this.#awaited;
  }

  /** Ends the wait, and stores what it has shown. */
  async close(): Promise<void> {
    this.#stop.abort();
    await this.#awaited;
    await Promise.all(this.#watches);
  }

  async #await({ name, settings }: SourceSpec, deadline: Promise<unknown>): Promise<void> {
    const key = JSON.stringify([name, settings]);
    const started = this.#sources.started((each) => each === name);
    const wasStarting = this.#stateOf(name) === "starting";
    const { value: missedAt = 0 } = await this.#memo.find(key).next();
    const isSkipped = Math.abs(Date.now() - missedAt) < memoMs;
    const ended = Promise.race([started, deadline]);
    this.#watches.push(
      ended.then(async () => {
        if (this.#stateOf(name) === "ready") return missedAt ? this.#memo.set(key, 0) : undefined;
        if (isSkipped || !wasStarting || this.#hasLeftEarly()) return;
        this.#log.warn(`${name} was not ready for the client's first list. For a day, no start will wait for it.`);
        await this.#memo.set(key, Date.now());
      }),
    );
    if (!isSkipped) await ended;
  }

  #stateOf(name: string): string | undefined {
    return this.#sources.statuses().find((status) => status.name === name)?.state;
  }

  /** A client that was only checking the connection shows nothing about a source. */
  #hasLeftEarly(): boolean {
    return this.#stop.signal.aborted && performance.now() - (this.#askedAt ?? Infinity) < gaveUpMs;
  }
}
