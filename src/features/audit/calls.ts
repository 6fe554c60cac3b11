import { type RawBuilder, sql } from "kysely";
import { firstIdAt } from "../../lib/ids.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { takeTurn } from "../../lib/take-turns.ts";
import { TextSearch } from "../../lib/text-search.ts";
import { errorCodes } from "../../model/errors.ts";
import type { Store } from "../../store/store.ts";
import type { CallRow } from "../../store/tables/audit.ts";
import { type CallerFacts, noCallerFacts } from "./caller-facts.ts";
import { relayedMark, waitingCode } from "./totals.ts";

/** What a filter's `code` may be. `failed` is any error code but `APPROVAL_PENDING`. */
export const codeFilters: readonly string[] = ["ok", "failed", "unfinished", ...errorCodes];

/** A write-ahead row has this code and no duration, until the call ends. */
const firstRowCode = "INTERNAL_ERROR";

/**
 * A row of the audit trail, as the CLI, the admin API and exports give it. Its `code` is `unfinished` while no end is
 * recorded: the call is running, or its process died.
 */
export type CallRecord = Omit<CallRow, "started_at" | "arguments" | "facts"> & {
  /** ISO 8601, in UTC. */
  started_at: string;
  arguments: unknown;
} & CallerFacts &
  JsonObject;

export interface CallFilter {
  /** Words that must all be in the call's id, tool, caller, person, arguments or error, or its request's id. */
  search?: string;
  tool?: string;
  /** A token's name, or another caller's id. */
  caller?: string;
  /** A person's email or id. It matches the calls of their tokens too. */
  person?: string;
  /** One of `codeFilters`. */
  code?: string;
  /** Only what the overview counts: calls that have ended, and did more than pass another on. */
  counted?: boolean;
  parentId?: string;
  runId?: string;
  since?: Date;
  /** Only calls that started before this time. */
  until?: Date;
  /** Only calls older than this id: the last of the page before. */
  before?: string;
}

export interface CallPage {
  calls: CallRecord[];
  /** The `before` of the next page, or null at the end of the trail. */
  next: string | null;
}

/** The maximum rows that one query scans. SQLite blocks the event loop while it runs. */
const windowRows = 4000;
/** Fewer for a text search, which reads each row's arguments. */
const searchWindowRows = 1000;
const rowsPerRead = 250;

/** Reads the audit trail. */
export class CallLog {
  readonly #store: Store;
  readonly #personId: string | undefined;
  readonly #secrets: Secrets | undefined;

  /**
   * With `personId`, it reads as if the trail held only that person's calls. A search does not find `secrets`, even in
   * a row that was written before they were known.
   */
  constructor(store: Store, personId?: string, secrets?: Secrets) {
    this.#secrets = secrets;
    this.#store = store;
    this.#personId = personId;
  }

  /** Newest first. */
  async list(filter: CallFilter = {}, limit: number = 50): Promise<CallRecord[]> {
    return (await this.page(filter, limit)).calls;
  }

  /** Newest first. After `budgetMs` it returns what it has found, possibly nothing, with `next`. */
  async page(filter: CallFilter, limit: number, budgetMs: number = Number.POSITIVE_INFINITY): Promise<CallPage> {
    const deadline = performance.now() + budgetMs;
    const calls: CallRecord[] = [];
    for (let { before } = filter; ; await takeTurn()) {
      const found = await this.#window({ ...filter, before }, Math.min(limit - calls.length, rowsPerRead));
      calls.push(...found.calls);
      if (found.next === null || calls.length >= limit || performance.now() > deadline) return { ...found, calls };
      before = found.next;
    }
  }

  /** Every match, newest first, a page at a time. */
  async *all(filter: CallFilter = {}): AsyncGenerator<CallRecord> {
    for (let { before } = filter; ; await takeTurn()) {
      const { calls, next } = await this.#window({ ...filter, before }, rowsPerRead);
      yield* calls;
      if (next === null) return;
      before = next;
    }
  }

