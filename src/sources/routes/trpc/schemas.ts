import { z } from "zod";
import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import { isStandardSchema } from "../../../model/schema/schema.ts";
import { objectIn } from "../../openapi/document/fields.ts";

/** Marks where a validator wants a value that JSON lacks. */
const nativeKey = "x-native";

/** How each such value is written in JSON, and made from that. */
const natives = new Map<unknown, { schema: JsonObject; make(value: unknown): unknown }>([
  [
    "date",
    {
      schema: { type: "string", format: "date-time" },
      make: (value) => (typeof value === "string" && !Number.isNaN(Date.parse(value)) ? new Date(value) : value),
    },
  ],
  [
    "bigint",
    {
      schema: { type: ["integer", "string"], pattern: "^-?\\d+$" },
      make: (value) => (/^-?\d+$/.test(String(value)) && !Array.isArray(value) ? BigInt(String(value)) : value),
    },
  ],
  ["set", { schema: { type: "array" }, make: (value) => (Array.isArray(value) ? new Set(value) : value) }],
  [
    "map",
    { schema: { type: "object" }, make: (value) => (isJsonObject(value) ? new Map(Object.entries(value)) : value) },
  ],
]);

/** The JSON Schema of what a validator takes, if it can tell. With `marksNatives`, it is for `withNatives`. */
export function jsonSchemaOf(validator: unknown, marksNatives: boolean = false): JsonObject | undefined {
  if (!isStandardSchema(validator)) return undefined;
  const describe = (type: string): JsonObject | undefined =>
    natives.has(type) ? { ...natives.get(type)?.schema, ...(marksNatives && { [nativeKey]: type }) } : undefined;
  if ("_zod" in validator) {
    return z.toJSONSchema(validator as unknown as z.ZodType, {
      io: "input",
      unrepresentable: "any",
      override: ({ zodSchema, jsonSchema }) => void Object.assign(jsonSchema, describe(zodSchema._zod.def.type)),
    });
  }
  // These are Valibot's options.
  const overrideSchema = ({ valibotSchema }: { valibotSchema: { type: string } }): unknown =>
    describe(valibotSchema.type);
  const libraryOptions = { errorMode: "ignore", overrideSchema };
  return validator["~standard"].jsonSchema?.input({ target: "draft-2020-12", libraryOptions });
}

/** Makes the dates, big integers, sets and maps that a marked schema asks for, which a transformer can then send. */
export function withNatives(value: unknown, schema: unknown, root: unknown = schema): unknown {
  if (!isJsonObject(schema) || value === null || value === undefined) return value;
  const native = natives.get(schema[nativeKey]);
  if (native) return native.make(value);
  const target = typeof schema.$ref === "string" && schema.$ref.split("/").slice(1).reduce(step, root);
  const parts = [target, schema.allOf, schema.anyOf, schema.oneOf].flat().filter((part) => mayFit(value, part));
  const made = parts.reduce((sofar, part) => withNatives(sofar, part, root), value);
  if (Array.isArray(made))
    return made.map((item, at) => withNatives(item, step(schema.prefixItems, at) ?? schema.items, root));
  if (!isJsonObject(made) || Object.getPrototypeOf(made) !== Object.prototype) return made;
  const entries = Object.entries(made).map(([key, item]) => [
    key,
    withNatives(item, step(schema.properties, key) ?? schema.additionalProperties, root),
  ]);
  return Object.fromEntries(entries);
}

function step(node: unknown, key: string | number): unknown {
  return Object.hasOwn(Object(node), key) ? Object(node)[key] : undefined;
}

/** Tells the branches of a union apart by their constant fields. */
function mayFit(value: unknown, branch: unknown): boolean {
  const fields = Object.entries(objectIn(objectIn(branch).properties));
  return fields.every(([key, field]) => !("const" in objectIn(field)) || objectIn(field).const === step(value, key));
}
