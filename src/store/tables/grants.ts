import type { Kysely } from "kysely";

/** Lets one caller's further calls to one tool pass some of its gates. It is deleted when it ends. */
export interface GrantRow {
  id: string;
  /** The request whose approvers gave it. */
  approval_id: string;
  owner: string;
  /** The person whom its caller acts for. */
  person_id: string | null;
  /** JSON: the ids of that person and of the people who gave it. Disabling any of them ends it. */
  people: string;
  tool: string;
  fingerprint: string;
  /** Encrypted JSON: the caller, the gates, the granters and the conditions. */
  terms: string;
  /** Encrypted JSON: the deployment that took the request. */
  deployment: string | null;
  /** Both are null when only time limits it. */
  uses: number | null;
  uses_left: number | null;
  created_at: number;
  expires_at: number;
}

export interface GrantTables {
  approval_grants: GrantRow;
}

export async function createGrantTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("approval_grants")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("approval_id", "text", (column) => column.notNull())
    .addColumn("owner", "text", (column) => column.notNull())
    .addColumn("person_id", "text")
    .addColumn("people", "text", (column) => column.notNull())
    .addColumn("tool", "text", (column) => column.notNull())
    .addColumn("fingerprint", "text", (column) => column.notNull())
    .addColumn("terms", "text", (column) => column.notNull())
    .addColumn("deployment", "text")
    .addColumn("uses", "integer")
    .addColumn("uses_left", "integer")
    .addColumn("created_at", "bigint", (column) => column.notNull())
    .addColumn("expires_at", "bigint", (column) => column.notNull())
    .execute();
  await db.schema.createIndex("approval_grants_by_owner").on("approval_grants").columns(["owner", "tool"]).execute();
}
