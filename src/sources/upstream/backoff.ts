const firstMs = 100;
const maxMs = 30_000;

/** The pause after `count` earlier failures. */
export function backoffMs(count: number): number {
  return Math.min(maxMs, firstMs * 2 ** count);
}

/** Exponential back-off. */
export class Backoff {
  #count = 0;
  #pause?: { since: number; ms: number; timer: NodeJS.Timeout; end(): void };

  get remainingMs(): number {
    return this.#pause ? this.#pause.since + this.#pause.ms - performance.now() : 0;
  }

  async pause(): Promise<void> {
    const ms = backoffMs(this.#count++);
    await new Promise<void>((end) => {
      this.#pause = { since: performance.now(), ms, timer: setTimeout(end, ms).unref(), end };
    });
    this.#pause = undefined;
  }

  /** Caps the current pause at `ms` in total. */
  shortenTo(ms: number): void {
    const pause = this.#pause;
    if (!pause || pause.ms <= ms) return;
    pause.ms = ms;
    clearTimeout(pause.timer);
    pause.timer = setTimeout(pause.end, Math.max(0, this.remainingMs));
  }

  reset(): void {
    this.#count = 0;
  }
}
