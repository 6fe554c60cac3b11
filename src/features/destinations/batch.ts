import { setImmediate as nextTurn } from "node:timers/promises";
import { overflowed } from "../../model/destination.ts";
import type { Excerpt, Seen } from "../../policy/destinations/sightings.ts";
import { type Batch, maxHistorySize, type SentPieces } from "./history.ts";

/** How much text is read before other work gets a turn. */
export const sizePerTurn = 100_000;

/** The calls of one caller that have not been stored. */
interface Unstored {
  readonly owner: string;
  /** The arguments of writes, and marks such as `ranCommand`, each with its time. */
  readonly writes: ReadonlyMap<string, number>;
  readonly marks: ReadonlyMap<string, number>;
  readonly results: readonly Seen[];
}

/** Reads calls for what must be stored. The parsers are loaded only if there is something to read. */
export async function batchOf(
  { owner, writes, marks, results }: Unstored,
  followsLinks: () => boolean,
): Promise<Batch> {
  const sent: SentPieces[] = [...marks].map(([mark, at]) => [at, [mark]]);
  const seen: Excerpt[] = [];
  const withAddresses = results.filter(({ text }) => /@|:\\*\/|www\.|\.[a-z]{2,24}\\*\/|\b[A-Z]{2}\d\d/.test(text));
  const withUrls = results.filter(
    ({ tool, sentJson }) => !tool.writes && /[/%?]|www\./i.test(sentJson) && followsLinks(),
  );
  if (writes.size + withAddresses.length + withUrls.length === 0) return { owner, sent, seen };
  const { addPieces } = await import("../../policy/destinations/pieces.ts");
  const { excerptOf, urlsSentBy } = await import("../../policy/destinations/sightings.ts");
  let sinceTurn = 0;
  const isDue = (size: number): boolean => {
    sinceTurn = sinceTurn > sizePerTurn ? size : sinceTurn + size;
    return sinceTurn > sizePerTurn;
  };

  const pieces = new Set<string>();
  const sentValues = [
    ...[...writes].map(([json, at]) => ({ at, read: (): unknown => JSON.parse(json) })),
    // A search's query may come back later, as in a list of recent searches.
    ...withUrls.map((call) => ({ at: call.at, read: () => urlsSentBy(call).others })),
  ];
  const counts: [at: number, count: number][] = [];
  for (const { at, read } of sentValues.sort((a, b) => a.at - b.at)) {
    for (const size of addPieces(read(), pieces)) {
      if (isDue(size + 20)) await nextTurn();
      if (pieces.size > maxHistorySize / 8) return { owner, sent: [[0, [overflowed]]], seen };
    }
    if (pieces.size > (counts.at(-1)?.[1] ?? 0)) counts.push([at, pieces.size]);
  }
  const inOrder = [...pieces];
  for (const [index, [at, count]] of counts.entries()) sent.push([at, inOrder.slice(counts[index - 1]?.[1], count)]);

  let room = maxHistorySize / 2;
  for (const result of withAddresses.toReversed()) {
    const excerpt = room > 0 ? excerptOf(result, followsLinks(), room) : undefined;
    if (excerpt) seen.unshift(excerpt);
    for (const text of excerpt ? [...excerpt.links, ...excerpt.mentions] : []) room -= text.length + 3;
    if (isDue(result.text.length)) await nextTurn();
  }
  return { owner, sent, seen };
}
