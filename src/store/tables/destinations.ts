import type { Kysely } from "kysely";

/** A destination that one caller has come to know. */
export interface DestinationRow {
  /** A keyed hash of the caller and the address. */
  id: string;
  /** The caller's kind and id. */
  owner: string;
  /** The caller's name. */
  caller: string;
  reason: "approved" | "vouched";
  /** The tool whose call was approved, or whose result vouched. */
  tool: string;
  /** The address, encrypted. */
  sealed: string;
  at: number;
  expires_at: number;
}

/** A batch of what one caller's calls sent, or of the addresses and links that their results held. */
export interface DestinationHistoryRow {
  /** Sorts by time. */
  id: string;
  owner: string;
  kind: "sent" | "seen";
  /** JSON, encrypted. */
  sealed: string;
  /** The length of that JSON. */
  size: number;
  expires_at: number;
}

export interface DestinationTables {
  destinations: DestinationRow;
  destination_history: DestinationHistoryRow;
}

export function destinationPlace(id: string): string {
  return `destination ${id}`;
}

export function historyPlace({ id, owner, kind }: Pick<DestinationHistoryRow, "id" | "owner" | "kind">): string {
  return `${kind} ${id} of ${owner}`;
}

export async function createDestinationTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("destinations")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("owner", "text", (column) => column.notNull())
    .addColumn("caller", "text", (column) => column.notNull())
    .addColumn("reason", "text", (column) => column.notNull())
    .addColumn("tool", "text", (column) => column.notNull())
    .addColumn("at", "bigint", (column) => column.notNull())
    .addColumn("expires_at", "bigint", (column) => column.notNull())
    .addColumn("sealed", "text", (column) => column.notNull())
    .execute();
  await db.schema.createIndex("destinations_by_owner").on("destinations").columns(["owner", "reason", "at"]).execute();
  await db.schema.createIndex("destinations_by_time").on("destinations").columns(["at", "id"]).execute();
  await db.schema
    .createTable("destination_history")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("owner", "text", (column) => column.notNull())
    .addColumn("kind", "text", (column) => column.notNull())
    .addColumn("size", "integer", (column) => column.notNull())
    .addColumn("expires_at", "bigint", (column) => column.notNull())
    .addColumn("sealed", "text", (column) => column.notNull())
    .execute();
  await db.schema
    .createIndex("destination_history_by_owner")
    .on("destination_history")
    .columns(["owner", "kind", "id"])
    .execute();
}
