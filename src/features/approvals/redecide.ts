import { inEnvScope } from "../../lib/env-scope.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { Decision } from "../../model/decision.ts";
import { type DestinationFact, type DestinationFacts, keyOf } from "../../model/destination.ts";
import { unwrap } from "../../model/outcome.ts";
import { capTier } from "../../model/principal.ts";
import type { Tool } from "../../model/tool.ts";
import { decide } from "../../policy/decide.ts";
import { mayHaveDestinations } from "../../registry/destinations/paths.ts";
import { KnownDestinations } from "../destinations/known.ts";
import type { Host } from "../feature.ts";
import type { GatedCall } from "./approval.ts";

export type PolicyParts = Pick<Host, "directory" | "pipeline" | "registry" | "settings" | "store">;

/**
 * Asks the policy about a stored call as if its caller made it now, with these arguments. Throws if the tool refuses
 * them. Middleware does not run, so the run's own decision is the one that counts.
 */
export async function redecide(parts: PolicyParts, call: GatedCall, tool: Tool, given: JsonObject): Promise<Decision> {
  const { directory, settings, pipeline } = parts;
  const checked = await inEnvScope(tool.origin.env, () => tool.input.check(structuredClone(given), { isStrict: true }));
  const args = unwrap(checked) as JsonObject;
  const { auth, mcpProvider } = settings();
  const caller = capTier((await directory.current(call.caller)) ?? call.caller, auth.maxTier);
  const isAutoApproved = call.entry === "mcp" && mcpProvider.autoApprove;
  return decide(pipeline.view(caller, call.entry, call.run).reach, tool, {
    caller,
    args,
    isAutoApproved,
    destinations: await destinationsOf(parts, call, tool, args),
    now: new Date(),
  });
}

/** A destination that the request already showed keeps its sighting. One that an approver wrote in has none. */
async function destinationsOf(
  { settings, store }: PolicyParts,
  call: GatedCall,
  tool: Tool,
  args: JsonObject,
): Promise<DestinationFacts | undefined> {
  const { unknown } = settings().policy.destinations;
  if (!call.isByModel || unknown === "allow" || !mayHaveDestinations(tool)) return undefined;
  const { judgeDestinations } = await import("../../policy/destinations/facts.ts");
  const found = judgeDestinations(tool, args, settings());
  const learned = await new KnownDestinations(store).reasonsFor(call.caller, found.map(keyOf));
  const sightings = new Map(call.destinations?.map(({ value, firstSeen }) => [value, firstSeen]));
  const named = found.map((one): DestinationFact => {
    const known = one.known ?? (learned.has(keyOf(one)) ? "learned" : undefined);
    return { ...one, known, firstSeen: sightings.get(one.value) };
  });
  return { named, unknown };
}
