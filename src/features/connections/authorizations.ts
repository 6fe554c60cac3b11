import { randomBytes } from "node:crypto";
import type { StoredCredential } from "../../credentials/accounts/records.ts";
import type { ConfiguredAccounts } from "../../credentials/accounts/source-accounts.ts";
import type { OAuthServer } from "../../credentials/accounts/types.ts";
import type { Store } from "../../store/store.ts";
import { accountFlowPlace } from "../../store/tables/accounts.ts";

const lifeMs = 15 * 60_000;
const maxPerPerson = 10;

/** A signed-in person at one source's connect page. `session` is the secret in their browser's cookie. */
export interface Visit {
  readonly source: ConfiguredAccounts;
  readonly personId: string;
  readonly session: string;
}

interface Flow {
  server: OAuthServer;
  redirectUri: string;
  codeVerifier: string;
}

/** The OAuth authorizations that people have begun. Each ends once, in its own browser, on any replica. */
export class Authorizations {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Returns the authorization server's page. */
  async begin(visit: Visit, redirectUri: string): Promise<URL> {
    const { source, personId } = visit;
    const server = source.oauth?.configured ?? (await source.hooks?.discover?.(redirectUri));
    if (!source.oauth || !server) throw new Error(`${source.name} is not running, so its sign-in page is not known.`);
    const [state, codeVerifier] = [randomBytes(32).toString("base64url"), randomBytes(32).toString("base64url")];
    const client = await source.oauth.clientOf(server);
    const url = await client.authorizationUrl(
      { redirectUri, state, codeVerifier },
      source.settings.perUser.oauth?.params ?? {},
    );
    const { db, cipher } = this.#store;
    const hash = this.#hashOf(visit, state);
    const sealed = cipher.seal(
      JSON.stringify({ server, redirectUri, codeVerifier } satisfies Flow),
      accountFlowPlace(hash),
    );
    const own = db.selectFrom("account_flows").select("hash").where("person_id", "=", personId);
    const newest = own.orderBy("expires_at", "desc").limit(maxPerPerson - 1);
    await db
      .deleteFrom("account_flows")
      .where((is) =>
        is.or([is("expires_at", "<=", Date.now()), is("person_id", "=", personId).and("hash", "not in", newest)]),
      )
      .execute();
    await db
      .insertInto("account_flows")
      .values({ hash, person_id: personId, sealed, expires_at: Date.now() + lifeMs })
      .execute();
    return url;
  }

  /** Trades a callback's code for tokens. Returns nothing unless this visitor began it, lately, and has not ended it. */
  async finish(visit: Visit, query: URLSearchParams): Promise<StoredCredential | undefined> {
    const { db, cipher } = this.#store;
    const state = query.get("state") ?? "";
    const hash = this.#hashOf(visit, state);
    const row = await db.deleteFrom("account_flows").where("hash", "=", hash).returningAll().executeTakeFirst();
    const { oauth } = visit.source;
    if (!oauth || !row || row.expires_at <= Date.now()) return undefined;
    const { server, ...request }: Flow = JSON.parse(cipher.open(row.sealed, accountFlowPlace(hash)));
    const client = await oauth.clientOf(server);
    return { ...(await client.redeem(query, { ...request, state })), server };
  }

  #hashOf({ source, personId, session }: Visit, state: string): string {
    return this.#store.cipher.digest(
      JSON.stringify(["connect", source.name, source.binding, personId, session, state]),
    );
  }
}
