import { type Field, fieldOf, type NamedType, nameIn } from "../schema/schema.ts";

/** A field of a selection. Everything in it that is printed comes from the schema, and nothing from a caller. */
export interface Selected {
  readonly field: Field;
  /** The member of a union or an interface that has it. */
  readonly on?: string;
  /** Absent for a scalar. */
  readonly below?: readonly Selected[];
  /** The caller's arguments for it, and their path in `field_args`. */
  readonly given?: { readonly path: string; readonly value: unknown };
}

/** Why a selection is refused. A reason that is costly to word is a function, since a union's members may hide it. */
export class SelectionError extends Error {
  readonly #reason: string | (() => string);

  constructor(reason: string | (() => string)) {
    super("The selection is refused.");
    this.#reason = reason;
  }

  /** It follows the name of the argument. */
  get reason(): string {
    return typeof this.#reason === "string" ? this.#reason : this.#reason();
  }
}

/** Puts a member's fields in its fragment, except those that the interface has itself. */
export function narrowed(selection: readonly Selected[], member: NamedType, parent: NamedType): Selected[] {
  return selection.map((one) => {
    const shared = fieldOf(parent, one.field.name);
    const isShared = shared && nameIn(shared.type) === nameIn(one.field.type) && one.given === undefined;
    return isShared ? { ...one, field: shared } : { ...one, on: member.name };
  });
}
