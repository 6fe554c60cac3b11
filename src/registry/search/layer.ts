import { takeTurn } from "../../lib/take-turns.ts";
import type { Tool } from "../../model/tool.ts";
import { entryOf, type Field, fields, uninflected } from "./entry.ts";
import { dimensions, dot, type Lexicon } from "./lexicon.ts";
import { sureLikeness, type Term, Terms, type Word } from "./terms.ts";
import { type Intent, plainVerbs } from "./vocabulary.ts";

/** BM25F's parameters: what a word counts in each field, how soon repeats stop counting, and how far length does. */
const weightIn: Readonly<Record<Field, number>> = { name: 2, summary: 1, path: 0.6, prose: 0.6, arguments: 0.4 };
const k1 = 1.2;
const b = 0.35;

const toolsInOneTurn = 100;

type Words = Readonly<Record<Field, readonly Word[]>>;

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
  /** By place, the words of each tool whose centroid has not been needed yet. */
  readonly #pendingWords: (Words | undefined)[] = [];
  readonly #saliences = new Map<Word, number>();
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
    const words: Words[] = [];
    await inTurns(tools, (tool) => words.push(layer.#add(tool)));
    const usualLength = usualLengthsOf(words);
    await inTurns(words, (each, place) => addWeights(each, place, usualLength));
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
    const words = this.#pendingWords[place];
    if (words) this.#centroids.set(this.#centroidOf(words), place * dimensions);
    this.#pendingWords[place] = undefined;
    return dot(centroid, this.#centroids, place * dimensions);
  }

  #add(tool: Tool): Words {
    const { words: texts, intent } = entryOf(tool, this.lexicon);
    const wordsIn = (field: Field): Word[] => texts[field].map((text) => this.terms.add(text));
    const words = Object.fromEntries(fields.map((field) => [field, wordsIn(field)])) as Record<Field, Word[]>;
    const headings = [words.name, words.summary].map((heading) => [
      ...new Set(heading.filter(({ text }) => !plainVerbs.has(uninflected(text))).map(({ term }) => term)),
    ]);
    this.tools.push({ tool, place: this.tools.length, intent, headings });
    this.#pendingWords.push(words);
    return words;
  }

  #centroidOf(words: Words): Float32Array {
    const weighted: [string, number][] = [];
    for (const field of fields) {
      for (const word of words[field]) {
        if (!this.#saliences.has(word)) this.#saliences.set(word, this.salience(word.text));
        weighted.push([word.text, Math.sqrt(weightIn[field]) * (this.#saliences.get(word) as number)]);
      }
    }
    return this.lexicon.centroid(weighted);
  }
}

/** Enters a tool under each of its terms. */
function addWeights(words: Words, place: number, usualLength: Record<Field, number>): void {
  const terms: Term[] = [];
  for (const field of fields) {
    const weight = weightIn[field] / (1 - b + (b * words[field].length) / usualLength[field]);
    for (const { term } of words[field]) {
      const { places, weights } = term;
      if (places.at(-1) === place) (weights[weights.length - 1] as number) += weight;
      else {
        places.push(place);
        weights.push(weight);
        terms.push(term);
      }
    }
  }
  for (const { weights } of terms) {
    const frequency = weights.at(-1) as number;
    weights[weights.length - 1] = frequency / (k1 + frequency);
  }
}

/** The mean length of each field, among the tools that have it. */
function usualLengthsOf(all: readonly Words[]): Record<Field, number> {
  const meanOf = (field: Field): number => {
    const lengths = all.map((words) => words[field].length).filter(Boolean);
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
