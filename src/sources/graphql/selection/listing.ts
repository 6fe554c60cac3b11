import { didYouMean } from "../../../lib/suggest.ts";
import { shortened } from "../../openapi/document/fields.ts";
import { type Field, fieldOf, type InputValue, type NamedType, type Schema } from "../schema/schema.ts";
import { SelectionError } from "./selected.ts";

const maxListed = 300;
const maxInError = 30;
const maxValues = 12;

/** The answer to a path that ends in `?`: the fields at that place, and the arguments of the field that leads there. */
export function listingAt(root: NamedType, steps: readonly string[], schema: Schema): string {
  let type = root;
  let field: Field | undefined;
  for (const [at, step] of steps.entries()) {
    field = fieldOf(type, step) ?? schema.membersOf(type).flatMap((member) => fieldOf(member, step) ?? [])[0];
    if (!field && !type.members.includes(step)) throw noSuchField(type, steps, at, schema);
    type = schema.type(field?.type ?? step);
  }
  const args = field?.args.map((arg) => `${arg.name}: ${typeText(arg, schema)}`) ?? [];
  const takes = args.length > 0 ? ` ${field?.name} takes ${args.join(", ")}.` : "";
  return `${listingOf(type, schema, maxListed)}.${takes}`;
}

/** Names the nearest fields, or else the first few. */
export function noSuchField(type: NamedType, steps: readonly string[], at: number, schema: Schema): SelectionError {
  const step = shortened(steps[at] ?? "", 60);
  const place = steps.slice(0, at).join(".");
  if (type.kind === "scalar" || type.kind === "enum") return new SelectionError(`"${place}" has no fields`);
  return new SelectionError(() => {
    const names = [type, ...schema.membersOf(type)].flatMap(({ fields }) => fields.map(({ name }) => name));
    const hint =
      didYouMean(step, new Set([...names, ...type.members]), 3) || `. ${listingOf(type, schema, maxInError)}.`;
    return `${type.name} has no field "${step}"${hint} "${place && `${place}.`}?" lists them all`;
  });
}

/** A field is marked `{}` if it has fields of its own, and shows the arguments that it needs. */
export function labelOf(field: Field, schema: Schema): string {
  const needed = schema.neededBy(field).map(({ name }) => name);
  return field.name + (needed.length > 0 ? `(${needed.join(",")})` : "") + (schema.hasFields(field) ? "{}" : "");
}

export function firstOf(names: readonly string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

function listingOf(type: NamedType, schema: Schema, most: number): string {
  const fields = type.fields.filter(({ isDeprecated }) => !isDeprecated).map((field) => labelOf(field, schema));
  const values = type.values.map(({ name }) => name);
  const parts = [
    fields.length > 0 && `has ${firstOf(fields, most)}`,
    type.members.length > 0 && `is one of these, each a step of a path: ${firstOf(type.members, most)}`,
    values.length > 0 && `is one of ${firstOf(values, most)}`,
  ];
  return `${type.name} ${parts.filter(Boolean).join("; and ") || "has no fields"}`;
}

/** An enum shows its values, and an input type its fields. */
function typeText({ type: ref }: InputValue, schema: Schema): string {
  const { name, values, inputs } = schema.type(ref);
  const names = [...values, ...inputs].map((one) => one.name);
  if (names.length === 0 || names.length > maxValues) return ref;
  return ref.replace(name, values.length > 0 ? names.join("|") : `{${names.join(",")}}`);
}
