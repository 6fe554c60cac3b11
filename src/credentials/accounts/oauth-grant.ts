import type { PerUserSettings } from "../../config/sections/per-user.ts";
import type { Egress } from "../../isolation/egress/egress.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import type { OAuthClient } from "./oauth-client.ts";
import type { StoredCredential } from "./records.ts";
import type { Grant } from "./renewal.ts";
import { TokenError } from "./tokens.ts";
import type { OAuthServer } from "./types.ts";

type OAuthSettings = NonNullable<PerUserSettings["oauth"]>;

/** The tokens of a source with `per_user.oauth`. */
export class OAuthGrant implements Grant {
  readonly #settings: OAuthSettings;
  readonly #parts: { readonly egress: Egress; readonly log: Log };

  constructor(settings: OAuthSettings, parts: { readonly egress: Egress; readonly log: Log }) {
    this.#settings = settings;
    this.#parts = parts;
  }

  /** The server that the config gives, unless it is to be discovered. The client's secret stays in the config. */
  get configured(): OAuthServer | undefined {
    const { issuer, authorizeUrl, tokenUrl, revokeUrl, clientId, clientAuth, scopes } = this.#settings;
    if (!authorizeUrl || !tokenUrl || !clientId) return undefined;
    return { issuer, authorizeUrl, tokenUrl, revokeUrl, clientId, clientAuth, scopes };
  }

  /** A client for the server that issued an account's tokens, with what the config has changed within that server. */
  async clientOf(issuedBy: OAuthServer): Promise<OAuthClient> {
    const { clientId, clientSecret, revokeUrl } = this.#settings;
    const server = this.configured ?? issuedBy;
    const origins = [issuedBy.tokenUrl, issuedBy.revokeUrl ?? issuedBy.tokenUrl].map((url) => new URL(url).origin);
    const { OAuthClient } = await import("./oauth-client.ts");
    const current = {
      ...server,
      clientSecret: server.clientId === clientId ? clientSecret : server.clientSecret,
      revokeUrl: revokeUrl && origins.includes(new URL(revokeUrl).origin) ? revokeUrl : issuedBy.revokeUrl,
    };
    return new OAuthClient(current, this.#parts.egress);
  }

  async renew(_personId: string, { server, refreshToken }: StoredCredential): Promise<StoredCredential | undefined> {
    if (!server || !refreshToken) return undefined;
    try {
      return { ...(await (await this.clientOf(server)).refresh(refreshToken)), server };
    } catch (error) {
      // A client that Toolkeep registered by itself is replaced when the person connects again.
      const isLost = error instanceof TokenError && error.reason === "client" && !this.#settings.clientId;
      if (isLost || (error instanceof TokenError && error.reason === "ended")) return undefined;
      throw error;
    }
  }

  async revoke({ server, refreshToken, values }: StoredCredential): Promise<void> {
    if (!server || !(server.revokeUrl ?? this.#settings.revokeUrl)) return;
    const client = await this.clientOf(server);
    const requests = [client.revoke(values.token ?? "", "access_token")];
    if (refreshToken) requests.push(client.revoke(refreshToken, "refresh_token"));
    for (const request of await Promise.allSettled(requests)) {
      if (request.status === "fulfilled") continue;
      const host = new URL(server.tokenUrl).host;
      this.#parts.log.warn(`A disconnected token could not be revoked at ${host}: ${messageOf(request.reason)}.`);
    }
  }
}
