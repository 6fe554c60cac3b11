import type { CompiledQuery, Kysely, Nullable, Updateable, UpdateQueryBuilder, UpdateResult } from "kysely";
import { labelOf, type Person } from "../../identity/people.ts";
import { randomId } from "../../lib/ids.ts";
import { type Actor, gatewayActor, recordEvent } from "../../store/events.ts";
import type { Tables } from "../../store/format.ts";
import type { Store } from "../../store/store.ts";
import { type AccountRow, accountPlace, accountsTopic } from "../../store/tables/accounts.ts";
import type { PersonRow } from "../../store/tables/people.ts";
import type { OAuthServer } from "./types.ts";

/** What an account's row holds sealed. */
export interface StoredCredential {
  readonly values: Readonly<Record<string, string>>;
  readonly refreshToken?: string;
  /** When to renew the token, which is a little before it expires. */
  readonly renewAt?: number;
  /** Who issued the token. */
  readonly server?: OAuthServer;
}

export type AccountState = "connected" | "missing" | "expired";

/** What the store has on a person and one source. */
export interface Found {
  readonly personStatus: Person["status"];
  readonly row?: AccountRow;
}

type JoinedRow = Nullable<AccountRow> & Pick<PersonRow, "disabled_at" | "lapsed_at">;

/** What an account's row means for a source whose binding is now `binding`. */
export function stateOf(row: AccountRow | undefined, binding: string | undefined): AccountState {
  if (!row || row.binding !== binding || row.status === "disconnected") return "missing";
  return row.status === "connected" && (row.ends_at === null || row.ends_at > Date.now()) ? "connected" : "expired";
}

/** One source's rows. A change that follows from a row applies only if that row is still the current one. */
export class AccountRecords {
  readonly #store: Store;
  readonly #source: string;
  /** Compiled once, since it runs twice a second for each active person. It takes the source and the person's id. */
  readonly #findQuery: CompiledQuery<JoinedRow>;

  constructor(store: Store, source: string) {
    this.#store = store;
    this.#source = source;
    this.#findQuery = store.db
      .selectFrom("people")
      .leftJoin("accounts", (join) => join.onRef("person_id", "=", "people.id").on("source", "=", source))
      .selectAll("accounts")
      .select(["disabled_at", "lapsed_at"])
      .where("people.id", "=", "")
      .compile();
  }

