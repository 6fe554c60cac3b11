import type { JsonObject } from "../../../lib/json.ts";
import { type InputValue, isRequired, itemsOf, type NamedType, type Schema, type TypeRef } from "../schema/schema.ts";

/** Filters often lead to every other type. The deepest of these that keeps within `maxProperties` is listed. */
const depths = [6, 4, 3, 2, 1];
const maxProperties = 300;
const maxListedValues = 100;

export const builtInTypes: ReadonlyMap<string, string> = new Map([
  ["Int", "integer"],
  ["Float", "number"],
  ["String", "string"],
  ["Boolean", "boolean"],
  ["ID", "string"],
]);

/** Custom scalars whose names say what they hold. Destinations are inferred from these formats. */
const formats: readonly [RegExp, string][] = [
  [/ur[il]$/i, "uri"],
  [/email(address)?$/i, "email"],
  [/phone(number)?$/i, "phone"],
  [/iban$/i, "iban"],
  [/datetime(iso)?$/i, "date-time"],
  [/^(local|iso8601|aws)?date$/i, "date"],
  [/uuid$/i, "uuid"],
];

/** The schema that a model reads for these arguments. It has no references, and cuts a type where it recurs. */
export function jsonSchemaOf(inputs: readonly InputValue[], schema: Schema): JsonObject {
  let written: JsonObject = {};
  for (const depth of depths) {
    const writer = new Writer(schema, depth);
    written = writer.object(inputs, []);
    if (!writer.isFull) break;
  }
  return written;
}

class Writer {
  readonly #schema: Schema;
  readonly #depth: number;
  #properties = 0;

  constructor(schema: Schema, depth: number) {
    this.#schema = schema;
    this.#depth = depth;
  }

  /** An operation's own input objects are always listed, however many fields they have. */
  get isFull(): boolean {
    return this.#depth > 1 && this.#properties > maxProperties;
  }

  /** `open` holds the types that are being written. */
  object(inputs: readonly InputValue[], open: readonly NamedType[]): JsonObject {
    this.#properties += inputs.length;
    const required = inputs.filter(isRequired).map(({ name }) => name);
    return {
      type: "object",
      properties: Object.fromEntries(inputs.map((input) => [input.name, this.#property(input, open)])),
      ...(required.length > 0 && { required }),
      additionalProperties: false,
    };
  }

  #property({ type, description, defaultValue, isDeprecated }: InputValue, open: readonly NamedType[]): JsonObject {
    const node = this.#node(type, open);
    const text = [isDeprecated && "Deprecated.", description, node.description].filter(Boolean).join(" ");
    return { ...node, ...(text && { description: text }), ...(defaultValue != null && { default: defaultValue }) };
  }

  #node(ref: TypeRef, open: readonly NamedType[]): JsonObject {
    const items = itemsOf(ref);
    if (items) return { type: "array", items: this.#node(items, open) };
    const type = this.#schema.type(ref);
    if (type.kind === "enum") return enumSchema(type);
    if (type.kind !== "input") return scalarSchema(type);
    if (open.includes(type)) return { type: "object", description: `Another ${type.name}, as above.` };
    if (open.length >= this.#depth || this.isFull) return { type: "object", description: type.name };
    const object = this.object(type.inputs, [...open, type]);
    return type.isOneOf ? { ...object, description: "Give exactly one field." } : object;
  }
}

function enumSchema({ name, values }: NamedType): JsonObject {
  const current = values.flatMap((value) => (value.isDeprecated ? [] : value.name));
  if (current.length > 0 && current.length <= maxListedValues) return { type: "string", enum: current };
  return {
    type: "string",
    description: `A ${name}, such as ${values
      .slice(0, 3)
      .map((value) => value.name)
      .join(", ")}.`,
  };
}

/** Only the server knows what a custom scalar takes. */
function scalarSchema({ name, description }: NamedType): JsonObject {
  const type = builtInTypes.get(name);
  if (type) return { type };
  const format = formats.find(([pattern]) => pattern.test(name))?.[1];
  return format ? { type: "string", format } : { description: description ? `${name}: ${description}` : name };
}
