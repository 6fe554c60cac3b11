import { LRUCache } from "lru-cache";
import type { CallTask } from "./call-task.ts";

/** How long an ended task can be collected. */
export const keepMs = 3_600_000;

/** Lengths are those of the results as JSON. */
interface Bounds {
  readonly callers: number;
  readonly tasksPerCaller: number;
  readonly lengthPerCaller: number;
  readonly length: number;
}

const defaults: Bounds = { callers: 1000, tasksPerCaller: 100, lengthPerCaller: 16 * 2 ** 20, length: 128 * 2 ** 20 };

/** The tasks that have ended, by caller. When they are too large together, the caller who holds most loses the oldest. */
export class EndedTasks {
  readonly #bounds: Bounds;
  readonly #byCaller: LRUCache<string, LRUCache<string, CallTask>>;

  constructor(bounds: Bounds = defaults) {
    this.#bounds = bounds;
    this.#byCaller = new LRUCache({ max: bounds.callers, ttl: keepMs, ttlAutopurge: true });
  }

  get(owner: string, id: string): CallTask | undefined {
    return this.#byCaller.get(owner)?.get(id);
  }

  add(owner: string, task: CallTask): void {
    const { tasksPerCaller, lengthPerCaller, length } = this.#bounds;
    const size = Math.min(JSON.stringify(task.result ?? null).length, lengthPerCaller);
    const all = [...this.#byCaller.values()];
    while (all.reduce((sum, { calculatedSize }) => sum + calculatedSize, size) > length)
      all.reduce((most, each) => (each.calculatedSize > most.calculatedSize ? each : most)).pop();
    const own =
      this.#byCaller.get(owner) ?? new LRUCache({ max: tasksPerCaller, maxSize: lengthPerCaller, ttl: keepMs });
    this.#byCaller.set(owner, own.set(task.id, task, { size }));
  }

  clear(): void {
    this.#byCaller.clear();
  }
}
