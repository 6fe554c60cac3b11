import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import { flagIn, listIn, objectIn, textIn, textsIn } from "../document/fields.ts";
import type { References } from "../document/references.ts";
import { Composition } from "./composition.ts";
import { plainKeywords, withLongIntegers, withNull } from "./keywords.ts";

const prefix = "#/$defs/";

/**
 * A document's schemas as a request needs them: `allOf` merged, `readOnly` properties gone, each union an `anyOf`
 * (branches overlap in most documents), and every reference local. Each is converted once, for all operations.
 */
export class RequestSchemas {
  readonly composition: Composition;
  readonly #references: References;
  readonly #converted = new Map<JsonObject, JsonObject>();
  readonly #keys = new Map<JsonObject, string>();
  readonly #definitions = new Map<string, JsonObject>();

  constructor(references: References) {
    this.#references = references;
    this.composition = new Composition(references);
  }

  /** The schema of a parameter or a body. Throws if that itself is a broken reference; one further in is left open. */
  convert(written: unknown): JsonObject {
    this.#references.follow(written);
    const node = objectIn(written);
    return described(this.#whole(this.composition.aliased(node)), node.description);
  }

  /** Converts every referenced schema, which finds missing files and broken references. Gives them by key. */
  finish(): Map<string, JsonObject> {
    const definitions = new Map<string, JsonObject>();
    for (const [key, node] of this.#definitions) definitions.set(key, this.#whole(node));
    return definitions;
  }

  /** What a converted schema's `$ref` points at, or the schema itself. */
  resolve(schema: unknown): JsonObject {
    const node = this.#definitions.get(keyIn(schema));
    return node ? this.#whole(node) : objectIn(schema);
  }

  /** A schema inside another. One that involves a reference stays a reference, so conversion never recurses through it. */
  #nested(written: unknown): JsonObject | false {
    if (!isJsonObject(written)) return written === false ? false : {};
    if (typeof written.$ref !== "string" && !Array.isArray(written.allOf)) return this.#whole(written);
    const node = this.composition.aliased(written);
    const name = textIn(written.$ref).split("/").at(-1)?.replace(/\W/g, "").slice(0, 60) || "schema";
    const key = this.#keys.get(node) ?? `${name}_${this.#keys.size}`;
    this.#keys.set(node, key);
    this.#definitions.set(key, node);
    return described({ $ref: prefix + key }, written.description);
  }

  #whole(node: JsonObject): JsonObject {
    const known = this.#converted.get(node);
    if (known) return known;
    const parts = this.composition.partsOf(node);
    let schema: JsonObject = Object.assign({}, ...parts.map((part) => this.#own(part)), this.#members(parts));
    const unions = this.composition.unionsOf(node).map((union) => ({ anyOf: union.map((one) => this.#nested(one)) }));
    Object.assign(schema, unions.length > 1 ? { allOf: unions } : unions[0]);
    schema = withLongIntegers(schema);
    if (parts.some((part) => flagIn(part.nullable) || flagIn(part["x-nullable"]))) schema = withNull(schema);
    this.#converted.set(node, schema);
    return schema;
  }

  /** Drops unsupported keywords, such as `not` and `if`. The API checks those. */
  #own(part: JsonObject): JsonObject {
    this.#references.budget.spend(Object.keys(part).length + listIn(part.enum).length);
    const schema = plainKeywords(part);
    const { items, prefixItems, additionalProperties, patternProperties, unevaluatedProperties } = part;
    if (Array.isArray(prefixItems) && prefixItems.length > 0)
      schema.prefixItems = prefixItems.map((item) => this.#nested(item));
    if (isJsonObject(items)) schema.items = this.#nested(items);
    const extras = isJsonObject(patternProperties) || (additionalProperties ?? unevaluatedProperties);
    // Spring writes a map to any value, `Map<String, Object>`, as a map to objects.
    if (isDeepStrictEqual(extras, { type: "object" })) schema.additionalProperties = true;
    else if (flagIn(extras) !== undefined) schema.additionalProperties = flagIn(extras);
    else if (isJsonObject(extras)) schema.additionalProperties = this.#nested(extras);
    return schema;
  }

  #members(parts: readonly JsonObject[]): JsonObject {
    const properties = new Map<string, JsonObject | false>();
    const readOnly = new Set<string>();
    for (const [name, written] of parts.flatMap((part) => Object.entries(objectIn(part.properties)))) {
      const inherited = this.composition.partsOf(objectIn(written));
      this.#references.budget.spend(inherited.length);
      if (inherited.some((part) => flagIn(part.readOnly))) readOnly.add(name);
      else properties.set(name, intersect(properties.get(name), this.#nested(written)));
    }
    for (const name of readOnly) properties.delete(name);
    const named = parts.flatMap((part) => textsIn(listIn(part.required)));
    this.#references.budget.spend(named.length);
    const required = [...new Set(named)].filter((name) => !readOnly.has(name));
    return {
      ...(properties.size > 0 && { properties: Object.fromEntries(properties) }),
      ...(required.length > 0 && { required }),
    };
  }
}

/** `resolve` for schemas that are finished, and need their document no more. */
export function resolverOf(find: (key: string) => JsonObject | undefined): Pick<RequestSchemas, "resolve"> {
  return { resolve: (schema) => find(keyIn(schema)) ?? objectIn(schema) };
}

/** Empty if the schema is no reference. */
function keyIn(schema: unknown): string {
  const { $ref } = objectIn(schema);
  return typeof $ref === "string" ? $ref.slice(prefix.length) : "";
}

export function described(schema: JsonObject, description: unknown): JsonObject {
  return typeof description === "string" ? { ...schema, ...plainKeywords({ description }) } : schema;
}

/** A property that two parts of an `allOf` both describe. Where they disagree, the later one narrows the earlier. */
function intersect(earlier: JsonObject | false | undefined, later: JsonObject | false): JsonObject | false {
  if (!earlier || !later || later.$ref || (earlier.$ref && later.type)) return later;
  if (!earlier.properties || !later.properties) return { ...earlier, ...later };
  const required = [...new Set([...listIn(earlier.required), ...listIn(later.required)])];
  return { ...earlier, ...later, properties: { ...earlier.properties, ...later.properties }, required };
}
