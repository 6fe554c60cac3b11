import { outsideEgress } from "../../../isolation/egress/egress.ts";
import { messageOf } from "../../../lib/errors.ts";
import { type PeriodicJob, startJob } from "../../../lib/periodic-job.ts";
import type { Scrubber } from "../../../lib/secrets.ts";
import { takeTurn } from "../../../lib/take-turns.ts";
import type { ToolDefinition } from "../../../model/definition.ts";
import type { Tool } from "../../../model/tool.ts";
import type { Catalogue } from "../../../registry/catalogue.ts";
import { isManaged } from "../../../registry/records.ts";
import type { Host } from "../../feature.ts";
import { gather } from "../groups.ts";
import { batchTimeoutSeconds, EmbeddingCache, refreshMs } from "./cache.ts";
import { backoffMs, clipped, type Endpoint } from "./endpoint.ts";
import type { Vector } from "./vector.ts";

export type VectorParts = Pick<Host, "registry" | "store" | "secrets" | "log">;

interface Known {
  /** The description that it was made from, which an override may change. */
  readonly description: string;
  readonly vector: Vector;
  readonly readAt: number;
}

/** The filling of one catalogue's own tools. */
interface Fill {
  readonly scrubber: Scrubber;
  readonly startedAt: number;
  /** Called after each attempt, however it ended. */
  readonly onTried: () => void;
}

/** Texts to embed, each with the tools that have it, by their ids in the cache. */
type Batch = ReadonlyMap<string, { text: string; tools: readonly Tool[] }>;

/** Gets each tool's vector in the background, from the store or else from the endpoint. */
export class ToolVectors {
  readonly #endpoint: Endpoint;
  readonly #parts: VectorParts;
  readonly #cache: EmbeddingCache;
  readonly #job: PeriodicJob;
  /** By definition, since that outlives a change of the catalogue. */
  readonly #known = new WeakMap<ToolDefinition, Known>();
  readonly #unfinished = new Map<Catalogue, Fill>();
  #fills = new WeakMap<Catalogue, Fill>();
  #length?: number;
  #failures = 0;
  #retryAt = 0;

  constructor(endpoint: Endpoint, parts: VectorParts) {
    this.#endpoint = endpoint;
    this.#parts = parts;
    this.#cache = new EmbeddingCache(parts.store);
    const warn = (err: unknown): void => parts.log.warn({ err }, "Tools could not be embedded.");
    this.#job = outsideEgress(() => startJob(() => this.#fillAll(), warn));
  }

  of({ definition, description }: Tool): Vector | undefined {
    const known = this.#known.get(definition);
    return known?.description === description && this.#fits(known.vector) ? known.vector : undefined;
  }

