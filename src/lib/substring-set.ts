export const minLength = 8;
/** Up to this many strings, the native search is faster. */
const maxNative = 8;

/**
 * A set of strings of at least `minLength`, which can be found in a text at a cost that does not depend on their
 * number. They are indexed by their ends, because tokens tend to begin alike.
 */
export class SubstringSet {
  readonly #strings = new Set<string>();
  /** For each suffix, how many strings of each length end with it. */
  readonly #lengths = new Map<string, Map<number, number>>();
  /** A counting Bloom filter of the suffixes and their 4-character pieces. A counter that reaches 255 stays there. */
  readonly #filter = new Uint8Array(2 ** 20);

  add(string: string): void {
    if (this.#strings.size < this.#strings.add(string).size) this.#count(string, 1);
  }

  delete(string: string): void {
    if (this.#strings.delete(string)) this.#count(string, -1);
  }

  /** Returns the ranges of the text that the strings cover, in order. Overlapping matches are merged. */
  rangesIn(text: string): [start: number, end: number][] {
    const ranges: [number, number][] = [];
    if (this.#strings.size <= maxNative && !this.#isAnyIn(text)) return ranges;
    const filter = this.#filter;
    const bytes = lowBytes(text);
    // Any 8 characters contain one of the 4-character pieces that start at every fifth position.
    for (let piece = 4, size = text.length; piece + 4 <= size; piece += 5) {
      if (filter[hash(bytes, piece)] === 0) continue;
      for (let end = piece + 4; end <= Math.min(piece + 8, size); end++) {
        if (filter[hash(bytes, end - 4, hash(bytes, end - 8))] === 0) continue;
        for (const length of this.#lengths.get(text.slice(end - minLength, end))?.keys() ?? []) {
          let start = end - length;
          if (start < 0 || !this.#strings.has(text.slice(start, end))) continue;
          while (start < (ranges.at(-1)?.[1] ?? 0)) start = Math.min(start, ranges.pop()?.[0] ?? start);
          ranges.push([start, end]);
        }
      }
    }
    return ranges;
  }

  #isAnyIn(text: string): boolean {
    for (const string of this.#strings) if (text.includes(string)) return true;
    return false;
  }

  #count(string: string, change: 1 | -1): void {
    const suffix = string.slice(-minLength);
    const bytes = lowBytes(suffix);
    const pieces = [0, 1, 2, 3, 4].map((at) => hash(bytes, at));
    for (const slot of [hash(bytes, 4, hash(bytes, 0)), ...pieces]) {
      const count = this.#filter[slot] ?? 0;
      if (count < 255) this.#filter[slot] = count + change;
    }
    const lengths = this.#lengths.get(suffix) ?? new Map<number, number>();
    const count = (lengths.get(string.length) ?? 0) + change;
    if (count > 0) lengths.set(string.length, count);
    else lengths.delete(string.length);
    if (lengths.size > 0) this.#lengths.set(suffix, lengths);
    else this.#lengths.delete(suffix);
  }
}

/** One byte for each character, which is several times faster to read than the string. */
function lowBytes(text: string): DataView {
  const { buffer, byteOffset, length } = Buffer.from(text, "latin1");
  return new DataView(buffer, byteOffset, length);
}

/** Hashes 4 bytes to 20 bits. */
function hash(bytes: DataView, at: number, seed: number = 0): number {
  return Math.imul(bytes.getInt32(at, true) ^ seed, 0x9e3779b1) >>> 12;
}
