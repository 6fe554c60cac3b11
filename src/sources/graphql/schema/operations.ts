import {
  type GraphQLObjectType,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isAbstractType,
  isObjectType,
} from "graphql";
import { type AnyField, type Declared, Namespaces } from "./namespaces.ts";

export type OperationKind = "query" | "mutation";

/** A query or a mutation: a field of a root type, or of a namespace below one. */
export interface Found {
  readonly kind: OperationKind;
  readonly root: string;
  readonly steps: readonly AnyField[];
  /** The last of its steps. */
  readonly field: AnyField;
}

const maxSteps = 4;
const maxOperations = 100_000;

/**
 * Finds the operations, and the types whose fields they are. No selection may enter one of those `holders`, or it
 * would run an operation past that one's tier, rules and `exclude`.
 */
export function operationsIn(
  schema: GraphQLSchema,
  declared: Declared,
): { operations: Found[]; holders: Set<string>; skipped: string[] } {
  const [query, mutation] = [schema.getQueryType(), schema.getMutationType()];
  const roots = new Set([query, mutation, schema.getSubscriptionType()].flatMap((type) => type?.name ?? []));
  const types = Object.values(schema.getTypeMap());
  const namespaces = new Namespaces(schema, declared);
  const holders = new Set(roots);
  const found: Found[] = [];

  function collect(
    from: Pick<Found, "kind" | "root" | "steps">,
    holder: GraphQLObjectType,
    isNamespace: (type: GraphQLObjectType, field: AnyField) => boolean,
  ): void {
    for (const field of Object.values(holder.getFields())) {
      const type = getNamedType(field.type);
      const here = { ...from, steps: [...from.steps, field] };
      if (isObjectType(type) && !roots.has(type.name) && isNamespace(type, field)) {
        holders.add(type.name);
        const isList = getNullableType(field.type) !== type;
        const isCycle = from.steps.some((step) => getNamedType(step.type) === type);
        if (!isList && !isCycle && here.steps.length < maxSteps) collect(here, type, isNamespace);
        if (!isList) continue;
      }
      if (found.push({ ...here, field }) > maxOperations)
        throw new Error(`The schema has more than ${maxOperations} operations.`);
    }
  }
  // Mutations come first, so that no query is made of a field that one of them runs.
  if (mutation) {
    const from = { kind: "mutation", root: mutation.name, steps: [] } as const;
    collect(from, mutation, (type, field) => namespaces.ofMutations(type, field));
  }
  const ofWrites = new Set(holders);
  if (query) {
    const from = { kind: "query", root: query.name, steps: [] } as const;
    collect(from, query, (type) => !ofWrites.has(type.name) && namespaces.ofQueries(type));
  }
  for (const type of types) if (isObjectType(type) && namespaces.holdsWrites(type)) holders.add(type.name);
  // The fields of an interface are its members' fields.
  for (const type of types.filter(isAbstractType)) {
    const members = schema.getPossibleTypes(type);
    if (members.length > 0 && members.every(({ name }) => holders.has(name))) holders.add(type.name);
  }
  const resultOf = ({ field }: Found): string => getNamedType(field.type).name;
  // A field that only leads back to a root type, as Relay's does, is no loss.
  const skipped = found
    .filter((one) => holders.has(resultOf(one)) && !roots.has(resultOf(one)))
    .map((one) => `${one.field.name} is skipped: it returns ${resultOf(one)}, whose fields are operations`);
  const operations = found.filter((one) => !holders.has(resultOf(one)));
  return { operations: operations.toSorted((a, b) => b.kind.localeCompare(a.kind)), holders, skipped };
}
