import type { Log } from "./log.ts";

type Step = () => unknown;

/** Collects the steps of a shutdown, which has two phases. Within each, the step that was added last runs first. */
export class Shutdown {
  readonly #beforeDrain: Step[] = [];
  readonly #afterDrain: Step[] = [];
  #done?: Promise<void>;
  /** Set before a shutdown that nobody asked for. */
  hasFailed = false;
  /** Set while a server that was asked to stop still serves, so that its load balancer can notice. */
  isAnnounced = false;

  get hasBegun(): boolean {
    return this.#done !== undefined;
  }

  /** Adds a step that stops new work. */
  beforeDrain(step: Step): void {
    this.#beforeDrain.push(step);
  }

  /** Adds a step that frees something, once the work in flight has ended. */
  afterDrain(step: Step): void {
    this.#afterDrain.push(step);
  }

  /** Runs the steps, once. One that fails is logged, and the others still run. */
  run(drain: Step, log: Log): Promise<void> {
    this.#done ??= (async () => {
      for (const step of [...this.#beforeDrain.toReversed(), drain, ...this.#afterDrain.toReversed()]) {
        try {
          await step();
        } catch (err) {
          log.error({ err }, "A step of shutdown failed.");
        }
      }
    })();
    return this.#done;
  }
}
