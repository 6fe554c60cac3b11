import { readFile } from "node:fs/promises";
import { packageRoot } from "../../package.ts";

export const lexiconSize = 50_000;
export const dimensions = 100;

/** A vector of signed bytes for each word, then the words, the commonest first. `scripts/lexicon.ts` makes it. */
export const lexiconFile: URL = new URL(`lexicon/glove-${lexiconSize}.bin`, packageRoot);

let loaded: Promise<Lexicon> | undefined;

/** General English: how common each word is, and which words are used alike. It knows nothing of any API. */
export class Lexicon {
  readonly #ranks = new Map<string, number>();
  readonly #vectors: Int8Array;

  static load(): Promise<Lexicon> {
    loaded ??= readFile(lexiconFile).then((bytes) => new Lexicon(bytes));
    return loaded;
  }

  constructor(bytes: Buffer) {
    this.#vectors = new Int8Array(bytes.buffer, bytes.byteOffset, lexiconSize * dimensions);
    for (const word of bytes.toString("latin1", this.#vectors.length).split(" "))
      this.#ranks.set(word, this.#ranks.size);
  }

  has(word: string): boolean {
    return this.#ranks.has(word);
  }

  /** From 0, for the commonest word, to 1, for one that the lexicon lacks. */
  rarity(word: string): number {
    return Math.log1p((this.#ranks.get(word) ?? lexiconSize) / 20) / Math.log1p(lexiconSize / 20);
  }

  /** Its length is 127. */
  vector(word: string): Int8Array | undefined {
    const rank = this.#ranks.get(word);
    return rank === undefined ? undefined : this.#vectors.subarray(rank * dimensions, (rank + 1) * dimensions);
  }

  /** The meaning of some weighted words, as a vector of length 1. It is all zeros if none of them is known. */
  centroid(words: Iterable<readonly [word: string, weight: number]>): Float32Array {
    const [centroid, vectors] = [new Float32Array(dimensions), this.#vectors];
    for (const [word, weight] of words) {
      const start = (this.#ranks.get(word) ?? -1) * dimensions;
      if (start < 0) continue;
      for (let at = 0; at < dimensions; at++) (centroid[at] as number) += weight * (vectors[start + at] as number);
    }
    const length = Math.sqrt(dot(centroid, centroid)) || 1;
    for (let at = 0; at < dimensions; at++) (centroid[at] as number) /= length;
    return centroid;
  }

  /** The likeliest two or three words in a name that was written as one, such as "airquality". None for a word. */
  partsOf(compound: string, most: number = 3): string[] {
    if (compound.length < 6 || compound.length > 30 || this.has(compound)) return [];
    const cost = (parts: string[]): number => parts.reduce((sum, part) => sum + this.rarity(part) + 0.5, 0);
    let best: string[] = [];
    for (let end = 3; end <= compound.length - 3; end++) {
      const [first, rest] = [compound.slice(0, end), compound.slice(end)];
      if (!this.has(first)) continue;
      const others = this.has(rest) ? [rest] : most > 2 ? this.partsOf(rest, most - 1) : [];
      if (others.length > 0 && (best.length === 0 || cost([first, ...others]) < cost(best))) best = [first, ...others];
    }
    return best;
  }
}

/** The dot product of a vector and the one that starts at `offset` in a table. */
export function dot(vector: ArrayLike<number>, table: ArrayLike<number>, offset: number = 0): number {
  let sum = 0;
  for (let at = 0; at < vector.length; at++) sum += (vector[at] as number) * (table[offset + at] as number);
  return sum;
}
