import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { type Issue, notAccepted } from "./issues.ts";
import type { JsonSchema } from "./types.ts";
import { resolveRef } from "./walk.ts";

const maxIssues = 20;

/**
 * The keys that were sent but that the tool would not act on: an argument that its schema neither names nor explicitly
 * takes, and at any depth a key that validation dropped without the schema naming it, as `z.object` does.
 */
export function unknownKeys(sent: unknown, validated: unknown, root: JsonSchema): Issue[] {
  const issues: Issue[] = [];
  function visit(value: unknown, kept: unknown, schemas: () => unknown[], path: readonly string[]): void {
    if (typeof value !== "object" || value === null || (value === kept && path.length > 0)) return;
    let known: Shape[] | undefined;
    const shapes = (): Shape[] => {
      known ??= schemas().flatMap((schema) => shapesOf(schema, value, root));
      return known;
    };
    for (const [key, child] of Object.entries(value)) {
      const isKept = typeof kept === "object" && kept !== null && Object.hasOwn(kept, key);
      if (issues.length === maxIssues) return;
      if (child === undefined) continue;
      const isDeclared = path.length === 0 && isJsonObject(root.properties) && Object.hasOwn(root.properties, key);
      if (!isDeclared && !Array.isArray(value) && (!isKept || (value === kept && path.length === 0))) {
        // A dropped key may be another branch's: a union keeps what its first fitting branch names.
        if (!(isKept ? shapes().some(takes(key)) : shapes().every(takes(key)))) {
          const message = notAccepted([...new Set(shapes().flatMap(namesOf))].filter((name) => name !== key));
          issues.push({ path: [...path, key].join("."), message });
          continue;
        }
      }
      if (typeof child !== "object") continue;
      const below = (): unknown[] => shapes().map((shape) => ({ allOf: childrenOf(shape, key, Array.isArray(value)) }));
      visit(child, isKept ? Reflect.get(kept, key) : undefined, below, [...path, key]);
    }
  }
  visit(sent, validated, () => [root], []);
  return issues;
}

/** One way in which a value can fit a schema: the schema objects that then all apply to it. */
type Shape = readonly JsonObject[];

const maxShapes = 64;

function shapesOf(schema: unknown, value: object, root: JsonSchema, above: readonly unknown[] = []): Shape[] {
  if (!isJsonObject(schema) || above.includes(schema)) return [[]];
  const within = (part: unknown): Shape[] => shapesOf(part, value, root, [...above, schema]);
  const { $ref, allOf = [], anyOf, oneOf, if: test, then, else: otherwise, dependentSchemas = {} } = schema;
  const target = typeof $ref === "string" ? resolveRef(root, $ref) : undefined;
  const parts = [target, test, then, otherwise, allOf, Object.values(Object(dependentSchemas))].flat().map(within);
  const unions = [anyOf, oneOf].filter(Array.isArray).map((branches) => {
    const all = branches.flatMap(within);
    const fitting = all.filter((shape) => shape.every((part) => mayFit(value, part)));
    return fitting.length > 0 ? fitting : all;
  });
  return [...parts, ...unions].reduce<Shape[]>(
    (shapes, choices) =>
      shapes.length * choices.length > maxShapes
        ? [[...shapes.flat(), ...choices.flat()]]
        : shapes.flatMap((shape) => choices.map((choice) => [...shape, ...choice])),
    [[schema]],
  );
}

/** Goes by the type, the required keys and the constants that tell a union's branches apart. */
function mayFit(value: object, { type, required = [], properties = {} }: JsonObject): boolean {
  if (type && ![type].flat().includes(Array.isArray(value) ? "array" : "object")) return false;
  return (
    [required].flat().every((name) => typeof name !== "string" || name in value) &&
    Object.entries<unknown>(Object(properties)).every(([name, field]) => {
      const words = isJsonObject(field) && ("const" in field ? [field.const] : field.enum);
      return !Array.isArray(words) || !(name in value) || words.includes(Reflect.get(value, name));
    })
  );
}

function namesOf(shape: Shape): string[] {
  return shape.flatMap(({ properties = {}, required }) => [
    ...Object.keys(Object(properties)),
    ...(Array.isArray(required) ? required : []),
  ]);
}

/** A schema that has no `properties` at all describes a free-form object. */
function takes(key: string): (shape: Shape) => boolean {
  return (shape) =>
    shape.some(
      (part) =>
        Object.hasOwn(Object(part.properties), key) ||
        (Array.isArray(part.required) && part.required.includes(key)) ||
        part.additionalProperties ||
        part.unevaluatedProperties ||
        part.patternProperties,
    ) || !shape.some(({ properties }) => properties);
}

function childrenOf(shape: Shape, key: string, isItem: boolean): unknown[] {
  return shape.map(({ properties, additionalProperties, prefixItems, items }) =>
    isItem ? (Object(prefixItems)[key] ?? items) : (Object(properties)[key] ?? additionalProperties),
  );
}
