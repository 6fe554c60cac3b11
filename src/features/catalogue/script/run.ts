import type { Settings } from "../../../config/settings.ts";
import type { ScriptFailure } from "../../../isolation/sandbox/quickjs/messages.ts";
import { type CallAnswer, runScript } from "../../../isolation/sandbox/quickjs/run.ts";
import { isJsonObject } from "../../../lib/json.ts";
import { type JsonLimits, limitPassedByText, limitRule } from "../../../lib/json-limits.ts";
import { isSecretName, redactedMarker, type Secrets } from "../../../lib/secrets.ts";
import { isContent } from "../../../model/content.ts";
import { isToolError, ToolError } from "../../../model/errors.ts";
import { type Failed, failureOnWire, type Outcome, success } from "../../../model/outcome.ts";
import { auditedJson, redactedPaths } from "../../../model/redact.ts";
import { Result } from "../../../model/result.ts";
import type { CallContext, RunningCall } from "../../../pipeline/call.ts";
import { dataAsJson, textOf } from "../results/payload.ts";
import { accountOfApprovals, accountOfWrites, type Entry } from "./ledger.ts";

const maxNoteLength = 2000;

/** Runs a script once, with the caller's own tools behind `call`. */
export async function runWithTools(
  code: string,
  ctx: CallContext,
  { runCode: caps, limits }: Settings,
  secrets: Secrets,
): Promise<Result> {
  const outer = ctx.running;
  for (let above = outer.parent; above; above = above.parent) {
    if (above.invocation.tool.name === outer.invocation.tool.name)
      throw new ToolError("FORBIDDEN", "A script cannot start another.");
  }
  const calls: { call: RunningCall; number: number }[] = [];
  const unfinished = new Set<RunningCall>();
  let count = 0;
  const end = await runScript({
    code,
    caller: ctx.caller,
    signal: ctx.signal,
    limits: {
      seconds: caps.timeoutSeconds,
      memoryMb: Math.floor(caps.memoryBytes / 2 ** 20),
      calls: caps.maxCalls,
      values: limits.values,
      outputBytes: caps.outputBytes,
    },
    async call(request: string): Promise<CallAnswer> {
      const number = ++count;
      const refusal = refusalOf(request, limits);
      if (refusal) return refusal;
      const { name, args } = JSON.parse(request);
      const inner = outer.begin(String(name), isJsonObject(args) ? args : {});
      calls.push({ call: inner, number });
      unfinished.add(inner);
      return answerFor(await inner.outcome.finally(() => unfinished.delete(inner)));
    },
  }).catch((err: unknown): ScriptFailure & { printed: string } => {
    ctx.signal.throwIfAborted();
    if (isToolError(err)) throw err;
    ctx.log.error({ err }, "The sandbox of run_code failed.");
    return { ok: false, why: "error", message: "The sandbox failed; the server's log has the cause.", printed: "" };
  });

  // Only the time limit leaves calls running.
  const cutOff = [...unfinished];
  for (const inner of cutOff) inner.stop(new ToolError("TIMEOUT", "The script that made this call ran out of time."));
  const entries: Entry[] = [];
  for (const { call, number } of calls) {
    const { outcome, info } = await call.result;
    entries.push({ call, number, outcome, tool: info.relayedFrom ?? call.invocation.tool });
  }
  const info = { redact: mayHoldRedacted(code, outer, entries, secrets) ? undefined : [] };

  const approvals = accountOfApprovals(entries);
  const printed = end.printed && `It printed: ${shortened(end.printed)}`;
  if (!end.ok) return new Result(failureOf(end, entries, [accountOfWrites(entries), approvals, printed]), info);
  // With nothing returned, what was printed is the answer, and can be cut and read on like any other.
  const isPrintout = end.value === undefined && end.printed !== "";
  for (const note of [cutOff.length > 0 && accountOfWrites(entries), approvals, !isPrintout && printed]) {
    if (note) ctx.note(note);
  }
  if (end.value === undefined && !isPrintout && count === 0) {
    ctx.note("The script called and returned nothing. code is a function's body: write its statements, with a return.");
  }
  return new Result(success(isPrintout ? end.printed : (end.value ?? null), ctx.notes), info);
}

/** Checks a call's JSON text, so that arguments over a limit are never parsed. */
function refusalOf(request: string, limits: JsonLimits): CallAnswer | undefined {
  // The request wraps the arguments in an object, beside the tool's name.
  const passed = limitPassedByText(request, { depth: limits.depth + 1, values: limits.values + 2 });
  return passed && { error: { code: "INVALID_INPUT", message: `The arguments ${limitRule(passed, limits)}.` } };
}

function answerFor(outcome: Outcome): CallAnswer {
  if (!outcome.ok) {
    const { error: _, ...facts } = failureOnWire(outcome.error);
    return { error: { ...facts, message: outcome.error.message } };
  }
  const { value } = outcome;
  if (!isContent(value)) return { value };
  const isData = value.structured !== undefined || value.blocks.every(({ type }) => type === "text");
  return { value: isData ? JSON.parse(dataAsJson(value, textOf(value))) : value.blocks };
}

/** A tool's failure that the script did not catch keeps its code and facts. A script cannot make one up. */
function failureOf(end: ScriptFailure, entries: readonly Entry[], notes: (string | undefined)[]): Failed {
  const failures = entries.flatMap(({ outcome, ...made }) => (outcome.ok ? [] : { ...outcome, ...made }));
  const outcomeUnknown = failures.some(({ error }) => error.outcomeUnknown) || undefined;
  const cause = failures.find(({ call }) => call.invocation.id === end.thrown?.call_id);
  const what = cause
    ? `The script stopped at call ${cause.number}, ${cause.call.invocation.tool.name}: ${cause.error.message}`
    : end.message;
  const message = [/[.?!]$/.test(what) ? what : `${what}.`, ...notes].filter(Boolean).join(" ");
  const code = end.why === "time" ? "TIMEOUT" : "SANDBOX_ERROR";
  return { ok: false, error: { code, ...cause?.error, message, outcomeUnknown } };
}

/** `redact` paths cannot reach a script's literals, so its text is audited only if it can contain none of them. */
function mayHoldRedacted(code: string, { view }: RunningCall, entries: readonly Entry[], secrets: Secrets): boolean {
  const words = new Set(code.match(/[\w-]+/g));
  return (
    [...words].some(isSecretName) ||
    entries.some(({ call: { invocation } }) =>
      auditedJson(invocation.sentJson, redactedPaths(invocation.tool), secrets).includes(redactedMarker),
    ) ||
    view.catalogue.tools.some((tool) =>
      tool.traits.relays
        ? false
        : redactedPaths(tool)?.some((path) => path.match(/[\w-]+/g)?.some((key) => words.has(key)) ?? true),
    )
  );
}

function shortened(text: string): string {
  return text.length > maxNoteLength ? `${text.slice(0, maxNoteLength).toWellFormed()}…` : text.trimEnd();
}
