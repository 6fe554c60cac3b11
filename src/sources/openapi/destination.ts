import { type ApiSettings, configuredOrigins } from "../../config/sections/apis.ts";
import type { ApiCredentials } from "../../credentials/api.ts";
import { isRemote } from "./document/files.ts";
import { type Server, serverAt } from "./document/servers.ts";
import type { Reachability } from "./reachability.ts";
import { sender } from "./send.ts";
import type { Destination } from "./tools.ts";

/**
 * Finds where an operation's requests go, given its own server if it has one, and whether they carry the credentials.
 * `url` is the document's, and `stated` its first server. Throws if the API has no address.
 */
export function destinations(
  settings: ApiSettings,
  url: string,
  stated: Server,
  credentials: ApiCredentials,
  reachability?: Reachability,
): (own?: Server) => Destination {
  const { baseUrl, basePath, retries } = settings;
  const given = baseUrl === undefined ? undefined : serverAt(baseUrl, url);
  const origin = given?.origin ?? stated.origin;
  const prefix = basePath?.replace(/\/$/, "") ?? (given?.prefix || stated.prefix);
  const configured = configuredOrigins(settings);
  if (origin === undefined) throw new Error("The document does not say where the API is. Set base_url.");
  const variable = /%7B(.*?)%7D/.exec(prefix)?.[1];
  if (variable) throw new Error(`The server's variable "${variable}" has no value. Set it under server_variables.`);
  // Whoever can change a document on the web could otherwise have the credentials sent anywhere.
  if (isRemote(url) && !credentials.isEmpty && !configured.includes(origin))
    throw new Error(`The document puts the API at ${origin}. To send the credentials there, set base_url to it.`);
  credentials.locate(origin);

  const known = new Map<string, Destination>();
  return (own = stated) => {
    const isHome = own.origin === undefined || own.origin === stated.origin;
    const at = isHome ? origin : (own.origin ?? origin);
    const base = at + (isHome && own.prefix === stated.prefix ? prefix : own.prefix);
    const sent = at === origin || configured.includes(at) ? credentials : undefined;
    const destination = known.get(base) ?? {
      base,
      traits: { egress: configured.includes(at) ? [at] : [], needsRequest: sent && sent.forwarded.length > 0 },
      send: sender(base, sent, retries, reachability),
    };
    known.set(base, destination);
    return destination;
  };
}
