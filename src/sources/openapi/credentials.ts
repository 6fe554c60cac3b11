import type { HttpSettings } from "../../config/sections/apis.ts";
import { type ApiCredentials, cookiesIn } from "../../credentials/api.ts";
import type { Credential } from "../../credentials/provider.ts";
import type { Named } from "./plan/argument-names.ts";
import { decodedName } from "./wire/request.ts";
import { percentEncode } from "./wire/styles.ts";

/** The parameters that the config sets. No argument may set one, nor one that the document calls a credential. */
export function configuredParameters(credentials: ApiCredentials): Named[] {
  const { forwarded, settings } = credentials;
  const { headers, query } = settings.perUser ? personalNames(settings) : credentials;
  return [
    ...[...headers.keys(), ...forwarded.map(([, name]) => name)].map((name) => ({ place: "header", name })),
    ...[...query.keys()].map((name) => ({ place: "query", name })),
    ...cookiesIn(headers.get("cookie")).map((cookie) => ({ place: "cookie", name: decodedName(cookie) })),
  ];
}

/** With `per_user`, the settings that hold a person's values are reserved too. */
function personalNames({ headers, query }: HttpSettings): Pick<ApiCredentials, "headers" | "query"> {
  return { headers: new Headers({ ...headers, authorization: "" }), query: new Map(Object.entries(query)) };
}

/** Adds a credential to a request's headers and `name=value` pairs, replacing any of the same name. */
export function withCredential(
  request: { headers?: RequestInit["headers"]; query: readonly string[] },
  credential: Credential = {},
): { headers: Headers; search: string } {
  const headers = new Headers(request.headers);
  const cookies = mergePairs(cookiesIn(headers.get("cookie")), cookiesIn(credential.headers?.get("cookie")));
  for (const [name, value] of credential.headers ?? []) headers.set(name, value);
  if (cookies.length > 0) headers.set("cookie", cookies.join("; "));
  const added = [...(credential.query ?? [])].map((pair) => pair.map(percentEncode).join("="));
  return { headers, search: mergePairs(request.query, added).join("&") };
}

function mergePairs(own: readonly string[], added: readonly string[]): string[] {
  const names = new Set(added.map(decodedName));
  return [...own.filter((pair) => !names.has(decodedName(pair))), ...added];
}
