import { redactedMarker, type Secrets } from "../../lib/secrets.ts";
import { isoTime } from "../../lib/time.ts";
import type { Risk } from "../../model/gate.ts";
import type { Preview } from "../../model/preview.ts";
import { personOf } from "../../model/principal.ts";
import { isRedacted, redact } from "../../model/redact.ts";
import { type Descriptions, descriptionsOf } from "../../model/schema/descriptions.ts";
import type { ApprovalStatus } from "../../store/tables/approvals.ts";
import { isUnclaimed, unclaimed } from "./answer.ts";
import type { Approval } from "./approval.ts";
import { shownPreview } from "./preview/stored.ts";
import type { Voter } from "./voter.ts";

/** One reason why a request needs approval, and how far it is met. */
export interface GateRecord {
  rule: string;
  /** Role names, and `requester`. Null when anyone who can approve will do. */
  approvers: readonly string[] | null;
  quorum: number;
  approved_by: string[];
  message: string | null;
}

/** The grant that an approver asked for with their vote. */
export interface GrantAskRecord {
  by: string;
  for_s: number;
  uses: number | null;
  when: string | null;
}

/** A destination that the caller was not known to use, with the call whose result first held it. */
export interface NewDestinationRecord {
  path: string;
  value: string;
  first_seen: { tool: string; call_id: string; at: string } | null;
}

/** A request as an operator sees it. Times are ISO 8601. */
export interface ApprovalRecord {
  id: string;
  tool: string;
  destinations: NewDestinationRecord[];
  /** Exactly as sent while the request is pending, and redacted once it is not. */
  arguments: unknown;
  /** What the tool's schema says about the arguments that would run, such as an amount's unit. */
  descriptions: Descriptions;
  /** The paths of the arguments that the tool redacts, besides those named like credentials. */
  redact: readonly string[];
  caller: string;
  /** The person whom the caller acts for: their email, or their name if they have none. */
  person: string | null;
  person_id: string | null;
  status: ApprovalStatus;
  /** A question is answered; a call is approved. */
  kind: "call" | "question";
  risk: Risk;
  description: string;
  caller_kind: string;
  created_at: string;
  /** When it last changed. */
  updated_at: string;
  expires_at: string | null;
  decided_at: string | null;
  decided_by: string | null;
  reason: string | null;
  answer: string | null;
  /** What runs in place of `arguments`, and so what further votes are for. */
  edited_arguments: unknown;
  /** What the call would do. Null for a reader who cannot approve it. */
  preview: Preview | null;
  /** Rises whenever the arguments that would run change. A vote that names an earlier revision is refused. */
  revision: number;
  rules: string[];
  /** Each must be satisfied. */
  gates: GateRecord[];
  /** Such as "1 of 2 from finance". Null when any one approver will do. */
  progress: string | null;
  /** While it is pending. It leaves a grant only if a whole quorum asks for one. */
  grants_asked: GrantAskRecord[];
  /** Whether the reader may vote, has not yet, and would count at a gate that is not satisfied. */
  can_decide: boolean;
  /** Why `can_decide` is false for a pending request. */
  why_not: string | null;
  /** The run's error code. Null on success, and before it ends. */
  code: string | null;
  /** The audit rows of the call that asked, and of the run. */
  call_id: string;
  run_call_id: string | null;
  run_id: string | null;
  /** Warns of an unknown argument, a recent identical call, a restore, or why the call cannot run. */
  warning: string | null;
}

export function approvalRecord(approval: Approval, now: number, secrets: Secrets, viewer?: Voter): ApprovalRecord {
  const { row, call, decision, status, tally } = approval;
  const voter = status === "pending" ? viewer : undefined;
  const seesPreview = !viewer || viewer.canApprove || tally.counts(viewer);
  const whyNot = voter && tally.whyNotAwaited(voter);
  const display = (args: unknown): unknown =>
    JSON.parse(secrets.scrubJson(JSON.stringify(status === "pending" ? args : redact(args, call.redact))));
  const [args, edited] = [display(call.args), display(decision.args ?? null)];
  return {
    id: row.id,
    tool: row.tool,
    destinations: approval.destinations.map(({ path, value, firstSeen: seen }) => ({
      path,
      value: status !== "pending" && isRedacted(path, call.redact) ? redactedMarker : secrets.scrub(value),
      first_seen: seen ? { tool: seen.tool, call_id: seen.callId, at: new Date(seen.at).toISOString() } : null,
    })),
    arguments: args,
    descriptions: descriptionsOf(call.schema, edited ?? args),
    redact: call.redact,
    caller: call.caller.name ?? call.caller.id,
    person: personOf(call.caller) ?? null,
    person_id: row.person_id,
    status,
    kind: call.isQuestion ? "question" : "call",
    risk: call.risk,
    description: call.description,
    caller_kind: call.caller.kind,
    created_at: new Date(row.created_at).toISOString(),
    updated_at: new Date(row.updated_at).toISOString(),
    expires_at: isoTime(status === "pending" || status === "approved" ? row.due_at : null),
    decided_at: isoTime(row.decided_at),
    decided_by: row.decided_by,
    reason: decision.reason ?? null,
    answer: decision.answer ?? null,
    edited_arguments: edited,
    preview: seesPreview ? shownPreview(approval.preview, decision.args ?? call.args, status !== "pending") : null,
    revision: approval.revision,
    rules: tally.gates.map(({ rule }) => rule),
    gates: tally.gates.map((gate) => ({
      rule: gate.rule,
      approvers: gate.approvers ?? null,
      quorum: gate.quorum,
      approved_by: tally.votesAt(gate).map(({ name }) => name),
      message: gate.message ?? null,
    })),
    progress: tally.progress || null,
    grants_asked: tally.counted.flatMap(({ name, grant }) =>
      grant ? { by: name, for_s: grant.forSeconds, uses: grant.uses ?? null, when: grant.when ?? null } : [],
    ),
    can_decide: voter !== undefined && whyNot === undefined,
    why_not: whyNot ?? null,
    code: status === "interrupted" ? "INTERNAL_ERROR" : row.code,
    call_id: call.callId,
    run_call_id: row.run_call_id,
    run_id: call.run?.id ?? null,
    warning: isUnclaimed(approval, now) ? unclaimed(approval) : null,
  };
}
