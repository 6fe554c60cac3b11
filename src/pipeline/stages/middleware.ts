import { setTimeout as sleep } from "node:timers/promises";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { ToolContext } from "../../model/context.ts";
import type { MaybePromise } from "../../model/definition.ts";
import { isErrorCode, isToolError } from "../../model/errors.ts";
import { maxHoldSeconds } from "../../model/gate.ts";
import type { Entry } from "../../model/invocation.ts";
import { failureOf, type Outcome } from "../../model/outcome.ts";
import type { Principal } from "../../model/principal.ts";
import { Result } from "../../model/result.ts";
import type { Tool } from "../../model/tool.ts";
import { argumentTexts, withChangesByMiddleware } from "../argument-changes.ts";
import type { RunningCall, Stage } from "../call.ts";

/** A call as middleware sees it. */
export interface Call {
  readonly id: string;
  readonly tool: Pick<Tool, "name" | "description" | "group" | "tier" | "risk" | "writes">;
  readonly caller: Principal;
  readonly entry: Entry;
  /** Validated. Middleware may replace them. */
  args: JsonObject;
  readonly parent: Call | undefined;
  readonly ctx: ToolContext;
}

/** What `gateway.use` takes. It returns an outcome of its own, or the one from `next`. */
export type Middleware = (call: Call, next: () => Promise<Outcome>) => MaybePromise<Outcome>;

const graceMs = 1000;

/** Makes a stage of a user's middleware. That may take as long again as all that comes after it, and must return an outcome. */
export function middleware(handle: Middleware): Stage {
  return async (invocation, next, call) => {
    const { timeoutSeconds, hitlMode } = invocation.tool;
    const seconds = 2 * timeoutSeconds + (hitlMode === "none" ? 0 : maxHoldSeconds);
    const shown = shownCall(call);
    const before = argumentTexts(invocation.args);
    let inner: Result | undefined;
    const proceed = async (): Promise<Outcome> => {
      const changes = withChangesByMiddleware(invocation.changes, before, shown.args);
      inner = await next({ ...invocation, args: shown.args, changes });
      return inner.outcome;
    };
    const answer = Promise.resolve(handle(shown, proceed));
    const outcome: unknown = await call.within(answer, seconds).catch(async (thrown: unknown) => {
      if (thrown !== call.stopped || !call.execution) throw thrown;
      // The handler knows whether a write was under way, and the middleware gets a moment to pass that on.
      return Promise.race([answer, sleep(graceMs).then(async () => (await call.execution)?.outcome)]);
    });
    if (isToolError(outcome)) return new Result(failureOf(outcome), inner?.info);
    if (!isOutcome(outcome)) throw new TypeError("Middleware must return an outcome, such as the one from next().");
    return new Result(outcome, inner?.info);
  };
}

/** All middleware gets the same object for a call, so it can key its own state by it. */
const shownCalls = new WeakMap<RunningCall, Call>();

function shownCall(call: RunningCall): Call {
  const { id, tool, caller, entry, args } = call.invocation;
  const parent = call.parent && shownCall(call.parent);
  const shown = shownCalls.get(call) ?? { id, tool, caller, entry, args, parent, ctx: call.ctx };
  shownCalls.set(call, shown);
  return shown;
}

function isOutcome(value: unknown): value is Outcome {
  if (!isJsonObject(value)) return false;
  const { ok, error } = value;
  return (
    ok === true || (ok === false && isJsonObject(error) && isErrorCode(error.code) && typeof error.message === "string")
  );
}
