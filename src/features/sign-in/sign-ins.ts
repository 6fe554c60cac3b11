import type { Settings } from "../../config/settings.ts";
import { randomId } from "../../lib/ids.ts";
import type { Store } from "../../store/store.ts";
import { accessTokenPlace, refreshTokenPlace, type SignInRow } from "../../store/tables/sign-ins.ts";

const minuteMs = 60_000;
/** Shorter than the half hour for which Keycloak keeps an idle refresh token. */
const checkEveryMs = 15 * minuteMs;
const retryMs = 2 * minuteMs;
/** Longer than all the requests of one check can take. */
const leaseMs = minuteMs;
/** How long a sign-in lasts when the provider cannot be asked again. The job then has five minutes to end it. */
const unconfirmedMs = 55 * minuteMs;

/** A person's access token at the provider, which is the subject of a token exchange. */
export interface AccessToken {
  token: string;
  issuer: string;
  expiresAt?: number;
}

/** Whether access tokens are worth keeping. */
export function exchangesTokens({ apis, graphql, mcpServers }: Settings): boolean {
  return [...apis, ...graphql, ...mcpServers].some(({ perUser }) => perUser?.tokenExchange);
}

/** People's latest sign-ins, and the leases by which one process at a time spends a refresh token. */
export class SignIns {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Replaces the person's earlier sign-in. A check that is under way loses its lease. */
  async save(
    personId: string,
    method: SignInRow["method"],
    refreshToken?: string,
    access?: AccessToken,
  ): Promise<void> {
    const now = Date.now();
    const sealed = refreshToken ? this.#store.cipher.seal(refreshToken, refreshTokenPlace(personId)) : null;
    const sealed_access = this.#sealAccess(personId, access);
    const row = { method, sealed, sealed_access, confirmed_at: now, due_at: now + checkEveryMs, lease: null };
    await this.#store.db
      .insertInto("sign_ins")
      .values({ person_id: personId, ...row })
      .onConflict((conflict) => conflict.column("person_id").doUpdateSet(row))
      .execute();
  }

  find(personId: string): Promise<SignInRow | undefined> {
    return this.#store.db.selectFrom("sign_ins").selectAll().where("person_id", "=", personId).executeTakeFirst();
  }

  /** The sign-ins that need a check, or may have to end, the longest overdue first. */
  due(hasProvider: boolean): Promise<SignInRow[]> {
    const now = Date.now();
    const query = this.#store.db.selectFrom("sign_ins").selectAll().orderBy("due_at");
    if (!hasProvider)
      return query
        .where("method", "=", "provider")
        .where("confirmed_at", "<=", now - unconfirmedMs)
        .execute();
    return query
      .where((row) =>
        row.or([
          row("method", "=", "invitation"),
          row("sealed", "is", null).and("confirmed_at", "<=", now - unconfirmedMs),
          row("sealed", "is not", null).and("due_at", "<=", now),
          // The clock was set back.
          row("confirmed_at", ">", now + checkEveryMs),
        ]),
      )
      .execute();
  }

  /** Takes the lease on a sign-in, unless another check holds it or has run since `row` was read. */
  async claim(row: SignInRow): Promise<SignInRow | undefined> {
    if (isLeased(row)) return undefined;
    return this.#store.db
      .updateTable("sign_ins")
      .set({ lease: randomId("chk"), due_at: Date.now() + leaseMs })
      .where("person_id", "=", row.person_id)
      .where("due_at", "=", row.due_at)
      .returningAll()
      .executeTakeFirst();
  }

  refreshTokenOf({ person_id, sealed }: SignInRow): string | undefined {
    return sealed ? this.#store.cipher.open(sealed, refreshTokenPlace(person_id)) : undefined;
  }

  /** Returns nothing once it has expired. */
  accessTokenOf({ person_id, sealed_access }: SignInRow): AccessToken | undefined {
    if (!sealed_access) return undefined;
    const access: AccessToken = JSON.parse(this.#store.cipher.open(sealed_access, accessTokenPlace(person_id)));
    return (access.expiresAt ?? Number.POSITIVE_INFINITY) > Date.now() ? access : undefined;
  }

  /** Stores what a refresh gave. With no new refresh token, the old one stays. */
  async rotate(claimed: SignInRow, refreshToken: string | undefined, access?: AccessToken): Promise<void> {
    await this.#update(claimed, {
      ...(refreshToken && { sealed: this.#store.cipher.seal(refreshToken, refreshTokenPlace(claimed.person_id)) }),
      sealed_access: this.#sealAccess(claimed.person_id, access),
    });
  }

  /** Whether the lease still stands. A new sign-in takes it away, and so does disabling the person. */
  async holds(claimed: SignInRow): Promise<boolean> {
    return (await this.find(claimed.person_id))?.lease === claimed.lease;
  }

  async release(claimed: SignInRow, isConfirmed: boolean): Promise<void> {
    const now = Date.now();
    const next = isConfirmed ? { confirmed_at: now, due_at: now + checkEveryMs } : { due_at: now + retryMs };
    await this.#update(claimed, { lease: null, ...next });
  }

  async drop({ person_id, lease }: SignInRow): Promise<void> {
    await this.#store.db.deleteFrom("sign_ins").where("person_id", "=", person_id).where("lease", "=", lease).execute();
  }

  #sealAccess(personId: string, access: AccessToken | undefined): string | null {
    return access ? this.#store.cipher.seal(JSON.stringify(access), accessTokenPlace(personId)) : null;
  }

  async #update({ person_id, lease }: SignInRow, change: Partial<SignInRow>): Promise<void> {
    const query = this.#store.db.updateTable("sign_ins").set(change);
    await query.where("person_id", "=", person_id).where("lease", "=", lease).execute();
  }
}

export function isLeased({ lease, due_at }: SignInRow): boolean {
  // A lease that ends too far ahead was taken before the clock was set back.
  return lease !== null && due_at > Date.now() && due_at <= Date.now() + checkEveryMs;
}

/** Whether the provider's last word is too old to stand by itself, or has a time that cannot be right. */
export function isStale({ confirmed_at }: SignInRow): boolean {
  const ageMs = Date.now() - confirmed_at;
  return ageMs >= unconfirmedMs || ageMs < -checkEveryMs;
}
