import { isJsonObject } from "../../lib/json.ts";
import type { JsonSchema } from "./types.ts";

/** A schema and every branch of its unions and intersections. It follows no `$ref`, so give it an inlined schema. */
export function branchesOf(schema: unknown): JsonSchema[] {
  if (!isJsonObject(schema)) return [];
  const nested = [schema.anyOf, schema.oneOf, schema.allOf].filter(Array.isArray).flat();
  return [schema, ...nested.flatMap(branchesOf)];
}

/** The JSON types that a schema or its branches name. */
export function typesOf(schema: unknown): string[] {
  const types = branchesOf(schema).flatMap(({ type }) => type ?? []);
  return [...new Set(types)].filter((type) => typeof type === "string");
}

/** The schema of one property or item. */
export function childOf(schema: unknown, key: PropertyKey): JsonSchema {
  const children = branchesOf(schema).map(({ properties, additionalProperties, prefixItems, items }) => {
    if (typeof key === "number") return (Array.isArray(prefixItems) && prefixItems[key]) || items;
    return isJsonObject(properties) && Object.hasOwn(properties, key) ? properties[String(key)] : additionalProperties;
  });
  return { anyOf: children.filter(isJsonObject) };
}

/** What a local reference such as `#/$defs/Book` or `#book` points at. */
export function resolveRef(root: JsonSchema, ref: string): unknown {
  const [address, fragment = ""] = ref.split("#");
  const base = address && address !== root.$id ? findSchema(root, ({ $id }) => $id === address) : root;
  if (fragment && !fragment.startsWith("/")) {
    return findSchema(base, ({ $anchor, $id }) => $anchor === fragment || $id === `#${fragment}`);
  }
  return fragment
    .split("/")
    .slice(1)
    .map((step) =>
      unescapePointer(
        step.replace(/(%[0-9a-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString()),
      ),
    )
    .reduce<unknown>(
      (node, key) =>
        typeof node === "object" && node && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined,
      base,
    );
}

export function unescapePointer(step: string): string {
  return step.replaceAll("~1", "/").replaceAll("~0", "~");
}

function findSchema(root: unknown, matches: (schema: JsonSchema) => boolean): JsonSchema | undefined {
  const queue = new Set<unknown>([root]);
  for (const node of queue) {
    if (isJsonObject(node) && matches(node)) return node;
    if (typeof node === "object" && node) for (const child of Object.values(node)) queue.add(child);
  }
  return undefined;
}

/** The keywords that hold one schema, a list of schemas, and schemas by name. */
export const schemaKeywords: ReadonlySet<string> = new Set([
  "items",
  "additionalItems",
  "unevaluatedItems",
  "contains",
  "additionalProperties",
  "unevaluatedProperties",
  "propertyNames",
  "not",
  "if",
  "then",
  "else",
]);
export const listKeywords: ReadonlySet<string> = new Set(["allOf", "anyOf", "oneOf", "prefixItems"]);
export const mapKeywords: ReadonlySet<string> = new Set([
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
  "$defs",
  "definitions",
]);

/** The properties that a schema names, in any of its branches. */
export function namesIn(schema: unknown): string[] {
  return branchesOf(schema).flatMap(({ properties }) => (isJsonObject(properties) ? Object.keys(properties) : []));
}

/** Whether an object may hold keys that its schema does not name: the schema says so, or has no `properties` at all. */
export function isOpenObject(schema: unknown): boolean {
  const branches = branchesOf(schema);
  return (
    branches.some(
      (branch) => branch.additionalProperties || branch.patternProperties || branch.unevaluatedProperties,
    ) || !branches.some(({ properties }) => properties)
  );
}

/** The schemas directly within a schema. */
export function subschemasOf(schema: JsonSchema): JsonSchema[] {
  return Object.entries(schema)
    .flatMap(([keyword, value]) => {
      if (mapKeywords.has(keyword)) return Object.values(Object(value));
      return schemaKeywords.has(keyword) || listKeywords.has(keyword) ? value : [];
    })
    .filter(isJsonObject);
}

/** A schema with each one directly within it converted. It is the same object if none of them changed. */
export function mapSubschemas(schema: JsonSchema, convert: (child: JsonSchema) => JsonSchema): JsonSchema {
  let hasChanged = false;
  const one = (child: unknown): unknown => {
    const converted = isJsonObject(child) ? convert(child) : child;
    hasChanged ||= converted !== child;
    return converted;
  };
  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (mapKeywords.has(keyword) && isJsonObject(value))
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, child]) => [name, one(child)]))];
    if (!schemaKeywords.has(keyword) && !listKeywords.has(keyword)) return [keyword, value];
    return [keyword, Array.isArray(value) ? value.map(one) : one(value)];
  });
  return hasChanged ? Object.fromEntries(entries) : schema;
}
