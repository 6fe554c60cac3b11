import { recheckMs, withdrawnAmong } from "../../../identity/withdrawn.ts";
import { type PeriodicJob, startJob } from "../../../lib/periodic-job.ts";
import type { Principal } from "../../../model/principal.ts";
import type { McpParts } from "../parts.ts";

/** The notification streams that are open. Each is ended when its token is revoked or its person is disabled. */
export class OpenStreams {
  readonly #parts: McpParts;
  readonly #callers = new Map<TransformStreamDefaultController, Principal>();
  #job?: PeriodicJob;

  constructor(parts: McpParts) {
    this.#parts = parts;
  }

  /** Returns the response to send in place of `response`. */
  track(caller: Principal, response: Response): Response {
    if (!response.body) return response;
    const warn = (err: unknown): void => this.#parts.log.warn({ err }, "The callers of streams cannot be checked.");
    this.#job ??= startJob(() => this.#endWithdrawn(), warn, recheckMs);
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
    void this.#job?.stop();
  }

  async #endWithdrawn(): Promise<void> {
    // This keeps a listening person's lists in memory, and so their notices coming.
    for (const { personId } of this.#callers.values()) this.#parts.registry.catalogueFor(personId);
    const withdrawn = await withdrawnAmong(this.#parts.store, [...this.#callers.values()]);
    for (const [stream, caller] of this.#callers) if (withdrawn.has(caller)) stream.terminate();
  }
}
