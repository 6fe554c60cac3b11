import { membershipOf, membershipsOf, recheckMs, withdrawnAmong } from "../../../identity/withdrawn.ts";
import { type PeriodicJob, startJob } from "../../../lib/periodic-job.ts";
import type { Principal } from "../../../model/principal.ts";
import type { McpParts } from "../parts.ts";

/** Longer than a credential is remembered, so a client that is told one round after a change lists under its new roles. */
const membershipMs = 750;

/**
 * The notification streams that are open. Each is ended when its token is revoked or its person is disabled, and told
 * when its person's groups or email change.
 */
export class OpenStreams {
  readonly #parts: McpParts;
  readonly #callers = new Map<TransformStreamDefaultController, Principal>();
  #jobs?: PeriodicJob[];
  readonly #memberships = new WeakMap<Principal, string>();
  readonly #moved = new Set<string>();

  constructor(parts: McpParts) {
    this.#parts = parts;
  }

  /** Returns the response to send in place of `response`. */
  track(caller: Principal, response: Response): Response {
    if (!response.body) return response;
    const warn = (err: unknown): void => this.#parts.log.warn({ err }, "The callers of streams cannot be checked.");
    this.#jobs ??= [
      startJob(() => this.#endWithdrawn(), warn, recheckMs),
      startJob(() => this.#announceMoves(), warn, membershipMs),
    ];
    let forget = (): boolean => false;
    const { readable, writable } = new TransformStream({
      start: (stream) => {
        this.#callers.set(stream, caller);
        forget = (): boolean => this.#callers.delete(stream);
      },
    });
    response.body.pipeTo(writable).then(forget, forget);
    return new Response(readable, response);
  }

  close(): void {
    for (const job of this.#jobs ?? []) void job.stop();
  }

  async #announceMoves(): Promise<void> {
    const { registry, store } = this.#parts;
    for (const personId of this.#moved) registry.announce({ type: "listChanged", personId });
    this.#moved.clear();
    const callers = [...this.#callers.values()];
    const memberships = new Map(
      await membershipsOf(
        store,
        callers.flatMap(({ personId }) => personId ?? []),
      ),
    );
    for (const caller of callers) {
      const { personId = "" } = caller;
      const now = memberships.get(personId);
      if (now === undefined) continue;
      if (now !== (this.#memberships.get(caller) ?? membershipOf(caller))) this.#moved.add(personId);
      this.#memberships.set(caller, now);
    }
  }

  async #endWithdrawn(): Promise<void> {
    // This keeps a listening person's lists in memory, and so their notices coming.
    for (const { personId } of this.#callers.values()) this.#parts.registry.catalogueFor(personId);
    const withdrawn = await withdrawnAmong(this.#parts.store, [...this.#callers.values()]);
    for (const [stream, caller] of this.#callers) if (withdrawn.has(caller)) stream.terminate();
  }
}
