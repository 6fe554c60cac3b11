import type { Tool } from "../../../model/tool.ts";
import type { Hit } from "../../../registry/search/ranking.ts";

/** How many hits of each ranking take part. It is the largest `limit` of a search. */
export const fusedHits = 50;
/**
 * The k of reciprocal rank fusion. With the usual 60, any tool that is halfway down both rankings beats the best of
 * one. With 1, the best of each is always among the first five.
 */
const damping = 1;

/**
 * Fuses two rankings by their reciprocal ranks. An exact name stays first. A tool that has no vector yet counts its
 * rank by words twice, so that the others do not pass it merely for having one.
 */
export function fuse(byWords: readonly Hit[], byMeaning: readonly Tool[], hasVector: (tool: Tool) => boolean): Hit[] {
  const worth = (index: number): number => 1 / (damping + index + 1);
  const scores = new Map(
    byWords.map(({ tool, score }, index) => [
      tool,
      Number.isFinite(score) ? worth(index) * (hasVector(tool) ? 1 : 2) : score,
    ]),
  );
  for (const [index, tool] of byMeaning.entries()) scores.set(tool, (scores.get(tool) ?? 0) + worth(index));
  return [...scores].map(([tool, score]) => ({ tool, score })).sort((a, b) => b.score - a.score);
}
