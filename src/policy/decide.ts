import { matchesAny } from "../lib/glob.ts";
import { autoApproveRule, type Decision } from "../model/decision.ts";
import type { Invocation } from "../model/invocation.ts";
import { tierReaches } from "../model/principal.ts";
import { grantedTier } from "../model/roles.ts";
import type { Tool } from "../model/tool.ts";
import type { Reach } from "./reach.ts";

/** What the policy reads of a call whose arguments are valid. */
export interface CallFacts extends Pick<Invocation, "caller" | "args" | "approval" | "parent"> {
  readonly now: Date;
  /** What the `when` function in the tool's definition gave. Anything but `false` gates the call. */
  readonly predicate?: boolean;
  /** `mcp_provider.auto_approve` is on, and the call came over MCP. */
  readonly isAutoApproved?: boolean;
}

const allow: Decision = { effect: "allow", rules: [] };

/**
 * Decides whether a caller may use a tool. Every listing, search and call asks this function, and it reads nothing but
 * its arguments. Without `call` it says only whether the tool is within reach, which is known before validation.
 */
export function decide(reach: Reach, tool: Tool, call?: CallFacts): Decision {
  return denial(reach, tool) ?? (call && !call.approval ? gate(tool, call) : allow);
}

function denial({ tier, access, allowed, exposure, delegated, isAgent }: Reach, tool: Tool): Decision | undefined {
  const { name, traits } = tool;
  if (isAgent && traits.role === "agent") return deny("agent", "The agent cannot call itself.");
  // A resource's reader is "resource:<name>", and roles and allow-lists name it without the prefix.
  const listedName = name.slice(name.indexOf(":") + 1);
  if (access) {
    const granted = grantedTier(access, isSystem(tool) ? undefined : listedName);
    if (!granted || !tierReaches(granted, tool.tier)) return deny("role", `No role of this caller grants ${name}.`);
  }
  if (!tierReaches(tier, tool.tier))
    return deny("tier", `${name} needs tier ${tool.tier}, and this caller has ${tier}.`);
  if (!delegated || !matchesAny(delegated, name)) {
    if (exposure && !isExposed(tool, exposure)) return deny("exposure", `${name} is not published over MCP.`);
    const isAllowed = !allowed || isSystem(tool) || matchesAny(allowed, listedName);
    if (!isAllowed) return deny("allow_list", `${name} is not on this caller's allow-list.`);
  }
  return traits.holdReason ? deny("pin", traits.holdReason) : undefined;
}

function isSystem({ traits: { role } }: Tool): boolean {
  return role === "meta" || role === "status";
}

function isExposed({ traits }: Tool, exposure: NonNullable<Reach["exposure"]>): boolean {
  if (traits.role === "status") return true;
  if (traits.role === "agent") return exposure.exposeAgent;
  return traits.skill ? exposure.exposeSkills : exposure.exposeTools;
}

/** Whether a call that is within reach needs a human, and whether it can ask for one. */
function gate(tool: Tool, call: CallFacts): Decision {
  const rules = gatingRules(tool, call);
  if (rules.length === 0) return allow;
  const { name, traits } = tool;
  const outer = outerCall(call);
  if (!traits.asksHuman) {
    if (outer?.approval && matchesAny(outer.tool.definition.uses ?? [], name))
      return { effect: "allow", rules: [...rules, usesRule] };
    if (call.isAutoApproved) return { effect: "allow", rules: [...rules, autoApproveRule] };
  }
  if (outer) {
    const advice = `Gate ${outer.tool.name} itself, and name ${name} in its \`uses\`.`;
    return deny("nested", `${name} needs a human's approval, so another tool cannot call it. ${advice}`);
  }
  if (call.caller.kind !== "anonymous")
    return { effect: "approve", rules, gates: rules.map((rule) => ({ kind: "tool", rule, quorum: 1 })) };
  return deny("anonymous", `${name} needs a human's approval, which a caller without a token cannot ask for.`);
}

/** The rule of a gated call that runs under the approval of the outer call, whose `uses` names it. */
export const usesRule = "uses";

/** The call whose handler made this one. Meta-tools are skipped: they have no writes of their own that a retry would repeat. */
export function outerCall({ parent }: Pick<Invocation, "parent">): Invocation | undefined {
  return parent?.tool.traits.relays ? outerCall(parent) : parent;
}

function gatingRules(tool: Tool, { args, caller, now, predicate }: CallFacts): string[] {
  const { name, origin, tier, risk, writes, hitlMode, when } = tool;
  if (hitlMode === "none") return [];
  if (!when) return [risk === "high" ? "risk" : "hitl_mode"];
  const input = { args, caller, now, tool: { name, source: origin.name, tier, risk, write: writes } };
  return when.flatMap((condition) => {
    if (typeof condition === "function") return predicate === false ? [] : "when";
    return condition.holds(input) ? `when: ${condition.text}` : [];
  });
}

function deny(rule: string, message: string): Decision {
  return { effect: "deny", rules: [rule], message };
}
