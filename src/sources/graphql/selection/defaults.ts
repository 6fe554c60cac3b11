import { type Field, fieldOf, isConnection, type NamedType, type Schema } from "../schema/schema.ts";
import { narrowed, type Selected } from "./selected.ts";

const maxFields = 300;
const maxScalars = 100;
/** A union or a wrapper with more parts than this gives only the fields that identify each. */
const maxFullParts = 4;
const maxMembers = 20;
const maxLevels = 4;

const identifying = /^(id|name|title|login|number|key|slug|url|code|message)$/;
const wrapperName = /(Payload|Result|Results|Response|Output|Page|List|Collection|Edge|Aggregate)$/;
/** It only echoes an argument. */
const echo = "clientMutationId";

const ofPayloads = new WeakMap<NamedType, readonly Selected[]>();
const ofOthers = new WeakMap<NamedType, readonly Selected[]>();

/** What is selected of a type for which no fields are named: its scalar fields, seen through what only wraps them. */
export function defaultSelection(type: NamedType, schema: Schema, isPayload: boolean = false): readonly Selected[] {
  const known = isPayload ? ofPayloads : ofOthers;
  const selection = known.get(type) ?? new Defaults(schema).of(type, { level: 0, isBrief: false, isPayload });
  known.set(type, selection);
  return selection;
}

/** The fields in which a payload says that its mutation was refused. */
export function refusalsOf(type: NamedType, schema: Schema): Selected[] {
  return type.fields
    .filter((field) => /^errors?$|Errors$/.test(field.name) && !field.isDeprecated && !schema.neededBy(field).length)
    .map((field) => ({
      field,
      below: schema.hasFields(field) ? defaultSelection(schema.type(field.type), schema) : undefined,
    }));
}

/** What a caller needs of a connection to ask for the next page, or the one before. */
export function pageInfoOf(connection: NamedType, schema: Schema, isBackward: boolean): Selected[] {
  const field = fieldOf(connection, "pageInfo");
  if (!field || !schema.hasFields(field)) return [];
  const names = isBackward ? ["hasPreviousPage", "startCursor"] : ["hasNextPage", "endCursor"];
  const below = names.flatMap((name) => fieldOf(schema.type(field.type), name) ?? []).map((one) => ({ field: one }));
  return [{ field, below }];
}

interface Place {
  readonly level: number;
  readonly isBrief: boolean;
  readonly isPayload: boolean;
}

class Defaults {
  readonly #schema: Schema;
  #room = maxFields;

  constructor(schema: Schema) {
    this.#schema = schema;
  }

  of(type: NamedType, place: Place): Selected[] {
    const schema = this.#schema;
    const free = type.fields.filter(
      (field) => !field.isDeprecated && field.name !== echo && schema.neededBy(field).length === 0,
    );
    const scalars = free.filter((field) => !schema.hasFields(field));
    const brief = place.isBrief ? scalars.filter(({ name }) => identifying.test(name)) : [];
    const kept = (brief.length > 0 ? brief : scalars).slice(0, Math.max(0, Math.min(maxScalars, this.#room)));
    this.#room -= kept.length;
    const own = kept.map((field) => ({ field }));
    if (place.level >= maxLevels) return own;
    if (type.kind === "abstract") return [...own, ...this.#members(type, place)];
    const objects = free.filter((field) => schema.hasFields(field));
    if (isConnection(type)) {
      const list = fieldOf(type, "nodes") ? "nodes" : "edges";
      return [
        ...own,
        ...this.#parts(
          objects.filter(({ name }) => name === list),
          place,
        ),
      ];
    }
    const isWrapper =
      scalars.length === 0 || (!fieldOf(type, "id") && (place.isPayload || wrapperName.test(type.name)));
    return isWrapper
      ? [
          ...own,
          ...this.#parts(
            objects.filter((field) => !schema.isPaged(field)),
            place,
          ),
        ]
      : own;
  }

  #parts(fields: readonly Field[], { level, isBrief }: Place): Selected[] {
    const place = { level: level + 1, isBrief: isBrief || fields.length > maxFullParts, isPayload: false };
    return fields.flatMap((field) =>
      --this.#room < 0 ? [] : { field, below: this.of(this.#schema.type(field.type), place) },
    );
  }

  /** An interface with many members gives its own fields alone. */
  #members(type: NamedType, place: Place): Selected[] {
    const isMany = type.members.length > maxFullParts;
    if (type.members.length > maxMembers || (isMany && type.fields.length > 0)) return [];
    return this.#schema
      .membersOf(type)
      .flatMap((member) => narrowed(this.of(member, { ...place, isBrief: place.isBrief || isMany }), member, type));
  }
}
