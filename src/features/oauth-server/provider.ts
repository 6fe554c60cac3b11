import { generateKeyPairSync } from "node:crypto";
import type { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Configuration, KoaContextWithOIDC } from "oidc-provider";
import { InvalidTarget, TemporarilyUnavailable } from "oidc-provider/lib/helpers/errors.js";
import { Provider } from "oidc-provider/lib/provider.js";
import { accessTokenPrefix, type OAuthGrants } from "../../identity/oauth/grants.ts";
import { clientAuthAlgorithms, clientAuthMethods, mcpScope, oauthPaths } from "../../identity/oauth/server-metadata.ts";
import { messageOf } from "../../lib/errors.ts";
import { limiterOn } from "../../pipeline/limiter.ts";
import type { Host } from "../feature.ts";
import { signInFeature } from "../sign-in/sign-in.ts";
import { adapterFor } from "./adapter.ts";
import { Bridge } from "./bridge.ts";
import { maxMetadataBytes, normalizeMetadata } from "./clients.ts";
import type { Addresses } from "./parameters.ts";

const maxClientIdLength = 1000;
const refreshLimit = { calls: 60, perSeconds: 60 };
/** A client that gave up on a slow refresh would repeat it, and so end its grant. The check goes on without it. */
const providerWaitMs = 3000;

/** Seconds. Each refresh asks the identity provider about the person, so access tokens last well under an hour. */
const lifetimes = {
  AccessToken: 1800,
  AuthorizationCode: 60,
  Interaction: 1800,
  RefreshToken: 30 * 86_400,
  Session: 1,
};

/** Configures oidc-provider as an OAuth 2.1 server for one resource. */
export function openProvider(host: Host, grants: OAuthGrants, { issuer, resource }: Addresses): Bridge {
  const { store, log } = host;
  const provider = new Provider(issuer, {
    adapter: (model: string) => adapterFor(model, store, grants),
    routes: oauthPaths,
    ttl: lifetimes,
    // The library validates no client without a key. We issue no JWT, so this one signs nothing and is never published.
    jwks: { keys: [generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" })] },
    cookies: {
      keys: [store.cipher.derive("oauth cookies")],
      names: { session: "toolkeep_oauth", interaction: "toolkeep_consent", resume: "toolkeep_resume" },
      long: { path: new URL(issuer + oauthPaths.authorization).pathname },
    },
    responseTypes: ["code"],
    pkce: { required: () => true },
    clientAuthMethods,
    enabledJWA: { clientAuthSigningAlgValues: [...clientAuthAlgorithms] },
    clientDefaults: { id_token_signed_response_alg: "EdDSA" },
    // The validator runs once for each listed property, and is the one hook that sees every kind of client.
    extraClientMetadata: {
      properties: ["client_name"],
      validator: (_ctx, _key, _value, all) => normalizeMetadata(all),
    },
    interactions: { url: (_, { uid }) => `${issuer}/oauth/consent/${uid}` },
    findAccount: accountFinder(host),
    expiresWithSession: () => false,
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    revokeGrantPolicy: () => true,
    renderError(ctx, out) {
      ctx.body = out;
    },
    ...guardedFetch(host, grants),
    features: {
      devInteractions: { enabled: false },
      dPoP: { enabled: false },
      pushedAuthorizationRequests: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      userinfo: { enabled: false },
      registration: { enabled: true, issueRegistrationAccessToken: false },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      clientIdMetadataDocument: {
        enabled: true,
        ack: "draft-03",
        cacheDuration: { min: 60, max: 3600 },
        allowFetch: (_, id) => id.length <= maxClientIdLength,
      },
      resourceIndicators: {
        defaultResource: () => resource,
        useGrantedResource: () => true,
        getResourceServerInfo(_, asked) {
          if (asked !== resource) throw new InvalidTarget(`this server gives tokens for ${resource} alone`);
          return { scope: mcpScope, audience: resource, accessTokenFormat: "opaque" };
        },
      },
    },
  });
  prefixTokens(provider.AccessToken, accessTokenPrefix);
  prefixTokens(provider.RefreshToken, "tkr_");
  // Anyone can register any redirect URI, so an error is sent there only once the person has seen it and decided.
  provider.on("authorization.error", (ctx, error) => {
    if (ctx.oidc.route === "authorization") error.allow_redirect = false;
  });
  const logFailure = (err: unknown): void => log.error({ err }, "The OAuth server could not answer a request.");
  provider.on("server_error", (_, error) => logFailure(error));
  // Without a listener, Koa prints errors to the console.
  (provider as EventEmitter).on("error", logFailure);
  return new Bridge(provider);
}

/** Only an active person gets tokens. A refresh first asks the identity provider whether they still are one. */
function accountFinder(host: Host): Configuration["findAccount"] {
  const limiter = limiterOn(host.store);
  return async (_, accountId, token) => {
    if (token?.kind === "RefreshToken" && !token.consumed) {
      if (await limiter.take(`oauth refresh:${token.grantId}`, refreshLimit))
        throw new TemporarilyUnavailable("this grant was refreshed too often; try again in a minute");
      const refreshing = host.features.get(signInFeature).refreshPerson(accountId);
      await Promise.race([refreshing, sleep(providerWaitMs, undefined, { ref: false })]);
    }
    const person = await host.people.find(accountId);
    return person?.status === "active" ? { accountId, claims: () => ({ sub: accountId }) } : undefined;
  };
}

/** The library fetches metadata documents and clients' keys through this alone, each within 2.5 s. */
function guardedFetch(
  { egress, log }: Host,
  grants: OAuthGrants,
): Pick<Configuration, "fetch" | "fetchResponseBodyLimits"> {
  return {
    fetchResponseBodyLimits: { "client_id metadata document": maxMetadataBytes, jwks_uri: maxMetadataBytes },
    async fetch(url, init) {
      const { ctx } = Provider;
      // The token endpoint has no limit by address, so it fetches only for a client that someone has allowed.
      if (!isInBrowser(ctx) && !(await grants.hasClient(ctx?.oidc.client?.clientId ?? String(url))))
        throw new Error("Nobody has allowed this client.");
      const headers = { accept: "application/json", "user-agent": "toolkeep" };
      try {
        return await egress.openPublic().fetch(url, { headers, signal: init?.signal, redirect: "manual" });
      } catch (error) {
        const reason = messageOf(Object(error).cause ?? error);
        log.warn({ url: String(url), reason }, "An OAuth client's metadata or keys could not be fetched.");
        throw error;
      }
    },
  };
}

/** The consent page looks its client up outside any of the library's routes. */
function isInBrowser(ctx: KoaContextWithOIDC | undefined): boolean {
  return !ctx || ["authorization", "resume"].includes(ctx.oidc.route);
}

/** A prefix tells our tokens from a JWT or an app's own credential without a look in the store. */
function prefixTokens({ prototype }: { prototype: object }, prefix: string): void {
  const generate: () => string = Object(prototype).generateTokenId;
  Object.assign(prototype, {
    generateTokenId(): string {
      return prefix + generate.call(this);
    },
  });
}
