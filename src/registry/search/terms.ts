import { distance } from "fastest-levenshtein";
import { LRUCache } from "lru-cache";
import { dimensions, dot, type Lexicon } from "./lexicon.ts";
import { synonyms } from "./vocabulary.ts";
import { stem } from "./words.ts";

/** A stem that some tools have. */
export interface Term {
  readonly stem: string;
  /** The tools that have it, by their place in the index. */
  readonly places: number[];
  /** For each of those, BM25F's saturated frequency, from 0 to 1. */
  readonly weights: number[];
}

/** A word as some tools spell it. */
export interface Word {
  readonly text: string;
  readonly term: Term;
}

/** How far each term may stand for a word, from 0 to 1. */
export type Matches = ReadonlyMap<Term, number>;

/** How far one word stands for another. A related word's grows with its cosine, from nothing at `minCosine`. */
const likenessOf = { same: 1, synonym: 0.7, slip: 0.7, related: 0.6, part: 0.5 };
export const sureLikeness: number = likenessOf.part;
const minCosine = 0.45;
const maxRelated = 12;
const synonymStems = synonyms.map((line) => line.map(stem));

/** The stems of a catalogue, and which of them a request's word may mean. */
export class Terms {
  readonly #lexicon: Lexicon;
  readonly #byStem = new Map<string, Term>();
  readonly #byWord = new Map<string, Word>();
  /** The terms of the words that the lexicon has, and those words' vectors, in one table. */
  #related?: { terms: Term[]; vectors: Int8Array };
  readonly #matches = new LRUCache<string, Matches>({ max: 2000 });

  constructor(lexicon: Lexicon) {
    this.#lexicon = lexicon;
  }

  /** Gives one object for all the uses of a word. */
  add(text: string): Word {
    let word = this.#byWord.get(text);
    if (!word) {
      const found = stem(text);
      word = { text, term: this.#byStem.get(found) ?? { stem: found, places: [], weights: [] } };
      this.#byStem.set(found, word.term);
      this.#byWord.set(text, word);
    }
    return word;
  }

  get(word: string): Term | undefined {
    return this.#byWord.get(word)?.term ?? this.#byStem.get(stem(word));
  }

  /** A word's own term, and at a discount those that may mean the same. */
  matches(word: string): Matches {
    let matches = this.#matches.get(word);
    if (!matches) {
      const found = [...this.#alikeInUse(word), ...this.#alikeInSpelling(word)];
      // Where a term is found twice, the later entry stays.
      matches = new Map(found.sort(([, a], [, b]) => a - b));
      this.#matches.set(word, matches);
    }
    return matches;
  }

  #alikeInUse(word: string): [Term, number][] {
    const typed = stem(word);
    const found = synonymStems
      .flatMap((line) => (line.includes(typed) ? line.flatMap((other) => this.#byStem.get(other) ?? []) : []))
      .map((term): [Term, number] => [term, likenessOf.synonym]);
    const vector = word === "my" ? undefined : this.#lexicon.vector(word);
    const { terms, vectors } = this.#relatedWords();
    const related: [Term, number][] = [];
    for (let at = 0; vector && at < terms.length; at++) {
      const closeness = (dot(vector, vectors, at * dimensions) / 127 ** 2 - minCosine) / (1 - minCosine);
      if (closeness > 0) related.push([terms[at] as Term, likenessOf.related * closeness]);
    }
    return [...found, ...related.sort(([, a], [, b]) => b - a).slice(0, maxRelated)];
  }

  /** The word itself, the terms that it begins, and for a word that is no English, its end or what it is a slip for. */
  #alikeInSpelling(word: string): [Term, number][] {
    const [typed, own] = [stem(word), this.get(word)];
    const found: [Term, number][] = own ? [[own, likenessOf.same]] : [];
    const isEnglish = this.#lexicon.has(word);
    for (const term of typed.length < 4 ? [] : this.#byStem.values()) {
      if (isEnglish && term.stem[0] !== typed[0]) continue;
      if (!own && !isEnglish && isSlipFor(typed, term.stem)) found.push([term, likenessOf.slip]);
      else if (term.stem.startsWith(typed) || (!isEnglish && term.stem.length > 3 && typed.endsWith(term.stem)))
        found.push([term, likenessOf.part]);
    }
    return found;
  }

  #relatedWords(): { terms: Term[]; vectors: Int8Array } {
    if (this.#related) return this.#related;
    const known = [...this.#byWord].filter(([word]) => this.#lexicon.has(word));
    const vectors = new Int8Array(known.length * dimensions);
    for (const [at, [word]] of known.entries()) vectors.set(this.#lexicon.vector(word) ?? [], at * dimensions);
    this.#related = { terms: known.map(([, { term }]) => term), vectors };
    return this.#related;
  }
}

/** One wrong letter, or two in a long word. Two letters that changed places count as one. */
function isSlipFor(typed: string, known: string): boolean {
  if (typed.length < 5 || typed[0] !== known[0]) return false;
  const edits = distance(typed, known);
  if (edits !== 2) return edits < 2;
  return typed.length > 7 || [...typed].sort().join() === [...known].sort().join();
}
