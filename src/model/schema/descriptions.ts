import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { JsonSchema } from "./types.ts";
import { childOf, resolveRef } from "./walk.ts";

/** A schema's descriptions of the values in some arguments, by dotted path, such as `lines.0.amount_minor`. */
export type Descriptions = Record<string, string>;

const maxValues = 1000;
/** Of one list or object, so that a long one cannot use up `maxValues`. */
const maxChildren = 100;

/** What a schema says about each argument, nested ones too. A list's items get a description once, at the first. */
export function descriptionsOf(root: JsonSchema, args: unknown): Descriptions {
  const found = new Map<string, string>();
  const lastInList = new Map<string, string>();
  const queue = [{ schema: root, value: args, path: "", pattern: "" }];
  for (const { schema, value, path, pattern } of queue) {
    const branches = branchesFor(root, schema, value);
    const texts = branches.flatMap(({ description }) => (typeof description === "string" && description) || []);
    const text = [...new Set(texts)].join(" / ");
    if (path && text && lastInList.get(pattern) !== text) found.set(path.slice(1), text);
    lastInList.set(pattern, text);
    if (typeof value !== "object" || value === null) continue;
    const isList = Array.isArray(value);
    const parent = { anyOf: branches.map(({ anyOf, oneOf, allOf, ...own }) => own) };
    const room = path ? Math.min(maxChildren, maxValues - queue.length) : maxValues - 1;
    for (const key of Object.keys(isList ? value.slice(0, room) : value).slice(0, room)) {
      queue.push({
        schema: childOf(parent, isList ? Number(key) : key),
        value: Reflect.get(value, key),
        path: `${path}.${key}`,
        pattern: `${pattern}.${isList ? "*" : key}`,
      });
    }
  }
  return Object.fromEntries(found);
}

/** A schema, what it refers to, and those branches of its unions that the value can belong to. */
function branchesFor(root: JsonSchema, schema: JsonSchema, value: unknown): JsonObject[] {
  const resolved = (node: JsonObject): unknown => typeof node.$ref === "string" && resolveRef(root, node.$ref);
  const branches = new Set([schema]);
  for (const branch of branches) {
    const options = [branch.anyOf, branch.oneOf].flat().filter(isJsonObject);
    const fitting = options.filter((option) => mayFit(option, value) && mayFit(resolved(option), value));
    const next = [resolved(branch), branch.allOf, options.length === 1 ? options : fitting].flat();
    for (const each of next.filter(isJsonObject)) branches.add(each);
  }
  return [...branches];
}

/** False if the value has another type, or it or one of its properties is not the constant that the schema names. */
function mayFit(schema: unknown, value: unknown): boolean {
  if (!isJsonObject(schema)) return true;
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const types = [schema.type ?? type].flat().map((each) => (each === "integer" ? "number" : each));
  if (!types.includes(type) || !isAllowed(schema, value)) return false;
  if (!isJsonObject(value) || !isJsonObject(schema.properties)) return true;
  return Object.entries(schema.properties).every(
    ([key, property]) => !Object.hasOwn(value, key) || !isJsonObject(property) || isAllowed(property, value[key]),
  );
}

function isAllowed(schema: JsonObject, value: unknown): boolean {
  const allowed = "const" in schema ? [schema.const] : schema.enum;
  return !Array.isArray(allowed) || (typeof value === "object" && value !== null) || allowed.includes(value);
}
