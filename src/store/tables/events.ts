import type { Kysely } from "kysely";

/** An administrative act. */
export interface EventRow {
  /** Sorts by time. */
  id: string;
  at: number;
  /** A person's email, an operator token's name, or the user of the terminal. */
  actor: string;
  actor_id: string | null;
  via: "cli" | "api" | "dashboard" | "slack" | "library" | "gateway";
  /** Such as `token.create`. */
  action: string;
  target: string;
  /** A JSON object, which holds no secret. */
  details: string | null;
}

export interface EventTables {
  events: EventRow;
}

export async function createEventTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("events")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("at", "bigint", (column) => column.notNull())
    .addColumn("actor", "text", (column) => column.notNull())
    .addColumn("actor_id", "text")
    .addColumn("via", "text", (column) => column.notNull())
    .addColumn("action", "text", (column) => column.notNull())
    .addColumn("target", "text", (column) => column.notNull())
    .addColumn("details", "text")
    .execute();
}
