import { isIP } from "node:net";
import type { AuthorizationServerMetadata } from "@modelcontextprotocol/client";
import { destinationOf, kindOf } from "../../../lib/ip-addresses.ts";

/**
 * Why an address that a server has named must not be used, if so. A server may name a plain-HTTP URL, or an address
 * that is not public, only of the kind that it has itself.
 */
export function urlProblem(named: string, serverUrl: string): string | undefined {
  const [url, server] = [URL.canParse(named) ? new URL(named) : undefined, new URL(serverUrl)];
  if (!url || (url.protocol !== "https:" && url.protocol !== server.protocol)) return `${named} is not an https URL`;
  const kind = kindOfHost(url);
  if (kind === kindOfHost(server)) return undefined;
  if (kind !== "public") return `${named} is a ${kind} address, and the server's is not`;
  return url.protocol === "https:" ? undefined : `${named} is not an https URL`;
}

/** Why people must not be sent to an authorization server, if so. `issuer` is the configured one. */
export function endpointsProblem(
  metadata: AuthorizationServerMetadata,
  serverUrl: string,
  issuer?: string,
): string | undefined {
  if (issuer && issuer.replace(/\/$/, "") !== metadata.issuer.replace(/\/$/, ""))
    return `it names the authorization server ${metadata.issuer}, and per_user.oauth.issuer is ${issuer}`;
  const { authorization_endpoint: authorize, token_endpoint: token, code_challenge_methods_supported: pkce } = metadata;
  const problem = [metadata.issuer, authorize, token].map((url) => urlProblem(url, serverUrl)).find(Boolean);
  if (problem) return problem;
  if (pkce && !pkce.includes("S256")) return "its authorization server does not support PKCE with S256";
  // The mix-up attack: people sign in at a real provider, whose code then goes to this one. Checking `iss` defeats it.
  const isOwnPage = [metadata.issuer, token].some((url) => new URL(url).origin === new URL(authorize).origin);
  if (isOwnPage || metadata.authorization_response_iss_parameter_supported) return undefined;
  return `its sign-in page ${authorize} belongs to neither its issuer nor its token endpoint; if that is right, set authorize_url and token_url in per_user.oauth`;
}

/** Where an authorization server gets people's codes and tokens. It may move its paths, but not these. */
export function originsOf({ issuer, authorization_endpoint, token_endpoint }: AuthorizationServerMetadata): string {
  const origins = [authorization_endpoint, token_endpoint].map((url) => new URL(url).origin);
  return `${issuer} (at ${[...new Set(origins)].join(" and ")})`;
}

/** A name counts as public. Over https, its certificate vouches for it. */
function kindOfHost({ hostname }: URL): string {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (isIP(host)) return kindOf(destinationOf(host));
  return /(^|\.)localhost\.?$/.test(host) ? "loopback" : "public";
}
