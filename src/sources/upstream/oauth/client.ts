import { setTimeout as sleep } from "node:timers/promises";
import {
  type AuthorizationServerMetadata,
  type OAuthClientInformationMixed,
  registerClient,
  selectClientAuthMethod,
  startAuthorization,
} from "@modelcontextprotocol/client";
import type { OAuthServer } from "../../../credentials/accounts/types.ts";
import { ToolError } from "../../../model/errors.ts";
import { clientPlace } from "../../../store/tables/upstream-people.ts";
import { reasonOf } from "../errors.ts";
import type { Upstream } from "../upstream.ts";
import { clientDocumentUrl, clientMetadataFor } from "./client-document.ts";
import { type Discovered, discover, discoveryFetch } from "./discovery.ts";
import { originsOf, urlProblem } from "./endpoints.ts";

/** What is kept from the first time that a person connected. */
interface Kept {
  /** See `originsOf`. */
  origins: string;
  /** Absent while the config names a client. */
  client?: OAuthClientInformationMixed;
  redirectUri: string;
  checkedAt: number;
}

/** Longer than the requests that are made under it may take. */
const leaseMs = 50_000;
const leasePollMs = 100;
/** An authorization server may drop a client, so one that was last checked before this is checked again. */
const recheckMs = 3_600_000;

/** The authorization server at which people connect, and Toolkeep's one client there, for every person and replica. */
export async function oauthServerFor(upstream: Upstream, redirectUri: string): Promise<OAuthServer> {
  const { name, settings, secrets, log } = upstream;
  try {
    const found = await discover(settings);
    const { metadata, resource, scopes } = found;
    const { clientId, clientSecret, revokeUrl } = settings.perUser?.oauth ?? {};
    const kept = await withKept(upstream, (before) => renewed(upstream, found, redirectUri, before));
    const client = kept.client ?? { client_id: clientId ?? "", client_secret: clientSecret };
    const method = selectClientAuthMethod(client, metadata.token_endpoint_auth_methods_supported ?? []);
    if (client.client_secret) secrets.add(client.client_secret);
    return {
      issuer: metadata.issuer,
      sendsIssuer: metadata.authorization_response_iss_parameter_supported === true,
      authorizeUrl: metadata.authorization_endpoint,
      tokenUrl: metadata.token_endpoint,
      revokeUrl: revokeUrl ?? revocationEndpointOf(metadata),
      clientId: client.client_id,
      clientSecret: method === "none" ? undefined : client.client_secret,
      clientAuth: method === "client_secret_basic" ? "basic" : "body",
      scopes,
      resource,
    };
  } catch (error) {
    const message = secrets.scrub(`Nobody can connect to ${name} now: ${reasonOf(error)}.`);
    log.warn(message);
    throw new ToolError("UPSTREAM_ERROR", message);
  }
}

/** Discovers the authorization server and checks it as `oauthServerFor` does, but stores and registers nothing. */
export async function checkOAuthServer(upstream: Upstream): Promise<void> {
  const { metadata } = await discover(upstream.settings);
  checkUnmoved(upstream, metadata, await readKept(upstream));
}

/**
 * Whether to use the document at `documentUrl` as the client. An authorization server that takes such documents may
 * still be unable to fetch this one, so it is asked first if registering is possible instead.
 */
export async function takesDocument(
  metadata: AuthorizationServerMetadata,
  documentUrl: string,
  request: Attempt,
): Promise<boolean> {
  if (metadata.client_id_metadata_document_supported !== true) return false;
  return !metadata.registration_endpoint || !(await refusesClient(metadata, documentUrl, request));
}

interface Attempt {
  readonly serverUrl: string;
  readonly redirectUri: string;
}

/** An authorization endpoint answers an unknown client with an error page, and any other mistake with a redirect. */
async function refusesClient(
  metadata: AuthorizationServerMetadata,
  clientId: string,
  { serverUrl, redirectUri }: Attempt,
): Promise<boolean> {
  const { authorizationUrl } = await startAuthorization(metadata.issuer, {
    metadata,
    clientInformation: { client_id: clientId },
    redirectUrl: redirectUri,
    resource: new URL(serverUrl),
    state: "check",
  });
  authorizationUrl.searchParams.set("prompt", "none");
  const response = await discoveryFetch(serverUrl)(authorizationUrl).catch(() => undefined);
  await response?.body?.cancel();
  return response?.status === 400 || response?.status === 401;
}

