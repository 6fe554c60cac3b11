import { isToolError } from "../../model/errors.ts";
import type { Invocation } from "../../model/invocation.ts";
import { failure, failureOf, success } from "../../model/outcome.ts";
import { Result } from "../../model/result.ts";
import type { RunningCall, Stage } from "../call.ts";
import { explain, type MapError } from "../exceptions.ts";

/** Runs the handler within its deadline and its egress scope. Middleware may run an ungated read again, and nothing else. */
export function execute(mapError: MapError | undefined): Stage {
  return (invocation, _next, call) => {
    const { tool, approval, decision } = invocation;
    if (decision && decision.effect !== "allow") throw new Error("A call that needs approval reached its handler.");
    if (call.execution && (call.mayHaveWritten || tool.hitlMode !== "none" || approval)) return call.execution;
    if (call.stopped) return new Result(failureOf(call.stopped));
    call.execution = run(invocation, call, mapError);
    return call.execution;
  };
}

async function run({ tool, args }: Invocation, call: RunningCall, mapError: MapError | undefined): Promise<Result> {
  if (tool.writes) call.markWritten();
  let started: unknown;
  try {
    const handle = (): unknown => tool.definition.run(args, call.ctx);
    // An upstream's tool only sends over that server's shared connection, which belongs to no call.
    started = tool.origin.kind === "upstream" ? handle() : call.egress.run(handle);
    const value = isThenable(started) ? await call.within(started) : started;
    if (value instanceof Result) return value;
    if (isToolError(value) || value instanceof Error) return new Result(explain(value, call, mapError));
    return new Result(success(value, call.ctx.notes));
  } catch (thrown) {
    if (!call.stopped) return new Result(explain(thrown, call, mapError));
    const { code, message } = call.stopped;
    const warning = `${message} It may have made its change, so check before you repeat it.`;
    const outcome = call.mayHaveWritten ? failure(code, warning, { outcomeUnknown: true }) : failure(code, message);
    // The agent and the status tools end as soon as they are stopped, and their result names the run or the request.
    const late =
      tool.traits.role === "agent" || tool.traits.role === "status"
        ? await Promise.resolve(started).catch(() => undefined)
        : undefined;
    return new Result(outcome, late instanceof Result ? { facts: late.info.facts } : undefined);
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && value !== null && "then" in value && typeof value.then === "function";
}
