import type { JsonObject } from "../../../lib/json.ts";
import { isStandardSchema } from "../../../model/schema/schema.ts";
import { objectIn, textsIn } from "../../openapi/document/fields.ts";
import type { Procedure } from "../app.ts";
import { jsonSchemaOf, withNatives } from "./schemas.ts";

/** A procedure's input as a tool's arguments. */
export interface ProcedureInput {
  readonly schema: JsonObject;
  /** One of its validators gives no JSON Schema, so only the app checks what that one takes. */
  readonly isOpen: boolean;
  /** The arguments hold the input under `input`, since it is no object or is not known to be one. */
  readonly isWrapped: boolean;
  inputFrom(args: JsonObject): unknown;
}

/** tRPC gives the one input to each validator of a chain, so their objects are merged. `refined` stands for them all. */
export function inputOf({ inputs, transformer }: Procedure, refined?: unknown): ProcedureInput {
  const validators = (refined ? [refined] : inputs).filter((validator) => !takesNothing(validator));
  const described = validators.flatMap<JsonObject>((one) =>
    one === refined && !isStandardSchema(one) ? objectIn(one) : (jsonSchemaOf(one) ?? []),
  );
  const isOpen = described.length < validators.length;
  const isOptional = validators.every(takesUndefined);
  const { parts, $defs } = sideBySide(described);
  const objects = parts.map(withoutNull);
  const isWrapped = parts.length === 0 ? isOpen : !objects.every(({ type }) => type === "object");
  const schema = isWrapped ? wrapped(parts, isOpen || isOptional) : merged(objects, isOpen, isOptional);
  const probe = {};
  const marked = transformer.input.serialize(probe) === probe ? [] : validators.map((one) => jsonSchemaOf(one, true));
  return {
    schema: { ...schema, ...(Object.keys($defs).length > 0 && { $defs }) },
    isOpen,
    isWrapped,
    inputFrom(args) {
      const isLeftOut = isOptional && Object.keys(args).length === 0;
      const input = isWrapped ? args.input : isLeftOut ? undefined : args;
      return marked.reduce<unknown>((value, one) => withNatives(value, one), input);
    },
  };
}

function wrapped(parts: readonly JsonObject[], isOptional: boolean): JsonObject {
  const [first = { description: "The procedure's input: any JSON value." }] = parts;
  const input = parts.length > 1 ? { allOf: parts } : first;
  return { type: "object", properties: { input }, ...(!isOptional && { required: ["input"] }) };
}

function merged(objects: readonly JsonObject[], isOpen: boolean, isOptional: boolean): JsonObject {
  const properties = new Map<string, unknown>();
  for (const [name, field] of objects.flatMap((object) => Object.entries(objectIn(object.properties))))
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), field] } : field);
  const required = isOptional ? [] : [...new Set(objects.flatMap((object) => textsIn(object.required)))];
  const { required: _, ...rest } = Object.assign({}, ...objects);
  return {
    ...rest,
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    ...(isOpen && { additionalProperties: true }),
  };
}

/** Moves each schema that has references into `$defs`, so that they still hold inside another root. */
function sideBySide(schemas: readonly JsonObject[]): { parts: JsonObject[]; $defs: JsonObject } {
  const $defs: JsonObject = {};
  const parts = schemas.map(({ $schema: _, ...schema }, index) => {
    const name = `input${index}`;
    const text = JSON.stringify(schema);
    if (!text.includes('"$ref":"#')) return schema;
    const rebased = text.replace(
      /"\$ref":"#(?:\/\$defs\/)?/g,
      (found) => `"$ref":"#/$defs/${name}${found.endsWith("/") ? "_" : ""}`,
    );
    const { $defs: own, ...part }: JsonObject = JSON.parse(rebased);
    for (const [key, definition] of Object.entries(objectIn(own))) $defs[`${name}_${key}`] = definition;
    $defs[name] = part;
    return part;
  });
  return { parts, $defs };
}

/** `z.object().nullish()` is as good as an optional object. */
function withoutNull(schema: JsonObject): JsonObject {
  const branches = [schema.anyOf ?? []].flat().map(objectIn);
  const [only, ...others] = branches.filter(({ type }) => type !== "null");
  return only && others.length === 0 ? only : schema;
}

/** Zod and Valibot both name their kind in `type`. */
function takesNothing(validator: unknown): boolean {
  return isStandardSchema(validator) && ["void", "undefined"].includes(Object(validator).type);
}

function takesUndefined(validator: unknown): boolean {
  if (!isStandardSchema(validator)) return false;
  try {
    const result = validator["~standard"].validate(undefined);
    if (result instanceof Promise) result.catch(() => undefined);
    return !(result instanceof Promise || result.issues);
  } catch {
    return false;
  }
}
