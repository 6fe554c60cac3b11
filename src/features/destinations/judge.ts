import {
  type Destination,
  type DestinationFact,
  type DestinationFacts,
  keyOf,
  maxUnknownDestinations,
} from "../../model/destination.ts";
import type { Invocation } from "../../model/invocation.ts";
import { callerKey } from "../../model/principal.ts";
import { judgeDestinations } from "../../policy/destinations/facts.ts";
import { sentIn, wasSpelt } from "../../policy/destinations/pieces.ts";
import { addsData, firstSightings, wasHeld } from "../../policy/destinations/sightings.ts";
import type { DestinationParts } from "./parts.ts";

type Judged = Destination & DestinationFact;

/** Each costs a search of the caller's recent results. */
const maxTraced = 20;

/**
 * Gathers what `decide` needs to know about a call's destinations. What cannot be read from the store is not known.
 * `outer` is the hand-written tool that a model called, if this call is one of that tool's own.
 */
export async function factsFor(
  invocation: Invocation,
  outer: Invocation | undefined,
  parts: DestinationParts,
): Promise<DestinationFacts | undefined> {
  const settings = parts.settings();
  const { unknown } = settings.policy.destinations;
  let named = judgeDestinations(invocation.tool, invocation.args, settings);
  if (outer && named.length > 0) {
    // What the tool's own code chose is its author's choice. Only what it passes on from the model is in doubt.
    const wasSent = sentIn(outer.sentJson);
    named = named.filter((destination) => wasSpelt(destination, wasSent));
  }
  if (named.length === 0 || unknown === "allow") return undefined;
  if (named.some(({ refusal }) => refusal)) return { named, unknown };
  for (const step of [withLearned, withFollowed, withSightings]) {
    if (named.every(({ known }) => known)) break;
    try {
      named = await step(named, invocation, parts);
    } catch (err) {
      parts.log.warn({ err }, "What is known of a caller's destinations could not be read.");
    }
  }
  return { named, unknown };
}

async function withLearned(named: Judged[], { caller }: Invocation, { known }: DestinationParts): Promise<Judged[]> {
  const keysOf = ({ list, ...address }: Judged): string[] => [keyOf(address), ...(list ? [listKey(list)] : [])];
  const reasons = await known.reasonsFor(caller, [...new Set(named.flatMap((one) => (one.known ? [] : keysOf(one))))]);
  return named.map((one) =>
    !one.known && keysOf(one).some((key) => reasons.has(key)) ? { ...one, known: "learned" } : one,
  );
}

/** The key of a value that a field vouched for as a whole, such as `Acme, Inc.`, although it reads as a list. */
export function listKey(text: string): string {
  return `list:${text.trim()}`;
}

async function withFollowed(
  named: Judged[],
  { tool, caller, args }: Invocation,
  parts: DestinationParts,
): Promise<Judged[]> {
  const { recent, history } = parts;
  const isLink = ({ known, url }: Judged): boolean => !known && url !== undefined;
  if (
    tool.writes ||
    !named.some(isLink) ||
    addsData(tool, args) ||
    named.filter(isLink).length > maxUnknownDestinations
  )
    return named;
  const owner = callerKey(caller);
  await recent.flush(owner);
  // Another server may hold the result that had the link, or the write that planted it.
  await recent.waitForReplicas();
  const [excerpts, sentAt] = [await history.seenBy(owner), await history.sentBy(owner)];
  return named.map((one) =>
    isLink(one) && wasHeld(one.url as URL, excerpts, sentAt) ? { ...one, known: "followed" } : one,
  );
}

async function withSightings(
  named: Judged[],
  { tool, caller }: Invocation,
  parts: DestinationParts,
): Promise<Judged[]> {
  const owner = callerKey(caller);
  const traced = named.filter(({ known }) => !known).slice(0, maxTraced);
  // A read has waited already, if it could have been following a link.
  if (tool.writes) await parts.recent.waitForReplicas().catch(() => undefined);
  const excerpts = await parts.history.seenBy(owner).catch(() => []);
  const sightings = firstSightings(traced, parts.recent.resultsOf(owner), excerpts);
  return named.map((one) => ({ ...one, firstSeen: sightings[traced.indexOf(one)] }));
}
