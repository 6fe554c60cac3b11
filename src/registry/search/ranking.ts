import type { Tool } from "../../model/tool.ts";
import type { IndexedTool, Layer, WordScores } from "./layer.ts";
import type { SearchRequest } from "./request.ts";
import type { Term } from "./terms.ts";
import type { Intent } from "./vocabulary.ts";

export interface Hit {
  readonly tool: Tool;
  readonly score: number;
}

/** How well a tool of each kind answers a request of each kind. */
const fit: Readonly<Record<Intent, Partial<Record<Intent, number>>>> = {
  read: { read: 1, list: 0.8 },
  list: { list: 1, read: 0.6 },
  create: { create: 1, update: 0.6 },
  update: { update: 1, create: 0.5 },
  delete: { delete: 1, update: 0.2 },
};
const fitWhenUnknown = 0.7;

/** Meaning is added to the words' score. The others multiply the sum, so they never outweigh a long request's words. */
const worth = { meaning: 0.5, plainness: 0.9, intent: 0.6, deprecated: 0.7 };
/** A request of more words than this names most headings by chance, so plainness counts for less. */
const shortRequest = 4;
const maxCandidates = 200;
/** A tool that has only related words must be this close in meaning as a whole, or any request would find something. */
const minCloseness = 0.55;

/** Scores the tools of a layer for one request and for its parts. */
export class Ranker {
  readonly #layer: Layer;
  readonly #scoresByWord = new Map<string, WordScores>();
  readonly #candidates: readonly IndexedTool[];

  constructor(layer: Layer, request: SearchRequest, admits: (tool: Tool) => boolean) {
    this.#layer = layer;
    this.#candidates = this.#candidatesFor(request, admits);
  }

  /** The admitted tools that best match a request's words. Only these are worth the cost of `hitsFor`. */
  #candidatesFor({ words }: SearchRequest, admits: (tool: Tool) => boolean): IndexedTool[] {
    const { tools } = this.#layer;
    const sums = new Float32Array(tools.length);
    for (const [word, emphasis] of words) {
      const { scores } = this.#scoresFor(word);
      for (let place = 0; place < sums.length; place++) (sums[place] as number) += emphasis * (scores[place] as number);
    }
    // Sorting every tool would cost more than the rest of a search, so the list is cut back whenever it has doubled.
    const bestOf = (some: IndexedTool[]): IndexedTool[] =>
      some.sort((a, b) => (sums[b.place] as number) - (sums[a.place] as number)).slice(0, maxCandidates);
    let candidates: IndexedTool[] = [];
    let toBeat = 0;
    for (const candidate of tools) {
      if ((sums[candidate.place] as number) <= toBeat || !admits(candidate.tool)) continue;
      if (candidates.push(candidate) < 2 * maxCandidates) continue;
      candidates = bestOf(candidates);
      toBeat = sums[(candidates.at(-1) as IndexedTool).place] as number;
    }
    return bestOf(candidates);
  }

  hitsFor({ words, intent }: SearchRequest): Hit[] {
    const layer = this.#layer;
    const columns = [...words].map(([word, emphasis]) => ({ emphasis, ...this.#scoresFor(word) }));
    const salient = [...words].map(([word, emphasis]) => [word, emphasis * layer.salience(word)] as const);
    const centroid = layer.lexicon.centroid(salient);
    const meaning = worth.meaning * Math.hypot(...salient.map(([, salience]) => salience));
    const plainness = worth.plainness * Math.min(1, shortRequest / words.size);
    const said = this.#termsSaid(words.keys());
    return this.#candidates.flatMap((candidate) => {
      const { tool, place, intent: kind, headings } = candidate;
      const closeness = layer.closeness(candidate, centroid);
      if (closeness < minCloseness && !columns.some(({ isSure }) => isSure[place])) return [];
      const relevance =
        columns.reduce((sum, { emphasis, scores }) => sum + emphasis * (scores[place] as number), 0) +
        meaning * Math.max(0, closeness);
      // A request that leaves part of a heading unsaid is for a plainer tool: "get an invoice", not its reminders.
      const shareSaid = Math.max(...headings.map((heading) => this.#shareOf(heading, said)));
      const fitness = intent && kind ? (fit[intent][kind] ?? 0) : fitWhenUnknown;
      const score = relevance * (1 + plainness * shareSaid) * (1 + worth.intent * fitness);
      return { tool, score: tool.traits.deprecated ? score * worth.deprecated : score };
    });
  }

  #scoresFor(word: string): WordScores {
    const scores = this.#scoresByWord.get(word) ?? this.#layer.scoresFor(word);
    this.#scoresByWord.set(word, scores);
    return scores;
  }

  #termsSaid(words: Iterable<string>): Map<Term, number> {
    const said = new Map<Term, number>();
    for (const word of words) {
      for (const [term, likeness] of this.#layer.terms.matches(word))
        said.set(term, Math.max(likeness, said.get(term) ?? 0));
    }
    return said;
  }

  #shareOf(heading: readonly Term[], said: ReadonlyMap<Term, number>): number {
    let part = 0;
    let whole = 0;
    for (const term of heading) {
      const idf = this.#layer.idf(term);
      whole += idf;
      part += idf * (said.get(term) ?? 0);
    }
    return whole && part / whole;
  }
}
