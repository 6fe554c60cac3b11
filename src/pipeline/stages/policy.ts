import type { Settings } from "../../config/settings.ts";
import type { Invocation } from "../../model/invocation.ts";
import { Result } from "../../model/result.ts";
import { decide, outerCall, usesRule } from "../../policy/decide.ts";
import type { Next, RunningCall, Stage } from "../call.ts";
import { previewRefusal } from "../preview.ts";

/** Asks the policy about the call with its final arguments, and passes the decision on. The approvals feature acts on `approve`. */
export function policy(settings: () => Settings): Stage {
  function enforce(invocation: Invocation, next: Next, call: RunningCall): Promise<Result> | Result {
    const { tool, caller, args, approval, parent, entry, predicate, destinations, startedAt } = invocation;
    const isAutoApproved = entry === "mcp" && settings().mcpProvider.autoApprove;
    const facts = { caller, args, approval, parent, predicate, destinations, isAutoApproved, now: new Date(startedAt) };
    const decision = decide(call.view.reach, tool, facts);
    const refusal = invocation.isPreview ? previewRefusal(tool, decision) : undefined;
    if (refusal) return Result.denied({ rules: ["preview"], message: refusal });
    // A denial that has gates is that of a nested call, which a grant may yet pass.
    if (decision.effect === "deny" && !decision.gates) return Result.denied(decision);
    if (decision.rules.length === 0) return next(invocation);
    const inherited = decision.rules.includes(usesRule) ? outerCall(invocation)?.approval : undefined;
    return next({ ...invocation, decision, approval: approval ?? inherited });
  }
  return (invocation, next, call) =>
    !invocation.approval && invocation.tool.when?.some((condition) => typeof condition === "function")
      ? askPredicate(invocation, call).then((predicate) => enforce({ ...invocation, predicate }, next, call))
      : enforce(invocation, next, call);
}

/** Runs the `when` function of the tool's definition. It is the user's code, so it runs here and not in `decide`. */
async function askPredicate({ tool, args }: Invocation, call: RunningCall): Promise<boolean> {
  try {
    return (await call.within(Promise.resolve(tool.definition.when?.(args, call.ctx)))) !== false;
  } catch (err) {
    if (call.stopped) throw call.stopped;
    call.ctx.log.warn({ err }, `The approval condition of ${tool.name} failed, so this call needs approval.`);
    return true;
  }
}
