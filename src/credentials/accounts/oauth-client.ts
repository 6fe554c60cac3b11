import * as client from "openid-client";
import type { Egress } from "../../isolation/egress/egress.ts";
import { messageOf } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { redactedMarker } from "../../lib/secrets.ts";
import type { StoredCredential } from "./records.ts";
import { credentialOf, TokenError } from "./tokens.ts";
import type { OAuthServer } from "./types.ts";

/** Long, since giving up on a refresh that the server then carries out loses the rotated token. */
const refreshSeconds = 120;
const requestSeconds = 20;
const revokeSeconds = 5;

/** The values that tie an authorization's answer to its request. */
export interface Authorization {
  readonly redirectUri: string;
  readonly state: string;
  readonly codeVerifier: string;
}

/** Toolkeep as the client of one authorization server. Requests reject with a `TokenError`. */
export class OAuthClient {
  readonly #server: OAuthServer;
  readonly #egress: Egress;

  constructor(server: OAuthServer, egress: Egress) {
    this.#server = server;
    this.#egress = egress;
  }

  async authorizationUrl(
    { redirectUri, state, codeVerifier }: Authorization,
    params: Readonly<Record<string, string>>,
  ): Promise<URL> {
    const { scopes } = this.#server;
    return client.buildAuthorizationUrl(this.#configuration(requestSeconds), {
      ...params,
      ...this.#resource,
      ...(scopes.length > 0 && { scope: scopes.join(" ") }),
      redirect_uri: redirectUri,
      state,
      code_challenge: await client.calculatePKCECodeChallenge(codeVerifier),
      code_challenge_method: "S256",
    });
  }

  /** Trades the code in a callback's query for tokens. */
  async redeem(query: URLSearchParams, { redirectUri, state, codeVerifier }: Authorization): Promise<StoredCredential> {
    const callback = new URL(`${redirectUri}?${query}`);
    // With no issuer to compare, the source's own redirect URI is what tells one server's answer from another's.
    if (!this.#server.issuer) callback.searchParams.delete("iss");
    const checks = { expectedState: state, pkceCodeVerifier: codeVerifier };
    const tokens = await client
      .authorizationCodeGrant(this.#configuration(requestSeconds), callback, checks, this.#resource)
      .catch(explained);
    return credentialOf(tokens);
  }

  async refresh(refreshToken: string): Promise<StoredCredential> {
    const configuration = this.#configuration(refreshSeconds);
    const tokens = await client.refreshTokenGrant(configuration, refreshToken, this.#resource).catch(explained);
    return credentialOf({ ...tokens, refresh_token: tokens.refresh_token ?? refreshToken });
  }

  async revoke(token: string, hint: "access_token" | "refresh_token"): Promise<void> {
    await client.tokenRevocation(this.#configuration(revokeSeconds), token, { token_type_hint: hint }).catch(explained);
  }

  get #resource(): Record<string, string> {
    const { resource } = this.#server;
    return resource ? { resource } : {};
  }

  #configuration(timeoutSeconds: number): client.Configuration {
    const { issuer, sendsIssuer, authorizeUrl, tokenUrl, revokeUrl, clientId, clientSecret, clientAuth } = this.#server;
    const metadata = {
      issuer: issuer ?? new URL(tokenUrl).origin,
      authorization_endpoint: authorizeUrl,
      token_endpoint: tokenUrl,
      revocation_endpoint: revokeUrl,
      authorization_response_iss_parameter_supported: sendsIssuer,
    };
    const withSecret = clientAuth === "basic" ? client.ClientSecretBasic : client.ClientSecretPost;
    const authenticate = clientSecret ? withSecret(clientSecret) : client.None();
    const configuration = new client.Configuration(metadata, clientId, undefined, authenticate);
    configuration.timeout = timeoutSeconds;
    client.allowInsecureRequests(configuration);
    configuration[client.customFetch] = async (url, init) => {
      const response = await this.#egress.open([url]).fetch(url, init as RequestInit);
      return url === new URL(tokenUrl).href
        ? standardAnswer(response, new URLSearchParams(String(init.body)))
        : response;
    };
    return configuration;
  }
}

/**
 * Rewrites a token endpoint's answer as RFC 6749 has it, or throws its error. GitHub answers in a form, and gives
 * errors status 200. An ID token is dropped: it is not needed, and refusing it would lose the tokens beside it.
 */
async function standardAnswer(response: Response, sent: URLSearchParams): Promise<Response> {
  const isForm = response.headers.get("content-type")?.includes("x-www-form-urlencoded");
  const parsing = isForm ? response.formData().then(Object.fromEntries) : response.json();
  const answer: JsonObject = Object(await parsing.catch(() => undefined));
  const { access_token, refresh_token, expires_in, error, error_description } = answer;
  if (response.ok && typeof access_token === "string" && /^[ -~]+$/.test(access_token)) {
    const lifetime = Number(expires_in) > 0 && { expires_in: Number(expires_in) };
    return Response.json({
      access_token,
      token_type: "bearer",
      refresh_token: refresh_token || undefined,
      ...lifetime,
    });
  }
  // Some servers quote the token that they refuse.
  const description = ["refresh_token", "code", "client_secret"].reduce(
    (text, name) => (sent.get(name) ? text.replaceAll(sent.get(name) ?? "", redactedMarker) : text),
    String(error_description ?? ""),
  );
  throw TokenError.answered(response.status, typeof error === "string" ? error : undefined, description);
}

function explained(error: unknown): never {
  const { cause, code } = Object(error);
  if (cause instanceof TokenError) throw cause;
  if (error instanceof client.AuthorizationResponseError)
    throw TokenError.answered(400, error.error, error.error_description);
  if (code === "OAUTH_TIMEOUT") throw new TokenError("unavailable", "it did not answer in time");
  throw new TokenError(
    "unavailable",
    cause?.code && error instanceof TypeError
      ? `it cannot be reached (${cause.code})`
      : messageOf(cause instanceof Error ? cause : error),
  );
}
