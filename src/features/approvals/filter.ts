import type { Secrets } from "../../lib/secrets.ts";
import { TextSearch } from "../../lib/text-search.ts";
import { personOf } from "../../model/principal.ts";
import { redact } from "../../model/redact.ts";
import type { Approval } from "./approval.ts";
import type { Voter } from "./voter.ts";

/** The part of a filter that is tested on a decrypted request. */
export interface ContentFilter {
  /** Words that must all be in its id, tool, caller, person, arguments, reason or answer. Redacted values are not searched. */
  search?: string;
  /** A token's name, or a caller's id. */
  caller?: string;
  /** The name of one of its gates. */
  rule?: string;
  /** Only those whose `can_decide` is true. */
  mine?: boolean;
}

export function callerNameOf({ call: { caller } }: Approval): string {
  return caller.name ?? caller.id;
}

/** A test of requests against a filter, for one reader. */
export function matcherOf(
  { search: text, caller, rule, mine }: ContentFilter,
  secrets: Secrets,
  viewer: Voter | undefined,
): (approval: Approval) => boolean {
  const search = text?.trim() ? new TextSearch(text, secrets) : undefined;
  return (approval) => {
    const { id, row, call } = approval;
    if (caller !== undefined && caller !== callerNameOf(approval) && caller !== call.caller.id) return false;
    if (rule !== undefined && !approval.tally.gates.some((gate) => gate.rule === rule)) return false;
    if (mine && (row.status !== "pending" || !viewer || approval.tally.whyNotAwaited(viewer))) return false;
    if (!search) return true;
    const { args: edited, reason, answer } = approval.decision;
    const args = [call.args, edited].map((each) => redact(each, call.redact));
    return search.matches([id], [row.tool, callerNameOf(approval), personOf(call.caller), args, reason, answer]);
  };
}