async function renewed(upstream: Upstream, found: Discovered, redirectUri: string, before?: Kept): Promise<Kept> {
  const { name, settings } = upstream;
  const { metadata, scopes } = found;
  checkUnmoved(upstream, metadata, before);
  const kept = { origins: originsOf(metadata), redirectUri, checkedAt: Date.now() };
  if (settings.perUser?.oauth?.clientId) return kept;
  const attempt = { serverUrl: settings.url ?? "", redirectUri };
  const client = before?.redirectUri === redirectUri && !hasExpired(before.client) ? before.client : undefined;
  if (before && client && kept.checkedAt - before.checkedAt < recheckMs) return before;
  const documentUrl = clientDocumentUrl(redirectUri.replace(`/connect/${name}/callback`, ""), name);
  if (await takesDocument(metadata, documentUrl, attempt)) return { ...kept, client: { client_id: documentUrl } };
  if (client && client.client_id !== documentUrl && !(await refusesClient(metadata, client.client_id, attempt)))
    return { ...kept, client };
  if (!metadata.registration_endpoint) {
    throw new Error(
      `its authorization server takes neither client ID metadata documents nor registrations; register a client there with the redirect URI ${redirectUri}, and set per_user.oauth.client_id`,
    );
  }
  const registered = await registerClient(metadata.issuer, {
    metadata,
    clientMetadata: clientMetadataFor(redirectUri),
    scope: scopes.join(" ") || undefined,
    fetchFn: discoveryFetch(attempt.serverUrl),
  });
  return { ...kept, client: registered };
}

/** A server must not send people, or a configured client's secret, to another authorization server unnoticed. */
function checkUnmoved({ settings }: Upstream, metadata: AuthorizationServerMetadata, before?: Kept): void {
  if (!before || before.origins === originsOf(metadata)) return;
  const remedy = settings.perUser?.oauth?.issuer ? "authorize_url and token_url" : "issuer";
  throw new Error(
    `its authorization server was ${before.origins}, and is now ${originsOf(metadata)}; if that is right, set ${remedy} in per_user.oauth`,
  );
}

function hasExpired(client: OAuthClientInformationMixed | undefined): boolean {
  return Boolean(client?.client_secret_expires_at && client.client_secret_expires_at * 1000 < Date.now());
}

/** It is given people's tokens, so it counts only at the origin that issued them. */
function revocationEndpointOf(metadata: AuthorizationServerMetadata): string | undefined {
  const url = "revocation_endpoint" in metadata ? metadata.revocation_endpoint : undefined;
  if (typeof url !== "string" || urlProblem(url, metadata.token_endpoint)) return undefined;
  return new URL(url).origin === new URL(metadata.token_endpoint).origin ? url : undefined;
}

function keyOf({ name, store, settings: { url, perUser } }: Upstream): { server: string; target: string } {
  return { server: name, target: store.cipher.digest(JSON.stringify([url, perUser?.oauth?.issuer])) };
}

async function readKept(upstream: Upstream): Promise<Kept | undefined> {
  const { db, cipher } = upstream.store;
  const key = keyOf(upstream);
  const row = await db
    .selectFrom("upstream_clients")
    .select("sealed")
    .where((where) => where.and(key))
    .executeTakeFirst();
  return row?.sealed ? JSON.parse(cipher.open(row.sealed, clientPlace(key.server, key.target))) : undefined;
}

/** Changes what is kept, under a lease, so that of people who connect at once only the first registers a client. */
async function withKept(upstream: Upstream, change: (before?: Kept) => Promise<Kept>): Promise<Kept> {
  const { db, cipher } = upstream.store;
  const key = keyOf(upstream);
  const lease = (): Promise<unknown> => {
    const leased = { leased_until: Date.now() + leaseMs };
    return db
      .insertInto("upstream_clients")
      .values({ ...key, ...leased })
      .onConflict((conflict) =>
        conflict
          .columns(["server", "target"])
          .doUpdateSet(leased)
          .where("upstream_clients.leased_until", "<=", Date.now()),
      )
      .returning("server")
      .executeTakeFirst();
  };
  while (!(await lease())) await sleep(leasePollMs);
  let sealed: string | undefined;
  try {
    const kept = await change(await readKept(upstream));
    sealed = cipher.seal(JSON.stringify(kept), clientPlace(key.server, key.target));
    return kept;
  } finally {
    await db
      .updateTable("upstream_clients")
      .set({ leased_until: 0, sealed })
      .where((where) => where.and(key))
      .execute();
  }
}
