import { jmespathError } from "../lib/jmespath.ts";
import { isJsonObject } from "../lib/json.ts";
import { didYouMean } from "../lib/suggest.ts";
import { argumentPathError, plainPath } from "./destination.ts";
import { hitlModes, maxWindowSeconds, risks } from "./gate.ts";
import { missingArgument } from "./schema/paths.ts";
import { compileSchema, schemaError } from "./schema/schema.ts";
import type { Schema } from "./schema/types.ts";

/** Returns what a value must be, or `undefined` if it is valid. */
export type Rule = (value: unknown) => string | undefined;

const must =
  (what: string, holds: (value: unknown) => boolean): Rule =>
  (value) =>
    holds(value) ? undefined : `must be ${what}`;
const oneOf = (choices: readonly unknown[]): Rule => must(`one of ${choices.join(", ")}`, (v) => choices.includes(v));
const listOf = (type: "string" | "function"): Rule =>
  must(`a list of ${type}s`, (value) => Array.isArray(value) && value.every((item) => typeof item === type));
const listCheckedBy =
  (problemIn: (text: string) => string | undefined): Rule =>
  (value) =>
    listOf("string")(value) ?? (value as string[]).map(problemIn).find(Boolean);
const isPositive = (value: unknown): boolean => typeof value === "number" && value > 0 && Number.isFinite(value);

export const text: Rule = must("a string", (value) => typeof value === "string");
export const callable: Rule = must("a function", (value) => typeof value === "function");
export const record: Rule = must("an object", isJsonObject);
const flag: Rule = must("true or false", (value) => typeof value === "boolean");

/** The options that tools, resources and prompts share. */
export const commonRules: Readonly<Record<string, Rule>> = {
  name: must(
    "1 to 128 letters, digits, dots, dashes or underscores",
    (value) => typeof value === "string" && /^[A-Za-z0-9_][\w.-]{0,127}$/.test(value),
  ),
  description: text,
  title: text,
  permissions: listOf("function"),
  write: flag,
  admin: flag,
  timeoutSeconds: must("a positive number", isPositive),
};

const toolRules: Readonly<Record<string, Rule>> = {
  ...commonRules,
  input: schemaError,
  output: schemaError,
  group: text,
  risk: oneOf(risks),
  hitlMode: oneOf(hitlModes),
  when: callable,
  preview: callable,
  rateLimit: must(
    `{ calls, perSeconds }, both positive, with a window of at most ${maxWindowSeconds} s`,
    (value) =>
      isJsonObject(value) &&
      isPositive(value.calls) &&
      isPositive(value.perSeconds) &&
      Number(value.perSeconds) <= maxWindowSeconds,
  ),
  redact: listOf("string"),
  uses: listOf("string"),
  accounts: listOf("string"),
  destinations: listCheckedBy(argumentPathError),
  vouches: listCheckedBy(jmespathError),
  annotations: record,
  run: callable,
};

/** Modules load without a type check, so a misspelt `write` would otherwise give a tool to every reader. */
export function checkOptions(
  kind: string,
  options: unknown,
  rules: Readonly<Record<string, Rule>>,
  required: readonly string[],
): void {
  if (!isJsonObject(options)) throw new TypeError(`${kind}() takes an object of options.`);
  const refuse = (problem: string): never => {
    throw new TypeError(`${kind} ${JSON.stringify(options.name ?? "")}: ${problem}`);
  };
  for (const key of required) if (options[key] === undefined) refuse(`"${key}" is required`);
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, key)) refuse(`unknown option "${key}"${didYouMean(key, Object.keys(rules))}`);
    const problem = value === undefined ? undefined : rules[key]?.(value);
    if (problem) refuse(`"${key}" ${problem}`);
  }
}

export function checkToolOptions(options: unknown): void {
  checkOptions("tool", options, toolRules, ["name", "description", "run"]);
  const { name, input, destinations = [] } = options as { name: string; input?: Schema; destinations?: string[] };
  const schema = destinations.length > 0 ? compileSchema(input, "input").inlined : undefined;
  for (const path of destinations) {
    const missing = missingArgument(schema, plainPath(path));
    if (missing)
      throw new TypeError(`tool "${name}": "destinations" names ${path}, which is no argument${missing.hint}`);
  }
}
