import type { JsonObject } from "../../lib/json.ts";
import type { Risk } from "../gate.ts";
import type { Principal, Tier } from "../principal.ts";
import { celEnvironment, comparedLiterals, strictSource, type variableFields } from "./cel.ts";
import { type IsUnknown, partialEvaluator } from "./partial.ts";
import { type Read, readsIn } from "./reads.ts";
import { shortcutFor } from "./shortcut.ts";

export type CallerVariable = { readonly [Field in keyof typeof variableFields.caller]?: unknown };

/** The variables of a condition. */
export interface ConditionInput {
  readonly args: JsonObject;
  readonly caller: CallerVariable;
  readonly tool: { name: string; source: string; tier: Tier; risk: Risk; write: boolean };
  readonly now: Date;
}

/** A compiled `when`. */
export interface Condition {
  readonly text: string;
  readonly reads: readonly Read[];
  /** The strings that it compares `tool.name` or `tool.source` with. */
  readonly mentions: readonly { field: string; literal: string }[];
  /** True unless the expression gives a plain `false`: one that fails on a call must not let the call through. */
  holds(input: ConditionInput): boolean;
  /** What `holds` gives whatever the unknown parts of the input are, or `undefined` if they may change it. */
  holdsDespite(input: ConditionInput, isUnknown: IsUnknown): boolean | undefined;
}

/** Compiles a CEL expression that has passed the checks in check.ts. */
export function compileCondition(text: string): Condition {
  const { ast } = celEnvironment().parse(text);
  const evaluate = celEnvironment().parse(strictSource(ast));
  const reads = readsIn(ast);
  let evaluatePartly: ReturnType<typeof partialEvaluator> | undefined;
  const shortcut = shortcutFor(ast);
  function holds(input: ConditionInput): boolean {
    const value = shortcut(input);
    if (typeof value === "boolean") return value;
    try {
      return evaluate(input) !== false;
    } catch {
      return true;
    }
  }
  return {
    text,
    reads,
    mentions: comparedLiterals(ast).filter(({ field }) => field === "tool.name" || field === "tool.source"),
    holds,
    holdsDespite(input, isUnknown) {
      if (!reads.some(isUnknown)) return holds(input);
      evaluatePartly ??= partialEvaluator(ast);
      const values = evaluatePartly(input, isUnknown);
      if (!values.includes(false)) return true;
      return values.every((value) => value === false) ? false : undefined;
    },
  };
}

/** Stands in for a condition that is known to be wrong, so that it guards every call. */
export function alwaysHolding(condition: Condition): Condition {
  return { ...condition, holds: () => true, holdsDespite: () => true };
}

export function callerVariable(caller: Principal): CallerVariable {
  const { id, name = id, kind, tier, claims = {}, roles = [], groups = listOf(claims.groups) } = caller;
  const email = caller.email ?? (claims.email_verified === true ? claims.email : undefined);
  return { id, name, kind, tier, claims, email, roles, groups };
}

function listOf(claim: unknown): unknown[] {
  if (Array.isArray(claim)) return claim;
  return claim === undefined || claim === null ? [] : [claim];
}
