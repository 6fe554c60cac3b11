import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { type Issue, mustBeType, notAccepted } from "../../../model/schema/issues.ts";
import { type InputValue, isRequired, itemsOf, type NamedType, type Schema, type TypeRef } from "../schema/schema.ts";
import { builtInTypes } from "./json-schema.ts";

const maxIssues = 20;
const maxNamedValues = 30;

/** Checks values against GraphQL's input types, also below where the listed schema is cut. */
export class InputCheck {
  readonly issues: Issue[] = [];
  readonly #schema: Schema;

  constructor(schema: Schema) {
    this.#schema = schema;
  }

  /** Gives the arguments with each `ID` as a string, so that a rule about "7" holds for 7 too. */
  object(value: unknown, inputs: readonly InputValue[], path: string): JsonObject {
    if (!isJsonObject(value)) {
      this.#refuse(path, mustBeType(["object"]));
      return {};
    }
    const below = (name: string): string => (path ? `${path}.${name}` : name);
    const given = new Map(Object.entries(value).filter(([, item]) => item !== undefined));
    const checked: [string, unknown][] = [];
    for (const [name, item] of given) {
      if (this.issues.length >= maxIssues) break;
      const input = inputs.find((one) => one.name === name);
      if (input) checked.push([name, this.#value(item, input.type, below(name))]);
      else this.#refuse(below(name), notAccepted(inputs.map((one) => one.name)));
    }
    for (const input of inputs) {
      if (isRequired(input) && !given.has(input.name)) this.#refuse(below(input.name), "is required");
    }
    return Object.fromEntries(checked);
  }

  #value(value: unknown, ref: TypeRef, path: string): unknown {
    if (this.issues.length >= maxIssues) return value;
    if (value == null) return ref.endsWith("!") ? this.#refuse(path, "must not be null") : null;
    const items = itemsOf(ref);
    if (items) {
      if (!Array.isArray(value)) return this.#refuse(path, mustBeType(["array"]));
      return value.map((item, index) => this.#value(item, items, `${path}.${index}`));
    }
    const type = this.#schema.type(ref);
    if (type.kind === "enum") return this.#choice(value, type, path);
    if (type.kind !== "input") return this.#scalar(value, type, path);
    const object = this.object(value, type.inputs, path);
    const given = Object.values(object);
    if (!type.isOneOf || (given.length === 1 && given[0] !== null)) return object;
    return this.#refuse(path, `must have exactly one of ${type.inputs.map(({ name }) => name).join(", ")}, not null`);
  }

  #choice(value: unknown, { name, values }: NamedType, path: string): unknown {
    if (values.some((one) => one.name === value)) return value;
    const names = values.flatMap((one) => (one.isDeprecated ? [] : one.name));
    if (names.length <= maxNamedValues) return this.#refuse(path, `must be one of ${names.join(", ")}`);
    return this.#refuse(
      path,
      `must be a value of ${name}${typeof value === "string" ? didYouMean(value, names, 5) : ""}`,
    );
  }

  #scalar(value: unknown, { name }: NamedType, path: string): unknown {
    if (name === "ID" && Number.isSafeInteger(value)) return String(value);
    const type = builtInTypes.get(name);
    const fits = type === undefined || (type === "integer" ? Number.isSafeInteger(value) : typeof value === type);
    return fits ? value : this.#refuse(path, mustBeType([type]));
  }

  #refuse(path: string, message: string): undefined {
    if (this.issues.length < maxIssues) this.issues.push({ path, message });
  }
}
