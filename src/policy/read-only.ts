import type { Decision } from "../model/decision.ts";
import type { Invocation } from "../model/invocation.ts";
import type { Tool } from "../model/tool.ts";

/** What the policy reads of the call whose handler made another. */
export interface OuterCall extends Pick<Invocation, "tool" | "approval"> {
  readonly parent?: OuterCall;
}

export const readOnlyRefusal = "may change something, and call_readonly only reads.";

/** The agent begins a run, and a status tool can cancel a call or run an approved one. */
export function mayChange({ writes, traits: { role, isMissing } }: Tool): boolean {
  return writes || role === "agent" || (role === "status" && !isMissing);
}

/** Whether the calls that `outer` makes may only read: it is `call_readonly`, or that made it, at any depth. */
export function onlyReads(outer: OuterCall | undefined): boolean {
  if (!outer) return false;
  return outer.tool.traits.onlyReads === true || outer.approval?.onlyReads === true || onlyReads(outer.parent);
}

export function readOnlyDenial(tool: Tool, outer: OuterCall | undefined): Decision | undefined {
  if (!onlyReads(outer) || !mayChange(tool)) return undefined;
  return { effect: "deny", rules: ["read_only"], message: `${tool.name} ${readOnlyRefusal}` };
}
