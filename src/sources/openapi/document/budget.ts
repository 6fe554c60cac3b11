/** Fails the whole document, whereas other errors skip one operation. */
export class TooComplexError extends Error {}

/** Limits work in proportion to a document's size, which aliases and references could multiply. */
export class Budget {
  #steps: number;

  constructor(steps: number = 2_000_000) {
    this.#steps = steps;
  }

  /** Allows for one more file, of this many characters. */
  grant(size: number): void {
    this.#steps += size;
  }

  /** Runs work that may be repeated, and refunds its cost. */
  borrow<Result>(work: () => Result): Result {
    const before = this.#steps;
    const result = work();
    this.#steps = before;
    return result;
  }

  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0)
      throw new TooComplexError("The document's aliases or references expand to far more than its own size.");
  }
}
