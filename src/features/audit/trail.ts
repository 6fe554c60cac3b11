import { firstIdAt } from "../../lib/ids.ts";
import type { Log } from "../../lib/log.ts";
import { appendToFeed, pruneFeed } from "../../store/feed.ts";
import type { Store } from "../../store/store.ts";
import type { CallRow } from "../../store/tables/audit.ts";
import { GroupCommit } from "./group-commit.ts";
import { CallInserts, endRow, keepRow } from "./inserts.ts";
import { addToTotals, pruneTotals } from "./totals.ts";

const batchMs = 200;
const retryMs = 1000;
const flushTimeoutMs = 2000;
/** The most rows in one transaction, so that none holds the event loop for long. This many are written without delay. */
const fullBatch = 1000;
const maxWaiting = 20_000;
/** While a process has unfinished rows, it tells followers this often that it is alive. */
export const heartbeatMs = 5000;

/** Writes audit rows: a write's first row before it runs, and every call's last in batches, a few times a second. */
export class AuditTrail {
  readonly #store: Store;
  readonly #log: Log;
  readonly #ahead: GroupCommit<CallRow>;
  readonly #firstRows = new CallInserts(keepRow);
  readonly #lastRows = new CallInserts(endRow);
  /** The ids of the rows that were written ahead, until their calls end. */
  readonly #unfinished = new Set<string>();
  #heartbeat?: NodeJS.Timeout;
  #rows: CallRow[] = [];
  /** How many of the queued rows are being written. */
  #inHand = 0;
  #lastPass: Promise<void> = Promise.resolve();
  #nextPass?: Promise<void>;
  #timer?: NodeJS.Timeout;
  #isFailing = false;
  #isClosed = false;
  #dropped = 0;

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
    this.#ahead = new GroupCommit((rows) => this.#watched(this.#firstRows.run(store.db, rows)));
  }

  /** How many rows wait to be written. */
  get backlog(): number {
    return this.#rows.length + this.#inHand;
  }

  /** Whether the last write failed. */
  get isFailing(): boolean {
    return this.#isFailing;
  }

  /** Whether the store has been down so long that no more rows can wait. Calls are then refused. */
  get isFull(): boolean {
    return this.#isFailing && this.backlog >= maxWaiting;
  }

  /** Puts the row of a call that is about to run on disk. */
  writeAhead(row: CallRow): Promise<void> {
    this.#unfinished.add(row.id);
    this.#heartbeat ??= setInterval(() => this.#beat(), heartbeatMs).unref();
    return this.#ahead.add(row);
  }

  /** Queues the row of a call that has ended. It replaces one that was written ahead. */
  record(row: CallRow): void {
    if (this.#unfinished.size > 0) this.#unfinished.delete(row.id);
    // A call that began before the backlog filled still gets its row. Their number is bounded.
    if (this.isFull && row.code !== null) this.#dropped++;
    else if (this.#rows.push(row) === fullBatch && !this.#isFailing) setImmediate(() => void this.#writeQueued());
    else this.#flushLater();
  }

  /**
   * Writes all that is queued, for those who are about to read the trail. It does not reject, and does not wait long for
   * a store that is locked: rows that could not be written stay queued.
   */
  flush(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, flushTimeoutMs);
      void this.#writeQueued().then(() => resolve(clearTimeout(timer)));
    });
  }

  /** Deletes the calls and events from before a time, a few thousand at once so that others can use the store between. */
  async prune(before: number): Promise<void> {
    const { db } = this.#store;
    for (const table of ["calls", "events"] as const) {
      const oldest = db.selectFrom(table).select("id").where("id", "<", firstIdAt(before)).orderBy("id").limit(2000);
      while (
        !this.#isClosed &&
        (await db.deleteFrom(table).where("id", "in", oldest).executeTakeFirst()).numDeletedRows
      ) {
        await new Promise(setImmediate);
      }
    }
    await pruneFeed(db, () => !this.#isClosed);
    await pruneTotals(this.#store, before, () => !this.#isClosed);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#heartbeat);
    await this.#writeQueued();
    const lost = this.backlog + this.#dropped;
    if (lost > 0) this.#log.error(`${lost} audit rows could not be written before shutdown.`);
  }

  #beat(): void {
    if (this.#unfinished.size > 0 && !this.#isFailing) appendToFeed(this.#store.db, "calls", []).catch(() => undefined);
  }

  /** The timer keeps the process alive, so a script that never closes its gateway still leaves its rows. */
  #flushLater(): void {
    if (this.#timer || this.#isClosed) return;
    this.#timer = setTimeout(() => void this.#writeQueued(), this.#isFailing ? retryMs : batchMs);
    if (this.#isFailing) this.#timer.unref();
  }

  #writeQueued(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    // All callers share one queued pass, so passes do not pile up when the store hangs.
    this.#nextPass ??= this.#lastPass.then(async () => {
      this.#nextPass = undefined;
      let left = this.#rows.length;
      while (left > 0 && (await this.#writeBatch())) {
        left -= fullBatch;
        if (left > 0) await new Promise(setImmediate);
      }
    });
    this.#lastPass = this.#nextPass;
    return this.#lastPass;
  }

  /** Returns whether the oldest rows were written. */
  async #writeBatch(): Promise<boolean> {
    const rows = this.#rows.splice(0, fullBatch);
    this.#inHand = rows.length;
    try {
      await this.#watched(
        this.#store.db.transaction().execute(async (db) => {
          await this.#lastRows.run(db, rows);
          await addToTotals(db, rows);
          await appendToFeed(
            db,
            "calls",
            rows.map(({ id }) => id),
          );
        }),
      );
      return true;
    } catch {
      this.#rows.unshift(...rows);
      this.#flushLater();
      return false;
    } finally {
      this.#inHand = 0;
    }
  }

  /** Logs the start and the end of an outage, once each. */
  async #watched(writing: Promise<void>): Promise<void> {
    try {
      await writing;
    } catch (err) {
      if (!this.#isFailing)
        this.#log.error({ err }, "The audit trail cannot be written. Writes are refused until it can.");
      this.#isFailing = true;
      throw err;
    }
    if (this.#isFailing)
      this.#log.warn(`The audit trail is being written again. ${this.#dropped} failed calls found no room in it.`);
    [this.#isFailing, this.#dropped] = [false, 0];
  }
}
