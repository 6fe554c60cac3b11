import type { Settings } from "../../config/settings.ts";
import { blocked, Rules } from "../../isolation/egress/rules.ts";
import { targetOf } from "../../lib/host-patterns.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { Destination, DestinationFact, DestinationFacts } from "../../model/destination.ts";
import type { Tool } from "../../model/tool.ts";
import { destinationPaths } from "../../registry/destinations/paths.ts";
import { findDestinations } from "./find.ts";
import { listedIn } from "./listed.ts";

type Policy = Pick<Settings, "policy" | "egress">;

const listings = new WeakMap<Policy, ReturnType<typeof listedIn>>();

/** A call's destinations, each with what the config alone says of it. */
export function judgeDestinations(tool: Tool, args: JsonObject, settings: Policy): (Destination & DestinationFact)[] {
  const found = findDestinations(tool, args);
  if (found.length === 0) return found;
  const { allow, deny } = settings.egress;
  const isListed = listings.get(settings) ?? listedIn(settings.policy.destinations.known, allow);
  listings.set(settings, isListed);
  const guard = new Rules([...allow, ...(tool.traits.egress ?? [])], deny, { default: settings.egress.default });
  const denials = new Rules(["0.0.0.0/0", "::/0"], deny);
  return found.map((destination) => {
    const isDenied = destination.url && denials.refusal(targetOf(destination.url));
    const known = !isDenied && isListed(destination) ? "listed" : undefined;
    // The guard holds a built-in to its rules whatever is known. Another tool may have its URL fetched elsewhere.
    const isGuarded = !destination.isLink && (!known || tool.origin.kind === "builtin");
    return { ...destination, known, refusal: isGuarded ? refusalOf(destination, tool, guard) : undefined };
  });
}

/** The facts for `decide` about a call by a caller who has learned nothing. There are none if it names no destination. */
export function destinationFacts(tool: Tool, args: JsonObject, settings: Policy): DestinationFacts | undefined {
  const { unknown } = settings.policy.destinations;
  const named = unknown === "allow" ? [] : judgeDestinations(tool, args, settings);
  return unknown === "allow" || named.length === 0 ? undefined : { named, unknown };
}

/** No name is looked up, since the look-up would itself carry data to whoever serves that name. */
function refusalOf({ kind, canonical, url: parsed, value }: Destination, tool: Tool, guard: Rules): string | undefined {
  const isFetched = tool.origin.kind === "builtin" && destinationPaths(tool).paths.includes("url");
  // A bare `john.doe` may be a user's name.
  const url =
    kind === "url" ? /[/:]/.test(value) && parsed : (isFetched || /^https?:/i.test(canonical)) && URL.parse(canonical);
  if (!url) return undefined;
  if (!/^https?:$/.test(url.protocol))
    return isFetched ? blocked("only http and https URLs can be fetched.").message : undefined;
  const isLoopbackName = /(^|\.)localhost\.?$/.test(url.hostname);
  const [first, second] = ["127.0.0.1", "::1"].map((at) =>
    guard.refusal(targetOf(url), isLoopbackName ? at : undefined),
  );
  return second && first?.message;
}
