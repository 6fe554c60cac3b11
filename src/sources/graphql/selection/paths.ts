import type { JsonObject } from "../../../lib/json.ts";
import { type Field, fieldOf, itemsOf, type NamedType, type Schema } from "../schema/schema.ts";
import { defaultSelection } from "./defaults.ts";
import { noSuchField } from "./listing.ts";
import { narrowed, type Selected, SelectionError } from "./selected.ts";

const maxPaths = 100;
const maxDepth = 10;
/** Each list multiplies the server's work, and a cyclic type has no last one. */
const maxLists = 3;
/** A union can lead one path through each of its members, at every step. */
const maxSteps = 3000;
const membersPerStep = 10;

/** Turns dotted paths into a selection. `fieldArgs` is absent where nested fields cannot be given arguments. */
export function selectionOf(
  type: NamedType,
  paths: readonly string[],
  fieldArgs: JsonObject | undefined,
  schema: Schema,
): Selected[] {
  // A field that is given arguments is selected, whether or not a path names it.
  const given = Object.keys(fieldArgs ?? {});
  if (paths.length + given.length > maxPaths) throw new SelectionError(`must have at most ${maxPaths} paths`);
  const implied = given.filter((key) => ![...paths, ...given].some((path) => path.startsWith(`${key}.`)));
  const walk = new Walk(schema, fieldArgs);
  return [...new Set([...paths, ...implied])].flatMap((path) => walk.select(type, stepsOf(path), 0, 0));
}

export function stepsOf(path: string): string[] {
  const steps = path.split(".", maxDepth + 1).map((step) => (step.endsWith("[]") ? step.slice(0, -2) : step));
  if (steps.length > maxDepth) throw new SelectionError(`must have no path of more than ${maxDepth} steps`);
  return steps;
}

class Walk {
  readonly #schema: Schema;
  readonly #fieldArgs: ReadonlyMap<string, unknown> | undefined;
  #steps = 0;

  constructor(schema: Schema, fieldArgs: JsonObject | undefined) {
    this.#schema = schema;
    this.#fieldArgs = fieldArgs && new Map(Object.entries(fieldArgs));
  }

  /** Selects the steps from `at` on. `lists` counts those that the earlier steps passed through. */
  select(type: NamedType, steps: readonly string[], at: number, lists: number): readonly Selected[] {
    const step = steps[at];
    if (step === undefined || (step === "*" && at === steps.length - 1)) {
      const selection = defaultSelection(type, this.#schema);
      this.#spend(selection.length);
      return selection;
    }
    this.#spend(1);
    const own = type.kind === "object" || type.kind === "abstract" ? fieldOf(type, step) : undefined;
    if (own) return [this.#field(own, steps, at, lists)];
    if (type.members.includes(step)) {
      const member = this.#schema.type(step);
      return narrowed(this.select(member, steps, at + 1, lists), member, type);
    }
    return this.#inMembers(type, steps, at, lists);
  }

  /** Selects a field in each member that has the whole path. */
  #inMembers(type: NamedType, steps: readonly string[], at: number, lists: number): Selected[] {
    this.#spend(type.members.length / membersPerStep);
    const errors: unknown[] = [];
    const found = this.#schema.membersOf(type).flatMap((member) => {
      try {
        return fieldOf(member, steps[at] ?? "") ? narrowed(this.select(member, steps, at, lists), member, type) : [];
      } catch (error) {
        if (this.#steps > maxSteps) throw error;
        errors.push(error);
        return [];
      }
    });
    if (found.length > 0) return found;
    throw errors[0] ?? noSuchField(type, steps, at, this.#schema);
  }

  #field(field: Field, steps: readonly string[], at: number, above: number): Selected {
    const path = steps.slice(0, at + 1).join(".");
    const lists = above + (itemsOf(field.type) && this.#schema.hasFields(field) ? 1 : 0);
    if (lists > maxLists) throw new SelectionError(`"${path}" passes through more than ${maxLists} lists`);
    const value = this.#fieldArgs?.get(path);
    const needed = this.#schema.neededBy(field).map(({ name }) => name);
    if (value === undefined && needed.length > 0) {
      const example = JSON.stringify({ [path]: Object.fromEntries(needed.map((name) => [name, "…"])) });
      const remedy = this.#fieldArgs ? `give field_args: ${example}` : "read it with a query";
      throw new SelectionError(`"${path}" needs arguments; ${remedy}`);
    }
    const isEnd = at === steps.length - 1 && !this.#schema.hasFields(field);
    const type = this.#schema.type(field.type);
    if (!isEnd && !this.#schema.hasFields(field)) throw noSuchField(type, steps, at + 1, this.#schema);
    const below = isEnd ? undefined : this.select(type, steps, at + 1, lists);
    return { field, below, given: value === undefined ? undefined : { path, value } };
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > maxSteps)
      throw new SelectionError("selects too much; name fewer fields, or one member of a union");
  }
}
