import type { Settings } from "../../config/settings.ts";
import type { MaybePromise } from "../../model/definition.ts";
import type { RateLimit } from "../../model/gate.ts";
import { callerKey } from "../../model/principal.ts";
import { Result } from "../../model/result.ts";
import type { RunningCall, Stage } from "../call.ts";
import type { Limiter } from "../limiter.ts";

const defaultLimit: RateLimit = { calls: 600, perSeconds: 60 };

/** Counts the call against the caller's limit, then against the tool's limit for that caller. */
export function rateLimit(limiter: Limiter, settings: () => Settings): Stage {
  /** Goes on without a promise where the count is kept in this process. */
  function count(who: string, key: string, limit: RateLimit, goOn: () => MaybePromise<Result>): MaybePromise<Result> {
    const wait = limiter.take(key, limit);
    const decide = (seconds: number): MaybePromise<Result> => (seconds ? limited(who, limit, seconds) : goOn());
    return typeof wait === "number" ? decide(wait) : wait.then(decide);
  }

  return (invocation, next, call) => {
    const { caller, tool, approval } = invocation;
    // An approved call was counted when it was asked for, and a refusal now would waste the approval.
    if (approval) return next(invocation);
    const key = callerKey(caller);
    const limit = isCountedAbove(call)
      ? undefined
      : (settings().rateLimit ?? (caller.kind === "local" ? undefined : defaultLimit));
    const countForTool = (): MaybePromise<Result> =>
      tool.rateLimit
        ? count(tool.name, `${tool.name} ${key}`, tool.rateLimit, () => next(invocation))
        : next(invocation);
    return limit ? count("This caller", key, limit, countForTool) : countForTool();
  };
}

/** A call through `call_tool` is one call, not two. */
function isCountedAbove({ parent }: RunningCall): boolean {
  return parent?.invocation.tool.traits.relays === true && parent.nestedCount === 1;
}

function limited(who: string, { calls, perSeconds }: RateLimit, retryAfterSeconds: number): Result {
  const message = `${who} is limited to ${calls} calls in ${perSeconds} s. Try again in ${retryAfterSeconds} s.`;
  return Result.failure("RATE_LIMITED", message, { retryAfterSeconds });
}
