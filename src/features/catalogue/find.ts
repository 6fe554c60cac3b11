import { isDeepStrictEqual } from "node:util";
import type { EmbeddingSettings } from "../../config/sections/catalogue.ts";
import { isForModels } from "../../model/app.ts";
import type { Tool } from "../../model/tool.ts";
import type { RunningCall } from "../../pipeline/call.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import { isManaged } from "../../registry/records.ts";
import type { Found, ToolIndex } from "../../registry/search/tool-index.ts";
import type { Host } from "../feature.ts";
import { EmbeddingCache } from "./embeddings/cache.ts";
import { fusedHits } from "./embeddings/fusion.ts";
import type { SemanticSearch } from "./embeddings/semantic-search.ts";

/** One index serves every caller of a catalogue. It is made at the first search. */
const indexes = new WeakMap<Catalogue, Promise<ToolIndex>>();

/** Searches catalogues by words, and also by meaning where the config has an embeddings endpoint. */
export class ToolFinder {
  readonly #host: Host;
  #settings?: EmbeddingSettings;
  #loaded?: Promise<SemanticSearch>;
  #isServing = false;

  constructor(host: Host) {
    this.#host = host;
  }

  /** The caller's tools that best answer a request, among those that `isWanted` lets through. */
  async find(
    { view, invocation }: RunningCall,
    query: string,
    limit: number,
    isWanted: (tool: Tool) => boolean = () => true,
  ): Promise<Found> {
    const { catalogue } = view;
    const admits = (tool: Tool): boolean =>
      catalogue.lists(tool) && isForModels(tool) && isWanted(tool) && view.allows(tool);
    const index = await indexOf(catalogue);
    const semantic = await this.#semantic;
    if (!semantic) return index.search(query, limit, admits);
    const found = index.search(query, fusedHits, admits);
    const scrubber = this.#host.secrets.of(invocation.caller.personId);
    const hits = await semantic.rerank(found.hits, { catalogue, query, admits }, scrubber);
    return { ...found, hits: hits.slice(0, limit) };
  }

  /** Puts the config's `embeddings` in force. */
  async apply(): Promise<void> {
    const { embeddings } = this.#host.settings();
    if (isDeepStrictEqual(embeddings, this.#settings)) return;
    await this.#use(embeddings);
    void this.#prepare();
  }

  /** From now on, tools are embedded as they come, and not at the first search. */
  serve(): void {
    this.#isServing = true;
    this.#host.registry.subscribe(({ type }) => type === "changed" && void this.#prepare());
    void this.#prepare();
  }

  /** Also keeps the vectors of a catalogue that nobody searches marked as used. */
  async prune(): Promise<void> {
    await this.#prepare();
    await new EmbeddingCache(this.#host.store).prune();
  }

  close(): Promise<void> {
    return this.#use(undefined);
  }

  async #use(settings: EmbeddingSettings | undefined): Promise<void> {
    const former = this.#loaded;
    this.#settings = settings;
    this.#loaded = undefined;
    await (await former)?.close();
  }

  /** It is loaded at first use, which a short command that makes no search never reaches. */
  get #semantic(): Promise<SemanticSearch> | undefined {
    const settings = this.#settings;
    this.#loaded ??=
      settings &&
      import("./embeddings/semantic-search.ts").then(({ SemanticSearch }) => new SemanticSearch(settings, this.#host));
    return this.#loaded;
  }

  async #prepare(): Promise<void> {
    const { registry, secrets } = this.#host;
    if (this.#isServing) (await this.#semantic)?.prepare(registry.catalogue, secrets);
  }
}

function indexOf(catalogue: Catalogue): Promise<ToolIndex> {
  const { base, ownTools } = catalogue;
  const index =
    indexes.get(catalogue) ??
    import("../../registry/search/tool-index.ts").then(async ({ ToolIndex }) =>
      ToolIndex.of(ownTools.filter(isManaged), base && (await indexOf(base))),
    );
  indexes.set(catalogue, index);
  return index;
}
