import { takeTurn } from "../../lib/take-turns.ts";
import type { Tool } from "../../model/tool.ts";
import { type Entry, entryOf, type Field, fields, uninflected } from "./entry.ts";
import { dimensions, dot, type Lexicon } from "./lexicon.ts";
import { sureLikeness, type Term, Terms } from "./terms.ts";
import { type Intent, plainVerbs } from "./vocabulary.ts";

/** BM25F's parameters: what a word counts in each field, how soon repeats stop counting, and how far length does. */
const weightIn: Readonly<Record<Field, number>> = { name: 2, summary: 1, path: 0.6, prose: 0.6, arguments: 0.4 };
const k1 = 1.2;
const b = 0.35;

const toolsInOneTurn = 100;

export interface IndexedTool {
  readonly tool: Tool;
  /** Its position in the layer. */
  readonly place: number;
  readonly intent: Intent | undefined;
  /** The terms of its name and of its summary, without their plain verbs. */
  readonly headings: readonly (readonly Term[])[];
}

/** How each tool matches one word, by its place. */
export interface WordScores {
  readonly scores: Float32Array;
  /** 1 where the tool has the word, a synonym or a like spelling, and not just a related word. */
  readonly isSure: Uint8Array;
}

/** Some tools as search reads them: a BM25F index of their words, and a vector for the meaning of each. */
export class Layer {
  readonly lexicon: Lexicon;
  readonly terms: Terms;
  readonly tools: IndexedTool[] = [];
  readonly #centroids: Float32Array;
  readonly #idfByCount: Float32Array;

  private constructor(lexicon: Lexicon, size: number) {
    this.lexicon = lexicon;
    this.terms = new Terms(lexicon);
    this.#centroids = new Float32Array(size * dimensions);
    const idf = (count: number): number => Math.log1p((size - count + 0.5) / (count + 0.5)) + 0.5;
    this.#idfByCount = Float32Array.from({ length: size + 1 }, (_, count) => idf(count) / idf(1));
  }

  /** Indexing thousands of tools takes a while, so other calls get their turns meanwhile. */
  static async of(tools: readonly Tool[], lexicon: Lexicon): Promise<Layer> {
    const layer = new Layer(lexicon, tools.length);
    const entries: Entry[] = [];
    await inTurns(tools, (tool) => entries.push(entryOf(tool, lexicon)));
    const usualLength = usualLengthsOf(entries);
    await inTurns(entries, (entry, place) => layer.#add(tools[place] as Tool, entry, usualLength));
    const saliences = new Map<string, number>();
    await inTurns(entries, (entry, place) =>
      layer.#centroids.set(layer.#centroidOf(entry, saliences), place * dimensions),
    );
    return layer;
  }

  /** How well a term tells tools apart: 1 if at most one has it, and a little even if all do. */
  idf(term: Term | undefined): number {
    return this.#idfByCount[term?.places.length ?? 1] ?? 1;
  }

  /** How much a word says: it is rare in English, and rare in this catalogue. */
  salience(word: string): number {
    return this.lexicon.rarity(word) * this.idf(this.terms.get(word));
  }

  /** Each tool's score for one word is that of the best term that may stand for the word. */
  scoresFor(word: string): WordScores {
    const scores = new Float32Array(this.tools.length);
    const isSure = new Uint8Array(this.tools.length);
    // A rare synonym must not count for more than the common word that was said.
    const maxIdf = this.idf(this.terms.get(word));
    const rarity = this.lexicon.rarity(word) ** 0.3;
    for (const [term, likeness] of this.terms.matches(word)) {
      const weight = likeness * rarity * Math.min(maxIdf, this.idf(term));
      const { places, weights } = term;
      const mark = likeness >= sureLikeness ? 1 : 0;
      for (let at = 0; at < places.length; at++) {
        const place = places[at] as number;
        const score = weight * (weights[at] as number);
        if (score > (scores[place] as number)) scores[place] = score;
        (isSure[place] as number) |= mark;
      }
    }
    return { scores, isSure };
  }

  /** The cosine of a tool's meaning and another. */
  closeness({ place }: IndexedTool, centroid: Float32Array): number {
    return dot(centroid, this.#centroids, place * dimensions);
  }

  #add(tool: Tool, { words, intent }: Entry, usualLength: Record<Field, number>): void {
    const place = this.tools.length;
    const frequencies = new Map<Term, number>();
    for (const field of fields) {
      const weight = weightIn[field] / (1 - b + (b * words[field].length) / usualLength[field]);
      for (const term of words[field].map((word) => this.terms.add(word)))
        frequencies.set(term, (frequencies.get(term) ?? 0) + weight);
    }
    for (const [term, frequency] of frequencies) {
      term.places.push(place);
      term.weights.push(frequency / (k1 + frequency));
    }
    const headings = [words.name, words.summary].map((heading) => [
      ...new Set(heading.filter((word) => !plainVerbs.has(uninflected(word))).map((word) => this.terms.add(word))),
    ]);
    this.tools.push({ tool, place, intent, headings });
  }

  /** `saliences` keeps each word's, since most words recur in many tools. */
  #centroidOf({ words }: Entry, saliences: Map<string, number>): Float32Array {
    const weighted: [string, number][] = [];
    for (const field of fields) {
      for (const word of words[field]) {
        const salience = saliences.get(word) ?? this.salience(word);
        saliences.set(word, salience);
        weighted.push([word, Math.sqrt(weightIn[field]) * salience]);
      }
    }
    return this.lexicon.centroid(weighted);
  }
}

/** The mean length of each field, among the tools that have it. */
function usualLengthsOf(entries: readonly Entry[]): Record<Field, number> {
  const meanOf = (field: Field): number => {
    const lengths = entries.map(({ words }) => words[field].length).filter(Boolean);
    return lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  };
  return Object.fromEntries(fields.map((field) => [field, meanOf(field)])) as Record<Field, number>;
}

async function inTurns<Item>(items: readonly Item[], visit: (item: Item, place: number) => unknown): Promise<void> {
  for (const [place, item] of items.entries()) {
    if (place % toolsInOneTurn === toolsInOneTurn - 1) await takeTurn();
    visit(item, place);
  }
}
