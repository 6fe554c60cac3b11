import { setImmediate as nextTurn } from "node:timers/promises";
import { distance } from "fastest-levenshtein";
import type { Tool } from "../../model/tool.ts";
import { type Entry, entryOf } from "./entry.ts";
import { type Concept, readRequest } from "./request.ts";
import type { Intent } from "./vocabulary.ts";
import { stem, wordsOf } from "./words.ts";

export interface Hit {
  readonly tool: Tool;
  readonly score: number;
}

export interface Found {
  /** Best first. */
  readonly hits: readonly Hit[];
  /** Whether the request speaks of a text, such as an argument's name. */
  mentions(text: string): boolean;
}

/** How well a tool of each kind answers a request of each kind. */
const fit: Readonly<Record<Intent, Partial<Record<Intent, number>>>> = {
  read: { read: 1, list: 0.8 },
  list: { list: 1, read: 0.6 },
  create: { create: 1, update: 0.6 },
  update: { update: 1, create: 0.5 },
  delete: { delete: 1, update: 0.2 },
};

/** What each sign adds to a score, beside 1 for having every word of the request. */
const worth = { plainness: 0.45, intent: 0.5, subject: 0.12, deprecated: -0.3, exactName: 1 };

/** How far one word stands for another. */
const likenessOf = { same: 1, synonym: 0.7, slip: 0.7, beginning: 0.6 };

const toolsInOneTurn = 100;

/** The tools that have a stem. */
interface Posting {
  readonly places: number[];
  readonly weights: number[];
}

/** Finds tools by a request in a user's words. Unlike a text index, it also asks how much of a tool was left unsaid. */
export class ToolIndex {
  readonly #entries: Entry[];
  readonly #postings: Map<string, Posting>;
  readonly #rarities = new Map<string, number>();

  private constructor(base?: ToolIndex) {
    this.#entries = base ? [...base.#entries] : [];
    this.#postings = new Map(base ? base.#postings : []);
  }

  /**
   * Indexes these tools and those of `base`, with which it shares all that they leave unchanged. Indexing thousands of
   * tools takes a while, so other calls get their turns meanwhile.
   */
  static async of(tools: readonly Tool[], base?: ToolIndex): Promise<ToolIndex> {
    const index = new ToolIndex(base);
    const stems = new Map<string, string>();
    const cachedStem = (word: string): string => stems.get(word) ?? (stems.set(word, stem(word)).get(word) as string);
    for (const [count, tool] of tools.entries()) {
      if (count % toolsInOneTurn === toolsInOneTurn - 1) await nextTurn();
      const { entry, weights } = entryOf(tool, cachedStem);
      const place = index.#entries.push(entry) - 1;
      for (const [found, weight] of weights) {
        let posting = index.#postings.get(found);
        if (!posting || (base && posting === base.#postings.get(found))) {
          posting = { places: [...(posting?.places ?? [])], weights: [...(posting?.weights ?? [])] };
          index.#postings.set(found, posting);
        }
        posting.places.push(place);
        posting.weights.push(weight);
      }
    }
    const rarityBy = (count: number): number => Math.log(2 + index.#entries.length / count);
    for (const [found, { places }] of index.#postings) index.#rarities.set(found, rarityBy(places.length));
    return index;
  }

  /** The best of the tools that `admits` lets through. */
  search(query: string, limit: number, admits: (tool: Tool) => boolean): Found {
    const { concepts, intent } = readRequest(query, (found) => this.#postings.has(found));
    const { coverage, said } = this.#cover(concepts);
    const name = /^\S*[._]\S*$/.exec(query.trim())?.[0];
    const hits: Hit[] = [];
    for (let place = 0; place < coverage.length; place++) {
      const covered = coverage[place];
      if (!covered) continue;
      const { tool, headings, subject, intent: kind, isDeprecated } = this.#entries[place] as Entry;
      const toBeat = hits.length < limit ? Number.NEGATIVE_INFINITY : (hits[limit - 1] as Hit).score;
      let score =
        covered +
        worth.intent * (intent && kind ? (fit[intent][kind] ?? 0) : 0.5) +
        (isDeprecated ? worth.deprecated : 0) +
        (name && (tool.name.endsWith(name) || tool.portableName === name) ? worth.exactName : 0);
      // The last two signs cost the most to read, and seldom could lift a tool far enough.
      if (score + worth.plainness + worth.subject <= toBeat) continue;
      score += worth.plainness * Math.max(0, ...headings.map((heading) => this.#shareSaid(heading, said)));
      score += worth.subject * this.#shareSaid(subject, said);
      if (score <= toBeat || !admits(tool)) continue;
      hits.splice(hits.findLastIndex((hit) => hit.score >= score) + 1, 0, { tool, score });
      hits.length = Math.min(hits.length, limit);
    }
    return { hits, mentions: (text) => wordsOf(text).some((word) => said.has(stem(word))) };
  }

  /** Each tool's share of the request, with rare words counting more, and how far the request says each stem. */
  #cover(concepts: readonly Concept[]): { coverage: Float32Array; said: Map<string, number> } {
    const coverage = new Float32Array(this.#entries.length);
    const said = new Map<string, number>();
    const known = concepts.flatMap((concept) => {
      const spellings = this.#spellings(concept);
      const [closest] = spellings.keys();
      return closest ? { spellings, weight: concept.emphasis * (this.#rarities.get(closest) ?? 0) } : [];
    });
    const whole = known.reduce((sum, { weight }) => sum + weight, 0);
    for (const { spellings, weight } of known) {
      const matches = new Float32Array(coverage.length);
      for (const [found, likeness] of spellings) {
        said.set(found, Math.max(likeness, said.get(found) ?? 0));
        const { places, weights } = this.#postings.get(found) as Posting;
        places.forEach((place, index) => {
          const gain = likeness * (weights[index] ?? 0) - (matches[place] ?? 0);
          if (gain <= 0) return;
          matches[place] = (matches[place] ?? 0) + gain;
          coverage[place] = (coverage[place] ?? 0) + (gain * weight) / whole;
        });
      }
    }
    return { coverage, said };
  }

  /** The stems of the index that may stand for a concept, the closest first. */
  #spellings({ stem: own, synonyms }: Concept): Map<string, number> {
    const spellings = new Map<string, number>();
    const add = (found: string, likeness: number): void => {
      if (!spellings.has(found) && this.#postings.has(found)) spellings.set(found, likeness);
    };
    add(own, likenessOf.same);
    for (const found of synonyms) add(found, likenessOf.synonym);
    if (own.length < 4) return spellings;
    const mayBeSlip = spellings.size === 0 && own.length > 4;
    for (const found of this.#postings.keys()) {
      if (found[0] !== own[0]) continue;
      if (mayBeSlip && isSlipFor(own, found)) add(found, likenessOf.slip);
      if (found.startsWith(own)) add(found, likenessOf.beginning);
    }
    return spellings;
  }

  #shareSaid(stems: readonly string[], said: ReadonlyMap<string, number>): number {
    let part = 0;
    let whole = 0;
    for (const found of stems) {
      const rarity = this.#rarities.get(found) ?? 0;
      whole += rarity;
      part += rarity * (said.get(found) ?? 0);
    }
    return whole && part / whole;
  }
}

/** One wrong letter, or two in a long word. Two letters that changed places count as one. */
function isSlipFor(typed: string, known: string): boolean {
  const edits = distance(typed, known);
  if (edits !== 2) return edits < 2;
  return typed.length > 7 || [...typed].sort().join() === [...known].sort().join();
}
