import { z } from "zod";
import { failure, type Outcome, success } from "../../model/outcome.ts";
import { awaited, isUnclaimed, unclaimed } from "../approvals/answer.ts";
import type { Approval } from "../approvals/approval.ts";
import type { ApprovalQueue } from "../approvals/queue.ts";
import { resendMs } from "../durable/join.ts";
import type { Run } from "./run.ts";
import { type Effect, effectsIn, type Step } from "./steps.ts";

export const runResult = z.object({
  run_id: z.string(),
  conversation_id: z.string(),
  status: z.enum(["running", "completed", "cancelled"]),
  answer: z.string().optional(),
});

export type RunResult = z.output<typeof runResult>;

const poll = "Call agent_status with this run_id to get the answer; wait_s: 45 waits for it.";

/** What the caller is told of a run. `approval` is the one that it waits for, and `effects` what it has changed. */
export function answerFor(run: Run, approval: Approval | undefined, effects: readonly Effect[]): Outcome<RunResult> {
  const ids = { run_id: run.id, conversation_id: run.row.conversation_id };
  if (run.isOpen) {
    if (!approval?.isOpen)
      return success({ ...ids, status: "running" }, run.warning ? [`It cannot go on. ${run.warning}`] : [poll]);
    const facts = { approvalId: approval.id, status: approval.status, runId: run.id };
    return failure("APPROVAL_PENDING", `${waitingFor(approval)} ${poll}`, facts);
  }
  const { outcome } = run;
  if (!outcome) return success({ ...ids, status: "cancelled" }, accountOf(effects));
  if (outcome.ok) return success({ ...ids, status: "completed", answer: outcome.value }, outcome.notes);
  const canGoOn = effects.length > 0 && /^(TIMEOUT|RATE_LIMITED|UPSTREAM_ERROR)$/.test(outcome.error.code);
  const advice = canGoOn ? [`To go on from there, ask again with conversation_id ${ids.conversation_id}.`] : [];
  const message = [outcome.error.message, ...accountOf(effects), ...advice].join(" ");
  const outcomeUnknown = effects.some(({ isCertain }) => !isCertain) || outcome.error.outcomeUnknown;
  return { ok: false, error: { ...outcome.error, message, outcomeUnknown, runId: run.id } };
}

/** Says that an outcome is that of an earlier, identical call. A failure also says when that call begins a new run. */
export function asRepeat(outcome: Outcome<RunResult>, { row }: Run): Outcome<RunResult> {
  const note = "This is the answer to the identical call that was made earlier. The agent did not run again.";
  if (outcome.ok) return success(outcome.value, [...(outcome.notes ?? []), note]);
  const { message, retryAfterSeconds } = outcome.error;
  const seconds = Math.max(1, Math.ceil((resendMs - (row.collected_at ? Date.now() - row.collected_at : 0)) / 1000));
  const error = {
    ...outcome.error,
    message: `${message} (${note} For a new run, change the prompt or wait ${seconds} s.)`,
    retryAfterSeconds: retryAfterSeconds && Math.max(retryAfterSeconds, seconds),
  };
  return { ok: false, error };
}

/** What a run that has ended changed, or may have. */
export async function effectsOf(steps: readonly Step[], approvals: ApprovalQueue): Promise<Effect[]> {
  const last = steps.at(-1);
  const approval = last?.type === "gate" ? await approvals.get(last.approvalId) : undefined;
  return effectsIn(steps, !/^(rejected|expired|cancelled)$/.test(approval?.status ?? ""));
}

function waitingFor(approval: Approval): string {
  const { status, call, row } = approval;
  if (status === "pending") {
    return `The agent is waiting for a human to ${call.isQuestion ? "answer its question" : `approve ${row.tool}`}.${awaited(approval)} Tell the user.`;
  }
  return `The agent is waiting for ${row.tool}. ${isUnclaimed(approval, Date.now()) ? unclaimed(approval) : "It is approved."}`;
}

function accountOf(effects: readonly Effect[]): string[] {
  const sentence = (isCertain: boolean, lead: string): string[] => {
    const tools = effects.filter((effect) => effect.isCertain === isCertain).map(({ tool }) => tool);
    return tools.length > 0 ? [`${lead}: ${[...new Set(tools)].join(", ")}.`] : [];
  };
  return [
    ...sentence(true, "These writes had already run, so do not repeat them"),
    ...sentence(false, "These may have run, so check before you repeat them"),
  ];
}
