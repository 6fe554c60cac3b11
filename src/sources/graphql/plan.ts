import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isJsonObject, isLongerThan, type JsonObject } from "../../lib/json.ts";
import { ToolError } from "../../model/errors.ts";
import type { Issue } from "../../model/schema/issues.ts";
import type { JsonSchema } from "../../model/schema/types.ts";
import { objectIn } from "../openapi/document/fields.ts";
import { argumentNames } from "../openapi/plan/argument-names.ts";
import { type Document, writeDocument } from "./document.ts";
import { InputCheck } from "./input/check.ts";
import { jsonSchemaOf } from "./input/json-schema.ts";
import type { Operation } from "./schema/convert.ts";
import { type Field, fieldOf, type InputValue, type NamedType, type Schema } from "./schema/schema.ts";
import { defaultSelection, refusalsOf } from "./selection/defaults.ts";
import { firstOf, labelOf, listingAt } from "./selection/listing.ts";
import { selectionOf, stepsOf } from "./selection/paths.ts";
import { type Selected, SelectionError } from "./selection/selected.ts";

const maxFieldArgsLength = 10_000;
const maxNamedFields = 10;

const fieldArgsSchema = {
  type: "object",
  description: 'Arguments of nested fields, by path: {"a.b": {"first": 5}}.',
};

/** The map from a tool's arguments to a GraphQL request. */
export class Plan {
  readonly #operation: Operation;
  readonly #schema: Schema;
  /** Each field from the root type on, with its arguments and the tool's name for each. */
  readonly #steps: readonly { field: Field; names: [argument: string, input: InputValue][] }[];
  /** The operation's arguments, under the tool's names. */
  readonly #inputs: readonly InputValue[];
  /** Absent if it returns a scalar, and so has no `fields`. */
  readonly #result?: NamedType;
  /** Toolkeep's own arguments. */
  readonly #own: readonly string[];

  constructor(operation: Operation, schema: Schema) {
    this.#operation = operation;
    this.#schema = schema;
    let type = schema.type(operation.root);
    const fields = operation.path.map((name) => {
      const field = fieldOf(type, name) as Field;
      type = schema.type(field.type);
      return field;
    });
    if (type.kind === "object" || type.kind === "abstract") this.#result = type;
    // A nested field of a mutation's result could be a further write, which no rule would see.
    this.#own = !this.#result ? [] : operation.kind === "query" ? ["fields", "field_args"] : ["fields"];
    const all = fields.flatMap((field) =>
      field.args.map((input) => ({ name: input.name, place: fields.length > 1 ? field.name : "arg", field, input })),
    );
    const names = argumentNames([...this.#own.map((name) => ({ name, place: "" })), ...all]);
    this.#steps = fields.map((field) => ({
      field,
      names: all.filter((one) => one.field === field).map((one) => [names.get(one) ?? one.name, one.input]),
    }));
    this.#inputs = this.#steps.flatMap((step) => step.names.map(([name, input]) => ({ ...input, name })));
  }

  jsonSchema(): JsonSchema {
    const written = jsonSchemaOf(this.#inputs, this.#schema);
    if (!this.#result) return written;
    const fields = { type: "array", items: { type: "string" }, description: this.#describeFields(this.#result) };
    const isOffered = this.#own.includes("field_args");
    const properties = { ...objectIn(written.properties), fields, ...(isOffered && { field_args: fieldArgsSchema }) };
    return { ...written, properties };
  }

  /** Checks the selection too, so that nobody is asked to approve a call that cannot be sent. */
  validate(value: unknown): StandardSchemaV1.Result<unknown> {
    const check = new InputCheck(this.#schema);
    const entries = Object.entries(objectIn(value));
    const own = Object.fromEntries(entries.filter(([name]) => this.#own.includes(name)));
    const rest = Object.fromEntries(entries.filter(([name]) => !this.#own.includes(name)));
    const args = {
      ...check.object(rest, [...this.#inputs, ...this.#own.map((name) => ({ name, type: "" }))], ""),
      ...own,
    };
    const issues = [...check.issues, ...this.#selectionIssues(args)];
    if (issues.length === 0) return { value: args };
    return { issues: issues.map(({ path, message }) => ({ path: [path], message })) };
  }

  /** Takes arguments that `validate` has passed. */
  document(args: JsonObject): Document {
    const steps = this.#steps.map(({ field, names }) => ({
      field,
      args: Object.fromEntries(
        names.flatMap(([name, input]) => (Object.hasOwn(args, name) ? [[input.name, args[name]]] : [])),
      ),
    }));
    const selection = this.#result && this.#select(this.#result, args);
    return writeDocument(this.#operation.kind, steps, selection, this.#schema);
  }

  #select(type: NamedType, args: JsonObject): readonly Selected[] {
    const schema = this.#schema;
    const isQuery = this.#operation.kind === "query";
    const named = selectionOf(
      type,
      (args.fields ?? []) as string[],
      isQuery ? objectIn(args.field_args) : undefined,
      schema,
    );
    const selection = named.length > 0 ? named : defaultSelection(type, schema, !isQuery);
    // Without these, a refusal would look like a success.
    return isQuery ? selection : [...selection, ...refusalsOf(type, schema)];
  }

  #selectionIssues(args: JsonObject): readonly Issue[] {
    if (!this.#result) return [];
    const paths = args.fields ?? [];
    const fieldArgs = (this.#own.includes("field_args") ? args.field_args : undefined) ?? {};
    if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string"))
      return [{ path: "fields", message: "must be an array of dotted paths" }];
    if (!isJsonObject(fieldArgs) || isLongerThan(fieldArgs, maxFieldArgsLength))
      return [{ path: "field_args", message: `must be an object of at most ${maxFieldArgsLength} characters` }];
    try {
      this.#answerQuestions(this.#result, paths);
      return this.document(args).issues;
    } catch (error) {
      if (error instanceof SelectionError) return [{ path: "fields", message: error.reason }];
      throw error;
    }
  }

  /** A listing is thrown, so that it needs no other argument, no approval and no account. */
  #answerQuestions(type: NamedType, paths: readonly string[]): void {
    const asked = paths.filter((path) => path === "?" || path.endsWith(".?")).slice(0, 5);
    const listings = asked.map((path) => listingAt(type, stepsOf(path).slice(0, -1), this.#schema));
    if (listings.length > 0) throw new ToolError("INVALID_INPUT", `Nothing was run. ${listings.join("\n")}`);
  }

  #describeFields(type: NamedType): string {
    const schema = this.#schema;
    const chosen = defaultSelection(type, schema, this.#operation.kind === "mutation");
    const shown = [...new Set(chosen.map(({ field }) => labelOf(field, schema)))];
    const others = type.fields.filter((field) => !field.isDeprecated && schema.hasFields(field));
    const more = others.map((field) => labelOf(field, schema)).filter((label) => !shown.includes(label));
    return [
      'Dotted paths to return; "?" or "a.?" lists what exists.',
      shown.length > 0 && `Default: ${firstOf(shown, maxNamedFields)}.`,
      more.length > 0 && `Also: ${firstOf(more, maxNamedFields)}.`,
    ]
      .filter(Boolean)
      .join(" ");
  }
}
