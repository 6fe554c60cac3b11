import { Result } from "../../model/result.ts";
import { appDenial } from "../../policy/apps.ts";
import { readOnlyDenial } from "../../policy/read-only.ts";
import type { Stage } from "../call.ts";

const maxDepth = 8;

/** Refuses a tool that is out of the caller's reach. It comes before validation, so a refusal reveals nothing of the schema. */
export const access: Stage = (invocation, next, { view }) => {
  const decision = view.decision(invocation.tool);
  if (decision.effect === "deny") return Result.denied(decision);
  const denied = readOnlyDenial(invocation.tool, invocation.parent) ?? appDenial(invocation);
  if (denied) return Result.denied(denied);
  if (invocation.depth > maxDepth) return Result.failure("FORBIDDEN", `Calls may nest at most ${maxDepth} deep.`);
  return next(invocation);
};
