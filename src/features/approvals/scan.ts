import { type RawBuilder, sql } from "kysely";
import { takeTurn } from "../../lib/take-turns.ts";
import { ToolError } from "../../model/errors.ts";
import type { Store } from "../../store/store.ts";
import { type ApprovalRow, type ApprovalStatus, decisionTime } from "../../store/tables/approvals.ts";
import { openStatuses } from "./approval.ts";

/** The part of a filter that needs no decrypting. */
export interface RowFilter {
  /**
   * `open` lists the oldest first, `ended` the latest decision first, and `all` the newest first. Default: the
   * narrowest that holds `statuses`, or `open`.
   */
  which?: "open" | "ended" | "all";
  statuses?: readonly ApprovalStatus[];
  /** Only the requests of this person and their tokens. */
  personId?: string;
  tool?: string;
  /** These two limit the time that the list is ordered by. `until` itself is left out. */
  since?: Date;
  until?: Date;
  /** Only those that come after this request in the list: the last of the page before. */
  after?: string;
}

type Key = Pick<ApprovalRow, "id" | "status" | "tool"> & { time: number; bytes: number };

/** How much one step reads. SQLite and decryption both block the event loop. */
const keysPerRead = 500;
const rowsPerRead = 50;
const bytesPerRead = 1_000_000;

/** The rows that match, in the list's order. It lets other work go on between its steps, and stops once `signal` aborts. */
export async function* scanRows({ db }: Store, filter: RowFilter, signal?: AbortSignal): AsyncGenerator<ApprovalRow> {
  const { which = groupOf(filter.statuses), statuses, personId, tool, since, until, after } = filter;
  const time: RawBuilder<number> = which === "ended" ? decisionTime : sql`created_at`;
  const [order, beyond] = which === "open" ? (["asc", ">"] as const) : (["desc", "<"] as const);
  const fits = (row: Pick<Key, "status" | "tool">): boolean =>
    (which === "all" || openStatuses.includes(row.status) === (which === "open")) &&
    (statuses?.includes(row.status) ?? true) &&
    (tool === undefined || row.tool === tool);

  const bytes = sql<number>`octet_length(request) + coalesce(octet_length(outcome), 0)`;
  const visible = db
    .selectFrom("approvals")
    .select(["id", "status", "tool", time.as("time"), bytes.as("bytes")])
    .$if(personId !== undefined, (query) => query.where("person_id", "=", personId ?? null));
  let last = after === undefined ? undefined : await visible.where("id", "=", after).executeTakeFirst();
  if (after !== undefined && !last) throw new ToolError("NOT_FOUND", `There is no approval request "${after}".`);

  for (;;) {
    // The database is given only what an index answers, so that no query reads more rows than it returns.
    let query = visible.orderBy(time, order).orderBy("id", order).limit(keysPerRead);
    if (which === "open") query = query.where("status", "in", openStatuses);
    const from = Math.max(since?.getTime() ?? 0, (order === "asc" && last?.time) || 0);
    const to = Math.min(
      (until?.getTime() ?? Number.MAX_SAFE_INTEGER) - 1,
      order === "desc" && last ? last.time : Number.POSITIVE_INFINITY,
    );
    query = query.where(time, ">=", from).where(time, "<=", to);
    if (last) query = query.where(sql<boolean>`(${time} <> ${last.time} or id ${sql.raw(beyond)} ${last.id})`);
    const keys = await query.execute();

    for (const ids of batchesOf(keys.filter(fits))) {
      const rows = await db.selectFrom("approvals").selectAll().where("id", "in", ids).execute();
      // A request may have been decided since its key was read.
      yield* rows.filter(fits).sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
      await takeTurn();
      if (signal?.aborted) return;
    }
    if (keys.length < keysPerRead) return;
    last = keys.at(-1);
    await takeTurn();
    if (signal?.aborted) return;
  }
}

function groupOf(statuses: readonly ApprovalStatus[] = []): RowFilter["which"] {
  const open = statuses.filter((status) => openStatuses.includes(status));
  return open.length === statuses.length ? "open" : open.length === 0 ? "ended" : "all";
}

function* batchesOf(keys: readonly Key[]): Generator<string[]> {
  let ids: string[] = [];
  let bytes = 0;
  for (const key of keys) {
    ids.push(key.id);
    bytes += key.bytes;
    if (ids.length < rowsPerRead && bytes < bytesPerRead) continue;
    yield ids;
    [ids, bytes] = [[], 0];
  }
  if (ids.length > 0) yield ids;
}
