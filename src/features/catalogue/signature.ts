import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { listingError, type Tool } from "../../model/tool.ts";

export interface Brevity {
  /** The characters to spend on optional arguments. Those that are left out show as `…`. */
  readonly room: number;
  /** Optional arguments that go first, and are included even over the limit. */
  readonly favours?: (text: string) => boolean;
}

const maxDepth = 3;
const maxChoices = 12;
const maxFavoured = 3;
const nestedRoom = 60;

const typeNames: Readonly<Record<string, string>> = { integer: "int", boolean: "bool" };

/** A tool's arguments on one line, as in `owner, index:int, state?:open|closed`. One without a type is a string. */
export function signatureOf(tool: Tool, brevity: Brevity): string {
  const gate = tool.hitlMode === "none" ? "" : ` ${tool.when ? "may need" : "needs"} approval`;
  return `(${listingError(tool) ? "…" : fieldsOf(tool.input.advertised, 0, brevity)})${gate}`;
}

function fieldsOf(schema: JsonObject, depth: number, { room, favours }: Brevity): string {
  const required = new Set(listAt(schema.required).map(String));
  const properties = isJsonObject(schema.properties) ? schema.properties : {};
  const fields = [...new Set([...required, ...Object.keys(properties)])].map((name) => {
    const type = typeOf(properties[name], depth + 1);
    return { name, text: `${name}${required.has(name) ? "" : "?"}${type === "string" ? "" : `:${type}`}` };
  });
  const optional = fields.filter(({ name }) => !required.has(name));
  const favoured = optional.filter(({ text }) => text.length < 2 * nestedRoom && favours?.(text));
  const listed = new Set([...fields.filter(({ name }) => required.has(name)), ...favoured.slice(0, maxFavoured)]);
  let left = room;
  // Long ones last, so that one large object does not crowd out many plain arguments.
  for (const field of optional.toSorted((a, b) => Number(isLong(a.text)) - Number(isLong(b.text)))) {
    if (listed.has(field) || field.text.length > left) continue;
    listed.add(field);
    left -= field.text.length;
  }
  const texts = fields.filter((field) => listed.has(field)).map(({ text }) => text);
  return [...texts, ...(listed.size < fields.length ? ["…"] : [])].join(", ");
}

function isLong(field: string): boolean {
  return field.length > 40;
}

function typeOf(schema: unknown, depth: number): string {
  return [...new Set(alternativesOf(schema, depth))].join("|") || "any";
}

/** Omits null: a model needs to know what to send, not all that is valid. */
function alternativesOf(schema: unknown, depth: number): string[] {
  if (!isJsonObject(schema)) return [];
  const choices = ("const" in schema ? [schema.const] : listAt(schema.enum)).filter((choice) => choice !== null);
  if (choices.length > 0) {
    return [...choices.slice(0, maxChoices).map(literal), ...(choices.length > maxChoices ? ["…"] : [])];
  }
  const whole = merged(schema);
  const branches = listAt(whole.anyOf ?? whole.oneOf).flatMap((branch) => alternativesOf(branch, depth));
  if (branches.length > 0 && !whole.properties) return branches;
  const types = [whole.type ?? (whole.properties ? "object" : [])].flat().filter((type) => type !== "null");
  // An int64 also takes its digits as a string, which only a value past 2^53 needs.
  if (types.includes("integer") && whole.pattern) return ["int"];
  return types.map((type) => {
    if (type === "array") {
      const item = typeOf(whole.items, depth);
      return /^(\w+|\{.*\})$/.test(item) && !item.includes("}|") ? `${item}[]` : `(${item})[]`;
    }
    if (type === "object" && whole.properties && depth < maxDepth) {
      return `{${fieldsOf(whole, depth, { room: nestedRoom })}}`;
    }
    if (type === "string" && /^(date|time|date-time)$/.test(String(whole.format))) return String(whole.format);
    return typeNames[String(type)] ?? String(type);
  });
}

/** A schema with its `allOf` folded in. */
function merged({ allOf, ...own }: JsonObject): JsonObject {
  const parts = [...listAt(allOf).filter(isJsonObject).map(merged), own];
  if (parts.length === 1) return own;
  const properties = parts.flatMap((part) => Object.entries(part.properties ?? {}));
  return {
    ...Object.assign({}, ...parts),
    properties: properties.length > 0 ? Object.fromEntries(properties) : undefined,
    required: parts.flatMap((part) => listAt(part.required)),
  };
}

/** Quotes a choice only if it could be read as a type, a number or two choices. */
function literal(choice: unknown): string {
  if (typeof choice !== "string") return JSON.stringify(choice);
  const isPlain = /^[A-Za-z][\w-]*$/.test(choice);
  return isPlain && !/^(string|int|number|bool|object|any|true|false|null|date|time)$/.test(choice)
    ? choice
    : `'${choice}'`;
}

function listAt(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
