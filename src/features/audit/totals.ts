import { setImmediate as nextTurn } from "node:timers/promises";
import { CompiledQuery, type Kysely } from "kysely";
import type { Tables } from "../../store/format.ts";
import type { Store } from "../../store/store.ts";
import type { CallRow, TotalRow } from "../../store/tables/audit.ts";

export const minute = 60_000;
export const hour = 60 * minute;
export const day = 24 * hour;

/** A call that waits for approval has a code, but has not failed. */
export const waitingCode = "APPROVAL_PENDING";

/** How the facts end in the row of a call that only passed another on, as `call_tool` does. The two count as one. */
export const relayedMark = '"relayed":true}';

/** Calls are counted by the minute. Once no range of the overview needs that much detail, their totals are merged. */
const merges = [
  { kinds: ["tool", "code", "latency"], span: minute, into: hour, after: hour },
  { kinds: ["tool"], span: hour, into: day, after: day },
  { kinds: ["code", "latency"], span: hour, into: day, after: 7 * day },
] as const;

const rowsPerUpsert = 50;
const rowsPerMerge = 500;

/** Adds finished calls to the totals, in the transaction that stores them. Pass each call once. */
export function addToTotals(transaction: Kysely<Tables>, rows: readonly CallRow[]): Promise<void> {
  const tally = new Tally(minute);
  for (const { started_at: time, tool, code, duration_ms: ms, facts } of rows) {
    if (ms === null || facts?.endsWith(relayedMark)) continue;
    const failures = code === null || code === waitingCode ? 0 : 1;
    tally.add("tool", time, tool, 1, failures, ms);
    tally.add("latency", time, bandOf(ms), 1, failures, ms);
    if (code !== null) tally.add("code", time, code, 1, failures, ms);
  }
  return tally.write(transaction);
}

/** Merges ageing totals into longer spans, and deletes those that end before a time. It stops early once `isWanted` is false. */
export async function pruneTotals(store: Store, before: number, isWanted: () => boolean = () => true): Promise<void> {
  const now = Date.now();
  for (const { kinds, span, into, after } of merges) {
    for (const kind of kinds) {
      while (isWanted() && (await mergeSome(store, { kind, span, start: now - after - span }, into))) await nextTurn();
    }
  }
  await store.db
    .deleteFrom("call_totals")
    .where("kind", "in", merges[0].kinds)
    .where("span", "in", [minute, hour, day])
    .where("start", "<", before)
    .where((total) => total(total("start", "+", total.ref("span")), "<=", before))
    .execute();
}

/** Moves a few totals from before `start` into longer spans. Returns whether there were any. */
function mergeSome(store: Store, { kind, span, start }: Pick<TotalRow, Place>, into: number): Promise<boolean> {
  return store.db.transaction().execute(async (db) => {
    await store.lock(db, "totals");
    const aged = db.selectFrom("call_totals").where((total) => total.and({ kind, span }).and("start", "<", start));
    const last = await aged.select("start").orderBy("start").limit(1).offset(rowsPerMerge).executeTakeFirst();
    const rows = await db
      .deleteFrom("call_totals")
      .where((total) => total.and({ kind, span }).and("start", "<", last ? last.start + 1 : start))
      .returningAll()
      .execute();
    const tally = new Tally(into);
    for (const row of rows) tally.add(kind, row.start, row.name, row.calls, row.failures, row.duration_ms);
    await tally.write(db);
    return last !== undefined;
  });
}

type Place = "kind" | "span" | "start";

/** Each band of latency is √2 times as wide as the one before, from a quarter of a millisecond up. */
function bandOf(ms: number): string {
  return String(Math.max(-4, Math.ceil(2 * Math.log2(ms))));
}

/** Sums in memory, and then adds the sums to the store's. */
class Tally {
  readonly #span: number;
  readonly #byStart = new Map<number, Record<TotalRow["kind"], Map<string, TotalRow>>>();
  readonly #rows: TotalRow[] = [];

  constructor(span: number) {
    this.#span = span;
  }

  add(kind: TotalRow["kind"], time: number, name: string, calls: number, failures: number, ms: number): void {
    const start = Math.floor(time / this.#span) * this.#span;
    let kinds = this.#byStart.get(start);
    if (!kinds) {
      kinds = { tool: new Map(), code: new Map(), latency: new Map() };
      this.#byStart.set(start, kinds);
    }
    let row = kinds[kind].get(name);
    if (!row) {
      row = { kind, span: this.#span, start, name, calls: 0, failures: 0, duration_ms: 0 };
      kinds[kind].set(name, row);
      this.#rows.push(row);
    }
    row.calls += calls;
    row.failures += failures;
    row.duration_ms += ms;
  }

  /** Every writer takes the rows in one order, so that no two deadlock. */
  async write(db: Kysely<Tables>): Promise<void> {
    const rows = this.#rows.sort(
      (a, b) => a.start - b.start || ((a.kind === b.kind ? a.name < b.name : a.kind < b.kind) ? -1 : 1),
    );
    for (let first = 0; first < rows.length; first += rowsPerUpsert) {
      const some = rows.slice(first, first + rowsPerUpsert);
      const values: unknown[] = [];
      for (const row of some)
        values.push(row.kind, row.span, row.start, row.name, row.calls, row.failures, row.duration_ms);
      await db.executeQuery(CompiledQuery.raw(upsertOf(db, some), values));
    }
  }
}

/** By dialect, then by the number of rows. Building the statement would cost more than running it. */
const upserts = new WeakMap<object, string[]>();

function upsertOf(db: Kysely<Tables>, rows: readonly TotalRow[]): string {
  const { adapter } = db.getExecutor();
  const texts = upserts.get(adapter) ?? [];
  upserts.set(adapter, texts);
  const text =
    texts[rows.length] ??
    db
      .insertInto("call_totals")
      .values(rows)
      .onConflict((conflict) =>
        conflict.columns(["kind", "span", "start", "name"]).doUpdateSet((total) => ({
          calls: total("call_totals.calls", "+", total.ref("excluded.calls")),
          failures: total("call_totals.failures", "+", total.ref("excluded.failures")),
          duration_ms: total("call_totals.duration_ms", "+", total.ref("excluded.duration_ms")),
        })),
      )
      .compile().sql;
  texts[rows.length] = text;
  return text;
}
