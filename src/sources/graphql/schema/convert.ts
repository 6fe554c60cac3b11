import {
  type GraphQLArgument,
  type GraphQLInputField,
  type GraphQLNamedType,
  type GraphQLSchema,
  getNamedType,
  isAbstractType,
  isCompositeType,
  isEnumType,
  isInputObjectType,
  isInterfaceType,
  isObjectType,
  isSpecifiedScalarType,
} from "graphql";
import { decodeText } from "../../../lib/text.ts";
import { Budget } from "../../openapi/document/budget.ts";
import { shortened } from "../../openapi/document/fields.ts";
import { distinctNames, namesBefore, snakeCase } from "../../openapi/names.ts";
import { pack } from "../../openapi/packed.ts";
import { type Rules, Selection } from "../../openapi/selection.ts";
import type { Converted } from "../../openapi/tools.ts";
import type { Declared } from "./namespaces.ts";
import { type Found, type OperationKind, operationsIn } from "./operations.ts";
import { parseSchema } from "./parse.ts";
import type { InputValue, NamedType, PackedTypes } from "./schema.ts";

export interface Conversion extends Rules {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** What messages call the schema. */
  readonly label: string;
  readonly namespaces?: Declared;
}

/** All that a tool says of its operation, but for its arguments. */
export interface Operation {
  readonly name: string;
  readonly lostNames: readonly string[];
  readonly kind: OperationKind;
  /** The root type, and the fields that lead from it to the operation. */
  readonly root: string;
  readonly path: readonly string[];
  readonly description: string;
  readonly isDeprecated: boolean;
  /** False if it returns a scalar. */
  readonly hasFields: boolean;
}

export interface ConvertedSchema extends Converted<Operation> {
  readonly types: PackedTypes;
}

const maxDescriptionLength = 1024;
const maxArgumentDescriptionLength = 300;

/** The costly half of loading a GraphQL API. Its result is plain data. */
export function convertSchema(conversion: Conversion): ConvertedSchema {
  const { schema, warnings } = parseSchema(decodeText(conversion.bytes), conversion.label);
  const { operations, holders, skipped } = operationsIn(schema, conversion.namespaces ?? {});
  if (operations.length === 0) throw new Error(`${conversion.label} has no queries and no mutations.`);
  const routes = operations.map((found) => {
    const path = found.steps.map(({ name }) => name).join(".");
    const own = snakeCase(path) || "operation";
    const candidates = [own, `${own}_${found.kind}`];
    return { found, candidates, method: found.kind, path, tags: [found.kind], node: { operationId: path }, item: {} };
  });
  const selection = new Selection(conversion);
  const prefixed = (name: string): string => `${conversion.name}.${name}`;
  const allNames: string[] = [];
  const tools = [...distinctNames(routes, ({ candidates }) => candidates)].flatMap(([route, own]): Operation[] => {
    const { kind, root, field } = route.found;
    const lost = namesBefore(own, route.candidates);
    const [name, lostNames] = [prefixed(own), lost.map(prefixed)];
    allNames.push(name, ...lostNames);
    if (!selection.keeps(route, [name, own, ...lostNames, ...lost])) return [];
    const about = { description: descriptionOf(route.found), isDeprecated: field.deprecationReason != null };
    const hasFields = isCompositeType(getNamedType(field.type));
    return [{ name, lostNames, kind, root, path: route.path.split("."), hasFields, ...about }];
  });
  const types = Object.values(schema.getTypeMap()).map((type) => plainType(type, schema, holders));
  return {
    ...selection.finish({ tools, skipped, warnings }, allNames),
    types: { names: types.map(({ name }) => name), packed: pack(types, new Budget(Number.POSITIVE_INFINITY)) },
  };
}

function descriptionOf({ kind, field }: Found): string {
  const { name, type, description, deprecationReason } = field;
  const text = description?.trim() || `The ${name} ${kind}, which returns ${String(type).replaceAll("!", "")}.`;
  const whole = deprecationReason == null ? text : `Deprecated. ${text}\n${deprecationReason}`;
  return shortened(whole.trim(), maxDescriptionLength);
}

/** Leaves out every way into the `holders` of operations, such as a payload's `query` field. */
function plainType(type: GraphQLNamedType, schema: GraphQLSchema, holders: ReadonlySet<string>): NamedType {
  const empty = { name: type.name, fields: [], inputs: [], values: [], members: [] };
  if (isEnumType(type)) {
    const values = type.getValues().map((one) => ({ name: one.name, isDeprecated: one.deprecationReason != null }));
    return { ...empty, kind: "enum", values };
  }
  if (isInputObjectType(type))
    return {
      ...empty,
      kind: "input",
      isOneOf: type.isOneOf,
      inputs: Object.values(type.getFields()).map(describedInput),
    };
  if (!isObjectType(type) && !isAbstractType(type)) {
    const description = isSpecifiedScalarType(type) ? undefined : type.description?.trim();
    return { ...empty, kind: "scalar", description: description && shortened(description, 100) };
  }
  const isHolder = holders.has(type.name);
  const fields = (isObjectType(type) || isInterfaceType(type) ? Object.values(type.getFields()) : [])
    .filter((field) => isHolder || !holders.has(getNamedType(field.type).name))
    .map((field) => ({
      name: field.name,
      type: String(field.type),
      args: field.args.map(isHolder ? describedInput : plainInput),
      isDeprecated: field.deprecationReason != null,
    }));
  if (isObjectType(type)) return { ...empty, kind: "object", fields };
  const members = schema.getPossibleTypes(type).flatMap(({ name }) => (holders.has(name) ? [] : name));
  return { ...empty, kind: "abstract", fields, members };
}

function plainInput({ name, type, defaultValue }: GraphQLArgument | GraphQLInputField): InputValue {
  return { name, type: String(type), ...(defaultValue !== undefined && { defaultValue }) };
}

function describedInput(input: GraphQLArgument | GraphQLInputField): InputValue {
  const description = shortened(input.description?.trim() ?? "", maxArgumentDescriptionLength);
  return { ...plainInput(input), description, isDeprecated: input.deprecationReason != null };
}
