import { failure, success } from "../../model/outcome.ts";
import type { Result } from "../../model/result.ts";
import { maskerFor, maskOutcome } from "../../policy/masks/masks.ts";
import type { RunningCall, Stage } from "../call.ts";

/**
 * Applies a tool's masks to its result or its failure, before `select`, a script or the store sees it. A status tool
 * hands over a stored result, and the masks or the caller's roles may have changed since that was stored.
 */
export const mask: Stage = (invocation, next, call) =>
  invocation.tool.masks || invocation.tool.traits.role === "status"
    ? next(invocation).then((result) => masked(result, call))
    : next(invocation);

function masked(result: Result, call: RunningCall): Result {
  const { tool, caller } = call.invocation;
  const { outcome, info } = result;
  const masker = maskerFor(info.relayedFrom ?? tool, caller);
  // A refusal before the handler quotes only the caller's own arguments, and must say what is wrong with a masked field.
  const isOwnRefusal = !outcome.ok && outcome.error.code === "INVALID_INPUT" && !call.execution && !info.isReplay;
  if (!masker || isOwnRefusal) return result;
  try {
    return result.withOutcome(maskOutcome(outcome, masker), { verbatim: undefined });
  } catch (err) {
    call.ctx.log.error({ err }, `The result of ${tool.name} could not be masked.`);
    const why = "cannot be shown, as it could not be masked.";
    if (!outcome.ok) return result.withOutcome({ ok: false, error: { ...outcome.error, ...withheld(why) } });
    return call.mayHaveWritten || info.isReplay
      ? result.withOutcome(success(`It succeeded, so do not repeat it. Its result ${why}`), { isWithheld: true })
      : result.withOutcome(failure("INTERNAL_ERROR", `The result of ${tool.name} ${why}`));
  }
}

function withheld(why: string): { message: string; detail: undefined; reason: undefined } {
  return { message: `The failure's message ${why}`, detail: undefined, reason: undefined };
}
