import { outsideEgress } from "../../isolation/egress/egress.ts";
import type { Log } from "../../lib/log.ts";
import { type PeriodicJob, startJob } from "../../lib/periodic-job.ts";

/** How long a claim on an approved call or a run lasts, unless its process renews it. */
export const leaseMs = 30_000;
export const renewEveryMs = leaseMs / 6;

const maxSlots = 64;

export interface LeaseOptions<Work> {
  readonly log: Log;
  readonly everyMs: number;
  ownerOf(work: Work): string;
  renew(held: readonly Work[]): Promise<void>;
}

/** The approved calls, or the agent runs, that this process has claimed. It renews their leases until each ends. */
export class Leases<Work> {
  readonly #options: LeaseOptions<Work>;
  readonly #endings = new Map<Work, Promise<void>>();
  #renewal?: PeriodicJob;

  constructor(options: LeaseOptions<Work>) {
    this.#options = options;
  }

  get held(): Work[] {
    return [...this.#endings.keys()];
  }

  /** Whether more work may be claimed for `owner`, who must use fewer slots than are free, so that others always have some. */
  hasFreeSlot(owner: string): boolean {
    return this.held.filter((work) => this.#options.ownerOf(work) === owner).length < maxSlots - this.#endings.size;
  }

  /** Keeps the lease on some work until `ending` settles. */
  hold(work: Work, ending: Promise<void>): void {
    const { log, everyMs, renew } = this.#options;
    // The timer outlives the call that first starts it, and must not inherit that call's egress scope.
    this.#renewal ??= outsideEgress(() =>
      startJob(
        async () => (this.#endings.size > 0 ? renew(this.held) : undefined),
        (err) => log.warn({ err }, "A lease could not be renewed."),
        everyMs,
      ),
    );
    this.#endings.set(
      work,
      ending.finally(() => this.#endings.delete(work)),
    );
  }

  renewNow(): void {
    this.#renewal?.trigger();
  }

  /** Resolves when all the work has ended. */
  async close(): Promise<void> {
    await Promise.all(this.#endings.values());
    await this.#renewal?.stop();
  }
}
