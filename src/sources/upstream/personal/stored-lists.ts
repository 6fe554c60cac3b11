import type { Store } from "../../../store/store.ts";
import { listPlace, type UpstreamPeopleTables } from "../../../store/tables/upstream-people.ts";

export type PersonRow = UpstreamPeopleTables["upstream_people"];

/** An unused list is kept this long, since another process may be about to refer to it. */
const graceMs = 60_000;

/** One server's lists and pins in the store: a row for each person, which names contents that equal people share. */
export class StoredLists {
  readonly #store: Store;
  readonly #server: string;

  constructor(store: Store, server: string) {
    this.#store = store;
    this.#server = server;
  }

  rowOf(personId: string): Promise<PersonRow | undefined> {
    return this.#store.db
      .selectFrom("upstream_people")
      .selectAll()
      .where("server", "=", this.#server)
      .where("person_id", "=", personId)
      .executeTakeFirst();
  }

  /** The digests of the different lists that people have under these settings, the most common first. */
  async commonest(target: string, limit: number): Promise<string[]> {
    const rows = await this.#store.db
      .selectFrom("upstream_people")
      .select("offered")
      .where("server", "=", this.#server)
      .where("target", "=", target)
      .groupBy("offered")
      .orderBy(({ fn }) => fn.countAll(), "desc")
      .limit(limit)
      .execute();
    return rows.map(({ offered }) => offered);
  }

  async contents<Value>(digest: string): Promise<Value | undefined> {
    const row = await this.#store.db
      .selectFrom("upstream_lists")
      .select("sealed")
      .where("server", "=", this.#server)
      .where("digest", "=", digest)
      .executeTakeFirst();
    return row && JSON.parse(this.#store.cipher.open(row.sealed, listPlace(this.#server, digest)));
  }

  /** Replaces a person's row. `contents` is the JSON that it names, by digest. */
  async write(row: PersonRow, before: PersonRow | undefined, contents: Record<string, string>): Promise<void> {
    const { db, cipher } = this.#store;
    const fresh = Object.entries(contents).filter(([digest]) => ![before?.offered, before?.accepted].includes(digest));
    const used = { used_at: Date.now() };
    for (const [digest, json] of fresh) {
      await db
        .insertInto("upstream_lists")
        .values({ server: this.#server, digest, sealed: cipher.seal(json, listPlace(this.#server, digest)), ...used })
        .onConflict((conflict) => conflict.columns(["server", "digest"]).doUpdateSet(used))
        .execute();
    }
    await db
      .insertInto("upstream_people")
      .values(row)
      .onConflict((conflict) => conflict.columns(["server", "person_id"]).doUpdateSet(row))
      .execute();
    if (before && fresh.length > 0) await this.#deleteUnused();
  }

  async #deleteUnused(): Promise<void> {
    await this.#store.db
      .deleteFrom("upstream_lists")
      .where("server", "=", this.#server)
      .where("used_at", "<", Date.now() - graceMs)
      .where(({ and, not, exists, selectFrom }) =>
        and(
          (["offered", "accepted"] as const).map((column) =>
            not(
              exists(
                selectFrom("upstream_people as people")
                  .select("people.person_id")
                  .where("people.server", "=", this.#server)
                  .whereRef(`people.${column}`, "=", "upstream_lists.digest"),
              ),
            ),
          ),
        ),
      )
      .execute();
  }
}
