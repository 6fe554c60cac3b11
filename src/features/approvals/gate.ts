import { autoApproveRule, type Decision } from "../../model/decision.ts";
import { isToolError } from "../../model/errors.ts";
import type { Invocation } from "../../model/invocation.ts";
import { Result } from "../../model/result.ts";
import type { Next, RunningCall, Stage } from "../../pipeline/call.ts";
import { outerCall } from "../../policy/decide.ts";
import type { GrantPasses } from "./grants/passes.ts";
import type { Requests } from "./requests.ts";

/** The last of the rules of a gated call that grants let through. */
const grantRule = "grant";

/** Holds back a call that the policy says needs approval. Only a grant, or the runner once it is approved, takes it further. */
export function approvalGate(requests: Requests, passes: GrantPasses): Stage {
  /** A nested call cannot wait for a human, so its decision is a denial, which stands unless a grant passes it. */
  async function hold(call: RunningCall, decision: Decision, next: Next): Promise<Result> {
    const { invocation } = call;
    const { gates = [] } = decision;
    // Middleware that tries a granted call again takes no second use.
    if (call.execution) return call.execution;
    // The runner reads the decision, and opens the request again.
    if (invocation.approval) return Result.failure("APPROVAL_PENDING", "The rules now ask for more than was approved.");
    try {
      const approval = await passes.take(invocation, gates, (db) => requests.isQueued(invocation, db));
      if (approval) {
        const rules = [...gates.map(({ rule }) => rule), grantRule];
        return next({ ...invocation, approval, decision: { effect: "allow", rules } });
      }
      return decision.effect === "deny" ? Result.denied(decision) : await requests.ask(call);
    } catch (error) {
      return queueIsDown(call, error);
    }
  }

  return (invocation, next, call) => {
    const { decision } = invocation;
    if (decision && decision.effect !== "allow") return hold(call, decision, next);
    if (!mayBeQueued(invocation)) return next(invocation);
    return requests.join(call).then(
      (queued) => queued ?? next(invocation),
      (error: unknown) => queueIsDown(call, error),
    );
  };
}

/**
 * Whether a call that needs no approval may repeat one that asked for it, and so must not run beside it. `auto_approve`
 * releases no queued call, and an approval is itself what makes a destination known.
 */
function mayBeQueued(invocation: Invocation): boolean {
  const { decision, destinations, approval, tool } = invocation;
  if (decision?.rules.includes(autoApproveRule)) return true;
  if (!destinations || approval || !tool.writes || outerCall(invocation)) return false;
  return destinations.named.some(({ known }) => known === "learned");
}

export function queueIsDown(call: RunningCall, err: unknown): Result {
  if (isToolError(err)) throw err;
  call.ctx.log.error({ err }, "The approval queue cannot be reached.");
  return Result.failure("UPSTREAM_ERROR", "The approval queue cannot be reached. Try the same call again later.");
}
