import { canonicalJson, isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { Aliases } from "./aliases.ts";
import { loosen } from "./inline.ts";
import { isPortablePattern } from "./portable-pattern.ts";
import type { JsonSchema } from "./types.ts";
import { mapSubschemas, typesOf } from "./walk.ts";

/**
 * An inlined input schema as every model provider takes it: no pattern that only JavaScript reads, no tuple, and plain
 * property names. One refused tool fails a whole request. It never refuses what the original accepts.
 */
export function portableSchema(inlined: JsonSchema, aliases?: Aliases): JsonSchema {
  let cuts = 0;
  function convert(schema: JsonSchema): JsonSchema {
    const cutsBefore = cuts;
    const whole = mapSubschemas(schema, convert);
    const node = withoutKeyRules(withoutTuple(withoutPattern(whole)), aliases !== undefined);
    if (node !== whole) cuts++;
    return cuts > cutsBefore ? loosen(node) : node;
  }
  const portable = convert(inlined);
  return aliases ? aliases.inSchema(portable) : portable;
}

function withoutPattern(schema: JsonSchema): JsonSchema {
  if (typeof schema.pattern !== "string" || isPortablePattern(schema.pattern)) return schema;
  const { pattern: _, ...rest } = schema;
  return rest;
}

/** Rules about keys were written for the original names, so an alias might break them. */
function withoutKeyRules(schema: JsonSchema, hasAliases: boolean): JsonSchema {
  let node = schema;
  const patterns = Object.keys(schema.patternProperties ?? {});
  if (patterns.some((pattern) => hasAliases || !isPortablePattern(pattern))) {
    const { patternProperties: _patterns, additionalProperties: _others, ...rest } = node;
    node = { ...rest, additionalProperties: {} };
  }
  if (!hasAliases || node.propertyNames === undefined) return node;
  const { propertyNames: _names, ...rest } = node;
  return rest;
}

/** A tuple becomes a list of any of its members. Its description gives their order. */
function withoutTuple(schema: JsonSchema): JsonSchema {
  if (schema.prefixItems === undefined && schema.items !== false) return schema;
  const { prefixItems = [], items = {}, ...rest } = schema;
  const members = [prefixItems].flat().filter(isJsonObject);
  const maxItems = Math.min(Number(rest.maxItems ?? Infinity), items === false ? members.length : Infinity);
  const all = maxItems > members.length && isJsonObject(items) ? [...members, items] : members;
  const kinds = [...new Map(all.map(({ description: _, ...kind }) => [canonicalJson(kind), kind])).values()];
  const isAnything = kinds.length === 0 || kinds.some((kind) => Object.keys(kind).length === 0);
  const isOrdered = kinds.length > 1 || members.some(({ description }) => description);
  const order = `In order: ${members.map(nameOf).join(", ")}.`;
  return {
    ...rest,
    items: isAnything ? {} : kinds.length > 1 ? { anyOf: kinds } : kinds[0],
    ...(maxItems < Infinity && { maxItems }),
    ...(isOrdered && { description: rest.description ? `${rest.description} ${order}` : order }),
  };
}

function nameOf(member: JsonObject): string {
  const type = typesOf(member).join(" or ") || "any";
  return member.description ? `${type} (${member.description})` : type;
}
