import { isJsonObject } from "../../lib/json.ts";
import type { JsonSchema } from "./types.ts";
import { resolveRef } from "./walk.ts";

/** The property names that one schema object mentions. */
export function namesMentioned(schema: JsonSchema): string[] {
  const { properties, required, dependentRequired, dependentSchemas, dependencies } = schema;
  const maps = [properties, dependentRequired, dependentSchemas, dependencies].filter(isJsonObject);
  const lists = [required, ...maps.flatMap((map) => Object.values(map))].filter(Array.isArray);
  return [...maps.flatMap((map) => Object.keys(map)), ...lists.flat()].filter((name) => typeof name === "string");
}

/** A position in a value, with every schema that may apply there. It follows references, cycles too. */
export class Place {
  /** The properties that any of those schemas names. */
  readonly names: ReadonlySet<string>;
  readonly #root: JsonSchema;
  readonly #schemas: JsonSchema[];
  readonly #tupleLength: number;
  readonly #children = new Map<string | number | undefined, Place>();

  constructor(root: JsonSchema, schemas: readonly unknown[] = [root]) {
    const all = new Set(schemas.filter(isJsonObject));
    for (const schema of all) {
      const { $ref, allOf, anyOf, oneOf, not, if: test, then, else: otherwise } = schema;
      const dependent = Object.values({ ...Object(schema.dependencies), ...Object(schema.dependentSchemas) });
      const target = typeof $ref === "string" && resolveRef(root, $ref);
      for (const part of [target, allOf, anyOf, oneOf, not, test, then, otherwise, dependent].flat())
        if (isJsonObject(part)) all.add(part);
    }
    this.#root = root;
    this.#schemas = [...all];
    this.names = new Set(this.#schemas.flatMap(namesMentioned));
    this.#tupleLength = this.#schemas.reduce((most, schema) => Math.max(most, tupleOf(schema).length), 0);
  }

  /** Whether no schema says anything about it, nor so about what is below it. */
  get isFree(): boolean {
    return this.#schemas.length === 0;
  }

  property(name: string): Place {
    return this.#child(this.names.has(name) ? name : undefined, (schema) => [
      isJsonObject(schema.properties) && Object.hasOwn(schema.properties, name)
        ? schema.properties[name]
        : [schema.additionalProperties, schema.unevaluatedProperties],
      Object.values(Object(schema.patternProperties)),
    ]);
  }

  item(index: number): Place {
    return this.#child(Math.min(index, this.#tupleLength), (schema) => [
      tupleOf(schema)[index] ?? (Array.isArray(schema.items) ? schema.additionalItems : schema.items),
      schema.unevaluatedItems,
      schema.contains,
    ]);
  }

  /** All unnamed keys share one child, as do all items past a tuple, so a large value costs little. */
  #child(key: string | number | undefined, within: (schema: JsonSchema) => unknown[]): Place {
    const child = this.#children.get(key) ?? new Place(this.#root, this.#schemas.flatMap(within).flat());
    this.#children.set(key, child);
    return child;
  }
}

function tupleOf({ prefixItems, items }: JsonSchema): unknown[] {
  return [items, prefixItems].find(Array.isArray) ?? [];
}
