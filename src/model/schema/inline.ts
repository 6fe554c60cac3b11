import { canonicalJson, isJsonObject, type JsonObject } from "../../lib/json.ts";
import { modernNode } from "./dialect.ts";
import { keepsKeyword } from "./keywords.ts";
import type { JsonSchema } from "./types.ts";
import { listKeywords, mapKeywords, resolveRef, schemaKeywords } from "./walk.ts";

/** References can expand without end, so they are inlined only up to about this many characters. */
const maxCharacters = 48_000;
const charactersOfNode = 24;
const referenceDepths = [16, 6, 4, 3, 2, 1, 0];
const maxDepth = 40;

/**
 * A schema in one piece: valid 2020-12, no `$ref`, arrays with `items`, and an object root
 * with `properties` and no union. It drops what it cannot express, so it never refuses what the original accepts.
 */
export function inlinedSchema(root: JsonSchema, side: "input" | "output"): JsonSchema {
  let inlined: JsonObject = {};
  for (const references of referenceDepths) {
    const inliner = new Inliner(root, references);
    inlined = inliner.copy(root, [root], 0);
    if (!inliner.overflowed) break;
  }
  const isObject = inlined.type === undefined || [inlined.type].flat().includes("object");
  if (side === "output" && inlined.type !== "object") return inlined;
  if (!isObject) throw new TypeError(`its input schema describes ${JSON.stringify(inlined.type)}, not an object`);
  return objectRoot(inlined);
}

class Inliner {
  readonly #root: JsonSchema;
  readonly #references: number;
  #characters = 0;
  #cuts = 0;

  constructor(root: JsonSchema, references: number) {
    this.#root = root;
    this.#references = references;
  }

  get overflowed(): boolean {
    return this.#references > 0 && this.#characters > maxCharacters;
  }

  /** `open` holds the targets being copied, to which a reference would be a cycle. */
  copy(schema: unknown, open: readonly unknown[], depth: number): JsonObject {
    if (schema === false) return { not: {} };
    if (!isJsonObject(schema)) return {};
    this.#characters += charactersOfNode;
    if (depth > maxDepth || this.overflowed) return this.#cut(schema);
    const cutsBefore = this.#cuts;
    const source = modernNode(schema);
    const node: JsonObject = {};
    const child = (value: unknown): JsonObject => this.copy(value, open, depth + 1);
    for (const [keyword, value] of Object.entries(source)) {
      if (keyword === "$defs" || keyword === "definitions") continue;
      if (schemaKeywords.has(keyword)) node[keyword] = value === false ? false : child(value);
      else if (listKeywords.has(keyword)) {
        if (Array.isArray(value) && value.length > 0) node[keyword] = value.map(child);
      } else if (mapKeywords.has(keyword)) {
        if (isJsonObject(value))
          node[keyword] = Object.fromEntries(Object.entries(value).map(([k, v]) => [k, child(v)]));
      } else if (keepsKeyword(keyword, value)) {
        node[keyword] = value;
        // Text counts only from the second level of references, so long descriptions do not get the body cut.
        if (open.length > 2) this.#characters += JSON.stringify(value).length;
      } else if (keyword === "pattern") this.#cuts++;
    }
    if ([node.type].flat().includes("array")) node.items ??= {};
    const whole = typeof source.$ref === "string" ? mergeInto(this.#follow(source.$ref, open, depth), node) : node;
    return this.#cuts > cutsBefore ? loosen(whole) : whole;
  }

  #follow(ref: string, open: readonly unknown[], depth: number): JsonObject {
    const target = resolveRef(this.#root, ref);
    if (target === undefined || open.includes(target) || open.length > this.#references) return this.#cut(target);
    return this.copy(target, [...open, target], depth);
  }

  #cut(schema: unknown): JsonObject {
    this.#cuts++;
    const type = isJsonObject(schema) ? modernNode(schema).type : undefined;
    if (!keepsKeyword("type", type)) return {};
    return [type].flat().includes("array") ? { type, items: {} } : { type };
  }
}

/** A cut part accepts more, which would make keywords that count or negate matches refuse valid values. */
export function loosen(node: JsonObject): JsonObject {
  const { oneOf, not: _not, if: _if, then: _then, else: _else, ...rest } = node;
  const { unevaluatedProperties: _properties, unevaluatedItems: _items, maxContains: _most, ...kept } = rest;
  return oneOf && !kept.anyOf ? { ...kept, anyOf: oneOf } : kept;
}

/** A reference's target with the keywords that stood beside the reference. */
function mergeInto(target: JsonObject, beside: JsonObject): JsonObject {
  const structural = (keyword: string): boolean =>
    schemaKeywords.has(keyword) || listKeywords.has(keyword) || mapKeywords.has(keyword) || keyword === "required";
  if (!Object.keys(beside).some(structural)) return { ...target, ...beside };
  return { ...beside, allOf: [target, ...(Array.isArray(beside.allOf) ? beside.allOf : [])] };
}

/** Folds a root's unions and intersections into one list of properties. */
function objectRoot(schema: JsonObject): JsonObject {
  const { allOf, anyOf, oneOf, type: _type, not: _not, enum: _enum, const: _const, ...root } = schema;
  const parts = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isJsonObject).map(objectRoot) : []);
  const namesIn = ({ required }: JsonObject): unknown[] => (Array.isArray(required) ? required : []);
  const unions = [parts(anyOf), parts(oneOf)];
  const all = [root, ...parts(allOf)];
  if (all.length === 1 && unions.flat().length === 0) return { type: "object", properties: {}, ...root };

  const choices = new Map<string, Map<string, unknown>>();
  for (const { properties } of unions.flat()) {
    for (const [name, property] of Object.entries(properties ?? {})) {
      choices.set(name, (choices.get(name) ?? new Map()).set(canonicalJson(property), property));
    }
  }
  const properties: JsonObject = Object.fromEntries([
    ...[...choices].map(([name, kinds]) => [
      name,
      kinds.size > 1 ? { anyOf: [...kinds.values()] } : [...kinds.values()][0],
    ]),
    ...all.toReversed().flatMap((part) => Object.entries(part.properties ?? {})),
  ]);
  const inEveryBranch = unions.flatMap((branches) =>
    branches.flatMap(namesIn).filter((name) => branches.every((branch) => namesIn(branch).includes(name))),
  );
  const required = [...new Set([...all.flatMap(namesIn), ...inEveryBranch])];
  return { type: "object", ...root, properties, ...(required.length > 0 && { required }) };
}
