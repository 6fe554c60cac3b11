import { realpathSync } from "node:fs";
import { mkdir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Kysely, sql } from "kysely";
import { commandLine } from "../lib/command-line.ts";
import type { Log } from "../lib/log.ts";
import { type Database, inMemory } from "./database.ts";
import type { Tables } from "./format.ts";

export function marksFolderOf(storePath: string): string {
  return `${storePath}.marks`;
}

/**
 * Detects that a store is a copy or a restored backup, in which work that looks open may already have run. The store
 * records its location, which a copy does not share. On SQLite it also counts irreversible steps, and names an empty
 * file beside it after the count, so an older database copied over it is seen to lag.
 */
export class RestoreGuard {
  readonly #database: Database;
  readonly #marks: string | undefined;
  readonly #log: Log;

  constructor(database: Database, url: string, log: Log) {
    this.#database = database;
    this.#marks = database.dialect === "sqlite" && url !== inMemory ? marksFolderOf(realpathSync(url)) : undefined;
    this.#log = log;
  }

  /** If the store was restored, makes its approved calls pending again, flags all open work and ends all grants. */
  async check(): Promise<void> {
    const location = await this.#location();
    // Read before the store's own count, which is always raised first.
    const marked = Math.max(0, ...(await this.#markedGenerations()));
    const stateIn = async (db: Kysely<Tables>): Promise<"same" | "new" | "restored"> => {
      const stored = await db.selectFrom("store_format").selectAll().executeTakeFirstOrThrow();
      if ((stored.generation ?? 0) < marked) return "restored";
      if (stored.location === null) return "new";
      return stored.location === location ? "same" : "restored";
    };
    if ((await stateIn(this.#database.db)) === "same") return;
    const flagged = await this.#database.db.transaction().execute(async (db) => {
      await this.#database.lock(db, "restore");
      const state = await stateIn(db);
      if (state === "same") return 0;
      await db.updateTable("store_format").set({ location, generation: marked }).execute();
      return state === "restored" ? flagOpenWork(db) : 0;
    });
    if (flagged > 0) {
      this.#log.warn(
        `The store was restored or copied, so ${flagged} open requests and agent runs may have run since. None runs without a new approval: see ${commandLine("approvals list")}.`,
      );
    }
  }

  /** Records an irreversible step. Call it before a stored call runs, and after one is withdrawn. */
  async advance(): Promise<void> {
    const marks = this.#marks;
    if (!marks) return;
    const { generation } = await this.#database.db
      .updateTable("store_format")
      .set({ generation: sql`coalesce(generation, 0) + 1` })
      .returning("generation")
      .executeTakeFirstOrThrow();
    await writeFile(join(marks, String(generation)), "");
    const older = (await this.#markedGenerations()).filter((marked) => marked < Number(generation));
    await Promise.all(older.map((marked) => rm(join(marks, String(marked)), { force: true })));
  }

  async #markedGenerations(): Promise<number[]> {
    return this.#marks ? (await readdir(this.#marks)).map(Number).filter(Number.isInteger) : [];
  }

  async #location(): Promise<string> {
    if (this.#database.dialect === "postgres") {
      // Restoring a dump makes the table anew, under another object id.
      const { rows } = await sql`
        select system_identifier::text, current_database(), 'store_format'::regclass::oid::text
        from pg_control_system()`.execute(this.#database.db);
      return Object.values(rows[0] ?? {}).join(" ");
    }
    if (!this.#marks) return inMemory;
    // This file is never written again, so only a copy of it has another inode or time of birth.
    const anchor = join(this.#marks, "anchor");
    await mkdir(this.#marks, { recursive: true, mode: 0o700 });
    await writeFile(anchor, "", { flag: "a" });
    const { ino, birthtimeNs } = await stat(anchor, { bigint: true });
    return `${ino} ${birthtimeNs}`;
  }
}

/** Returns the number of requests and runs that it flagged. */
async function flagOpenWork(db: Kysely<Tables>): Promise<number> {
  const now = Date.now();
  const requests = await db
    .updateTable("approvals")
    .set({
      status: "pending",
      restored_at: now,
      updated_at: now,
      due_at: sql`coalesce(expires_at, due_at)`,
      expires_at: null,
      claim: null,
      decided_at: null,
      decided_by: null,
      decision: null,
      warning: null,
      ballot: null,
      revision: sql`coalesce(revision, 0) + 1`,
    })
    .where((is) =>
      is.or([
        is("status", "in", ["pending", "approved"]),
        is.and([is("status", "=", "running"), is("claim", "is not", null), is("started_at", "is", null)]),
      ]),
    )
    .executeTakeFirst();
  const runs = await db
    .updateTable("agent_runs")
    .set({ restored_at: now, holder: null, due_at: 0 })
    .where("status", "in", ["running", "suspended"])
    .executeTakeFirst();
  // A grant may have been used up or revoked since.
  await db.deleteFrom("approval_grants").execute();
  await db.deleteFrom("servers").execute();
  return Number(requests.numUpdatedRows + runs.numUpdatedRows);
}
