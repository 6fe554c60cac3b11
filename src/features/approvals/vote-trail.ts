import type { Kysely } from "kysely";
import { orderedId } from "../../lib/ids.ts";
import type { Entry } from "../../model/invocation.ts";
import { type Actor, recordEvent } from "../../store/events.ts";
import { appendToFeed } from "../../store/feed.ts";
import type { Tables } from "../../store/format.ts";
import { callerFacts } from "../audit/caller-facts.ts";
import type { Approval } from "./approval.ts";
import type { Approver } from "./voter.ts";

/** One approval or refusal, and how it came in. */
export interface VoteAct {
  readonly by: Approver;
  /** The voter's name. */
  readonly name: string;
  readonly entry: Entry;
  readonly actor: Actor;
  readonly isEdit?: boolean;
}

/** Gives a vote an audit row, nested under the call that asked, and an event. `approval` is as the vote left it. */
export async function recordVote(db: Kysely<Tables>, approval: Approval, act: VoteAct): Promise<void> {
  const { id, row, call, status, tally } = approval;
  const { caller, sender } = act.by;
  const isRefusal = status === "rejected";
  const subject = { tool: row.tool, edited: act.isEdit || undefined };
  const standing = { rules: tally.gates.map(({ rule }) => rule), progress: tally.progress || undefined };
  const callId = orderedId();
  const callerName = caller.name ?? caller.id;
  await db
    .insertInto("calls")
    .values({
      id: callId,
      started_at: Date.now(),
      tool: isRefusal ? "approval:rejected" : "approval:approved",
      caller: callerName,
      caller_id: caller.id,
      caller_kind: "operator",
      person_id: caller.personId ?? null,
      entry: act.entry,
      arguments: JSON.stringify(subject),
      code: null,
      duration_ms: 0,
      parent_id: call.callId,
      run_id: call.run?.id ?? null,
      facts: JSON.stringify({ ...callerFacts(caller, sender), ...standing, approval_id: id, decided_by: act.name }),
    })
    .execute();
  const details = { ...subject, ...standing, decided_by: callerName };
  await recordEvent(db, act.actor, isRefusal ? "approval.reject" : "approval.approve", id, details);
  await appendToFeed(db, "calls", [callId]);
}
