import { type CallerVariable, type ConditionInput, callerVariable } from "../model/condition/condition.ts";
import type { IsUnknown } from "../model/condition/partial.ts";
import { type Gate, requester } from "../model/decision.ts";
import type { ApprovalRef, Invocation } from "../model/invocation.ts";
import type { Principal } from "../model/principal.ts";
import type { Rule } from "../model/rule.ts";
import type { Tool } from "../model/tool.ts";
import { toolVariable } from "../registry/rules.ts";

/** The variables of the conditions on one call. */
export function conditionInput(
  tool: Tool,
  { caller, args, now }: Pick<Invocation, "caller" | "args"> & { now: Date },
): ConditionInput {
  return { args, caller: callerVariable(caller), tool: toolVariable(tool), now };
}

/** These fields of the `caller` variable, and no others, so that callers who agree in them share a view. */
export function callerFields(caller: Principal, fields: readonly string[]): CallerVariable {
  return Object.fromEntries(Object.entries(callerVariable(caller)).filter(([field]) => fields.includes(field)));
}

const dependsOnCall: IsUnknown = ({ path: [variable] }) => variable === "args" || variable === "now";

/** The rules that deny every call of a caller to a tool, whatever its arguments and its time. */
export function standingDenials(tool: Tool, caller: CallerVariable): Rule[] {
  const input = { args: {}, caller, tool: toolVariable(tool), now: new Date(0) };
  return (tool.rules ?? []).filter(({ gate, when }) => !gate && (!when || when.holdsDespite(input, dependsOnCall)));
}

/**
 * Whether votes that satisfied `met` are sure to satisfy a rule's gate too. Only another rule's gate is: at the tool's
 * own, the requester's person may vote.
 */
export function covers(met: Gate, { approvers, quorum }: Gate): boolean {
  if (met.kind !== "rule" || met.quorum < quorum) return false;
  if (!approvers) return !met.approvers?.includes(requester);
  return met.approvers?.every((approver) => approvers.includes(approver)) ?? false;
}

/** Whether it takes someone who can approve. A rule that names `requester` may be met by a person who cannot. */
export function needsApprover({ approvers, quorum }: Gate): boolean {
  return quorum > 1 || !approvers?.includes(requester);
}

/** Whether someone who can approve is sure to have given an approval. One that lists no `gates` came from such a person. */
export function isByApprover({ gates }: ApprovalRef): boolean {
  return gates?.some(needsApprover) ?? true;
}
