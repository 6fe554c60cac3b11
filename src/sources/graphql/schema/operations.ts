import {
  type GraphQLField,
  type GraphQLObjectType,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isObjectType,
  isRequiredArgument,
} from "graphql";

export type OperationKind = "query" | "mutation";
type AnyField = GraphQLField<unknown, unknown>;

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
export function operationsIn(schema: GraphQLSchema): { operations: Found[]; holders: Set<string>; skipped: string[] } {
  const [query, mutation] = [schema.getQueryType(), schema.getMutationType()];
  const roots = new Set([query, mutation, schema.getSubscriptionType()].flatMap((type) => type?.name ?? []));
  const holders = new Set(roots);
  const data = new Set(
    Object.values(schema.getTypeMap())
      .flatMap((type) => (isObjectType(type) && type !== mutation ? Object.values(type.getFields()) : []))
      .map(({ type }) => getNamedType(type).name),
  );
  const found: Found[] = [];

  function collect(kind: OperationKind, root: string, holder: GraphQLObjectType, above: readonly AnyField[]): void {
    holders.add(holder.name);
    for (const field of Object.values(holder.getFields())) {
      const type = getNullableType(field.type);
      const steps = [...above, field];
      if (!isObjectType(type) || roots.has(type.name) || !isNamespace(kind, field, type, data.has(type.name))) {
        if (found.push({ kind, root, steps, field }) > maxOperations)
          throw new Error(`The schema has more than ${maxOperations} operations.`);
      } else if (steps.length < maxSteps && !above.some((step) => getNamedType(step.type) === type)) {
        collect(kind, root, type, steps);
      } else holders.add(type.name);
    }
  }
  if (query) collect("query", query.name, query, []);
  if (mutation) collect("mutation", mutation.name, mutation, []);
  const resultOf = ({ field }: Found): string => getNamedType(field.type).name;
  // A field that only leads back to a root type, as Relay's does, is no loss.
  const skipped = found
    .filter((one) => holders.has(resultOf(one)) && !roots.has(resultOf(one)))
    .map((one) => `${one.field.name} is skipped: it returns ${resultOf(one)}, whose fields are operations`);
  return { operations: found.filter((one) => !holders.has(resultOf(one))), holders, skipped };
}

/** Whether a field only groups operations, as `orders` does in `mutation { orders { delete(id: 7) } }`. */
function isNamespace(kind: OperationKind, { args }: AnyField, type: GraphQLObjectType, isData: boolean): boolean {
  const fields = Object.values(type.getFields());
  const needsArguments = fields.some((field) => field.args.some(isRequiredArgument));
  const hasId = fields.some(({ name }) => name === "id");
  if (kind === "query") return needsArguments && !hasId && /(Query|Queries|Ops|Namespace)$/.test(type.name);
  if (/(Mutations|MutationNamespace)$/.test(type.name)) return true;
  if (/(Ops|Operations|Actions|Commands|Namespace)$/.test(type.name) && !hasId) return true;
  // Graphene names a payload `…Mutation` too, but a payload's fields need no arguments.
  if (type.name.endsWith("Mutation")) return needsArguments;
  return needsArguments && args.length === 0 && !hasId && !isData && !/(Payload|Result|Response)$/.test(type.name);
}
