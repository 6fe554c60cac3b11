import { setTimeout as sleep } from "node:timers/promises";
import { toJson } from "../../lib/json.ts";
import { ToolError } from "../../model/errors.ts";
import type { CallRequest } from "../../model/invocation.ts";
import { failure, type Outcome, success } from "../../model/outcome.ts";
import { auditedJson, redactedPaths } from "../../model/redact.ts";
import { Result } from "../../model/result.ts";
import { resultToText } from "../../model/stored-outcome.ts";
import type { Tool } from "../../model/tool.ts";
import type { RunningCall } from "../../pipeline/call.ts";
import { type ActiveRun, storeIsDown } from "./active-run.ts";
import type { Effect, Step } from "./steps.ts";

type StepOf<Type> = Extract<Step, { type: Type }>;

/** What every call of a run has in common. The caller is looked up each time, so a revoked token ends the run. */
export async function requestOf(active: ActiveRun): Promise<Omit<CallRequest, "tool">> {
  const { run, agent, parts, http } = active;
  const { caller: then, entry, sender, callId } = run.request;
  const caller = await parts.directory.current(then).catch(storeIsDown);
  if (!caller)
    throw new ToolError(
      "FORBIDDEN",
      "The token that began this run was revoked, or has expired, or its person's access has ended.",
    );
  await parts.registry.load(caller.personId);
  const reader = parts.skills().length > 0 ? parts.skillReader()?.name : undefined;
  const tools = reader ? [...agent.tools, reader] : agent.tools;
  return { caller, entry, http, sender, run: { id: run.id, callId, tools } };
}

/**
 * Makes a run's next call, or continues it from the last stored step.
 * Returns its outcome, or `undefined` while it waits for the approval `active.approvalId`.
 */
export async function advance(
  active: ActiveRun,
  asked: Pick<CallRequest, "args" | "isForModel"> & { name: string },
): Promise<Outcome | undefined> {
  const { registry, secrets } = active.parts;
  const request = { ...(await requestOf(active)), isForModel: asked.isForModel };
  const last = active.steps.at(-1);
  if (last?.type === "gate") return collect(active, request, last);
  if (last?.type === "call" && last.mayWrite) return recover(active, last);

  const reader = active.parts.skillReader();
  const catalogue = registry.catalogueFor(request.caller.personId);
  const tool = reader?.name === asked.name ? reader : catalogue.find(asked.name);
  const name = tool?.name ?? asked.name.slice(0, 128);
  // The name may yet turn out to be in a list of the caller's that has not been read.
  const mayWrite = tool ? canWrite(tool) : catalogue.standInFor(asked.name) !== undefined;
  active.signal.throwIfAborted();
  await active.record({ type: "call", tool: name, mayWrite, at: Date.now() }, `Calling ${name}`);
  const redact = tool?.traits.relays ? [] : tool && redactedPaths(tool);
  const args = tool ? tool.input.restore(asked.args, active.parts.settings().limits) : asked.args;
  active.emit({ type: "call", tool: name, args: auditedJson(toJson(args ?? {}), redact, secrets) });

  const call = active.parts.pipeline.begin({ ...request, tool: tool ?? asked.name, args: asked.args });
  // A write is never cancelled, so that its outcome is known.
  const result = await (mayWrite ? call.result : unlessStopped(call, active.signal));
  const { outcome } = result;
  const approvalId = approvalIn(outcome);
  if (outcome.ok || !approvalId) return settle(active, outcome, effectOf(call, result));
  const isScript = call.invocation.tool.traits.role === "meta" && !result.info.relayedFrom;
  const remark = `This is the outcome of the call that needed approval. The script did not go on. ${outcome.error.message}`;
  return stopAtGate(active, { approvalId, remark: isScript ? remark : undefined, effect: effectOf(call, result) });
}

function canWrite({ writes, traits, definition }: Tool): boolean {
  return writes || traits.relays === true || definition.uses !== undefined;
}

/** A read that was cut off by the run's own stop has no result to store. */
async function unlessStopped(call: RunningCall, signal: AbortSignal): Promise<Result> {
  const result = await call.cancelOn(signal).result;
  if (!result.outcome.ok && !call.mayHaveWritten) signal.throwIfAborted();
  return result;
}

function approvalIn(outcome: Outcome): string | undefined {
  return !outcome.ok && outcome.error.code === "APPROVAL_PENDING" ? outcome.error.approvalId : undefined;
}

async function stopAtGate(active: ActiveRun, gate: Omit<StepOf<"gate">, "type">): Promise<undefined> {
  active.approvalId = gate.approvalId;
  await active.record({ type: "gate", ...gate });
}

/** Calls `approval_status`, which also runs an approved call if no server has. */
async function collect(
  active: ActiveRun,
  request: Omit<CallRequest, "tool">,
  { approvalId, remark }: StepOf<"gate">,
): Promise<Outcome | undefined> {
  active.approvalId = approvalId;
  for (;;) {
    const call = active.parts.pipeline.begin({
      ...request,
      tool: "approval_status",
      args: { approval_id: approvalId },
    });
    const result = await unlessStopped(call, active.signal);
    const { outcome } = result;
    if (approvalIn(outcome)) return undefined;
    if (outcome.ok)
      return settle(
        active,
        remark ? success(outcome.value, [...(outcome.notes ?? []), remark]) : outcome,
        effectOf(call, result),
      );
    const { code, message, retryAfterSeconds = 1 } = outcome.error;
    if (result.info.facts?.approval_id || code === "NOT_FOUND") {
      const error = { ...outcome.error, message: [message, remark].join(" ").trim() };
      return settle(active, { ok: false, error }, effectOf(call, result));
    }
    // The status call itself was refused, say by the rate limit. That is not the approved call's outcome.
    await sleep(retryAfterSeconds * 1000, undefined, { signal: active.signal });
  }
}

/** Handles a write whose process died. Its outcome is unknown, unless it only asked for approval. */
async function recover(active: ActiveRun, { tool, at }: StepOf<"call">): Promise<Outcome | undefined> {
  const { store, approvals, registry } = active.parts;
  const { id, row } = active.run;
  const since = store.db
    .selectFrom("approvals")
    .selectAll()
    .where("owner", "=", row.owner)
    .where("created_at", ">=", at);
  const approval = (await since.execute().catch(storeIsDown))
    .map((found) => approvals.wrap(found))
    .find(({ call }) => call.run?.id === id);
  // A script may have made other writes first.
  if (approval && !registry.catalogue.find(tool)?.traits.relays) return stopAtGate(active, { approvalId: approval.id });
  const message = `The server stopped while ${tool} ran. It is not run again: check whether it took effect before you repeat it.`;
  const facts = { outcomeUnknown: true, approvalId: approval?.id };
  return settle(active, failure("INTERNAL_ERROR", message, facts), { tool, isCertain: false });
}

async function settle(active: ActiveRun, outcome: Outcome, effect: Effect | undefined): Promise<Outcome> {
  await active.record({ type: "result", outcome: resultToText(new Result(outcome)), effect });
  active.approvalId = undefined;
  active.emit({ type: "result", outcome });
  return outcome;
}

function effectOf(call: RunningCall, { outcome, info }: Result): Effect | undefined {
  const { name: tool, writes } = info.relayedFrom ?? call.invocation.tool;
  if (outcome.ok) return writes || call.mayHaveWritten ? { tool, isCertain: true } : undefined;
  // A write that failed changed nothing, but a tool that failed after calling writes may have.
  return outcome.error.outcomeUnknown || (call.mayHaveWritten && !writes) ? { tool, isCertain: false } : undefined;
}
