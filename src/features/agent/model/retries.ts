import { setTimeout as sleep } from "node:timers/promises";
import { APICallError } from "ai";
import { isToolError } from "../../../model/errors.ts";
import { retryAfterSeconds } from "../../../model/http-status.ts";
import type { ActiveRun } from "../active-run.ts";
import { isTransient, providerError, wordsOf } from "./errors.ts";
import type { Provider } from "./provider.ts";

const maxWaitMs = 60_000;

/** A provider's changed options stay for the run's later steps, which send the same history. */
const recovered = new WeakMap<ActiveRun, Provider>();

/**
 * Makes a request to the model, and again after a failure that may pass. The SDK's own retries miss an error within a
 * stream, and wait for a quota that will not come back. Throws a `ToolError`, or the reason why the run was stopped.
 */
export async function withRetries<Answer>(
  active: ActiveRun,
  first: Provider,
  request: (provider: Provider) => Promise<Answer>,
): Promise<Answer> {
  const { agent, signal } = active;
  for (let retries = 0; ; ) {
    const provider = recovered.get(active) ?? first;
    try {
      return await request(provider);
    } catch (error) {
      signal.throwIfAborted();
      if (isToolError(error)) throw error;
      const mended = provider.recover?.(wordsOf(error));
      if (mended) recovered.set(active, mended);
      else if (retries < agent.maxRetries && isTransient(error)) {
        active.emit({ type: "retry" });
        await sleep(waitMs(error, retries++), undefined, { signal }).catch(() => signal.throwIfAborted());
      } else throw providerError(error);
    }
  }
}

/** As long as the provider asks, within reason. Otherwise about 1 s, then 2 s, and so on. */
function waitMs(error: unknown, retries: number): number {
  const headers = (APICallError.isInstance(error) && error.responseHeaders) || {};
  const asked = Number(headers["retry-after-ms"] ?? 1000 * (retryAfterSeconds(headers["retry-after"]) ?? Number.NaN));
  return asked >= 0 && asked <= maxWaitMs
    ? asked
    : Math.min(maxWaitMs, 1000 * 2 ** retries * (0.75 + Math.random() / 2));
}
