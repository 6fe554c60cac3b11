import { orderedId } from "../../lib/ids.ts";
import { overflowed } from "../../model/destination.ts";
import type { Excerpt } from "../../policy/destinations/sightings.ts";
import { storable } from "../../store/database.ts";
import type { Store } from "../../store/store.ts";
import { type DestinationHistoryRow, historyPlace } from "../../store/tables/destinations.ts";

type Kind = DestinationHistoryRow["kind"];

/** The pieces that a caller first sent at one time. */
export type SentPieces = readonly [at: number, pieces: readonly string[]];

/** What one caller has sent and seen since its last batch. */
export interface Batch {
  readonly owner: string;
  readonly sent: readonly SentPieces[];
  readonly seen: readonly Excerpt[];
}

const dayMs = 86_400_000;
const keepMs: Readonly<Record<Kind, number>> = { seen: dayMs, sent: 30 * dayMs };
/** For each caller and kind, in characters of JSON. */
export const maxHistorySize = 1_000_000;
const maxRows = 200;

/** What each caller's calls sent and saw, in the store. It is written in batches, and bounded for each caller. */
export class History {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Returns the size of what it stored for each batch. */
  async append(batches: readonly Batch[]): Promise<number[]> {
    const now = Date.now();
    const rows = batches.map(({ owner, sent, seen }) => [
      ...(sent.length > 0 ? [this.#rowOf(owner, "sent", sent, now + keepMs.sent)] : []),
      ...(seen.length > 0 ? [this.#rowOf(owner, "seen", seen, now + keepMs.seen)] : []),
    ]);
    const all = rows.flat();
    for (let start = 0; start < all.length; start += maxRows)
      await this.#store.db
        .insertInto("destination_history")
        .values(all.slice(start, start + maxRows))
        .execute();
    return rows.map((own) => own.reduce((sum, { size }) => sum + size, 0));
  }

  /** When a caller first sent each piece. Throws if any of it cannot be read. */
  async sentBy(owner: string): Promise<Map<string, number>> {
    const rows = await this.#rows(this.#store.db, owner, "sent");
    return firstTimes(rows.flatMap((row) => this.#open<SentPieces>(row)));
  }

  /** Oldest first. */
  async seenBy(owner: string): Promise<Excerpt[]> {
    return (await this.#rows(this.#store.db, owner, "seen")).flatMap((row) => this.#open<Excerpt>(row));
  }

  /** Brings a caller's history within its bounds. */
  async trim(owner: string): Promise<void> {
    const { db } = this.#store;
    const newestFirst = await db
      .selectFrom("destination_history")
      .select(["id", "kind", "size"])
      .where("owner", "=", storable(owner))
      .orderBy("id", "desc")
      .execute();
    const firstOver = (wanted: Kind): string | undefined => {
      let total = 0;
      return newestFirst
        .filter(({ kind }) => kind === wanted)
        .find(({ size }, index) => {
          total += size;
          return total > maxHistorySize || index === maxRows;
        })?.id;
    };
    const lastSeen = firstOver("seen");
    if (lastSeen) {
      const seen = db.deleteFrom("destination_history").where("owner", "=", storable(owner)).where("kind", "=", "seen");
      await seen.where("id", "<=", lastSeen).execute();
    }
    if (firstOver("sent")) await this.#compact(owner);
  }

  async prune(): Promise<void> {
    await this.#store.db.deleteFrom("destination_history").where("expires_at", "<=", Date.now()).execute();
  }

  /**
   * Merges what a caller sent into one row for each day of expiry. Dropping a piece would let a planted value through, so
   * what does not fit is replaced by the mark that anything may have been sent.
   */
  #compact(owner: string): Promise<void> {
    return this.#store.db.transaction().execute(async (db) => {
      await this.#store.lock(db, `destination history of ${storable(owner)}`);
      const rows = await this.#rows(db, owner, "sent");
      const entries = rows.map((row) => this.#open<SentPieces>(row));
      const sentAt = firstTimes(entries.flat());
      const lastDay = new Map<string, number>();
      for (const [index, { expires_at }] of rows.entries()) {
        const day = Math.ceil(expires_at / dayMs) * dayMs;
        for (const piece of entries[index]?.flatMap(([, pieces]) => pieces) ?? [])
          lastDay.set(piece, Math.max(day, lastDay.get(piece) ?? 0));
      }
      const days = new Map<number, Map<number, string[]>>();
      // A quarter is left free, or the next batch would bring on another merge.
      let room = maxHistorySize * 0.75;
      for (const [piece, day] of [...lastDay].sort(([, a], [, b]) => b - a)) {
        const byTime = days.get(day) ?? new Map<number, string[]>();
        const at = room > 0 ? (sentAt.get(piece) ?? 0) : 0;
        const pieces = byTime.get(at) ?? [];
        days.set(day, byTime.set(at, pieces));
        pieces.push(room > 0 ? piece : overflowed);
        if (room <= 0) break;
        room -= piece.length + (pieces.length > 1 ? 3 : 23);
      }
      for (const { id } of rows) await db.deleteFrom("destination_history").where("id", "=", id).execute();
      for (const [day, byTime] of days)
        await db
          .insertInto("destination_history")
          .values(this.#rowOf(owner, "sent", [...byTime], day))
          .execute();
    });
  }

  #rows(db: Store["db"], owner: string, kind: Kind): Promise<DestinationHistoryRow[]> {
    return db
      .selectFrom("destination_history")
      .selectAll()
      .where("owner", "=", storable(owner))
      .where("kind", "=", kind)
      .where("expires_at", ">", Date.now())
      .orderBy("id")
      .execute();
  }

  #rowOf(owner: string, kind: Kind, entries: readonly unknown[], expiresAt: number): DestinationHistoryRow {
    const row = { id: orderedId(), owner: storable(owner), kind };
    const json = JSON.stringify(entries);
    return {
      ...row,
      sealed: this.#store.cipher.seal(json, historyPlace(row)),
      size: json.length,
      expires_at: expiresAt,
    };
  }

  #open<Entry>(row: DestinationHistoryRow): Entry[] {
    return JSON.parse(this.#store.cipher.open(row.sealed, historyPlace(row)));
  }
}

function firstTimes(entries: readonly SentPieces[]): Map<string, number> {
  const times = new Map<string, number>();
  for (const [at, pieces] of entries)
    for (const piece of pieces) times.set(piece, Math.min(at, times.get(piece) ?? at));
  return times;
}
