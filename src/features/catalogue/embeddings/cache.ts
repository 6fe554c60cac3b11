import { takeTurn } from "../../../lib/take-turns.ts";
import { rowsPerPage } from "../../../store/database.ts";
import type { Store } from "../../../store/store.ts";
import { embeddingPlace } from "../../../store/tables/embeddings.ts";
import { type Vector, vectorOf } from "./vector.ts";

/** How often a row that is in use is marked so. */
export const refreshMs = 86_400_000;
/** How long one batch may take to embed. */
export const batchTimeoutSeconds = 60;
/** A claim that is older belongs to a process that died. */
const claimMs = 1.5 * batchTimeoutSeconds * 1000;
const keepMs = 30 * refreshMs;

/** The embeddings in the store, which replicas and later starts share. Each method takes at least one id. */
export class EmbeddingCache {
  readonly #store: Store;
  readonly #maxRows: number;

  constructor(store: Store, maxRows: number = 50_000) {
    this.#maxRows = maxRows;
    this.#store = store;
  }

  /** Gives the vectors that it has, and marks them as used. */
  async read(ids: readonly string[]): Promise<Map<string, Vector>> {
    const { db, cipher } = this.#store;
    const rows = await db.selectFrom("embeddings").selectAll().where("id", "in", ids).execute();
    const filled = rows.flatMap(({ sealed, ...row }) => (sealed === null ? [] : { ...row, sealed }));
    const stale = filled.filter((row) => row.used_at < Date.now() - refreshMs).map(({ id }) => id);
    if (stale.length > 0)
      await db.updateTable("embeddings").set({ used_at: Date.now() }).where("id", "in", stale).execute();
    return new Map(
      filled.map(({ id, sealed }) => {
        const bytes = Buffer.from(cipher.open(sealed, embeddingPlace(id)), "base64");
        return [id, vectorOf(new Int8Array(bytes))];
      }),
    );
  }

  /** Gives those of the ids that this process is to embed. Another has the rest, or has embedded them. */
  async claim(ids: readonly string[]): Promise<string[]> {
    const now = Date.now();
    const rows = await this.#store.db
      .insertInto("embeddings")
      // In one order, so that two processes cannot deadlock.
      .values(ids.toSorted().map((id) => ({ id, sealed: null, used_at: now })))
      .onConflict((conflict) =>
        conflict
          .column("id")
          .doUpdateSet({ used_at: now })
          .where("embeddings.sealed", "is", null)
          .where("embeddings.used_at", "<", now - claimMs),
      )
      .returning("id")
      .execute();
    return rows.map(({ id }) => id);
  }

  async write(vectors: ReadonlyMap<string, Vector>): Promise<void> {
    const { db, cipher } = this.#store;
    const rows = [...vectors.keys()].sort().map((id) => {
      const base64 = Buffer.from((vectors.get(id) as Vector).values).toString("base64");
      return { id, sealed: cipher.seal(base64, embeddingPlace(id)), used_at: Date.now() };
    });
    await db
      .insertInto("embeddings")
      .values(rows)
      .onConflict((conflict) => conflict.column("id").doUpdateSet(({ ref }) => ({ sealed: ref("excluded.sealed") })))
      .execute();
  }

  /** Deletes vectors, or gives up claims. */
  async forget(ids: readonly string[]): Promise<void> {
    await this.#store.db.deleteFrom("embeddings").where("id", "in", ids).execute();
  }

  /** Deletes what has not been used for 30 days, and the least recently used past `maxRows`. */
  async prune(): Promise<void> {
    const all = this.#store.db.selectFrom("embeddings").select("id").limit(rowsPerPage);
    for (const query of [
      all.where("used_at", "<", Date.now() - keepMs),
      all.orderBy("used_at", "desc").offset(this.#maxRows),
    ]) {
      for (let rows = await query.execute(); rows.length > 0; rows = await query.execute()) {
        await this.forget(rows.map(({ id }) => id));
        await takeTurn();
      }
    }
  }
}
