const minDeletions = 64;

/**
 * A map whose entries come and go with each request. When a `Map` has outgrown its table, V8 leaves the old one pointing
 * to the next, entries and all. In a long-lived map, that chain keeps every finished request alive until a full garbage
 * collection. Moving to a new `Map` now and then cuts the chain.
 */
export class InFlight<Key, Value> {
  #entries = new Map<Key, Value>();
  #deletions = 0;

  get size(): number {
    return this.#entries.size;
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key);
  }

  set(key: Key, value: Value): void {
    this.#entries.set(key, value);
  }

  delete(key: Key): void {
    if (!this.#entries.delete(key) || ++this.#deletions < minDeletions + this.#entries.size) return;
    this.#entries = new Map(this.#entries);
    this.#deletions = 0;
  }

  keys(): Key[] {
    return [...this.#entries.keys()];
  }

  values(): Value[] {
    return [...this.#entries.values()];
  }
}
