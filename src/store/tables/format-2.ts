import { type Kysely, sql } from "kysely";

const addedColumns = {
  approvals: {
    deployment: "text",
    warning: "text",
    preview: "text",
    restored_at: "bigint",
    claim: "text",
    ballot: "text",
    revision: "integer",
    started_at: "bigint",
    expires_at: "bigint",
    person_id: "text",
  },
  agent_runs: { deployment: "text", warning: "text", restored_at: "bigint", person_id: "text" },
  calls: { person_id: "text" },
  tokens: {
    kind: "text",
    roles: "text",
    owner_id: "text",
    within_owner: "integer",
    tier_is_cap: "integer",
    previous_hash: "text",
    previous_until: "bigint",
  },
  upstream_pins: { announced: "text" },
  changes: { recent_keys: "text" },
  store_format: { location: "text", generation: "bigint", digest_key: "text", next_key_check: "text" },
} as const;

/**
 * Ties requests and runs to their deployment and their person, and adds restore detection, notices of changed tools,
 * tokens' roles, and rotation.
 */
export async function migrateToFormat2(db: Kysely<unknown>): Promise<void> {
  for (const [table, columns] of Object.entries(addedColumns)) {
    for (const [name, type] of Object.entries(columns))
      await db.schema.alterTable(table).addColumn(name, type).execute();
  }
  await sql`update tokens set kind = case when tier is null then 'operator' else 'caller' end`.execute(db);
  await db.schema.createIndex("tokens_by_previous_hash").on("tokens").column("previous_hash").execute();
  // Partial, so that a caller with no person pays for none of them.
  for (const [table, next] of Object.entries({ calls: "id", approvals: "updated_at", agent_runs: "status" })) {
    await db.schema
      .createIndex(`${table}_by_person`)
      .on(table)
      .columns(["person_id", next])
      .where(sql.ref("person_id"), "is not", null)
      .execute();
  }
  await sql`create index approvals_by_decision on approvals ((coalesce(decided_at, updated_at)), id)`.execute(db);
  await db.schema.alterTable("sessions").renameColumn("token_id", "holder_id").execute();
  await db.schema
    .createTable("servers")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("host", "text", (column) => column.notNull())
    .addColumn("pid", "integer", (column) => column.notNull())
    .addColumn("due_at", "bigint", (column) => column.notNull())
    .execute();
  await db.schema
    .createTable("pin_notices")
    .addColumn("id", "text", (column) => column.notNull())
    .addColumn("channel", "text", (column) => column.notNull())
    .addColumn("notice", "text", (column) => column.notNull())
    .addColumn("attempts", "integer", (column) => column.notNull())
    .addColumn("due_at", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("pin_notices_key", ["id", "channel"])
    .execute();
  // A format 1 backup is recognized by its empty `changes` table: a store in use always has rows there.
  await sql`
    update store_format set location = 'backup'
    where not exists (select 1 from changes)
      and (exists (select 1 from approvals) or exists (select 1 from agent_runs))`.execute(db);
}
