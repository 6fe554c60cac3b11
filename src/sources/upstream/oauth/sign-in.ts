import { randomUUID } from "node:crypto";
import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
} from "@modelcontextprotocol/client";
import { hasAuthorization } from "../../../config/sections/mcp-servers.ts";
import { clientLogin } from "../../../credentials/login/grants.ts";
import { type Login, loginWith, oauthFetch, StoredLogin } from "../../../credentials/login/stored-login.ts";
import { topicOf, type Upstream } from "../upstream.ts";
import { listenForCallback } from "./callback.ts";
import { takesDocument } from "./client.ts";
import { clientDocumentUrl, clientMetadataFor } from "./client-document.ts";
import { challengeOf } from "./discovery.ts";

/** Shows a person the sign-in page. */
export type ShowPage = (url: URL) => unknown;

/** Signs in to a remote server, stores the tokens, and tells the gateways that are running. `publicUrl` is theirs. */
export async function signIn(upstream: Upstream, show: ShowPage, publicUrl?: string): Promise<void> {
  const { name, settings, store } = upstream;
  if (settings.perUser) throw new Error("it has per_user, so each person connects their own account");
  if (!settings.url) throw new Error("it is a program, which takes its credentials under env");
  if (hasAuthorization(settings)) throw new Error("it has an Authorization header, which is used in place of OAuth");
  const challenge = await challengeOf(settings);
  const login =
    settings.oauth?.grant === "client_credentials"
      ? await clientLogin(settings, undefined, challenge)
      : await personLogin(upstream, challenge, show, publicUrl && clientDocumentUrl(publicUrl, name));
  if (!login) throw new Error("the authorization server gave no token");
  await new StoredLogin(upstream).write(login);
  await store.changes.publish(topicOf(name));
}

async function personLogin(
  { settings }: Upstream,
  challenge: Response,
  show: ShowPage,
  documentUrl?: string,
): Promise<Login | undefined> {
  const { clientId, clientSecret, scope, issuer, callbackPort = 0 } = settings.oauth ?? {};
  const state = randomUUID();
  const callback = await listenForCallback(callbackPort, state);
  let client: StoredOAuthClientInformation | undefined = clientId
    ? { client_id: clientId, client_secret: clientSecret, issuer }
    : undefined;
  let discovery: OAuthDiscoveryState | undefined;
  let login: Login | undefined;
  let verifier = "";
  const provider: OAuthClientProvider = {
    sdkLogger: {},
    redirectUrl: callback.url,
    clientMetadata: clientMetadataFor(callback.url),
    state: () => state,
    async clientInformation() {
      const metadata = discovery?.authorizationServerMetadata;
      const attempt = { serverUrl: settings.url ?? "", redirectUri: callback.url };
      if (!client && documentUrl && metadata && (await takesDocument(metadata, documentUrl, attempt)))
        client = { client_id: documentUrl, issuer: metadata.issuer };
      return client;
    },
    saveClientInformation: clientId
      ? undefined
      : (registered) => {
          client = registered;
        },
    discoveryState: () => discovery,
    saveDiscoveryState(found) {
      discovery = found;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made;
    },
    tokens: () => undefined,
    saveTokens(tokens) {
      login = client && discovery && loginWith(tokens, { client, discovery });
    },
    async redirectToAuthorization(page) {
      if (!/^https?:$/.test(page.protocol)) throw new Error("its sign-in page is not an http or https URL");
      await show(page);
    },
  };
  const asked = extractWWWAuthenticateParams(challenge);
  const options = {
    serverUrl: settings.url ?? "",
    resourceMetadataUrl: asked.resourceMetadataUrl,
    scope: scope ?? asked.scope,
    fetchFn: oauthFetch,
  };
  try {
    await auth(provider, options);
    await auth(provider, { ...options, ...(await callback.answer()) });
    return login;
  } finally {
    callback.close();
  }
}
