import { relative, resolve, sep } from "node:path";
import { readVariables } from "../../config/dotenv.ts";
import { envFileIn } from "../../config/load.ts";
import { proxySettings } from "../../config/proxy.ts";
import { apiEntry } from "../../config/sections/apis.ts";
import { limitSections } from "../../config/sections/limits.ts";
import { ApiCredentials } from "../../credentials/api.ts";
import { Egress, useProxy } from "../../isolation/egress/egress.ts";
import { messageOf } from "../../lib/errors.ts";
import { escapeInvisible } from "../../lib/invisible.ts";
import type { JsonObject } from "../../lib/json.ts";
import { Secrets } from "../../lib/secrets.ts";
import { convertDocument } from "../../sources/openapi/conversion.ts";
import { objectIn, textIn } from "../../sources/openapi/document/fields.ts";
import { DocumentFiles, isRemote, UnreachableError } from "../../sources/openapi/document/files.ts";
import { type ApiDocument, loadDocument } from "../../sources/openapi/document/load.ts";
import { type Scheme, schemesIn } from "../../sources/openapi/document/security.ts";
import { documentServer } from "../../sources/openapi/document/servers.ts";
import { conversionSettings } from "../../sources/openapi/load.ts";
import { snakeCase } from "../../sources/openapi/names.ts";
import { report } from "../../sources/openapi/report.ts";

export interface StarterApi {
  /** The `apis:` entry, as the file spells it. */
  entry: JsonObject;
  /** For `.env`. The config works while they are empty. */
  variables: string[];
  notes: string[];
}

const guessedOrigin = "http://127.0.0.1:8080";

/** Reads a document, and drafts the config that serves it from `folder`. */
export async function starterApi(given: string, folder: string): Promise<StarterApi> {
  const spec = isRemote(given) ? given : resolve(given);
  const maxBytes = limitSections.limits.parse({}).documentBytes;
  await useProxy(proxySettings(await readVariables(envFileIn(folder))));
  const egress = new Egress(() => ({ allow: isRemote(spec) ? [spec] : [], deny: [], maxBytes }));
  try {
    const { fetch } = egress.open([]);
    const { result } = await loadDocument(new DocumentFiles({ spec, maxBytes, fetch }), (document) =>
      draft(spec, folder, document, egress),
    );
    return result;
  } catch (cause) {
    if (!(cause instanceof UnreachableError)) throw cause;
    throw new Error(`${messageOf(cause)} If it needs a login, save it to a file and name that.`, { cause });
  } finally {
    await egress.close();
  }
}

function draft(spec: string, folder: string, document: ApiDocument, egress: Egress): StarterApi {
  const { root, url } = document;
  const name = nameOf(textIn(objectIn(root.info).title));
  const stem = name.toUpperCase().replace(/^(?=\d)/, "API_");
  const { origin, prefix } = documentServer(root, url);
  const baseUrl = (origin ?? guessedOrigin) + prefix.replace(/%7B(.*?)%7D/g, "$1");
  const settings = apiEntry.parse({ name, spec, baseUrl });
  const converted = convertDocument(conversionSettings(new ApiCredentials(settings, egress, new Secrets())), document);
  const scheme = bestScheme(schemesIn(document));
  const { variables, ...credentials } = scheme ? credentialsFor(scheme, stem, baseUrl) : { variables: [] };
  const { tools, skipped } = converted;
  const local = relative(folder, spec).replaceAll(sep, "/");
  return {
    entry: {
      name,
      spec: literal(isRemote(spec) ? spec : local.startsWith("..") ? spec : `./${local}`),
      base_url: literal(baseUrl),
      ...credentials,
    },
    variables,
    notes: [
      `${tools.length} of ${tools.length + skipped.length} operations load, as ${name}.*`,
      ...report(converted).lines.map((line) => `  ${line}.`),
      origin
        ? `Calls, and any credentials, go to ${baseUrl}. Change base_url if that is not your server.`
        : `The document does not say where the API is, so base_url is a guess: ${baseUrl}. Set it.`,
      ...(variables.length > 0 ? [`Put the credentials in .env: ${variables.join(", ")}.`] : []),
    ].map(escapeInvisible),
  };
}

/** "GitHub v3 REST API" gives `github`. */
function nameOf(title: string): string {
  const filler =
    /^(the|an?|api|apis|rest|restful|http|web|public|swagger|openapi|docs?|documentation|reference|v?\d+)$/;
  const words = snakeCase(title.toLowerCase())
    .split("_")
    .filter((word) => word && !filler.test(word));
  return words.slice(0, 2).join("_").slice(0, 24) || "api";
}

/** Prefers a header token, then a password, then a key in the URL, which ends up in logs. */
function bestScheme(schemes: readonly Scheme[]): Scheme | undefined {
  const rank = (scheme: Scheme): number => {
    if (scheme.type !== "key") return { client: 1, bearer: 1, basic: 2 }[scheme.type];
    if (/^authorization$/i.test(scheme.name)) return 0;
    return scheme.place === "header" ? 1 : 3;
  };
  const isUsable = (scheme: Scheme): boolean => scheme.type !== "key" || /^[\w.-]+$/.test(scheme.name);
  return schemes.filter(isUsable).sort((a, b) => rank(a) - rank(b))[0];
}

function credentialsFor(scheme: Scheme, stem: string, baseUrl: string): JsonObject & { variables: string[] } {
  const variables: string[] = [];
  const variable = (word: string): string => {
    variables.push(`${stem}_${word}`);
    return `\${${stem}_${word}:-}`;
  };
  if (scheme.type === "basic")
    return { variables, basic: { username: variable("USERNAME"), password: variable("PASSWORD") } };
  const tokenUrl = scheme.type === "client" ? URL.parse(scheme.tokenUrl, `${baseUrl}/`)?.href : undefined;
  if (tokenUrl && isRemote(tokenUrl)) {
    const client = { client_id: variable("CLIENT_ID"), client_secret: variable("CLIENT_SECRET") };
    return { variables, oauth: { token_url: literal(tokenUrl), ...client } };
  }
  if (scheme.type !== "key") return { variables, headers: { Authorization: `Bearer ${variable("TOKEN")}` } };
  const { place, name, description } = scheme;
  if (place === "query") return { variables, query: { [name]: variable("API_KEY") } };
  if (place === "cookie") return { variables, headers: { Cookie: `${name}=${variable("API_KEY")}` } };
  if (!/^authorization$/i.test(name)) return { variables, headers: { [name]: variable("API_KEY") } };
  // Swagger 2.0 has no way to say what goes before the token, so documents say it in words.
  const word = /\b(bearer)\b/i.exec(`${description} ${scheme.id}`)?.[1] ?? /["'`](token)\b/i.exec(description)?.[1];
  return { variables, headers: { [name]: `${word ? `${word} ` : ""}${variable("TOKEN")}` } };
}

/** Text from a document must not expand to one of this machine's variables. */
function literal(text: string): string {
  return text.replaceAll("${", () => "$${");
}
