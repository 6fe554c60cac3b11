import jmespath from "jmespath";
import { redactedMarker } from "../../lib/secrets.ts";
import { type Address, keyOf, overflowed } from "../../model/destination.ts";
import type { ApprovalRef, Invocation } from "../../model/invocation.ts";
import type { Succeeded } from "../../model/outcome.ts";
import { callerKey } from "../../model/principal.ts";
import { isRedacted } from "../../model/redact.ts";
import { addressesIn } from "../../policy/destinations/address.ts";
import { findDestinations } from "../../policy/destinations/find.ts";
import { sentIn, wasSpelt } from "../../policy/destinations/pieces.ts";
import { dataAsJson, textOf } from "../catalogue/results/payload.ts";
import { listKey } from "./judge.ts";
import { type Learned, maxKnown } from "./known.ts";
import type { DestinationParts } from "./parts.ts";

/** A longer value is prose, not an address. */
const maxVouchedLength = 2048;

/** Learns the destinations of an approved call that its approver was shown as new, or wrote in. */
export async function learnApproved(invocation: Invocation, ref: ApprovalRef, parts: DestinationParts): Promise<void> {
  const { tool, caller, args } = invocation;
  const approval = await parts.approvals.get(ref.id);
  if (!approval) return;
  const { call, decision } = approval;
  const shown = new Set(call.destinations?.map(({ value }) => value));
  if (decision.args) {
    const sent = new Set(findDestinations(tool, call.args).map(({ value }) => value));
    for (const { value } of findDestinations(tool, decision.args)) if (!sent.has(value)) shown.add(value);
  }
  if (shown.size === 0) return;
  const learned = findDestinations(tool, args)
    // Text that was cut for the request has a part that nobody saw there.
    .filter(({ kind, value }) => shown.has(value) && !(kind === "opaque" && value.endsWith("…")))
    .map((one) => ({ key: keyOf(one), value: isRedacted(one.path, call.redact) ? redactedMarker : nameOf(one) }));
  await parts.known.learn(caller, learned, "approved", tool.name, parts.settings().policy.destinations.keepSeconds);
}

/** Learns the whole values in a result's vouching fields, but for those that the caller itself has sent. */
export async function learnVouched(
  invocation: Invocation,
  { value }: Succeeded,
  parts: DestinationParts,
): Promise<void> {
  const { tool, caller, sentJson } = invocation;
  const { known, recent, history } = parts;
  const data: unknown = JSON.parse(dataAsJson(value, textOf(value)));
  const texts = new Set((tool.vouches ?? []).flatMap((expression) => valuesAt(data, expression)));
  const candidates = [...texts].slice(0, maxKnown.vouched).flatMap(candidateOf);
  if (candidates.length === 0) return;
  const reasons = await known.reasonsFor(
    caller,
    candidates.map(({ key }) => key),
  );
  let vouched = candidates.filter(({ key }) => reasons.get(key) !== "approved");
  if (candidates.some(({ key }) => !reasons.has(key))) {
    const owner = callerKey(caller);
    await recent.flush(owner);
    await recent.waitForReplicas();
    const [earlier, isOwn] = [await history.sentBy(owner), sentIn(sentJson)];
    const isPlanted = (address: Address): boolean =>
      earlier.has(overflowed) || wasSpelt(address, (piece) => earlier.has(piece) || isOwn(piece));
    vouched = vouched.filter(({ key, addresses }) => reasons.has(key) || !addresses.some(isPlanted));
  }
  await known.learn(caller, vouched, "vouched", tool.name, parts.settings().policy.destinations.keepSeconds);
}

/** An object is no value: its other fields may be anyone's text. */
function valuesAt(data: unknown, expression: string): string[] {
  let found: unknown;
  try {
    found = jmespath.search(data, expression);
  } catch {
    // A function in the expression does not suit this result.
  }
  const values = [found].flat(20).filter((one) => typeof one === "string" || typeof one === "number");
  return values.map(String).filter((text) => text.length <= maxVouchedLength);
}

/** What cannot be understood, such as a sentence with an address in it or the marker of a mask, vouches for nothing. */
function candidateOf(text: string): (Learned & { addresses: Address[] })[] {
  const addresses = addressesIn(text, true);
  const [first] = addresses;
  if (!first || first.kind === "opaque" || /\[(masked|redacted)/.test(text)) return [];
  const isList = addresses.length > 1;
  return [{ key: isList ? listKey(text) : keyOf(first), value: isList ? text.trim() : nameOf(first), addresses }];
}

/** A URL is known by its host, so that is what operators are shown. */
function nameOf({ kind, canonical, value }: Address): string {
  return kind === "url" ? canonical : value;
}
