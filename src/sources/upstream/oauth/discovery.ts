import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  resourceUrlFromServerUrl,
} from "@modelcontextprotocol/client";
import type { McpServerSettings } from "../../../config/sections/mcp-servers.ts";
import { userReferencesIn } from "../../../config/variables.ts";
import { oauthFetch } from "../../../credentials/login/stored-login.ts";
import { endpointsProblem, urlProblem } from "./endpoints.ts";

/** A remote server's authorization server, and what to ask of it. */
export interface Discovered {
  readonly metadata: AuthorizationServerMetadata;
  readonly resource: string;
  readonly scopes: readonly string[];
}

/** The server's 401 says where its authorization server is, and which scopes it wants. No person's header is sent. */
export async function challengeOf({ url = "", headers, transport }: McpServerSettings): Promise<Response> {
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const shared = Object.entries(headers).filter(([, value]) => userReferencesIn(value).length === 0);
  const response = await oauthFetch(url, {
    ...(transport !== "sse" && ping),
    headers: {
      ...Object.fromEntries(shared),
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    redirect: "manual",
  });
  await response.body?.cancel();
  return response;
}

/** For the addresses that a server names. It follows no redirect, which could lead past `urlProblem`. */
export function discoveryFetch(serverUrl: string): FetchLike {
  return async (url, init) => {
    const problem = urlProblem(String(url), serverUrl);
    if (problem) throw new TypeError(problem);
    return oauthFetch(url, { ...init, redirect: "manual" });
  };
}

/** Finds the authorization server of a server with `per_user: { oauth: {} }`. Throws if it is unsafe to use. */
export async function discover(settings: McpServerSettings): Promise<Discovered> {
  const { url = "", perUser } = settings;
  const asked = extractWWWAuthenticateParams(await challengeOf(settings));
  const { authorizationServerMetadata: metadata, resourceMetadata } = await discoverOAuthServerInfo(url, {
    resourceMetadataUrl: asked.resourceMetadataUrl,
    fetchFn: discoveryFetch(url),
  });
  if (!metadata) throw new Error("it names no authorization server; set authorize_url and token_url in per_user.oauth");
  const own = resourceUrlFromServerUrl(url);
  const resource = resourceMetadata?.resource ?? own.href;
  // Otherwise it could have people's tokens for another service sent to itself.
  if (!checkResourceAllowed({ requestedResource: own, configuredResource: resource }))
    throw new Error(`it asks for tokens for ${resource}, which is not its own address`);
  const problem = endpointsProblem(metadata, url, perUser?.oauth?.issuer);
  if (problem) throw new Error(problem);
  const configured = perUser?.oauth?.scopes ?? [];
  if (configured.length > 0) return { metadata, resource, scopes: configured };
  const named = asked.scope?.split(" ").filter(Boolean) ?? resourceMetadata?.scopes_supported ?? [];
  const offline = named.length > 0 && metadata.scopes_supported?.includes("offline_access") ? ["offline_access"] : [];
  return { metadata, resource, scopes: [...new Set([...named, ...offline])] };
}
