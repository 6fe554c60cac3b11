import { z } from "zod";
import { httpUrl, optionalParts, path, plainFields, rateLimitField, seconds, secret, sourceName } from "../fields.ts";
import { isCredentialName } from "../server-credentials.ts";
import { type Problem, perUserField, perUserProblems, setsAuthorization, sharedMessage } from "./per-user.ts";

export const oneOrMore = z.union([z.array(z.string()).min(1), z.string()]);
const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header's name")
  .register(plainFields);
const headerValue = z
  .string()
  .trim()
  .regex(/^[\t -~\xa0-\xff]*$/, "must be one line of Latin-1 text");
const webUrl = httpUrl().refine(
  (url) => !/^[^/]*\/\/[^/?#]*@/.test(url),
  "must hold no user or password; put them under `basic`",
);

/** Which operations, of a document or of an app, become tools. */
export const operationRules = z.array(
  z.union([
    z.string(),
    z
      .strictObject({
        name: oneOrMore.optional().describe("Tool names or globs, with or without the API's name."),
        tag: oneOrMore.optional().describe("Tags or globs, in any case."),
        method: oneOrMore.optional().describe("HTTP methods."),
        path: oneOrMore.optional().describe("Paths as the document writes them, or globs. `*` crosses slashes."),
      })
      .refine((rule) => Object.keys(rule).length > 0, "must have a name, tag, method or path"),
  ]),
);

export type OperationRule = z.output<typeof operationRules>[number];

const oauth = z.strictObject({
  tokenUrl: webUrl.describe("The token endpoint."),
  clientId: z.string().describe("The client's id. While it is empty, no token is sent."),
  clientSecret: secret().describe("The client's secret."),
  scopes: z.array(z.string()).default([]).describe("The scopes to ask for."),
  params: z.record(z.string(), z.string()).default({}).describe("Further fields of the request, such as `audience`."),
  clientAuth: z
    .enum(["basic", "body"])
    .default("basic")
    .describe("Whether the id and secret go in the `Authorization` header or in the form."),
});

/** How requests are sent, to a REST or a GraphQL API. */
export const httpFields = {
  headers: z.record(headerName, headerValue).default({}).describe("Sent with every request."),
  query: z.record(z.string(), z.string()).default({}).describe("Added to every request's query, such as a key."),
  basic: z
    .strictObject({
      username: z.string().describe("The user's name."),
      password: secret().default("").describe("The user's password."),
    })
    .optional()
    .describe("HTTP basic authentication."),
  oauth: oauth.optional().describe("OAuth client credentials."),
  perUser: perUserField,
  forwardHeaders: z
    .union([z.array(headerName), z.record(headerName, headerName)])
    .default([])
    .describe("The caller's headers to pass on: a list, or a map from the caller's name for each to the API's."),
  retries: z.int().min(0).max(5).default(2).describe("How often a read is tried again. A write never is."),
  timeoutSeconds: seconds().optional().describe("The deadline of each of its tools. Default 30."),
  rateLimit: rateLimitField.optional().describe("The limit of each of its tools, for each caller."),
};

export const endpointUrl = webUrl.refine((url) => !url.includes("?"), "must hold no query; put it under `query`");

const fields = z.strictObject({
  name: sourceName().describe("Its tools are `<name>.<operation>`."),
  spec: path().describe("The OpenAPI or Swagger document: a path or a URL."),
  specRoot: path().optional().describe("The folder whose files the document may refer to. Default: its own."),
  baseUrl: endpointUrl
    .optional()
    .describe("Where the API is, in place of what the document says. With no path, the document's is kept."),
  basePath: z.string().startsWith("/").optional().describe("The prefix of every path; `/` for none."),
  serverVariables: z.record(z.string(), z.string()).default({}).describe("Values for the server URL's variables."),
  otherOrigins: z
    .array(webUrl)
    .default([])
    .describe("Further origins that operations name as their server, and that get the credentials too."),
  include: operationRules.optional().describe("Only the operations that match one of these."),
  exclude: operationRules.default([]).describe("None of the operations that match one of these."),
  ...httpFields,
});

export type ApiSettings = z.output<typeof fields>;

/** An entry of `apis` or of `graphql`. */
export type HttpSettings = ApiSettings | (Pick<ApiSettings, "name" | keyof typeof httpFields> & { url: string });

export function checkCredentials({ value, issues }: z.core.ParsePayload<HttpSettings>): void {
  for (const [key, message] of problemsOf(value)) issues.push({ code: "custom", input: value, path: key, message });
}

export const apiEntry = fields.check(checkCredentials).register(optionalParts);

export const apiSections = {
  apis: z.array(apiEntry).default([]).describe("REST APIs whose operations become tools."),
};

/** The origins in the config. Unlike those that only a document names, they may be private. */
export function configuredOrigins(api: HttpSettings): string[] {
  if ("url" in api) return [new URL(api.url).origin];
  const { spec, baseUrl, otherOrigins } = api;
  const home = baseUrl ?? (/^https?:/i.test(spec) ? spec : []);
  return [home, otherOrigins].flat().flatMap((url) => URL.parse(url)?.origin ?? []);
}

function* problemsOf(api: HttpSettings): Generator<Problem> {
  yield* perUserProblems(api, "api");
  const { perUser, oauth, forwardHeaders, headers } = api;
  if (!perUser) return;
  if (oauth?.clientId && !setsAuthorization(api, perUser)) yield [["oauth"], sharedMessage];
  const configured = Object.keys(headers).map((name) => name.toLowerCase());
  for (const name of Object.values(forwardHeaders)) {
    if (isCredentialName(name) || configured.includes(name.toLowerCase()))
      yield [["forwardHeaders"], `must not pass on ${name}, which could replace the person's own credential`];
  }
}
