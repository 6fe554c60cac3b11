import { LRUCache } from "lru-cache";
import { callerKey, type Principal } from "../../model/principal.ts";

export interface Bounds<Value> {
  readonly max: number;
  /** Stops one caller from evicting everyone else's entries. */
  readonly maxPerCaller: number;
  /** Called when a value is evicted, replaced or cleared. */
  onDrop(value: Value): void;
}

interface Entry<Value> {
  readonly owner: string;
  readonly id: string;
  readonly value: Value;
  usedAt: number;
}

/** An LRU map whose entries are visible only to the caller that stored them. */
export class PerCaller<Value> {
  readonly #bounds: Bounds<Value>;
  readonly #byOwner = new Map<string, Map<string, Entry<Value>>>();
  readonly #all: LRUCache<Entry<Value>, true>;
  #uses = 0;

  constructor(bounds: Bounds<Value>) {
    this.#bounds = bounds;
    this.#all = new LRUCache({
      max: bounds.max,
      dispose: (_, { owner, id, value }, reason) => {
        const own = this.#byOwner.get(owner);
        own?.delete(id);
        if (own?.size === 0) this.#byOwner.delete(owner);
        if (reason === "evict") bounds.onDrop(value);
      },
    });
  }

  get(caller: Principal, id: string): Value | undefined {
    const entry = this.#byOwner.get(callerKey(caller))?.get(id);
    if (!entry) return undefined;
    entry.usedAt = ++this.#uses;
    this.#all.get(entry);
    return entry.value;
  }

  set(caller: Principal, id: string, value: Value): void {
    const owner = callerKey(caller);
    const displaced = this.#displacedBy(owner, id);
    if (displaced) this.#all.delete(displaced);
    const entry = { owner, id, value, usedAt: ++this.#uses };
    this.#all.set(entry, true);
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Map()).set(id, entry));
    if (displaced) this.#bounds.onDrop(displaced.value);
  }

  take(caller: Principal, id: string): Value | undefined {
    const entry = this.#byOwner.get(callerKey(caller))?.get(id);
    if (entry) this.#all.delete(entry);
    return entry?.value;
  }

  values(): Value[] {
    return [...this.#all.keys()].map(({ value }) => value);
  }

  clear(): void {
    for (const value of this.values()) this.#bounds.onDrop(value);
    this.#all.clear();
  }

  /** The entry that has this id or, if the owner has no room, its least recently used. */
  #displacedBy(owner: string, id: string): Entry<Value> | undefined {
    const own = this.#byOwner.get(owner);
    if (!own || own.has(id) || own.size < this.#bounds.maxPerCaller) return own?.get(id);
    return [...own.values()].reduce((oldest, entry) => (entry.usedAt < oldest.usedAt ? entry : oldest));
  }
}
