import { z } from "zod";
import { didYouMean } from "../../lib/suggest.ts";
import { httpUrl, secret } from "../fields.ts";
import { isCredentialName } from "../server-credentials.ts";
import { userReferencesIn } from "../variables.ts";

const endpoint = httpUrl().refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "must hold no user or password");
const scopes = z.array(z.string()).default([]).describe("The scopes to ask for.");

const oauth = z.strictObject({
  authorizeUrl: endpoint.optional().describe("The authorization endpoint. An HTTP MCP server's is discovered."),
  tokenUrl: endpoint.optional().describe("The token endpoint. An HTTP MCP server's is discovered."),
  revokeUrl: endpoint.optional().describe("The revocation endpoint, which is told when a person disconnects."),
  issuer: endpoint.optional().describe("The authorization server's issuer. An answer from any other is refused."),
  clientId: z
    .string()
    .min(1)
    .optional()
    .describe("Toolkeep's client id. Its redirect URI is `/connect/<name>/callback`."),
  clientSecret: secret().optional().describe("That client's secret."),
  clientAuth: z
    .enum(["basic", "body"])
    .default("body")
    .describe("Whether the id and secret go in the `Authorization` header or in the form."),
  scopes,
  params: z
    .record(z.string(), z.string())
    .default({})
    .describe("Further parameters of the authorization request, such as `access_type`."),
});

const field = z.strictObject({
  label: z.string().min(1).optional().describe("What the form calls it. Default: its name."),
  secret: z.boolean().default(true).describe("`false` for a user name or the like, which results may then show."),
});

const tokenExchange = z.strictObject({
  audience: z.string().min(1).describe("The source's name at the sign-in provider."),
  scopes,
});

export const perUserField = z
  .strictObject({
    oauth: oauth.optional().describe("Each person connects by OAuth."),
    fields: z
      .record(z.string().regex(/^[A-Za-z]\w*$/, "must be letters, digits or underscores"), field)
      .optional()
      .describe("Each person pastes these values, which settings name as `${user.NAME}`."),
    tokenExchange: tokenExchange.optional().describe("The sign-in provider issues each person's token (RFC 8693)."),
    appKeys: z
      .array(z.string())
      .default([])
      .describe("Headers or query parameters that hold a key of the app, not an account's, and go with every call."),
  })
  .optional()
  .describe("Each caller acts as their own person. With `{}`, a stdio server has a process for each.");

export type PerUserSettings = NonNullable<z.output<typeof perUserField>>;
export type AccountKind = "oauth" | "fields" | "token_exchange" | "none";

/** The settings of an API or of an MCP server that say what is sent to it. */
export interface CredentialSettings {
  readonly perUser?: PerUserSettings;
  readonly headers: Readonly<Record<string, string>>;
  readonly query?: Readonly<Record<string, string>>;
  readonly env?: Readonly<Record<string, string>>;
  readonly basic?: { readonly username: string; readonly password: string };
}

export type Problem = [path: string[], message: string];

export function accountKindOf({ oauth, fields, tokenExchange }: PerUserSettings): AccountKind {
  return oauth ? "oauth" : fields ? "fields" : tokenExchange ? "token_exchange" : "none";
}

/** Whether a setting's value holds part of a person's credential. `${user.id}` is no credential, unless it is a field. */
export function isPersonal(text: string, { fields }: PerUserSettings): boolean {
  return userReferencesIn(text).some((name) => name !== "id" || fields?.id !== undefined);
}

/** Whether the person's token goes in `Authorization: Bearer`, because no setting says where it goes. */
export function sendsBearer(source: CredentialSettings, perUser: PerUserSettings): boolean {
  return accountKindOf(perUser) !== "none" && !templatesOf(source).some(([, text]) => isPersonal(text, perUser));
}

