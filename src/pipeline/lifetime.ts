import { InFlight } from "../lib/in-flight.ts";
import { atLull } from "../lib/lull.ts";
import { ToolError } from "../model/errors.ts";

/** A call's cancellation. It does the work of an `AbortController`, which is too costly to make for every call. */
export class Lifetime {
  #stopped?: ToolError;
  #controller?: AbortController;
  #listeners?: InFlight<(reason: ToolError) => void>;
  #allowance?: { seconds: number; endsAt: number };

  /** Why the call was stopped, once it has been. */
  get stopped(): ToolError | undefined {
    return this.#stopped;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#stopped) this.#controller.abort(this.#stopped);
    return this.#controller.signal;
  }

  /** Stops the call because its caller no longer waits. */
  cancel(): void {
    this.stop(new ToolError("TIMEOUT", "The call was cancelled."));
  }

  stop(reason: ToolError): void {
    if (this.#stopped) return;
    this.#stopped = reason;
    for (const listener of this.#listeners?.values() ?? []) listener(reason);
    this.#controller?.abort(reason);
  }

  /** Lets the call run for `seconds` from now, even past its deadline. */
  allow(seconds: number): void {
    this.#allowance = { seconds, endsAt: performance.now() + seconds * 1000 };
  }

  /** Calls `listener` when the call is stopped, or at once if it has been. Returns the function that unsubscribes. */
  onStop(listener: (reason: ToolError) => void): () => void {
    if (this.#stopped) listener(this.#stopped);
    this.#listeners ??= new InFlight();
    return this.#listeners.add(listener);
  }

  /** Waits for `work`, but rejects as soon as the call is stopped. After `seconds`, it stops the call with `TIMEOUT`. */
  protected race<Value>(work: PromiseLike<Value>, seconds: number, toolName: string): Promise<Value> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      let unsubscribe: (() => void) | undefined;
      const expire = (): void => {
        const leftMs = (this.#allowance?.endsAt ?? 0) - performance.now();
        const limit = Math.max(seconds, this.#allowance?.seconds ?? 0);
        if (leftMs > 0) timer = setTimeout(expire, Math.min(leftMs, 2 ** 31 - 1));
        else this.stop(new ToolError("TIMEOUT", `${toolName} did not finish within ${limit} s.`));
      };
      let hasEnded = false;
      // Most calls have ended by then, and so never pay for a timer.
      atLull(() => {
        if (!hasEnded) timer = setTimeout(expire, Math.min(seconds * 1000, 2 ** 31 - 1));
      });
      const end = (): void => {
        hasEnded = true;
        clearTimeout(timer);
        unsubscribe?.();
      };
      const fail = (reason: unknown): void => {
        end();
        reject(reason);
      };
      unsubscribe = this.onStop(fail);
      work.then((value) => {
        end();
        resolve(value);
      }, fail);
    });
  }
}
