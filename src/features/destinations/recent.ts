import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../lib/log.ts";
import { overflowed, ranCommand } from "../../model/destination.ts";
import type { Seen } from "../../policy/destinations/sightings.ts";
import type { Store } from "../../store/store.ts";
import { liveServers } from "../durable/deployment/servers.ts";
import { batchOf, sizePerTurn } from "./batch.ts";
import type { Batch, History } from "./history.ts";

/** The topic under which a server asks the others to store what they hold. */
const flushTopic = "destination-history";
const flushMs = 2000;
const replicaWaitMs = 300;
const maxResults = 200;
/** In characters: of one result, of one caller's results, and of everyone's. */
const maxResultSize = 1_000_000;
const maxCallerSize = 2_000_000;
const maxTotalSize = 16_000_000;
/** What an entry costs besides its text. */
const entrySize = 200;
const maxUnstoredSize = 16_000_000;
/** A caller's stored history is trimmed after this many characters, where a batch counts as at least a twentieth. */
const trimEverySize = 100_000;

/** One caller's latest calls. */
class CallerLog {
  /** Oldest first. The last `unstoredCount` have not been stored. */
  readonly results: Seen[] = [];
  unstoredCount = 0;
  size = 0;
  /** The arguments of writes, each with the time at which it was first sent. */
  writes = new Map<string, number>();
  writesSize = 0;
  marks = new Map<string, number>();
  untrimmedSize = trimEverySize;
}

/**
 * Keeps each caller's latest results and writes in memory, which costs a call next to nothing. They are read for
 * addresses, and those are stored, only when something asks or a timer is due. So few of a fast caller's results are read.
 */
export class RecentCalls {
  readonly #history: History;
  readonly #store: Store;
  readonly #log: Log;
  readonly #followsLinks: () => boolean;
  /** Least recently stored first. */
  readonly #callers = new Map<string, CallerLog>();
  readonly #changed = new Map<string, CallerLog>();
  readonly #flushing = new Map<string, Promise<void>>();
  #totalSize = 0;
  #timer?: NodeJS.Timeout;
  #unsubscribe?: () => void;
  #isDue = false;
  #isClosed = false;

  /** `followsLinks` says whether any read could follow a result's links. */
  constructor(history: History, { store, log }: { store: Store; log: Log }, followsLinks: () => boolean) {
    this.#history = history;
    this.#store = store;
    this.#log = log;
    this.#followsLinks = followsLinks;
  }