  async find(personId: string): Promise<Found> {
    const { rows } = await this.#store.db.executeQuery<JoinedRow>({
      ...this.#findQuery,
      parameters: [this.#source, personId],
    });
    const [found] = rows;
    if (!found || found.disabled_at !== null) return { personStatus: "disabled" };
    const personStatus = found.lapsed_at === null ? "active" : "lapsed";
    return { personStatus, row: found.id === null ? undefined : (found as AccountRow) };
  }

  /** Returns nothing for a row that has no credential, or that was altered or moved. */
  open(row: AccountRow): StoredCredential | undefined {
    try {
      return row.sealed === null ? undefined : JSON.parse(this.#store.cipher.open(row.sealed, accountPlace(row)));
    } catch {
      return undefined;
    }
  }

  /** Gives a person a new account, in place of any that they had. */
  async connect(person: Person, binding: string, credential: StoredCredential, by: Actor): Promise<void> {
    await this.#change(person.id, async (db) => {
      await this.#put(db, this.#newRow(person.id, binding, credential));
      await this.#record(db, by, "connection.set", person);
    });
  }

  /** Adds an account that needs no step of the person's, unless they have a row. */
  async connectUnasked(personId: string, binding: string, credential: StoredCredential): Promise<void> {
    const insert = this.#store.db.insertInto("accounts").values(this.#newRow(personId, binding, credential));
    await insert.onConflict((conflict) => conflict.doNothing()).execute();
  }

  /** Deletes a person's account, and returns its row. With `keepsOut`, a row remains that stops `connectUnasked`. */
  disconnect(person: Person, by: Actor, keepsOut: boolean): Promise<AccountRow | undefined> {
    return this.#change(person.id, async (db) => {
      const mine = db.deleteFrom("accounts").where((is) => is.and({ source: this.#source, person_id: person.id }));
      const row = await mine.returningAll().executeTakeFirst();
      if (keepsOut) await this.#put(db, { ...this.#newRow(person.id, ""), status: "disconnected" });
      if (row ? row.status !== "disconnected" : keepsOut) await this.#record(db, by, "connection.revoke", person);
      return row;
    });
  }

  /** Takes the lease on renewing a row's token, unless the lease or the token has changed since the row was read. */
  async claim(row: AccountRow, lease: string): Promise<boolean> {
    const { numUpdatedRows } = await this.#update(row, { lease, leased_at: Date.now() })
      .where("lease", row.lease === null ? "is" : "=", row.lease)
      .where("leased_at", row.leased_at === null ? "is" : "=", row.leased_at)
      .where("sealed", "is not", null)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0n;
  }

  async extend(row: AccountRow, lease: string): Promise<void> {
    await this.#update(row, { leased_at: Date.now() }).where("lease", "=", lease).execute();
  }

  async release(row: AccountRow, lease: string): Promise<void> {
    await this.#update(row, { lease: null, leased_at: null }).where("lease", "=", lease).execute();
  }

  /**
   * Stores a renewed token, and ends the lease. It does so even if the lease was lost, since the old refresh token is
   * spent. Returns false if the account has been replaced or disconnected.
   */
  async saveRenewed(row: AccountRow, credential: StoredCredential): Promise<boolean> {
    const renewed = { ...this.#sealed(row, credential), version: row.version + 1, lease: null, leased_at: null };
    const { numUpdatedRows } = await this.#update(row, { ...renewed, status: "connected" }).executeTakeFirstOrThrow();
    if (row.status !== "connected") await this.#store.changes.publish(accountsTopic, [row.person_id]);
    return numUpdatedRows > 0n;
  }

  /** Erases a credential that its issuer has ended. */
  expire(row: AccountRow): Promise<void> {
    return this.#change(row.person_id, async (db) => {
      const ended = await this.#update(row, { status: "expired", sealed: null }, db).executeTakeFirstOrThrow();
      const person = await db.selectFrom("people").selectAll().where("id", "=", row.person_id).executeTakeFirst();
      if (person && ended.numUpdatedRows > 0n) await this.#record(db, gatewayActor, "connection.expire", person);
    });
  }

  /** Notes whether the source takes a credential. */
  mark(row: AccountRow, status: "connected" | "refused"): Promise<void> {
    return this.#change(row.person_id, async (db) => {
      await this.#update(row, { status }, db).where("sealed", "is not", null).execute();
    });
  }

  async markUsed(personIds: readonly string[]): Promise<void> {
    const query = this.#store.db.updateTable("accounts").set({ last_used_at: Date.now() });
    await query.where("source", "=", this.#source).where("person_id", "in", personIds).execute();
  }

  #update(
    { source, person_id, id, version }: AccountRow,
    change: Updateable<AccountRow>,
    db: Kysely<Tables> = this.#store.db,
  ): UpdateQueryBuilder<Tables, "accounts", "accounts", UpdateResult> {
    return db
      .updateTable("accounts")
      .set(change)
      .where((is) => is.and({ source, person_id, id, version }));
  }

  async #put(db: Kysely<Tables>, row: AccountRow): Promise<void> {
    const insert = db.insertInto("accounts").values(row);
    await insert.onConflict((conflict) => conflict.columns(["source", "person_id"]).doUpdateSet(row)).execute();
  }

  #newRow(person_id: string, binding: string, credential?: StoredCredential): AccountRow {
    const key = { source: this.#source, person_id, binding };
    return {
      ...key,
      ...(credential ? this.#sealed(key, credential) : { sealed: null, ends_at: null }),
      id: randomId("acc"),
      status: "connected",
      version: 0,
      connected_at: Date.now(),
      last_used_at: null,
      lease: null,
      leased_at: null,
    };
  }

  #sealed(
    key: Parameters<typeof accountPlace>[0],
    credential: StoredCredential,
  ): Pick<AccountRow, "sealed" | "ends_at"> {
    const { server, refreshToken, renewAt = null } = credential;
    const sealed = this.#store.cipher.seal(JSON.stringify(credential), accountPlace(key));
    return { sealed, ends_at: server && !refreshToken ? renewAt : null };
  }

  #record(db: Kysely<Tables>, by: Actor, action: string, person: Parameters<typeof labelOf>[0]): Promise<void> {
    const details = { source: this.#source, person: person.id };
    return recordEvent(db, by, action, `${this.#source}:${labelOf(person)}`, details);
  }

  async #change<Value>(personId: string, change: (db: Kysely<Tables>) => Promise<Value>): Promise<Value> {
    const value = await this.#store.db.transaction().execute(change);
    await this.#store.changes.publish(accountsTopic, [personId]);
    return value;
  }
}