  /** The matches among these ids, newest first. Give no more than a few hundred. */
  async among(ids: readonly string[], filter: CallFilter): Promise<CallRecord[]> {
    return (await this.#window(filter, ids.length, ids)).calls;
  }

  async hasAny(): Promise<boolean> {
    const calls = this.#store.db.selectFrom("calls").select("id").limit(1);
    const own = this.#personId === undefined ? calls : calls.where("person_id", "=", this.#personId);
    return (await own.executeTakeFirst()) !== undefined;
  }

  /** One call, with the calls that it made, oldest first. */
  async get(id: string): Promise<(CallRecord & { nested: CallRecord[] }) | undefined> {
    const row = await this.#store.db.selectFrom("calls").selectAll().where("id", "=", id).executeTakeFirst();
    if (!row || (this.#personId !== undefined && row.person_id !== this.#personId)) return undefined;
    return { ...toRecord(row), nested: (await this.list({ parentId: id }, 1000)).reverse() };
  }

  /** The people whose calls to read, or `undefined` for all calls. Several people may have had one email. */
  async #personIds(emailOrId: string | undefined): Promise<string[] | undefined> {
    const own = this.#personId;
    if (emailOrId === undefined) return own === undefined ? undefined : [own];
    const people = await this.#store.db
      .selectFrom("people")
      .select("id")
      .where((person) => person.or([person("email", "=", emailOrId.toLowerCase()), person("id", "=", emailOrId)]))
      .execute();
    return people.map(({ id }) => id).filter((id) => own === undefined || id === own);
  }

  /** Walks one index for at most `windowRows`, and tests the rest of the filter on the rows that it passes. */
  async #window(filter: CallFilter, limit: number, ids?: readonly string[]): Promise<CallPage> {
    const { tool, caller, code, parentId, runId, since, until, before } = filter;
    const search = filter.search?.trim() ? new TextSearch(filter.search, this.#secrets) : undefined;
    const personIds = await this.#personIds(filter.person);
    if (personIds?.length === 0) return { calls: [], next: null };
    const isClass = code === "ok" || code === "failed";
    const keys = [
      ["parent_id", parentId],
      ["run_id", runId],
      ["person_id", personIds?.length === 1 ? personIds[0] : undefined],
      ["code", isClass ? undefined : code === "unfinished" ? firstRowCode : code],
    ] as const;
    const [indexed, ...others] = keys.filter(([, value]) => value !== undefined);

    let walk = this.#store.db.selectFrom("calls").orderBy("id", "desc");
    if (indexed) walk = walk.where(indexed[0], "=", indexed[1] ?? null);
    if (ids) walk = walk.where("id", "in", ids);
    // Given two upper bounds, SQLite would seek to one of them only.
    const [end] = [before, until && firstIdAt(until.getTime())].filter((id) => id !== undefined).sort();
    if (end !== undefined) walk = walk.where("id", "<", end);
    const first = since ? firstIdAt(since.getTime()) : "";
    const edge = await walk
      .select("id")
      .where("id", ">=", first)
      .limit(1)
      .offset(search ? searchWindowRows : windowRows)
      .executeTakeFirst();

    const readLimit = search ? Math.max(limit, rowsPerRead) : limit;
    let query = walk
      .selectAll()
      .where("id", ">=", edge?.id ?? first)
      .limit(readLimit + 1);
    // Wrapping a column in an expression stops the query planner from switching to its index.
    const unindexed = (column: keyof CallRow): RawBuilder<string> => sql`coalesce(${sql.ref(column)}, '')`;
    for (const [column, value] of [...others, ["tool", tool], ["caller", caller]] as const) {
      if (value !== undefined) query = query.where(unindexed(column), "=", value);
    }
    if (personIds && personIds.length > 1) query = query.where(unindexed("person_id"), "in", personIds);
    if (code === "ok") query = query.where(unindexed("code"), "=", "");
    if (code === "failed") query = query.where(unindexed("code"), "not in", ["", waitingCode]);
    if (code !== undefined) query = query.where("duration_ms", code === "unfinished" ? "is" : "is not", null);
    if (filter.counted)
      query = query.where("duration_ms", "is not", null).where(unindexed("facts"), "not like", `%${relayedMark}`);

    // The database drops the rows that cannot match. It cannot decide, since it sees JSON and folds only ASCII.
    const text = sql`lower(id || tool || caller || arguments || coalesce(facts, ''))`;
    for (const fragment of search?.fragments.slice(0, 3) ?? []) query = query.where(text, "like", `%${fragment}%`);

    const rows = await query.execute();
    const read = rows.slice(0, readLimit).map(toRecord);
    const found = search ? read.filter((call) => matches(search, call)) : read;
    const last = found.length > limit ? found[limit - 1] : rows.length > readLimit ? read.at(-1) : edge;
    return { calls: found.slice(0, limit), next: last?.id ?? null };
  }
}

/** The stored arguments are redacted already. */
function matches(search: TextSearch, call: CallRecord): boolean {
  return search.matches([call.id, call.approval_id], [call.tool, call.caller, call.person, call.arguments, call.error]);
}

function toRecord({ facts, ...row }: CallRow): CallRecord {
  return {
    ...row,
    ...noCallerFacts,
    code: row.duration_ms === null ? "unfinished" : row.code,
    started_at: new Date(row.started_at).toISOString(),
    arguments: JSON.parse(row.arguments),
    ...JSON.parse(facts ?? "{}"),
  };
}