  /** Has a catalogue's own tools filled in. If this call begins that, and it will be quick, gives a promise of the attempt. */
  want(catalogue: Catalogue, scrubber: Scrubber): Promise<void> | undefined {
    if (Date.now() - (this.#fills.get(catalogue)?.startedAt ?? 0) < refreshMs) return undefined;
    const tried = new Promise<void>((onTried) => {
      const fill = { scrubber, startedAt: Date.now(), onTried };
      this.#fills.set(catalogue, fill);
      this.#unfinished.set(catalogue, fill);
    });
    outsideEgress(() => this.#job.trigger());
    const { batchSize } = this.#endpoint.settings;
    const isQuick = [...this.#unfinished.keys()].every(
      ({ ownTools }) => ownTools.filter(isManaged).length <= batchSize,
    );
    return isQuick && this.#failures === 0 ? tried : undefined;
  }

  /** Takes the length of a query's vector. Vectors of another come from a model that was replaced, and are made again. */
  expectLength(length: number): void {
    if (length !== this.#length) this.#fills = new WeakMap();
    this.#length = length;
  }

  close(): Promise<void> {
    return this.#job.stop();
  }

  #fits({ values }: Vector): boolean {
    return values.length === (this.#length ?? values.length);
  }

  #isCurrent(catalogue: Catalogue): boolean {
    if (catalogue.base) return this.#isCurrent(catalogue.base);
    return !this.#endpoint.isClosed && catalogue === this.#parts.registry.catalogue;
  }

  async #fillAll(): Promise<void> {
    for (const [catalogue, fill] of [...this.#unfinished]) {
      const isDone = await this.#fill(catalogue, fill.scrubber).finally(fill.onTried);
      if (isDone && this.#unfinished.get(catalogue) === fill) this.#unfinished.delete(catalogue);
    }
  }

  /** Gives false if some tools are left for a later attempt. */
  async #fill(catalogue: Catalogue, scrubber: Scrubber): Promise<boolean> {
    if (!this.#isCurrent(catalogue)) return true;
    if (Date.now() < this.#retryAt) return false;
    const isFresh = (tool: Tool): boolean =>
      this.of(tool) !== undefined && Date.now() - (this.#known.get(tool.definition)?.readAt ?? 0) < refreshMs;
    const missing = catalogue.ownTools.filter((tool) => isManaged(tool) && !isFresh(tool));
    const { batchSize } = this.#endpoint.settings;
    let failure: unknown;
    const batches = Math.ceil(missing.length / batchSize);
    for (let count = 0; count < batches && this.#isCurrent(catalogue); count++) {
      // Each attempt begins one batch further on, so that a batch which is always refused does not hold up the rest.
      const start = ((count + this.#failures) % batches) * batchSize;
      const texts = gather(missing.slice(start, start + batchSize), (tool) => this.#textOf(tool, scrubber));
      const batch = new Map([...texts].map(([text, tools]) => [this.#idOf(text), { text, tools }]));
      // Once the endpoint has failed, what the store has is still read.
      await this.#fillBatch(batch, failure === undefined).catch((error: unknown) => {
        failure ??= error;
      });
      await takeTurn();
    }
    if (failure !== undefined && !this.#endpoint.isClosed) {
      if (this.#failures === 0)
        this.#parts.log.warn(`Tools could not be embedded, and will be tried again: ${messageOf(failure)}`);
      this.#retryAt = Date.now() + backoffMs(this.#failures++);
      return false;
    }
    this.#failures = 0;
    return missing.every(isFresh);
  }

  async #fillBatch(batch: Batch, mayEmbed: boolean): Promise<void> {
    const cached = await this.#cache.read([...batch.keys()]);
    this.#remember(batch, cached);
    const unfit = [...cached].flatMap(([id, vector]) => (this.#fits(vector) ? [] : id));
    const absent = [...batch.keys()].filter((id) => !cached.has(id) || unfit.includes(id));
    if (absent.length === 0 || !mayEmbed) return;
    if (unfit.length > 0) await this.#cache.forget(unfit);
    const claimed = await this.#cache.claim(absent);
    if (claimed.length === 0) return;
    try {
      const texts = claimed.map((id) => batch.get(id)?.text ?? "");
      const vectors = await this.#endpoint.embed(texts, batchTimeoutSeconds);
      if (!vectors.every((vector) => this.#fits(vector)))
        throw new Error("Its tools' and queries' embeddings differ in length.");
      const embedded = new Map(claimed.map((id, index) => [id, vectors[index] as Vector]));
      await this.#cache.write(embedded);
      this.#remember(batch, embedded);
    } catch (error) {
      await this.#cache.forget(claimed);
      throw error;
    }
  }

  #remember(batch: Batch, vectors: ReadonlyMap<string, Vector>): void {
    for (const [id, vector] of vectors) {
      for (const { definition, description } of batch.get(id)?.tools ?? [])
        this.#known.set(definition, { description, vector, readAt: Date.now() });
    }
  }

  /** The text is scrubbed whole, since a credential that is cut in two would not be found. */
  #textOf({ name, description }: Tool, scrubber: Scrubber): string {
    return clipped(
      `${this.#endpoint.settings.toolPrefix}${name.replace(/[._-]+/g, " ")}: ${scrubber.scrub(description)}`,
    );
  }

  #idOf(text: string): string {
    const { baseUrl, model, dimensions } = this.#endpoint.settings;
    return this.#parts.store.cipher.digest(JSON.stringify(["embedding", baseUrl, model, dimensions, text]));
  }
}
