import type { RuleSettings } from "../config/sections/rules.ts";
import { type NameMatcher, nameMatcher } from "../lib/glob.ts";
import { type Condition, type ConditionInput, compileCondition } from "../model/condition/condition.ts";
import type { Rule } from "../model/rule.ts";
import type { Tool } from "../model/tool.ts";

/** One entry of `policy.rules`. */
export interface RuleEntry extends Rule {
  /** Its place in the config's list. */
  readonly index: number;
  readonly patterns: readonly string[];
  readonly matches: NameMatcher;
}

/** They are sorted by name, so that nothing in a decision depends on their order in the file. */
export function compileRules(rules: readonly RuleSettings[]): RuleEntry[] {
  return rules
    .map(({ name, tools, when, effect, approvers, quorum = 1, message }, index): RuleEntry => {
      const optional = { ...(approvers && { approvers }), ...(message && { message }) };
      return {
        name,
        index,
        patterns: tools,
        matches: nameMatcher(tools),
        when: when === undefined ? undefined : compileCondition(when),
        gate: effect === "approve" ? { kind: "rule", rule: name, quorum, ...optional } : undefined,
        message,
      };
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The rules for a tool: those on its name, and those on names that it lost in a clash. */
export function rulesFor(name: string, lostNames: readonly string[], entries: readonly RuleEntry[]): Rule[] {
  return entries
    .filter(({ matches }) => matches(name) || lostNames.some(matches))
    .map((rule) => (rule.when && lostNames.length > 0 ? { ...rule, when: underNames(rule.when, lostNames) } : rule));
}

export function toolVariable(tool: Tool): ConditionInput["tool"] {
  return { name: listedName(tool), source: tool.origin.name, tier: tool.tier, risk: tool.risk, write: tool.writes };
}

/** A resource's reader is "resource:<name>", and the config names it without the prefix. */
export function listedName({ name }: Tool): string {
  return name.slice(name.indexOf(":") + 1);
}

/**
 * Gives a tool those of its rules that can hold for it: `tool.write && …` never does for a read. One that a rule may
 * gate has a mode, as one with a `when` does, so that it is treated as gated.
 */
export function withRules(tool: Tool, matched: readonly Rule[]): Tool {
  if (matched.length === 0) return tool;
  const input = { args: {}, caller: {}, tool: toolVariable(tool), now: new Date(0) };
  const rules = matched.filter(({ when }) => when?.holdsDespite(input, ({ path }) => path[0] !== "tool") !== false);
  if (rules.length === 0) return tool;
  const isNewlyGated = tool.hitlMode === "none" && rules.some(({ gate }) => gate);
  return { ...tool, rules, ...(isNewlyGated && { hitlMode: "suspend", when: [] }) };
}

/** Reading a resource or a prompt cannot wait for a human, so a rule that asks for one denies it. */
export function asDenial({ name, when, gate, message }: Rule): Rule {
  const cannotAsk = `The rule ${name} asks for approval, which a resource or a prompt cannot wait for.`;
  return { name, when, message: gate ? cannotAsk : message };
}

/** A condition that also holds if it would for the same tool under one of these other names. */
function underNames(condition: Condition, names: readonly string[]): Condition {
  const inputs = (input: ConditionInput): ConditionInput[] => [
    input,
    ...names.map((name) => ({ ...input, tool: { ...input.tool, name } })),
  ];
  return {
    ...condition,
    holds: (input) => inputs(input).some(condition.holds),
    holdsDespite(input, isUnknown) {
      const answers = inputs(input).map((each) => condition.holdsDespite(each, isUnknown));
      return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
    },
  };
}