/** Whether the person's credential takes the `Authorization` header, in place of any shared one. */
export function setsAuthorization(source: CredentialSettings, perUser: PerUserSettings): boolean {
  return (
    sendsBearer(source, perUser) ||
    templatesOf(source).some(([path, text]) => isAuthorization(path) && isPersonal(text, perUser))
  );
}

/** What is wrong with a source's `per_user`, and with its `${user.x}` references. */
export function* perUserProblems(source: CredentialSettings, type: "api" | "remote" | "stdio"): Generator<Problem> {
  const { perUser } = source;
  const names = perUser ? ["id", ...valueNamesOf(perUser)] : [];
  for (const [path, text] of templatesOf(source)) {
    for (const name of userReferencesIn(text).filter((each) => !names.includes(each))) {
      const hint = perUser ? didYouMean(name, names) || `; there are ${names.join(", ")}` : "; add per_user";
      yield [path, `a person's account has no value "${name}"${hint}`];
    }
  }
  if (!perUser) return;
  const { oauth, fields, tokenExchange } = perUser;
  const kinds = [oauth, fields, tokenExchange].filter(Boolean).length;
  if (kinds > 1 || (kinds === 0 && type !== "stdio"))
    yield [["perUser"], "must have one of oauth, fields and token_exchange"];
  else if (fields && Object.keys(fields).length === 0)
    yield [["perUser", "fields"], "must name a field, such as `token: { label: Access token }`"];
  else if (sendsBearer(source, perUser) && (type === "stdio" || !names.includes("token"))) {
    const place = type === "stdio" ? "env" : "headers";
    yield [["perUser"], `is not used: put \${user.${names[1]}} in the source's ${place}`];
  }
  if (oauth && (type !== "remote" || oauth.authorizeUrl || oauth.tokenUrl)) {
    for (const key of ["authorizeUrl", "tokenUrl", "clientId"] as const) {
      if (!oauth[key]) yield [["perUser", "oauth", key], "is required"];
    }
  } else if (oauth?.clientSecret && !oauth.clientId) {
    yield [["perUser", "oauth", "clientId"], "is required with a client secret"];
  }
  if (type !== "stdio") yield* sharedCredentials(source, perUser, type === "api");
}

/** The upstream could take a shared credential in place of the person's. An API's `Authorization` may load its document. */
function* sharedCredentials(source: CredentialSettings, perUser: PerUserSettings, isApi: boolean): Generator<Problem> {
  const appKeys = perUser.appKeys.map((name) => name.toLowerCase());
  const isReplaced = isApi && setsAuthorization(source, perUser);
  for (const [path, text] of templatesOf(source)) {
    const [place, name = ""] = path;
    if (isPersonal(text, perUser) || /^(bearer|token|basic)?$/i.test(text.trim())) continue;
    if (isAuthorization(path)) {
      if (!isReplaced) yield [place === "basic" ? [place] : path, sharedMessage];
    } else if (isCredentialName(name) && !appKeys.includes(name.toLowerCase())) {
      yield [path, `${sharedMessage}. If it only names the app, list it in per_user.app_keys`];
    }
  }
}

export const sharedMessage = "is a shared credential, which a source with per_user must not send";

function valueNamesOf({ oauth, fields, tokenExchange }: PerUserSettings): string[] {
  return fields ? Object.keys(fields) : oauth || tokenExchange ? ["token", "access_token"] : [];
}

/** The settings in which `${user.x}` is filled in. */
function templatesOf({ headers, query = {}, env = {}, basic }: CredentialSettings): [path: string[], text: string][] {
  const found = Object.entries({ headers, query, env }).flatMap(([place, values]) =>
    Object.entries(values).map(([name, text]): [string[], string] => [[place, name], text]),
  );
  return basic ? [...found, [["basic"], basic.username + basic.password]] : found;
}

function isAuthorization([place, name]: readonly string[]): boolean {
  return place === "basic" || (place === "headers" && name?.toLowerCase() === "authorization");
}
