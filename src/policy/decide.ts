import { matchesAny } from "../lib/glob.ts";
import type { Condition, ConditionInput } from "../model/condition/condition.ts";
import { autoApproveRule, type Decision, type Gate } from "../model/decision.ts";
import type { ApprovalRef, Invocation } from "../model/invocation.ts";
import { tierReaches } from "../model/principal.ts";
import { grantedTier } from "../model/roles.ts";
import type { Rule } from "../model/rule.ts";
import type { Tool } from "../model/tool.ts";
import { listedName } from "../registry/rules.ts";
import { destinationDenial, destinationGate, notKnown, unknownDestinations } from "./destinations/gate.ts";
import { type Reach, reachFor } from "./reach.ts";
import { type OuterCall, readOnlyDenial } from "./read-only.ts";
import { conditionInput, covers, isByApprover, standingDenials } from "./rules.ts";

/** What the policy reads of a call whose arguments are valid. */
export interface CallFacts extends Pick<Invocation, "caller" | "args" | "approval" | "destinations"> {
  readonly parent?: OuterCall;
  readonly now: Date;
  /** What the `when` function in the tool's definition gave. Anything but `false` gates the call. */
  readonly predicate?: boolean;
  /** `mcp_provider.auto_approve` is on, and the call came over MCP. */
  readonly isAutoApproved?: boolean;
  /** Answers for each condition in place of `holds`, where some of the call's facts are not known. */
  readonly evaluate?: (condition: Condition, input: ConditionInput) => boolean;
}

const allow: Decision = { effect: "allow", rules: [] };

/**
 * Decides whether a caller may use a tool. Every listing, search and call asks this function, and it reads nothing but
 * its arguments. Without `call` it says only whether the tool is within reach, which is known before validation.
 */
export function decide(reach: Reach, tool: Tool, call?: CallFacts): Decision {
  const denied = unusedDenial(reach, tool) ?? denial(reachFor(tool, reach), tool) ?? readOnlyDenial(tool, call?.parent);
  if (denied || !call) return denied ?? standingDenial(reach, tool) ?? allow;
  return tool.rules || tool.hitlMode !== "none" || call.destinations ? decideCall(tool, call) : allow;
}

function denial({ tier, access, allowed, exposure, delegated, isAgent }: Reach, tool: Tool): Decision | undefined {
  const { name, traits } = tool;
  if (isAgent && traits.role === "agent") return deny("agent", "The agent cannot call itself.");
  const listed = listedName(tool);
  if (access) {
    const granted = grantedTier(access, isSystem(tool) ? undefined : listed);
    if (!granted || !tierReaches(granted, tool.tier)) return deny("role", `No role of this caller grants ${name}.`);
  }
  if (!tierReaches(tier, tool.tier))
    return deny("tier", `${name} needs tier ${tool.tier}, and this caller has ${tier}.`);
  if (!delegated || !matchesAny(delegated, name)) {
    if (exposure && !isExposed(tool, exposure)) return deny("exposure", `${name} is not published over MCP.`);
    const isAllowed = !allowed || isSystem(tool) || matchesAny(allowed, listed);
    if (!isAllowed) return deny("allow_list", `${name} is not on this caller's allow-list.`);
  }
  return traits.holdReason ? deny("pin", traits.holdReason) : undefined;
}

function unusedDenial(reach: Reach, { name, usedBy }: Tool): Decision | undefined {
  if (!usedBy || usedBy.some((user) => decide(reach, user).effect !== "deny")) return undefined;
  return deny("app_tools", `${name} is an app, and this caller reaches no tool that uses it.`);
}

function isSystem({ traits: { role } }: Tool): boolean {
  return role === "meta" || role === "status";
}

function isExposed({ traits }: Tool, exposure: NonNullable<Reach["exposure"]>): boolean {
  if (traits.role === "status") return true;
  if (traits.role === "agent") return exposure.exposeAgent;
  return traits.skill ? exposure.exposeSkills : exposure.exposeTools;
}

/** Denies a tool that no call of this caller could get past the rules. */
function standingDenial({ caller }: Reach, tool: Tool): Decision | undefined {
  return caller && tool.rules && ruleDenial(tool, standingDenials(tool, caller));
}

function ruleDenial({ name }: Tool, holding: readonly Rule[]): Decision | undefined {
  const denying = holding.filter(({ gate }) => !gate);
  const [first] = denying;
  if (!first) return undefined;
  const message = first.message ?? `The rule ${first.name} denies this call to ${name}.`;
  return { effect: "deny", rules: denying.map(({ name }) => name), rule: first.name, message };
}

/** Decides a call that is within reach, by the rules, the tool's own gate and where the call goes. */
function decideCall(tool: Tool, call: CallFacts): Decision {
  let input: ConditionInput | undefined;
  const holds = (condition: Condition): boolean => {
    input ??= conditionInput(tool, call);
    return call.evaluate ? call.evaluate(condition, input) : condition.holds(input);
  };
  const holding = tool.rules?.filter(({ when }) => !when || holds(when)) ?? [];
  const denied = ruleDenial(tool, holding) ?? destinationDenial(tool, call.destinations);
  if (denied) return denied;
  const ruleGates = holding.flatMap(({ gate }) => gate ?? []);
  if (call.approval) {
    // A `when` function was asked when the request was made, and is not asked again.
    const unmetOwn = meetsOwnGates(call.approval, call) ? [] : ownGates(tool, { predicate: false }, holds);
    return recheck(call.approval, unmetOwn, ruleGates);
  }
  const decision = gate(tool, call, ownGates(tool, call, holds), ruleGates);
  return call.destinations ? withDestinationGate(tool, call, decision) : decision;
}

