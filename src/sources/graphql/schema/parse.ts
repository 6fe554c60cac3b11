import {
  buildASTSchema,
  buildClientSchema,
  type DefinitionNode,
  type GraphQLSchema,
  type IntrospectionQuery,
  isTypeDefinitionNode,
  isTypeExtensionNode,
  Kind,
  parse,
  specifiedScalarTypes,
  visit,
} from "graphql";
import { messageOf } from "../../../lib/errors.ts";
import { objectIn } from "../../openapi/document/fields.ts";

/** Reads SDL or introspection JSON. Neither is validated as a whole: published schemas often break a rule or two. */
export function parseSchema(text: string, label: string): { schema: GraphQLSchema; warnings: string[] } {
  try {
    return text.trimStart().startsWith("{") ? { schema: fromIntrospection(text), warnings: [] } : fromSdl(text);
  } catch (error) {
    const [place] = Object(error).locations ?? [];
    const where = place ? ` (line ${place.line}, column ${place.column})` : "";
    throw new Error(`${label} is not a GraphQL schema: ${messageOf(error).slice(0, 200).replace(/\.$/, "")}${where}.`);
  }
}

/** Tools save the whole response, its `data`, or its `__schema`. */
function fromIntrospection(text: string): GraphQLSchema {
  let root: Record<string, unknown>;
  try {
    root = JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may not be the file that was meant.
    throw new Error("it is not valid JSON");
  }
  const data = objectIn(root.data ?? root);
  const __schema = objectIn(data.__schema ?? data);
  if (!Array.isArray(__schema.types)) throw new Error('it has no "__schema" with "types"');
  return buildClientSchema({ __schema } as unknown as IntrospectionQuery, { assumeValid: true });
}

/** A subgraph extends types that it does not define, and AppSync's files use scalars that they do not declare. */
function fromSdl(text: string): { schema: GraphQLSchema; warnings: string[] } {
  const document = parse(text, { noLocation: true });
  const defined = new Set([
    ...specifiedScalarTypes.map(({ name }) => name),
    ...document.definitions.filter(isTypeDefinitionNode).map(({ name }) => name.value),
  ]);
  const definitions = document.definitions.map((node): DefinitionNode => {
    if (!isTypeExtensionNode(node) || defined.has(node.name.value)) return node;
    defined.add(node.name.value);
    return { ...node, kind: node.kind.replace("Extension", "Definition") } as DefinitionNode;
  });
  const undeclared: string[] = [];
  visit(document, {
    NamedType({ name }) {
      if (defined.has(name.value)) return;
      defined.add(name.value);
      undeclared.push(name.value);
      definitions.push({ kind: Kind.SCALAR_TYPE_DEFINITION, name });
    },
  });
  const warnings =
    undeclared.length > 0 ? [`undeclared types are read as scalars: ${undeclared.slice(0, 10).join(", ")}`] : [];
  return { schema: buildASTSchema({ ...document, definitions }, { assumeValid: true }), warnings };
}
