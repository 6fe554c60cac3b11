import { setImmediate as nextTurn } from "node:timers/promises";
import { ToolError } from "../../model/errors.ts";
import { callerKey, callerKinds, type Principal } from "../../model/principal.ts";
import { rowsPerPage, storable } from "../../store/database.ts";
import { type Actor, recordEvent } from "../../store/events.ts";
import type { Store } from "../../store/store.ts";
import { type DestinationRow, destinationPlace } from "../../store/tables/destinations.ts";

type Reason = DestinationRow["reason"];

/** Each reason has its own bound, so that a long list of contacts does not push out what humans approved. */
export const maxKnown: Readonly<Record<Reason, number>> = { approved: 1000, vouched: 5000 };

/** An address to remember. */
export interface Learned {
  readonly key: string;
  /** What operators are shown. */
  readonly value: string;
}

/** A known destination as an operator sees it. Times are ISO 8601. */
export interface DestinationRecord {
  id: string;
  caller: string;
  value: string;
  reason: Reason;
  tool: string;
  at: string;
  expires_at: string;
}

export interface DestinationFilter {
  /** A caller's name or id. */
  caller?: string;
  /** Text in the value, the caller's name or the tool's. */
  q?: string;
  limit?: number;
  offset?: number;
}

/** The destinations that callers have come to know. Nothing is cached, so what one process forgets, all have forgotten. */
export class KnownDestinations {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Why a caller knows each of these keys that it knows. A row that cannot be decrypted counts as absent. */
  async reasonsFor(caller: Principal, keys: readonly string[]): Promise<Map<string, Reason>> {
    const keyById = new Map(keys.map((key) => [this.#idOf(caller, key), key]));
    const known = new Map<string, Reason>();
    for (const ids of pagesOf([...keyById.keys()])) {
      const rows = await this.#store.db
        .selectFrom("destinations")
        .select(["id", "reason", "sealed"])
        .where("id", "in", ids)
        .where("expires_at", ">", Date.now())
        .execute();
      for (const row of rows)
        if (this.#valueOf(row) !== undefined) known.set(keyById.get(row.id) as string, row.reason);
    }
    return known;
  }

  /** Stores addresses, or renews them, and drops the caller's oldest past the bound. */
  async learn(
    caller: Principal,
    learned: readonly Learned[],
    reason: Reason,
    tool: string,
    keepSeconds: number,
  ): Promise<void> {
    if (learned.length === 0) return;
    const { db, cipher } = this.#store;
    const [owner, at] = [storable(callerKey(caller)), Date.now()];
    const shared = { owner, caller: storable(caller.name ?? caller.id), reason, tool, at };
    // In the order of their ids, so that two processes lock rows in the same order.
    const byId = [...new Map(learned.map(({ key, value }) => [this.#idOf(caller, key), value]))].sort();
    for (const page of pagesOf(byId)) {
      const rows = page.map(([id, value]) => ({
        ...shared,
        id,
        sealed: cipher.seal(value, destinationPlace(id)),
        expires_at: Math.ceil(at + keepSeconds * 1000),
      }));
      await db
        .insertInto("destinations")
        .values(rows)
        .onConflict((conflict) =>
          conflict.column("id").doUpdateSet(({ ref }) => ({
            ...shared,
            sealed: ref("excluded.sealed"),
            expires_at: ref("excluded.expires_at"),
          })),
        )
        .execute();
      await nextTurn();
    }
    const surplus = db
      .selectFrom("destinations")
      .select("id")
      .where("owner", "=", owner)
      .where("reason", "=", reason)
      .orderBy("at", "desc")
      .limit(1_000_000)
      .offset(maxKnown[reason]);
    await db.deleteFrom("destinations").where("id", "in", surplus).execute();
  }

  /** Newest first. */
  async list({ caller, q, limit = 100, offset = 0 }: DestinationFilter = {}): Promise<{
    destinations: DestinationRecord[];
    total: number;
  }> {
    const name = caller && storable(caller);
    const live = this.#store.db
      .selectFrom("destinations")
      .where("expires_at", ">", Date.now())
      .$if(Boolean(name), (query) =>
        query.where((row) => row.or([row("caller", "=", `${name}`), row("owner", "in", ownersNamed(`${name}`))])),
      );
    const newest = live.selectAll().orderBy("at", "desc").orderBy("id", "desc");
    if (!q) {
      const { total } = await live.select(({ fn }) => fn.countAll<number>().as("total")).executeTakeFirstOrThrow();
      return {
        destinations: (await newest.limit(limit).offset(offset).execute()).map((row) => this.#recordOf(row)),
        total,
      };
    }
    // Values are encrypted, so a search reads them all.
    const found = { destinations: [] as DestinationRecord[], total: 0 };
    for (let rows = await newest.limit(rowsPerPage).execute(); rows.length > 0; ) {
      for (const record of rows.map((row) => this.#recordOf(row))) {
        if (![record.value, record.caller, record.tool].join("\n").toLowerCase().includes(q.toLowerCase())) continue;
        if (found.total++ >= offset && found.destinations.length < limit) found.destinations.push(record);
      }
      const { at, id } = rows.at(-1) as DestinationRow;
      await nextTurn();
      const older = newest.where(({ eb, refTuple, tuple }) => eb(refTuple("at", "id"), "<", tuple(at, id)));
      rows = await older.limit(rowsPerPage).execute();
    }
    return found;
  }

  /** Forgets one destination. Throws `NOT_FOUND` if there is none with that id. */
  forget(id: string, actor: Actor): Promise<DestinationRecord> {
    return this.#store.db.transaction().execute(async (db) => {
      const row = await db.deleteFrom("destinations").where("id", "=", storable(id)).returningAll().executeTakeFirst();
      if (!row) throw new ToolError("NOT_FOUND", `There is no known destination "${id}".`);
      await recordEvent(db, actor, "destination.forget", id, {
        caller: row.caller,
        reason: row.reason,
        tool: row.tool,
      });
      return this.#recordOf(row);
    });
  }

  /** Forgets by id, or by value for one caller or for all. Returns how many it forgot, and throws `NOT_FOUND` for none. */
  async forgetNamed(wanted: string, caller: string | undefined, actor: Actor): Promise<number> {
    const isId = /^dest_[\da-f]{24}$/.test(wanted);
    const { destinations } = await this.list({ caller, q: isId ? undefined : wanted, limit: isId ? 0 : 1_000_000 });
    const ids = isId
      ? [wanted]
      : destinations.flatMap(({ id, value }) => (value.toLowerCase() === wanted.toLowerCase() ? id : []));
    if (ids.length === 0) throw new ToolError("NOT_FOUND", `There is no known destination "${wanted}".`);
    for (const id of ids) await this.forget(id, actor);
    return ids.length;
  }

  /** Forgets all that the callers of this name, or with these ids, know, the links in their results too. Returns how many destinations that was. */
  forgetCaller(name: string, ids: readonly string[], actor: Actor): Promise<number> {
    return this.#store.db.transaction().execute(async (db) => {
      const named = [name, ...ids].flatMap(ownersNamed);
      const rows = await db
        .deleteFrom("destinations")
        .where((row) => row.or([row("caller", "=", name), row("owner", "in", named)]))
        .returning("owner")
        .execute();
      const owners = [...new Set([...named, ...rows.map(({ owner }) => owner)])];
      await db.deleteFrom("destination_history").where("kind", "=", "seen").where("owner", "in", owners).execute();
      await recordEvent(db, actor, "destination.forget", name, { caller: name, count: rows.length });
      return rows.length;
    });
  }

  async prune(): Promise<void> {
    await this.#store.db.deleteFrom("destinations").where("expires_at", "<=", Date.now()).execute();
  }

  #idOf(caller: Principal, key: string): string {
    return `dest_${this.#store.cipher.digest(JSON.stringify(["destination", callerKey(caller), key])).slice(0, 24)}`;
  }

  #valueOf({ id, sealed }: Pick<DestinationRow, "id" | "sealed">): string | undefined {
    try {
      return this.#store.cipher.open(sealed, destinationPlace(id));
    } catch {
      return undefined;
    }
  }

  #recordOf(row: DestinationRow): DestinationRecord {
    const { id, caller, reason, tool } = row;
    const [at, expires_at] = [row.at, row.expires_at].map((time) => new Date(time).toISOString()) as [string, string];
    return { id, caller, value: this.#valueOf(row) ?? "(unreadable)", reason, tool, at, expires_at };
  }
}

function ownersNamed(id: string): string[] {
  return callerKinds.map((kind) => `${kind}:${id}`);
}

function pagesOf<Item>(items: readonly Item[]): Item[][] {
  const count = Math.ceil(items.length / rowsPerPage);
  return Array.from({ length: count }, (_, page) => items.slice(page * rowsPerPage, (page + 1) * rowsPerPage));
}
