import type { JsonObject } from "../../../lib/json.ts";
import { listIn, objectIn, shortened, textsIn } from "../document/fields.ts";
import type { ApiDocument } from "../document/load.ts";
import { isRead, type Operation } from "../document/operations.ts";
import { bodyOfParameters } from "../document/swagger.ts";
import { isJsonType } from "../wire/media.ts";
import { argumentNames, type Named } from "./argument-names.ts";
import { type Body, bodyOf } from "./body.ts";
import { declaredParameters, type IsReserved, type Parameter, parametersOf } from "./parameters.ts";
import type { RequestSchemas } from "./schemas.ts";

/** The map from a tool's flat arguments to an HTTP request. */
export interface RequestPlan {
  readonly method: string;
  readonly path: string;
  readonly accept: string;
  /** By argument. */
  readonly parameters: ReadonlyMap<string, Parameter>;
  readonly body?: Body;
  /** A flat body's field names, by argument. For any other body, the one argument that holds it. */
  readonly fields: ReadonlyMap<string, string>;
  /** The tool's input schema. Its references point into `schemas`. */
  readonly schema: JsonObject;
  readonly schemas: Pick<RequestSchemas, "resolve">;
}

/** A plan as plain data. */
export type PlanData = Omit<RequestPlan, "schemas">;

/** Throws, with the reason, for an operation that cannot be a tool. */
export function planRequest(
  operation: Operation,
  { root, references }: ApiDocument,
  schemas: RequestSchemas,
  isReserved: IsReserved,
): PlanData {
  const { method, node } = operation;
  if (!/^[A-Z][A-Z-]{0,30}$/.test(method) || /^(TRACE|TRACK|CONNECT)$/.test(method))
    throw new Error("its method cannot be sent");
  // Some documents tell operations of one path apart by a fragment, which is never sent.
  const path = operation.path.replace(/#.*/s, "");
  const declared = declaredParameters(operation, references);
  const parameters = parametersOf(path, declared, schemas, isReserved);
  const written = node.requestBody ?? bodyOfParameters(declared, node.consumes ?? root.consumes);
  const body = isRead(method) ? undefined : bodyOf(withMedia(references.follow(written)), schemas);
  const fields = body ? fieldsOf(body) : [];
  references.budget.spend(fields.length + Object.keys(objectIn(body?.schema.properties)).length);

  const all = [...parameters, ...fields];
  const names = argumentNames(all);
  const nameOf = (item: (typeof all)[number]): string => names.get(item) ?? item.name;
  const properties = all.map((item) => {
    const isRenamed = !nameOf(item).endsWith(item.name);
    return [nameOf(item), isRenamed ? { ...objectIn(item.schema), title: shortened(item.name, 100) } : item.schema];
  });
  const required = all.filter(({ isRequired }) => isRequired).map(nameOf);
  return {
    method,
    path,
    accept: acceptOf(node, root),
    parameters: new Map(parameters.map((parameter) => [nameOf(parameter), parameter])),
    body,
    fields: new Map(fields.map((field) => [nameOf(field), field.name])),
    schema: {
      type: "object",
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
      additionalProperties: (body?.isFlat && body.schema.additionalProperties) || false,
    },
  };

  /** OpenAPI 3.2 lets a media type be a reference. */
  function withMedia(requestBody: JsonObject): JsonObject {
    const content = Object.entries(objectIn(requestBody.content)).slice(0, 32);
    return {
      ...requestBody,
      content: Object.fromEntries(content.map(([type, media]) => [type, references.follow(media)])),
    };
  }
}

function fieldsOf({ schema, isFlat, isRequired }: Body): (Named & { schema: unknown; isRequired: boolean })[] {
  if (!isFlat) return [{ name: "body", place: "request", schema, isRequired }];
  const needed = new Set(textsIn(listIn(schema.required)));
  const properties = new Map(Object.entries(objectIn(schema.properties)));
  // A field that is required and not described must still be possible to give.
  for (const name of needed) if (!properties.has(name)) properties.set(name, {});
  return [...properties].map(([name, property]) => ({
    name,
    place: "body",
    schema: property,
    isRequired: isRequired && needed.has(name),
  }));
}

/** Prefers JSON, if the API offers it. */
function acceptOf(node: JsonObject, root: JsonObject): string {
  const responses = objectIn(node.responses);
  const success = objectIn(responses[200] ?? responses[201] ?? responses["2XX"] ?? responses.default);
  const offered = [
    ...Object.keys(objectIn(success.content)),
    ...textsIn(listIn(node.produces ?? root.produces).slice(0, 32)),
  ];
  const types = offered.filter((type) => /^[\w.+-]+\/[\w.+-]+(; ?[\w.-]+=[\w.-]+)*$/.test(type));
  const best = types.includes("application/json") ? undefined : (types.find(isJsonType) ?? types[0]);
  return `${best ?? "application/json"}, */*;q=0.8`;
}
