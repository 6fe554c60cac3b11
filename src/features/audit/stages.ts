import { isLongerThan } from "../../lib/json.ts";
import { redactedMarker, type Secrets } from "../../lib/secrets.ts";
import { autoApproveRule } from "../../model/decision.ts";
import type { Failure } from "../../model/errors.ts";
import type { Sender } from "../../model/invocation.ts";
import type { Principal } from "../../model/principal.ts";
import { auditedJson, redactedPaths } from "../../model/redact.ts";
import { Result, type ResultInfo } from "../../model/result.ts";
import { unrecorded } from "../../pipeline/argument-changes.ts";
import type { RunningCall, Stage } from "../../pipeline/call.ts";
import { snapshot } from "../../pipeline/invocation.ts";
import { storable } from "../../store/database.ts";
import type { CallRow } from "../../store/tables/audit.ts";
import { callerFacts } from "./caller-facts.ts";
import { hasPolicyFacts, policyFacts } from "./policy-facts.ts";
import type { AuditTrail } from "./trail.ts";

const storeIsDown = (): Result =>
  Result.failure("UPSTREAM_ERROR", "The call was not run, because the audit trail cannot be written. Try again later.");

/** Records every call, however it ends. It stands outside `sanitize`, so `next` never rejects. */
export function recordCall(trail: AuditTrail, secrets: Secrets): Stage {
  return async (invocation, next, call) => {
    const started = performance.now();
    const result = trail.isFull ? storeIsDown() : await next(invocation);
    const { outcome, info } = result;
    const error = outcome.ok ? undefined : { ...outcome.error, callId: invocation.id };
    const durationMs = Math.round((performance.now() - started) * 1000) / 1000;
    trail.record(rowOf(call, { error, info, durationMs }, secrets));
    return error ? result.withOutcome({ ok: false, error }) : result;
  };
}

const unfinished: Ending = {
  error: { code: "INTERNAL_ERROR", message: "Still running, or cut off when its process ended.", outcomeUnknown: true },
  durationMs: null,
};

/** Puts the row of a write, or of a call that starts the agent, on disk before it runs. That row remains if the process dies. */
export function writeAhead(trail: AuditTrail, secrets: Secrets): Stage {
  return (invocation, next, call) =>
    invocation.tool.writes || invocation.tool.traits.role === "agent"
      ? trail.writeAhead(rowOf(call, unfinished, secrets)).then(() => next(invocation), storeIsDown)
      : next(invocation);
}

interface Ending {
  readonly error: Failure | undefined;
  readonly info?: ResultInfo;
  readonly durationMs: number | null;
}

function rowOf(call: RunningCall, ending: Ending, secrets: Secrets): CallRow {
  const { id, startedAt, tool, caller, entry, sender, sentJson, parent, approval, run } = call.invocation;
  const { error, info, durationMs } = ending;
  const args = auditedJson(sentJson, info?.redact ?? redactedPaths(tool), secrets.of(caller.personId));
  if (error && info && (info.isReplay || args.includes(redactedMarker))) call.markQuotesRedacted();
  const facts = factsOf(call, ending, args, secrets);
  return {
    id,
    started_at: startedAt,
    tool: tool.name,
    caller: storable(caller.name ?? caller.id),
    caller_id: storable(caller.id),
    caller_kind: caller.kind,
    person_id: caller.personId ?? null,
    entry,
    arguments: args,
    code: error?.code ?? null,
    duration_ms: durationMs,
    parent_id: parent?.id ?? approval?.requestCallId ?? run?.callId ?? null,
    run_id: run?.id ?? null,
    facts: joined(callerJson(caller, sender, secrets), facts),
  };
}

/** The optional fields of a row, as JSON. */
function factsOf(call: RunningCall, { error, info }: Ending, args: string, secrets: Secrets): string {
  const { invocation, mayQuoteRedacted: mayQuote } = call;
  const { approval, decision, caller } = invocation;
  const relayed = (invocation.tool.traits.relays && info?.relayedFrom && true) || undefined;
  if (!error && !approval && !decision && !info?.facts && !relayed && !hasPolicyFacts(invocation)) return "{}";
  const end = { hasRun: call.execution !== undefined, isDenied: info?.facts?.effect === "deny" };
  const policy = policyFacts(invocation, end, args, secrets.of(caller.personId));
  // Not a spread, since adding keys after one is slow.
  const facts = Object.assign(policy, {
    rules: decision?.rules,
    auto_approved: (decision?.rules.includes(autoApproveRule) && !info?.facts?.approval_id) || undefined,
    approval_id: approval?.id,
    decided_by: approval?.decidedBy,
    grants: approval?.grants,
    error: mayQuote ? undefined : error?.message.slice(0, 1000),
    outcome_unknown: error?.outcomeUnknown,
  });
  // `relayed` must come last: see `relayedMark`.
  return JSON.stringify(Object.assign(facts, info?.facts, { relayed }));
}

/** Room for the 200 group ids that Entra sends at most. */
const maxGroupsLength = 8192;
const claimLimits = { depth: 16, values: 2000 };
/** Most calls come from where their caller's last one did, and so reuse its JSON. */
const lastByCaller = new WeakMap<Principal, Sender & { rights: string; json: string }>();

/** Who called, from where and with what rights, as a JSON object. */
function callerJson(caller: Principal, sender: Sender | undefined, secrets: Secrets): string {
  const last = lastByCaller.get(caller);
  if (last && last.address === sender?.address && last.client === sender?.client) return last.json;
  const rights = last?.rights ?? rightsOf(caller, secrets);
  const json = joined(rights, secrets.scrubJson(JSON.stringify(callerFacts(caller, sender))));
  lastByCaller.set(caller, { address: sender?.address, client: sender?.client, rights, json });
  return json;
}

/** What the policy read of the caller, as JSON, so that the decision can be made again from the row. */
function rightsOf(caller: Principal, secrets: Secrets): string {
  const claims = caller.claims && JSON.parse(auditedJson(snapshot(caller.claims, claimLimits), undefined, secrets));
  const groups =
    caller.groups && (isLongerThan(caller.groups, maxGroupsLength) ? unrecorded("too long") : caller.groups);
  return JSON.stringify({ tier: caller.tier, allow_list: caller.tools, claims, email: caller.email, groups });
}

/** Joins two JSON objects. The first must have a member. */
function joined(first: string, second: string): string {
  return second === "{}" ? first : `${first.slice(0, -1)},${second.slice(1)}`;
}
