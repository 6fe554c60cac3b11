import type { Tool } from "../../model/tool.ts";
import { Layer } from "./layer.ts";
import { Lexicon } from "./lexicon.ts";
import { type Hit, Ranker } from "./ranking.ts";
import { namesIn, readRequest, type SearchRequest } from "./request.ts";
import { stem, wordsOf } from "./words.ts";

export interface Found {
  /** Best first. */
  readonly hits: readonly Hit[];
  /** Whether the request speaks of a text, such as an argument's name. */
  mentions(text: string): boolean;
}

/** What the best and the second best tool for one part of a request gain, as shares of their score for that part. */
const partShares = [0.5, 0.25];
/** How many of the best hits may need a lookup, which then follows them. */
const leadingHits = 3;
/** A path's collection whose members go by an id, such as `invoices` in `/invoices/{invoice_id}`. */
const collectionById = /([^/{}]+)\/\{[^}]*id\}/gi;

type Admits = (tool: Tool) => boolean;

/** Finds tools by a request in a user's words. */
export class ToolIndex {
  readonly #lexicon: Lexicon;
  readonly #layers: readonly Layer[];

  private constructor(lexicon: Lexicon, layers: readonly Layer[]) {
    this.#lexicon = lexicon;
    this.#layers = layers;
  }

  /** With `base`, the index has that one's tools too, without reading them again. */
  static async of(tools: readonly Tool[], base?: ToolIndex): Promise<ToolIndex> {
    const lexicon = await Lexicon.load();
    return new ToolIndex(lexicon, [...(base ? base.#layers : []), await Layer.of(tools, lexicon)]);
  }

  /** The best of the tools that `admits` lets through. */
  search(query: string, limit: number, admits: Admits): Found {
    const [whole, ...parts] = readRequest(query, this.#lexicon);
    const rank = this.#rankerFor(whole, admits);
    const ranked = withParts(rank(whole), parts.map(rank));
    const namesSomething = namesIn(query).some((name) => !this.#layers.some(({ terms }) => terms.get(name)));
    const lookup = namesSomething ? this.#lookupFor(ranked.slice(0, leadingHits), whole, admits) : undefined;
    const hits = placed(placed(ranked, lookup, leadingHits), this.#exactHit(query, admits), 0);
    const said = new Set([...whole.words.keys()].map(stem));
    return { hits: hits.slice(0, limit), mentions: (text) => wordsOf(text).some((word) => said.has(stem(word))) };
  }

  /** Ranks the candidates for one request, best first, by that request or by another. */
  #rankerFor(request: SearchRequest, admits: Admits): (request: SearchRequest) => Hit[] {
    const rankers = this.#layers.map((layer) => new Ranker(layer, request, admits));
    return (asked) => rankers.flatMap((ranker) => ranker.hitsFor(asked)).sort((a, b) => b.score - a.score);
  }

  /** A request gives a thing's name where a tool wants its id, so the tool that searches for such things is needed first. */
  #lookupFor(leading: readonly Hit[], { words }: SearchRequest, admits: Admits): Hit | undefined {
    const collections = leading.flatMap(({ tool }) => collectionsOf(tool));
    if (collections.length === 0) return undefined;
    const isLookup = (tool: Tool): boolean =>
      /search/i.test(tool.name) && !tool.writes && collectionsOf(tool).length === 0 && admits(tool);
    const context = [...words].map(([word, emphasis]) => [word, emphasis / 2] as const);
    const wanted = [...collections, "search"].map((word) => [word, 1] as const);
    const rank = this.#rankerFor({ words: new Map([["search", 1]]), intent: "list" }, isLookup);
    return rank({ words: new Map([...context, ...wanted]), intent: "list" })[0];
  }

  /** The tool whose name, or whose name within its source, is the whole query. */
  #exactHit(query: string, admits: Admits): Hit | undefined {
    const name = /^\S*[._]\S*$/.exec(query.trim())?.[0];
    const isNamed = ({ tool }: { tool: Tool }): boolean =>
      (tool.name === name || tool.portableName === name || tool.name.endsWith(`.${name}`)) && admits(tool);
    const [found] = name ? this.#layers.flatMap(({ tools }) => tools.find(isNamed) ?? []) : [];
    return found && { tool: found.tool, score: Number.POSITIVE_INFINITY };
  }
}

/** Lifts the best tools for each part of a request, so that one part does not take every place. */
function withParts(hits: readonly Hit[], byPart: readonly Hit[][]): readonly Hit[] {
  const gainOf = (tool: Tool, part: readonly Hit[]): number =>
    partShares.reduce((gain, share, rank) => gain + (part[rank]?.tool === tool ? share * part[rank].score : 0), 0);
  return hits
    .map(({ tool, score }) => ({ tool, score: byPart.reduce((sum, part) => sum + gainOf(tool, part), score) }))
    .sort((a, b) => b.score - a.score);
}

function collectionsOf({ traits: { route } }: Tool): string[] {
  return [...(route?.path.matchAll(collectionById) ?? [])].flatMap(([, collection = ""]) => wordsOf(collection));
}

/** The hits with one more at `rank`, unless it already stands higher. */
function placed(hits: readonly Hit[], hit: Hit | undefined, rank: number): readonly Hit[] {
  if (!hit || hits.slice(0, rank).some(({ tool }) => tool === hit.tool)) return hits;
  return hits.filter(({ tool }) => tool !== hit.tool).toSpliced(rank, 0, hit);
}
