import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import { ToolError } from "../../../model/errors.ts";
import { SlowCheckError } from "../../../model/schema/cost.ts";
import type { Issue } from "../../../model/schema/issues.ts";
import { jsonSchemaValidator } from "../../../model/schema/json-schema.ts";
import type { JsonSchema, StandardSchema, Validator, Verdict } from "../../../model/schema/types.ts";
import { listIn, objectIn } from "../document/fields.ts";
import { withIntegers } from "./integers.ts";
import { withClearableFields } from "./merge-patch.ts";
import type { RequestPlan } from "./plan.ts";

/** In some documents every schema leads to every other. Past this many nodes, the farther ones are left open. */
const maxNodes = 1000;
/** Ajv compiles a chain of references by recursion, and runs out of stack on a few hundred. */
const maxDefinitions = 100;
/** Ajv tries every branch of a union at every level, which in a recursive one takes exponential time. */
const maxSteps = 200_000;

/** Builds a tool's input schema, which is compiled on first use. `check` adds further rules. */
export function inputOf(
  planOf: () => RequestPlan,
  checksFormats: boolean,
  check: (args: JsonObject) => Issue[],
): StandardSchema {
  let schema: JsonSchema | undefined;
  let whole: Validator | undefined;
  let partial: Validator | undefined;
  const input = (): JsonSchema => {
    schema ??= withDefinitions(planOf());
    return schema;
  };
  function validatorFor(value: unknown, plan: RequestPlan): Validator {
    if (isQuickToCheck(value, input())) {
      whole ??= jsonSchemaValidator(withClearableFields(input(), plan), checksFormats);
      return whole;
    }
    partial ??= jsonSchemaValidator(withUnionsOpen(withClearableFields(input(), plan)), checksFormats);
    return partial;
  }
  async function validate(value: unknown): Promise<StandardSchemaV1.Result<unknown>> {
    const plan = planOf();
    const inexact: Issue[] = [];
    let hasDigits = false;
    const toNumber = (digits: string): number => {
      hasDigits = true;
      return Number(digits);
    };
    let verdict: Verdict;
    try {
      verdict = await validatorFor(value, plan)(withIntegers(value, plan, toNumber, inexact));
    } catch (error) {
      if (!(error instanceof SlowCheckError)) throw error;
      throw new ToolError("UPSTREAM_ERROR", `It was not run, as its schema cannot be checked: ${error.message}`);
    }
    const plain = hasDigits ? withIntegers(value, plan, plainInteger) : value;
    const issues = verdict.issues ?? [...inexact, ...check(objectIn(plain))];
    if (issues.length > 0) return { issues: issues.map(({ path, message }) => ({ path: [path], message })) };
    return { value: withPlainIds(objectIn(plain), plan) };
  }
  return { "~standard": { version: 1, vendor: "toolkeep", validate, jsonSchema: { input, output: input } } };
}

/** One spelling for each integer, so that a permission or a `when` about 7 holds for "7" and "007" too. */
function plainInteger(digits: string): number | string {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : String(BigInt(digits));
}

/** Normalizes a parameter that accepts both 7 and "7", since they are sent alike. */
function withPlainIds(args: JsonObject, { parameters }: RequestPlan): JsonObject {
  let plain = args;
  for (const [name, { schema, isJson }] of parameters) {
    const value = args[name];
    if (typeof value !== "string" || isJson || schema.enum || !/^(0|-?[1-9]\d{0,15})$/.test(value)) continue;
    const types = listIn(schema.type);
    if (types.includes("string") && types.includes("integer")) plain = { ...plain, [name]: plainInteger(value) };
  }
  return plain;
}

function withDefinitions({ schema, schemas }: RequestPlan): JsonSchema {
  const definitions = new Map<string, JsonObject>();
  const queue = [...nodesOf(schema)];
  for (const node of queue) {
    const key = keyOf(node);
    if (key === undefined || definitions.has(key)) continue;
    const definition = queue.length < maxNodes && definitions.size < maxDefinitions ? schemas.resolve(node) : {};
    definitions.set(key, definition);
    for (const inner of nodesOf(definition)) queue.push(inner);
  }
  return definitions.size > 0 ? { ...schema, $defs: Object.fromEntries(definitions) } : schema;
}

function keyOf({ $ref }: JsonObject): string | undefined {
  return typeof $ref === "string" ? $ref.slice($ref.lastIndexOf("/") + 1) : undefined;
}

/** Walks the value as Ajv would, and gives up at the limit. */
function isQuickToCheck(root: unknown, schema: JsonSchema): boolean {
  if (!schema.$defs) return true;
  const steps: [unknown, JsonObject][] = [[root, schema]];
  const add = (value: unknown, node: unknown): unknown => isJsonObject(node) && steps.push([value, node]);
  for (const [value, node] of steps) {
    if (steps.length > maxSteps) return false;
    add(value, objectIn(schema.$defs)[keyOf(node) ?? ""]);
    for (const branch of [...listIn(node.anyOf), ...listIn(node.allOf)]) add(value, branch);
    if (node.items || node.prefixItems) {
      for (const [index, item] of listIn(value).entries()) add(item, listIn(node.prefixItems)[index] ?? node.items);
    }
    if (node.properties || node.additionalProperties) {
      for (const [key, item] of Object.entries(objectIn(value)))
        add(item, objectIn(node.properties)[key] ?? node.additionalProperties);
    }
  }
  return true;
}

/** Skips validation of each definition that has a union. */
function withUnionsOpen(schema: JsonSchema): JsonSchema {
  const definitions = Object.entries(objectIn(schema.$defs)).map(([key, definition]) => {
    const hasUnion = [...nodesOf(objectIn(definition))].some(({ anyOf, allOf }) => anyOf || allOf);
    return [key, hasUnion ? {} : definition];
  });
  return { ...schema, $defs: Object.fromEntries(definitions) };
}

function nodesOf(schema: JsonObject): Set<JsonObject> {
  const nodes = new Set([schema]);
  for (const { properties, additionalProperties, items, prefixItems, anyOf, allOf } of nodes) {
    const lists = [Object.values(objectIn(properties)), prefixItems, anyOf, allOf].flatMap(listIn);
    for (const child of [additionalProperties, items, ...lists]) if (isJsonObject(child)) nodes.add(child);
  }
  return nodes;
}
