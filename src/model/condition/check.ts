import type { ASTNode } from "@marcbachmann/cel-js";
import { messageOf } from "../../lib/errors.ts";
import { didYouMean, nearest } from "../../lib/suggest.ts";
import { risks } from "../gate.ts";
import { callerKinds, tiers } from "../principal.ts";
import { celEnvironment, childrenOf, comparedLiterals, linearPattern, literalsIn, variableFields } from "./cel.ts";

const variables = ["args", "caller", "tool", "now"];

/** The fields that hold one of a few fixed words. */
const choices: Readonly<Record<string, readonly string[]>> = {
  "caller.kind": callerKinds,
  "caller.tier": tiers,
  "tool.tier": tiers,
  "tool.risk": risks,
};

/** Returns why a text is not a valid condition, with a suggestion, or `undefined`. */
export function conditionError(text: string): string | undefined {
  const { error, type } = celEnvironment().check(text);
  if (!error) {
    if (type !== "bool" && type !== "dyn") return `gives a ${type}, and a condition must give true or false`;
    const { ast } = celEnvironment().parse(text);
    return patternError(ast) ?? choiceError(ast);
  }
  const name = error.summary.slice(error.summary.lastIndexOf(" ") + 1);
  if (error.code === "no_such_key") {
    const fields = Object.values(variableFields).flatMap(Object.keys);
    return `reads "${name}", which is not a field${didYouMean(name, fields)}`;
  }
  const [variable] = error.code === "unknown_variable" && text.includes(`${name}.`) ? nearest(name, variables) : [];
  const meant = variable ? text.replaceAll(`${name}.`, `${variable}.`) : fromJmesPath(text);
  const hint =
    meant !== text && celEnvironment().check(meant).valid ? `write ${meant}` : "an example is args.amount > 100";
  return `is not a valid CEL condition (${error.summary}); ${hint}`;
}

/** The likely CEL for a condition written as JMESPath, or without `args.`. It is only ever shown. */
function fromJmesPath(text: string): string {
  const words = /^(true|false|null|in|args|caller|tool|now)$/;
  return text
    .replace(/`([^`]*)`|'[^']*'|"[^"]*"|\.?\w+\(?/g, (token: string, literal: string | undefined) => {
      const isArgument = /^[A-Za-z_]\w*$/.test(token) && !words.test(token);
      return literal ?? (isArgument ? `args.${token}` : token);
    })
    .replace(/\blength\(/g, "size(")
    .replace(/(?<![.\w])(contains|starts_with|ends_with)\(([\w.]+),\s*/g, (_, method: string, receiver: string) => {
      return `${receiver}.${method.replace("_w", "W")}(`;
    });
}

function patternError(node: ASTNode): string | undefined {
  try {
    if (node.op === "rcall" && node.args[0] === "matches") literalsIn(node.args[2]).forEach(linearPattern);
  } catch (error) {
    return `has a pattern that is not valid RE2: ${messageOf(error)}`;
  }
  return childrenOf(node).map(patternError).find(Boolean);
}

/** Finds a comparison with a word that the field never holds. */
function choiceError(ast: ASTNode): string | undefined {
  for (const { field, literal } of comparedLiterals(ast)) {
    const known = Object.hasOwn(choices, field) ? choices[field] : undefined;
    if (known && !known.includes(literal))
      return `compares ${field} with "${literal}", but it is one of ${known.join(", ")}`;
  }
  return undefined;
}

/** The strings that a valid condition compares with the caller's roles. */
export function roleLiterals(text: string): string[] {
  const isRoles = ({ input, start, end }: ASTNode): boolean => input.slice(start, end) === "caller.roles";
  const comparedWith = (node: ASTNode, isField: (field: string) => boolean): string[] =>
    comparedLiterals(node).flatMap(({ field, literal }) => (isField(field) ? literal : []));
  const testsRole = (node: ASTNode, variable: unknown): boolean =>
    (node.op === "in" && node.args[0].args === variable && isRoles(node.args[1])) ||
    childrenOf(node).some((child) => testsRole(child, variable));
  /** `caller.roles.exists(r, r == "ops")` and `["ops"].exists(r, r in caller.roles)`. */
  function inMacros(node: ASTNode): string[] {
    const below = childrenOf(node).flatMap(inMacros);
    if (node.op !== "rcall") return below;
    const [, receiver, [variable, body]] = node.args;
    if (!variable || !body) return below;
    if (isRoles(receiver)) return [...comparedWith(body, (field) => field === variable.args), ...below];
    return testsRole(body, variable.args) ? [...literalsIn([receiver]), ...below] : below;
  }
  const { ast } = celEnvironment().parse(text);
  return [...new Set([...comparedWith(ast, (field) => /^caller\.roles(\[\d+\])?$/.test(field)), ...inMacros(ast)])];
}
