interface Link<Value> {
  readonly value: Value;
  previous: Link<Value> | undefined;
  next: Link<Value> | undefined;
}

/**
 * A list of things that come and go with each request, oldest first. A long-lived `Set` or `Map` is wrong for this: V8
 * leaves each table that it replaces pointing to the next, entries and all, and that chain keeps every finished request
 * alive until a full garbage collection.
 */
export class InFlight<Value> {
  #first: Link<Value> | undefined;
  #last: Link<Value> | undefined;
  #size = 0;

  get size(): number {
    return this.#size;
  }

  /** Returns the function that removes it, which may be called more than once. */
  add(value: Value): () => void {
    const link: Link<Value> = { value, previous: this.#last, next: undefined };
    if (this.#last) this.#last.next = link;
    else this.#first = link;
    this.#last = link;
    this.#size++;
    return () => this.#remove(link);
  }

  find(test: (value: Value) => boolean): Value | undefined {
    let link = this.#first;
    while (link && !test(link.value)) link = link.next;
    return link?.value;
  }

  /** A copy. */
  values(): Value[] {
    const values: Value[] = [];
    for (let link = this.#first; link; link = link.next) values.push(link.value);
    return values;
  }

  #remove(link: Link<Value>): void {
    const { previous, next } = link;
    if (!previous && link !== this.#first) return;
    if (previous) previous.next = next;
    else this.#first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    link.previous = undefined;
    link.next = undefined;
    this.#size--;
  }
}