/** Adds the gate on destinations that are not known. Nothing that lifts another gate lifts this one. */
function withDestinationGate({ name }: Tool, call: CallFacts, decision: Decision): Decision {
  const destinations = unknownDestinations(call.destinations);
  if (destinations.length === 0) return decision;
  const gates = [destinationGate, ...(decision.gates ?? [])];
  const outer = outerCall(call)?.tool.name;
  if (!outer && call.caller.kind !== "anonymous")
    return { effect: "approve", rules: namesOf(gates), gates, destinations };
  const why = outer
    ? `${outer} cannot ask a human about it. Name the argument that holds it in the \`destinations\` of ${outer}.`
    : "a caller without a token cannot ask a human about it. An operator can add it to policy.destinations.known.";
  const rules = [outer ? "nested" : "anonymous", destinationGate.rule];
  return { effect: "deny", rules, destinations, message: `${name} was not run: ${notKnown(destinations)}, and ${why}` };
}

/** A tool's own gate takes someone who can approve, unless `auto_approve` lifts it. */
function meetsOwnGates(approval: ApprovalRef, { isAutoApproved }: CallFacts): boolean {
  return isAutoApproved === true || isByApprover(approval);
}

/** An approved call runs unless the policy now asks for more than its votes gave. */
function recheck({ gates: met = [] }: ApprovalRef, unmetOwn: readonly Gate[], ruleGates: readonly Gate[]): Decision {
  const gates = [...met.filter(({ kind }) => kind !== "rule"), ...unmetOwn, ...ruleGates];
  const rules = namesOf(gates);
  const isMet = unmetOwn.length === 0 && ruleGates.every(isCoveredBy(met));
  return isMet ? { effect: "allow", rules } : { effect: "approve", rules, gates };
}

/** Whether a call needs a human, and whether it can ask for one. */
function gate(tool: Tool, call: CallFacts, own: readonly Gate[], ruleGates: readonly Gate[]): Decision {
  let gates = [...own, ...ruleGates];
  if (gates.length === 0) return allow;
  const { name, traits } = tool;
  const outer = outerCall(call);
  if (!traits.asksHuman) {
    if (outer?.approval && matchesAny(outer.tool.definition.uses ?? [], name)) {
      const isCovered = isCoveredBy(outer.approval.gates ?? []);
      const unmetOwn = meetsOwnGates(outer.approval, call) ? [] : own;
      const unmet = [...unmetOwn, ...ruleGates.filter((one) => !isCovered(one))];
      if (unmet.length === 0) return { effect: "allow", rules: [...namesOf(gates), usesRule] };
      gates = unmet;
    } else if (call.isAutoApproved) {
      if (ruleGates.length === 0) return { effect: "allow", rules: [...namesOf(gates), autoApproveRule] };
      gates = [...ruleGates];
    }
  }
  if (outer) {
    const how = ruleGates.length > 0 ? "by a rule with the same approvers and quorum" : "itself";
    const advice = `Gate ${outer.tool.name} ${how}, and name ${name} in its \`uses\`.`;
    const message = `${name} needs a human's approval, so another tool cannot call it. ${advice}`;
    return { ...cannotAsk("nested", gates, message), gates };
  }
  if (call.caller.kind !== "anonymous") return { effect: "approve", rules: namesOf(gates), gates };
  const message = `${name} needs a human's approval, which a caller without a token cannot ask for.`;
  return cannotAsk("anonymous", gates, message);
}

/** Denies a gated call that cannot wait for a human, and names the rules that gate it. */
function cannotAsk(reason: string, gates: readonly Gate[], message: string): Decision {
  const rules = namesOf(gates.filter(({ kind }) => kind === "rule"));
  return { effect: "deny", rules: [reason, ...rules], rule: rules[0], message };
}

function isCoveredBy(met: readonly Gate[]): (needed: Gate) => boolean {
  return (needed) => met.some((one) => covers(one, needed));
}

function namesOf(gates: readonly Gate[]): string[] {
  return gates.map(({ rule }) => rule);
}

/** The rule of a gated call that runs under the approval of the outer call, whose `uses` names it. */
export const usesRule = "uses";

/** The call whose handler made this one. Meta-tools are skipped: they have no writes of their own that a retry would repeat. */
export function outerCall({ parent }: Pick<OuterCall, "parent">): OuterCall | undefined {
  return parent?.tool.traits.relays ? outerCall(parent) : parent;
}

/** Every gate that the tool's definition and its overrides can put on a call. */
export function possibleOwnGates(tool: Tool): Gate[] {
  return ownGates(tool, {}, () => true);
}

/** The gates that the tool's definition and its overrides put on this call. */
function ownGates(
  tool: Tool,
  { predicate }: Pick<CallFacts, "predicate">,
  holds: (condition: Condition) => boolean,
): Gate[] {
  const { risk, hitlMode, when } = tool;
  if (hitlMode === "none") return [];
  const rules = when?.flatMap((condition) => {
    if (typeof condition === "function") return predicate === false ? [] : "when";
    return holds(condition) ? `when: ${condition.text}` : [];
  }) ?? [risk === "high" ? "risk" : "hitl_mode"];
  return rules.map((rule) => ({ kind: "tool", rule, quorum: 1 }));
}

function deny(rule: string, message: string): Decision {
  return { effect: "deny", rules: [rule], message };
}
