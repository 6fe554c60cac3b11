import type { Settings } from "../../config/settings.ts";
import type { JsonObject } from "../../lib/json.ts";
import { type DestinationFact, type DestinationFacts, plainPath } from "../../model/destination.ts";
import type { Tool } from "../../model/tool.ts";
import { judgeDestinations } from "../../policy/destinations/facts.ts";
import { piecesOf, wasSpelt } from "../../policy/destinations/pieces.ts";
import { destinationPaths } from "../../registry/destinations/paths.ts";
import { type Gap, gapsIn, type Reason } from "./gaps.ts";
import type { Recorded } from "./recorded.ts";

/** A past call's destinations. One whose standing is in doubt is known in `loosest`, and not in `strictest`. */
export interface PastDestinations {
  readonly loosest?: DestinationFacts;
  readonly strictest?: DestinationFacts;
  readonly reason?: Reason;
}

export interface PastCall {
  readonly row: Recorded;
  readonly tool: Tool;
  readonly args: JsonObject;
  readonly gaps: readonly Gap[];
  /** The call to the hand-written tool that got the model's arguments, if this is one of that tool's own. */
  readonly outermost?: Recorded;
}

/** The config says what is listed now. What the caller had learned by then is only in the row, never in today's store. */
export function pastDestinations({ row, tool, args, gaps, outermost }: PastCall, settings: Settings): PastDestinations {
  const { unknown } = settings.policy.destinations;
  if (unknown === "allow") return {};
  const recorded = row.facts.destinations ?? {};
  const gapAt = (path: string): Gap | undefined => gaps.find((gap) => overlaps(gap, path));
  const outerArgs: unknown = outermost && JSON.parse(outermost.arguments);
  const [outerGap] = gapsIn(outerArgs, []);
  const pieces = outermost && !outerGap ? piecesOf(outerArgs) : undefined;
  const found = judgeDestinations(tool, args, settings).filter(
    (one) => !pieces || gapAt(one.path) || wasSpelt(one, (piece) => pieces.has(piece)),
  );
  const byPath = new Map<string, DestinationFact[]>();
  for (const one of found) byPath.get(one.path)?.push(one) ?? byPath.set(one.path, [one]);
  const isRecordedAlike = (path: string): boolean => recorded[path]?.length === byPath.get(path)?.length;

  const sure: DestinationFact[] = [];
  const doubtful: DestinationFact[] = [];
  let reason: Reason | undefined;
  for (const [path, named] of byPath) {
    const gap = gapAt(path);
    for (const [index, one] of named.entries()) {
      const then = isRecordedAlike(path) ? recorded[path]?.[index] : undefined;
      if (then === "learned" || then === "followed") sure.push({ ...one, known: one.known ?? then });
      else if (!gap && (one.known || (then && then !== "listed") || (one.refusal && !outerGap))) sure.push(one);
      else {
        doubtful.push({ ...one, known: undefined });
        reason ??= gap?.reason ?? outerGap?.reason ?? "destination";
      }
    }
  }

  // A hidden value may be a destination, or hold a link that the row does not account for.
  const mayLackLinks =
    tool.writes && found.length > 0 && ![...byPath.keys(), ...Object.keys(recorded)].every(isRecordedAlike);
  const hiding = gaps.find(
    (gap) =>
      mayLackLinks ||
      gap.path.length === 1 ||
      destinationPaths(tool).paths.some((path) => overlaps(gap, path) && !found.some((one) => overlaps(gap, one.path))),
  );
  if (hiding) doubtful.push({ path: hiding.path.slice(1).join("."), value: "" });
  const factsOf = (named: DestinationFact[]): DestinationFacts | undefined =>
    named.length > 0 ? { named, unknown } : undefined;
  return { loosest: factsOf(sure), strictest: factsOf([...sure, ...doubtful]), reason: reason ?? hiding?.reason };
}

/** Whether a gap in the arguments is at, above or below an argument's dotted path. */
function overlaps({ path: [, ...hidden] }: Gap, path: string): boolean {
  const steps = plainPath(path.replace(/\[\d+\]/g, ""))
    .split(".")
    .filter((step) => !/^\d+$/.test(step));
  return hidden.filter((step) => step !== "*").every((step, at) => at >= steps.length || step === steps[at]);
}
