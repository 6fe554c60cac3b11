import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { Issue } from "../../model/schema/issues.ts";
import { InputCheck } from "./input/check.ts";
import type { OperationKind } from "./schema/operations.ts";
import { type Field, isConnection, type Schema, typename } from "./schema/schema.ts";
import { pageInfoOf } from "./selection/defaults.ts";
import { type Selected, SelectionError } from "./selection/selected.ts";

/** A field on the way from the root type to the operation, with its arguments under the schema's names. */
export interface Step {
  readonly field: Field;
  readonly args: JsonObject;
}

/** The field behind each key of a reply. */
export type Shape = Map<string, { readonly name: string; readonly below?: Shape }>;

export interface Document {
  readonly query: string;
  readonly variables: JsonObject;
  /** Present if the query has aliases. */
  readonly shape?: Shape;
  /** What is wrong with `field_args`. */
  readonly issues: readonly Issue[];
}

const maxFields = 1000;
const pageSize = 20;
const nestedPageSize = 10;

/** Writes an operation. Its text holds only the schema's names, and every value is a variable. */
export function writeDocument(
  kind: OperationKind,
  steps: readonly Step[],
  selection: readonly Selected[] | undefined,
  schema: Schema,
): Document {
  const writer = new Writer(schema);
  const shape: Shape = new Map();
  const write = ([step, ...rest]: readonly Step[]): string => {
    if (!step) return "";
    const { field, args } = step;
    return `{${rest.length > 0 ? writer.call(field, args) + write(rest) : writer.field(field, args, selection, shape, pageSize)}}`;
  };
  const body = write(steps);
  const variables = [...writer.variables];
  const declared = variables.map(([name, { type }]) => `$${name}:${type}`).join(",");
  return {
    query: `${kind} ${steps.map(({ field }) => field.name).join("_")}${declared && `(${declared})`}${body}`,
    variables: Object.fromEntries(variables.map(([name, { value }]) => [name, value])),
    shape: writer.hasAliases ? shape : undefined,
    issues: writer.check.issues,
  };
}

/** Gives aliased fields their own names back, so that masks and `select` find them. */
export function withFieldNames(value: unknown, shape: Shape | undefined): unknown {
  if (shape && Array.isArray(value)) return value.map((item) => withFieldNames(item, shape));
  if (!shape || !isJsonObject(value)) return value;
  const named = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) {
    const { name = key, below } = shape.get(key) ?? {};
    named.set(name, joined(named.get(name), withFieldNames(item, below)));
  }
  return Object.fromEntries(named);
}

/** A field may be selected both on an interface and on its member. */
function joined(first: unknown, second: unknown): unknown {
  if (Array.isArray(first) && Array.isArray(second)) return second.map((item, at) => joined(first[at], item));
  if (!isJsonObject(first) || !isJsonObject(second)) return second;
  return {
    ...first,
    ...Object.fromEntries(Object.entries(second).map(([key, item]) => [key, joined(first[key], item)])),
  };
}

class Writer {
  readonly variables = new Map<string, { type: string; value: unknown }>();
  readonly check: InputCheck;
  hasAliases = false;
  readonly #schema: Schema;
  #fields = 0;

  constructor(schema: Schema) {
    this.#schema = schema;
    this.check = new InputCheck(schema);
  }

  /** A field's name and arguments. */
  call(field: Field, args: JsonObject): string {
    const given = field.args.filter(({ name }) => Object.hasOwn(args, name));
    const pairs = given.map(({ name, type }) => {
      let variable = name;
      for (let count = this.variables.size; this.variables.has(variable); count++) variable = `${name}_${count}`;
      this.variables.set(variable, { type, value: args[name] });
      return `${name}:$${variable}`;
    });
    return field.name + (pairs.length > 0 ? `(${pairs.join(",")})` : "");
  }

  /** A field with its arguments and its selection, whose keys are put in `shape`. */
  field(field: Field, args: JsonObject, below: readonly Selected[] | undefined, shape: Shape, size: number): string {
    if (++this.#fields > maxFields) throw new SelectionError(`must select at most ${maxFields} fields`);
    if (!below) return this.call(field, args);
    const type = this.#schema.type(field.type);
    const isBackward = (args.last ?? args.before) != null && args.first == null;
    const selection = [
      ...(type.kind === "abstract" ? [{ field: typename }] : []),
      ...below,
      ...(isConnection(type) ? pageInfoOf(type, this.#schema, isBackward) : []),
    ];
    const call = this.call(field, { ...args, ...this.#page(field, args, isBackward, size) });
    return `${call}{${this.#set(selection, shape) || typename.name}}`;
  }

  /** Many servers refuse a connection that is given no size, and others return all of it. */
  #page(field: Field, args: JsonObject, isBackward: boolean, size: number): JsonObject {
    if (!this.#schema.isPaged(field)) return {};
    const sizes = field.args.filter(({ name }) => /^(first|last|limit)$/.test(name));
    if (sizes.some(({ name, defaultValue }) => (args[name] ?? defaultValue) != null)) return {};
    return { [isBackward && sizes.some(({ name }) => name === "last") ? "last" : "first"]: size };
  }

  /** A member's fields are aliased, since GraphQL refuses two members' fields of one name and different types. */
  #set(selection: readonly Selected[], shape: Shape): string {
    const merged = new Map<string, Selected>();
    for (const one of selection) {
      const key = one.on ? `${one.on}__${one.field.name}` : one.field.name;
      const { below = [], given = one.given } = merged.get(key) ?? {};
      merged.set(key, { ...one, given, below: one.below && [...below, ...one.below] });
    }
    const fragments = new Map<string | undefined, string[]>();
    for (const [key, { field, on, below, given }] of merged) {
      const inner: Shape = new Map();
      shape.set(key, { name: field.name, below: below && inner });
      const text = this.field(field, given ? this.#checked(field, given) : {}, below, inner, nestedPageSize);
      fragments.set(on, [...(fragments.get(on) ?? []), on ? `${key}:${text}` : text]);
      if (on) this.hasAliases = true;
    }
    return [...fragments].map(([on, texts]) => (on ? `...on ${on}{${texts.join(" ")}}` : texts.join(" "))).join(" ");
  }

  #checked(field: Field, { path, value }: NonNullable<Selected["given"]>): JsonObject {
    const needed = this.#schema.neededBy(field);
    const inputs = field.args.map((arg) => (needed.includes(arg) ? arg : { ...arg, defaultValue: null }));
    return this.check.object(value, inputs, `field_args.${path}`);
  }
}
