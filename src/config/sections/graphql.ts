import { z } from "zod";
import { optionalParts, path, sourceName } from "../fields.ts";
import { checkCredentials, endpointUrl, httpFields, oneOrMore } from "./apis.ts";

const rules = z.array(
  z.union([
    z.string(),
    z
      .strictObject({
        name: oneOrMore.optional().describe("Tool names, the schema's field names, or globs."),
        tag: z.enum(["query", "mutation"]).optional().describe("The kind of operation."),
      })
      .refine((rule) => Object.keys(rule).length > 0, "must have a name or a tag"),
  ]),
);

const fields = z.strictObject({
  name: sourceName().describe("Its tools are `<name>.<field in snake_case>`."),
  url: endpointUrl.describe("The GraphQL endpoint."),
  schema: path().optional().describe("A file of SDL or of introspection JSON. Default: the endpoint is asked."),
  include: rules.optional().describe("Only the queries and mutations that match one of these."),
  exclude: rules.default([]).describe("None of the queries and mutations that match one of these."),
  namespaces: z
    .record(z.string(), z.boolean())
    .default({})
    .describe("Whether a type's fields are operations, by the type's name. Default: judged by names and arguments."),
  ...httpFields,
});

export type GraphqlSettings = z.output<typeof fields>;

export const graphqlSections = {
  graphql: z
    .array(fields.check(checkCredentials).register(optionalParts))
    .default([])
    .describe("GraphQL APIs whose queries and mutations become tools."),
};
