import { failure, type Outcome, success } from "../../model/outcome.ts";
import { redact } from "../../model/redact.ts";
import { notKnown } from "../../policy/destinations/gate.ts";
import type { Approval } from "./approval.ts";

/** A server claims a call almost at once, so a longer wait means that none can run it. */
const unclaimedMs = 5000;

export const restoredWarning =
  "This request comes from a backup or a copy of the store, and may have run since that was made. Check whether it did.";

/** What the requester is told of a request. */
export function answerFor(approval: Approval, now: number): Outcome {
  const answer = answerByStatus(approval, now);
  if (answer.ok || approval.row.restored_at === null || approval.status === "done") return answer;
  return withNote({ ok: false, error: { ...answer.error, outcomeUnknown: true } }, restoredWarning);
}

function answerByStatus(approval: Approval, now: number): Outcome {
  const { id: approvalId, status, row } = approval;
  const facts = { approvalId, status };
  const poll = "Call approval_status with wait_s: 45.";
  switch (status) {
    case "pending": {
      const { destinations = [] } = approval.call;
      const why = destinations.length > 0 ? ` ${notKnown(destinations)}.` : "";
      const what = approval.call.isQuestion
        ? "A human has been asked, and has not answered yet."
        : `${row.tool} has not run: it needs a human's approval.${awaited(approval)}`;
      return failure("APPROVAL_PENDING", `${what}${why} Tell the user. ${poll}`, facts);
    }
    case "approved":
      return failure(
        "APPROVAL_PENDING",
        `${isUnclaimed(approval, now) ? unclaimed(approval) : "It is approved, and about to run."} ${poll}`,
        facts,
      );
    case "running":
      return failure("APPROVAL_PENDING", `It is approved, and running. ${poll}`, facts);
    case "rejected": {
      const { reason = "" } = approval.decision;
      const what = approval.call.isQuestion ? "declined to answer" : "refused this call, so it did not run";
      return failure("APPROVAL_REJECTED", `A human ${what}: ${reason}`, { ...facts, reason });
    }
    case "expired": {
      const reason =
        row.decided_at === null
          ? "Nobody decided in time."
          : `It was approved, but no server ran it in time. ${approval.warning ?? ""}`.trim();
      return failure("APPROVAL_REJECTED", `The request expired, so the call did not run. ${reason}`, {
        ...facts,
        reason,
      });
    }
    case "cancelled": {
      const { reason = "" } = approval.decision;
      return failure("APPROVAL_REJECTED", `The request was cancelled, so the call did not run. ${reason}`, {
        ...facts,
        reason,
      });
    }
    case "interrupted": {
      const message = `${row.tool} was approved, but its server stopped while it ran. It is not run again: check whether it took effect.`;
      return failure("INTERNAL_ERROR", message, { ...facts, outcomeUnknown: true });
    }
    case "done":
      return withEdits(approval);
  }
}

/** What the rules say of a pending request, and how many of its approvals are in. Each sentence follows a space. */
export function awaited({ tally }: Approval): string {
  const messages = new Set(tally.gates.flatMap(({ message }) => message?.replace(/[\p{L}\p{N}]$/u, "$&.") ?? []));
  return [...messages, tally.progress && `It has ${tally.progress}.`].map((text) => text && ` ${text}`).join("");
}

export function isUnclaimed({ status, row }: Approval, now: number): boolean {
  return status === "approved" && (row.warning !== null || now - row.updated_at > unclaimedMs);
}

export function unclaimed({ row, warning }: Approval): string {
  const until = `It expires at ${new Date(row.due_at).toISOString()}.`;
  if (warning) return `It is approved, but has not run. ${warning} To run it here, make the call again. ${until}`;
  if (row.needs_request)
    return `It is approved, and runs with its caller's own credentials when they next ask over HTTP. ${until}`;
  return `It is approved, but no running server has ${row.tool} with the definition and target that were approved. ${until}`;
}

function withEdits(approval: Approval): Outcome {
  const { outcome = failure("INTERNAL_ERROR", "The outcome was not stored.", { outcomeUnknown: true }) } = approval;
  const { args } = approval.decision;
  if (!args) return outcome;
  return withNote(
    outcome,
    `The approver changed the arguments to ${JSON.stringify(redact(args, approval.call.redact))}.`,
  );
}

/** Adds a note. A failure has no notes, so it goes in the message. */
export function withNote(outcome: Outcome, note: string): Outcome {
  if (outcome.ok) return success(outcome.value, [...(outcome.notes ?? []), note]);
  return { ok: false, error: { ...outcome.error, message: `${outcome.error.message} (${note})` } };
}
