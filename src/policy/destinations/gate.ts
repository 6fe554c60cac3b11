import type { Decision, Gate, UnknownDestination } from "../../model/decision.ts";
import { type DestinationFacts, destinationRule, maxUnknownDestinations } from "../../model/destination.ts";
import type { Tool } from "../../model/tool.ts";

/** The gate of a call that names a destination which is not known. Anyone who can approve meets it. */
export const destinationGate: Gate = { kind: "destination", rule: destinationRule, quorum: 1 };

export function unknownDestinations(facts: DestinationFacts | undefined): UnknownDestination[] {
  const unknown = facts?.named.filter(({ known }) => !known) ?? [];
  return unknown.map(({ path, value, firstSeen }) => ({ path, value, ...(firstSeen && { firstSeen }) }));
}

/** Denies a call about whose destinations no human is to be asked. */
export function destinationDenial({ name }: Tool, facts: DestinationFacts | undefined): Decision | undefined {
  const refusal = facts?.named.find((destination) => destination.refusal)?.refusal;
  if (refusal) return { effect: "deny", rules: ["egress"], code: "NETWORK_BLOCKED", message: refusal };
  const destinations = unknownDestinations(facts);
  const denial = (message: string): Decision => ({ effect: "deny", rules: [destinationRule], message, destinations });
  if (destinations.length > 0 && facts?.unknown === "deny")
    return denial(
      `${name} was not run: ${notKnown(destinations)}. An operator can add it to policy.destinations.known.`,
    );
  if (destinations.length <= maxUnknownDestinations) return undefined;
  return denial(
    `${name} was not run: it names ${destinations.length} destinations that are not known, and an approver can be asked about ${maxUnknownDestinations} at a time.`,
  );
}

/** Such as `"billing@example.com" (to) is not a known destination`. */
export function notKnown(destinations: readonly UnknownDestination[]): string {
  const named = destinations.slice(0, 3).map(({ path, value }) => `"${value.slice(0, 200).toWellFormed()}" (${path})`);
  const more = destinations.length > 3 ? ` and ${destinations.length - 3} more` : "";
  return `${named.join(", ")}${more} ${destinations.length > 1 ? "are not known destinations" : "is not a known destination"}`;
}
