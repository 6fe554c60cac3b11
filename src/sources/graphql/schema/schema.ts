import { type Packed, unpacker } from "../../openapi/packed.ts";

/** A type as GraphQL writes it, such as `[Order!]!`. */
export type TypeRef = string;

/** An argument, or a field of an input type. */
export interface InputValue {
  readonly name: string;
  readonly type: TypeRef;
  readonly description?: string;
  readonly defaultValue?: unknown;
  readonly isDeprecated?: boolean;
}

export interface Field {
  readonly name: string;
  readonly type: TypeRef;
  readonly args: readonly InputValue[];
  readonly isDeprecated?: boolean;
}

/** A named type as plain data. The lists that its kind lacks are empty. */
export interface NamedType {
  readonly name: string;
  readonly kind: "scalar" | "enum" | "input" | "object" | "abstract";
  readonly description?: string;
  readonly fields: readonly Field[];
  readonly inputs: readonly InputValue[];
  readonly values: readonly { readonly name: string; readonly isDeprecated: boolean }[];
  /** The object types of a union or an interface. */
  readonly members: readonly string[];
  readonly isOneOf?: boolean;
}

export interface PackedTypes {
  readonly names: readonly string[];
  readonly packed: Packed<NamedType>;
}

export const typename: Field = { name: "__typename", type: "String!", args: [] };

/** The types of one API, each unpacked when it is first needed. */
export class Schema {
  readonly #places: ReadonlyMap<string, number>;
  readonly #typeAt: (place: number) => NamedType;

  constructor({ names, packed }: PackedTypes) {
    this.#places = new Map(names.map((name, place) => [name, place]));
    this.#typeAt = unpacker(packed);
  }

  /** The named type inside any lists. */
  type(ref: TypeRef): NamedType {
    const place = this.#places.get(nameIn(ref));
    if (place === undefined) throw new Error(`The schema has no type ${ref}.`);
    return this.#typeAt(place);
  }

  membersOf({ members }: NamedType): NamedType[] {
    return members.map((name) => this.type(name));
  }

  hasFields({ type }: Field): boolean {
    const { kind } = this.type(type);
    return kind === "object" || kind === "abstract";
  }

  /** Whether it returns a Relay connection, and takes the size of a page. */
  isPaged({ type, args }: Field): boolean {
    return args.some(({ name }) => name === "first") && isConnection(this.type(type));
  }

  /** The arguments that a caller must give for a nested field. Toolkeep gives the size of a page. */
  neededBy(field: Field): InputValue[] {
    return field.args.filter((arg) => isRequired(arg) && !(arg.name === "first" && this.isPaged(field)));
  }
}

export function nameIn(ref: TypeRef): string {
  return ref.replace(/[[\]!]/g, "");
}

/** The type of a list's items, or nothing if it is no list. */
export function itemsOf(ref: TypeRef): TypeRef | undefined {
  return ref.startsWith("[") ? ref.slice(1, ref.lastIndexOf("]")) : undefined;
}

export function isRequired({ type, defaultValue }: InputValue): boolean {
  return type.endsWith("!") && defaultValue === undefined;
}

export function fieldOf({ fields }: NamedType, name: string): Field | undefined {
  return name === typename.name ? typename : fields.find((field) => field.name === name);
}

export function isConnection(type: NamedType): boolean {
  return Boolean(fieldOf(type, "pageInfo") && (fieldOf(type, "nodes") ?? fieldOf(type, "edges")));
}
