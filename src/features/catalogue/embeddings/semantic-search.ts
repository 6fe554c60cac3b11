import { setTimeout as sleep } from "node:timers/promises";
import type { EmbeddingSettings } from "../../../config/sections/catalogue.ts";
import type { Scrubber } from "../../../lib/secrets.ts";
import { takeTurn } from "../../../lib/take-turns.ts";
import type { Tool } from "../../../model/tool.ts";
import type { Catalogue } from "../../../registry/catalogue.ts";
import type { Hit } from "../../../registry/search/ranking.ts";
import { Endpoint } from "./endpoint.ts";
import { fuse, fusedHits } from "./fusion.ts";
import { QueryVectors } from "./query-vectors.ts";
import { ToolVectors, type VectorParts } from "./tool-vectors.ts";
import { similarity, type Vector } from "./vector.ts";

/** The multiplications of one step of scoring, between which other calls run. */
const stepSize = 500_000;
/** Below this, a difference in similarity is rounding. */
const minLead = 0.001;

/** Improves a ranking by words with the embeddings of one endpoint. */
export class SemanticSearch {
  readonly #endpoint: Endpoint;
  readonly #tools: ToolVectors;
  readonly #queries: QueryVectors;

  constructor(settings: EmbeddingSettings, parts: VectorParts) {
    this.#endpoint = new Endpoint(settings);
    this.#tools = new ToolVectors(this.#endpoint, parts);
    this.#queries = new QueryVectors(this.#endpoint, parts.log);
  }

  /** Begins to embed a catalogue's tools. Gives a promise for each new part that takes one batch, such as a person's list. */
  prepare(catalogue: Catalogue, scrubber: Scrubber): Promise<void>[] {
    const earlier = catalogue.base ? this.prepare(catalogue.base, scrubber) : [];
    return earlier.concat(this.#tools.want(catalogue, scrubber) ?? []);
  }

  /** Gives `byWords` as it is, if the endpoint fails. Takes at most `timeout_s` beside the scoring. */
  async rerank(
    byWords: readonly Hit[],
    { catalogue, query, admits }: { catalogue: Catalogue; query: string; admits: (tool: Tool) => boolean },
    scrubber: Scrubber,
  ): Promise<readonly Hit[]> {
    const deadline = Date.now() + this.#endpoint.settings.timeoutSeconds * 1000;
    const fills = this.prepare(catalogue, scrubber);
    const vector = await this.#queries.of(scrubber.scrub(query));
    if (!vector) return byWords;
    this.#tools.expectLength(vector.values.length);
    if (fills.length > 0)
      await Promise.race([Promise.all(fills), sleep(Math.max(0, deadline - Date.now()), null, { ref: false })]);
    const nearest = await this.#nearest(vector, catalogue.tools, admits);
    return nearest.length > 0 ? fuse(byWords, nearest, (tool) => this.#tools.of(tool) !== undefined) : byWords;
  }

  close(): Promise<void> {
    this.#endpoint.close();
    return this.#tools.close();
  }

  /** The admitted tools that are nearer to a query than their mean, nearest first. Models share no absolute scale. */
  async #nearest(query: Vector, tools: readonly Tool[], admits: (tool: Tool) => boolean): Promise<Tool[]> {
    const toolsPerStep = Math.min(1000, Math.ceil(stepSize / query.values.length));
    let best: Hit[] = [];
    let [sum, count] = [0, 0];
    for (let start = 0; start < tools.length; start += toolsPerStep) {
      if (start > 0) await takeTurn();
      const floor = best[fusedHits - 1]?.score ?? Number.NEGATIVE_INFINITY;
      for (const tool of tools.slice(start, start + toolsPerStep)) {
        const vector = this.#tools.of(tool);
        if (vector?.values.length !== query.values.length || !admits(tool)) continue;
        const score = similarity(query, vector);
        if (score > floor) best.push({ tool, score });
        sum += score;
        count++;
      }
      best = best.sort((a, b) => b.score - a.score).slice(0, fusedHits);
    }
    return best.filter(({ score }) => score > sum / count + minLead).map(({ tool }) => tool);
  }
}