  addResult(owner: string, result: Seen): void {
    const seen = sizeOf(result) > maxResultSize ? shortened(result) : result;
    const caller = this.#change(owner);
    const { results } = caller;
    results.push(seen);
    let change = sizeOf(seen);
    while (results.length > maxResults || caller.size + change > maxCallerSize)
      change -= sizeOf(results.shift() as Seen);
    caller.unstoredCount = Math.min(caller.unstoredCount + 1, results.length);
    caller.size += change;
    this.#totalSize += change;
    if (this.#totalSize > 2 * maxTotalSize) this.#flushSoon();
  }

  /** Call it before the write runs. `runsCommand` says that it can put any text in the workspace. */
  addWrite(owner: string, sentJson: string, at: number, runsCommand: boolean): void {
    const caller = this.#change(owner);
    if (runsCommand && !caller.marks.has(ranCommand)) caller.marks.set(ranCommand, at);
    if (caller.writes.has(sentJson)) return;
    if (caller.writesSize > maxUnstoredSize) caller.marks.set(overflowed, 0);
    else caller.writes.set(sentJson, at);
    caller.writesSize += sentJson.length;
    if (caller.writesSize > maxResultSize) this.#flushSoon();
  }

  resultsOf(owner: string): readonly Seen[] {
    return this.#callers.get(owner)?.results ?? [];
  }

  /** Stores what this process holds of a caller. Rejects if it cannot. */
  async flush(owner: string): Promise<void> {
    for (let earlier = this.#flushing.get(owner); earlier; earlier = this.#flushing.get(owner)) {
      await earlier.catch(() => undefined);
      if (!this.#changed.has(owner) && !this.#flushing.has(owner)) return;
    }
    if (this.#changed.has(owner)) await this.#start([owner]);
  }

  /** Asks the other servers on the store, if there are any, to store what they hold, and gives them time to. */
  async waitForReplicas(): Promise<void> {
    if ((await liveServers(this.#store)).length < 2) return;
    await this.#store.changes.publish(flushTopic);
    await sleep(replicaWaitMs);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#unsubscribe?.();
    clearTimeout(this.#timer);
    await Promise.allSettled(this.#flushing.values());
    await this.#flushAll();
  }

  #change(owner: string): CallerLog {
    const changed = this.#changed.get(owner);
    if (changed) return changed;
    this.#unsubscribe ??= this.#store.changes.subscribe(flushTopic, () => this.#flushSoon());
    const caller = this.#callers.get(owner) ?? new CallerLog();
    this.#callers.delete(owner);
    this.#callers.set(owner, caller);
    this.#changed.set(owner, caller);
    this.#schedule();
    return caller;
  }

  #schedule(): void {
    if (!this.#isClosed) this.#timer ??= setTimeout(() => void this.#flushAll(), flushMs).unref();
  }

  #flushSoon(): void {
    if (this.#isClosed || this.#isDue) return;
    this.#isDue = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#flushAll(), 20).unref();
  }

  async #flushAll(): Promise<void> {
    this.#timer = undefined;
    const wasDue = this.#isDue;
    this.#isDue = false;
    const owners = [...this.#changed.keys()].filter((owner) => !this.#flushing.has(owner));
    if (owners.length < this.#changed.size) wasDue ? this.#flushSoon() : this.#schedule();
    // A caller with long arguments is stored by itself, so that it holds up nobody else.
    const isHeavy = (owner: string): boolean => (this.#changed.get(owner)?.writesSize ?? 0) > sizePerTurn;
    const groups = [owners.filter((owner) => !isHeavy(owner)), ...owners.filter(isHeavy).map((owner) => [owner])];
    await Promise.all(groups.map((group) => this.#start(group))).catch((err: unknown) =>
      this.#log.warn({ err }, "The addresses in recent calls could not be stored."),
    );
    for (const [owner, { size }] of this.#callers) {
      if (this.#totalSize <= maxTotalSize) break;
      if (this.#changed.has(owner) || this.#flushing.has(owner)) continue;
      this.#callers.delete(owner);
      this.#totalSize -= size;
    }
  }

  #start(owners: readonly string[]): Promise<void> {
    const flushing = this.#storeAll(owners).finally(() => {
      for (const owner of owners) this.#flushing.delete(owner);
    });
    for (const owner of owners) this.#flushing.set(owner, flushing);
    return flushing;
  }

  async #storeAll(owners: readonly string[]): Promise<void> {
    const taken = owners.map((owner) => {
      const caller = this.#changed.get(owner) as CallerLog;
      const { writes, marks } = caller;
      const results = caller.results.slice(caller.results.length - caller.unstoredCount);
      Object.assign(caller, { writes: new Map(), marks: new Map(), writesSize: 0, unstoredCount: 0 });
      this.#changed.delete(owner);
      return { owner, caller, writes, marks, results };
    });
    let sizes: number[];
    try {
      const batches: Batch[] = [];
      for (const calls of taken) batches.push(await batchOf(calls, this.#followsLinks));
      sizes = await this.#history.append(batches);
    } catch (error) {
      // A lost link only makes a human be asked. A lost write could let a planted value through, so writes are kept.
      for (const { owner, writes, marks } of taken.filter(({ writes, marks }) => writes.size + marks.size > 0)) {
        for (const [json, at] of writes) this.addWrite(owner, json, at, false);
        for (const [mark, at] of marks) this.#change(owner).marks.set(mark, at);
      }
      throw error;
    }
    for (const [index, { owner, caller }] of taken.entries()) {
      if (sizes[index]) caller.untrimmedSize += Math.max(sizes[index], trimEverySize / 20);
      if (!sizes[index] || caller.untrimmedSize < trimEverySize) continue;
      caller.untrimmedSize = 0;
      await this.#history.trim(owner);
    }
  }
}

function sizeOf({ text, sentJson }: Seen): number {
  return text.length + sentJson.length + entrySize;
}

/** A slice would keep the whole text alive, so it is copied. Without the arguments, an echo of them cannot be told. */
function shortened(seen: Seen): Seen {
  const half = maxResultSize / 2;
  const text = Buffer.from(seen.text.slice(0, half)).toString();
  return seen.sentJson.length > half ? { ...seen, text, sentJson: "{}", isError: true } : { ...seen, text };
}
