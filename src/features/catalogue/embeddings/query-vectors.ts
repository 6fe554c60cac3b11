import { LRUCache } from "lru-cache";
import { messageOf } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { backoffMs, clipped, type Endpoint } from "./endpoint.ts";
import type { Vector } from "./vector.ts";

const maxCached = 1000;

/** Embeds queries, behind a circuit breaker: after a failure no search asks the endpoint until a probe has succeeded. */
export class QueryVectors {
  readonly #endpoint: Endpoint;
  readonly #log: Log;
  /** Callers' words, so they are kept in memory alone. */
  readonly #cached = new LRUCache<string, Vector>({ max: maxCached });
  #length?: number;
  #failures = 0;
  /** Set while the endpoint is taken to be down. */
  #probeAt?: number;

  constructor(endpoint: Endpoint, log: Log) {
    this.#endpoint = endpoint;
    this.#log = log;
  }

  /** Never rejects, and takes no longer than `timeout_s`. */
  async of(query: string): Promise<Vector | undefined> {
    const { queryPrefix, timeoutSeconds } = this.#endpoint.settings;
    const text = clipped(queryPrefix + query);
    const cached = this.#cached.get(text);
    if (cached && cached.values.length === this.#length) return cached;
    if (this.#probeAt !== undefined) {
      if (Date.now() >= this.#probeAt) void this.#probe();
      return undefined;
    }
    try {
      const [vector] = await this.#endpoint.embed([text], timeoutSeconds);
      this.#cached.set(text, vector);
      this.#length = vector?.values.length;
      this.#failures = 0;
      return vector;
    } catch (error) {
      // Searches that fail together count once.
      if (this.#probeAt === undefined && !this.#endpoint.isClosed) this.#trip(error);
      return undefined;
    }
  }

  /** Only a search's success ends the backoff, as an endpoint may pass probes and still fail searches. */
  async #probe(): Promise<void> {
    this.#probeAt = Number.POSITIVE_INFINITY;
    try {
      await this.#endpoint.embed(["ping"], this.#endpoint.settings.timeoutSeconds);
      this.#probeAt = undefined;
    } catch (error) {
      this.#trip(error);
    }
  }

  #trip(error: unknown): void {
    if (this.#failures === 0)
      this.#log.warn(`Search goes by words alone until the embeddings endpoint answers again: ${messageOf(error)}`);
    this.#probeAt = Date.now() + backoffMs(this.#failures++);
  }
}
