import {
  type GraphQLField,
  type GraphQLNamedType,
  type GraphQLObjectType,
  type GraphQLSchema,
  getNamedType,
  isAbstractType,
  isInterfaceType,
  isObjectType,
  isRequiredArgument,
} from "graphql";
import { didYouMean } from "../../../lib/suggest.ts";
import { snakeCase } from "../../openapi/names.ts";

export type AnyField = GraphQLField<unknown, unknown>;
/** Whether a type is a namespace, by its name, as the config says. */
export type Declared = Readonly<Record<string, boolean>>;

const verbs: ReadonlySet<string> = new Set(
  `accept activate add approve archive assign cancel charge clear close create deactivate del delete destroy disable
  drop edit enable erase evict execute flush insert invalidate invite lock merge move pay publish purge rebuild refresh
  refund reindex reject remove rename reset restart restore revoke rotate run save send set start stop submit suspend
  sync transfer truncate unlock unpublish update upsert wipe`.split(/\s+/),
);
/** These make a noun of a verb, as in `deleteCount` and `refreshToken`. */
const nounEnding = /_(amount|at|by|code|count|date|id|link|message|reason|status|time|token|type|url)$/;
const writesName = /(Mutations|MutationNamespace)$/;
const payloadName = /(Payload|Result|Response|Output)$/;

/**
 * Tells which types only group operations, as that of `orders` does in `mutation { orders { delete(id: 7) } }`. GraphQL
 * does not mark them. A default selection would run a missed one's fields, so doubt counts for a namespace.
 */
export class Namespaces {
  readonly #declared: ReadonlyMap<string, boolean>;
  /** The types that a query can reach. */
  readonly #data = new Set<GraphQLNamedType>();

  constructor(schema: GraphQLSchema, declared: Declared) {
    this.#declared = new Map(Object.entries(declared));
    const objects = Object.values(schema.getTypeMap()).flatMap((type) => (isObjectType(type) ? type.name : []));
    for (const name of this.#declared.keys()) {
      if (!objects.includes(name))
        throw new Error(`namespaces: "${name}" is no object type${didYouMean(name, objects, 3) || "."}`);
    }
    const [query, mutation] = [schema.getQueryType(), schema.getMutationType()];
    if (query) this.#data.add(query);
    for (const type of this.#data) {
      const fields = isObjectType(type) || isInterfaceType(type) ? fieldsOf(type) : [];
      const members = isAbstractType(type) ? schema.getPossibleTypes(type) : [];
      for (const next of [...fields.map((field) => getNamedType(field.type)), ...members])
        if (next !== mutation && !this.holdsWrites(next)) this.#data.add(next);
    }
  }

  /** Whether its name, or the config, says that its fields are operations, wherever it turns up. */
  holdsWrites({ name }: GraphQLNamedType): boolean {
    return this.#declared.get(name) ?? writesName.test(name);
  }

  ofQueries(type: GraphQLObjectType): boolean {
    const isNamed = /(Query|Queries|Ops|Namespace)$/.test(type.name);
    return this.#declared.get(type.name) ?? (isNamed && !hasId(type) && fieldsOf(type).some(needsArguments));
  }

  /** `field` is the mutation that returns the type. */
  ofMutations(type: GraphQLObjectType, field: AnyField): boolean {
    const declared = this.#declared.get(type.name);
    if (declared !== undefined) return declared;
    if (isNamedAsGroup(type)) return true;
    if (payloadName.test(type.name)) return false;
    const fields = fieldsOf(type);
    const isAct = wordsOf(field).some((word) => verbs.has(word));
    // Records have fields such as `deleteBranchOnMerge`, and permissions have `delete`.
    if (this.#data.has(type))
      return !isAct && fields.some((one) => isAction(one) && (wordsOf(one).length === 1 || needsArguments(one)));
    // Graphene names a payload `…Mutation` too, but a payload's fields need no arguments.
    const isGroup = type.name.endsWith("Mutation") || (field.args.length === 0 && !hasId(type));
    const leadsToGroup = (one: AnyField): boolean => {
      const below = getNamedType(one.type);
      return isObjectType(below) && (this.#declared.get(below.name) ?? isNamedAsGroup(below));
    };
    return fields.some((one) => isAction(one) || (isGroup && needsArguments(one)) || (!isAct && leadsToGroup(one)));
  }
}

function isNamedAsGroup(type: GraphQLObjectType): boolean {
  return writesName.test(type.name) || (/(Ops|Operations|Actions|Commands|Namespace)$/.test(type.name) && !hasId(type));
}

/** Holds for `purge` and `setTitle(title:)`, and not for `refund: Refund` or `updateTime`. */
function isAction(field: AnyField): boolean {
  const words = wordsOf(field);
  if (!verbs.has(words[0] ?? "")) return false;
  const name = words.join("_");
  return needsArguments(field) || !(nounEnding.test(name) || snakeCase(getNamedType(field.type).name).endsWith(name));
}

function wordsOf({ name }: AnyField): string[] {
  return snakeCase(name).split("_");
}

function fieldsOf(type: { getFields(): Readonly<Record<string, AnyField>> }): AnyField[] {
  return Object.values(type.getFields());
}

function needsArguments({ args }: AnyField): boolean {
  return args.some(isRequiredArgument);
}

function hasId(type: GraphQLObjectType): boolean {
  return Object.hasOwn(type.getFields(), "id");
}
