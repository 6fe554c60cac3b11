import type { Kysely } from "kysely";

/** The topic on which a change to a person's accounts is published, with the person's id as its key. */
export const accountsTopic = "accounts";

/** One person's account at one source. */
export interface AccountRow {
  source: string;
  person_id: string;
  /** New each time the person connects. */
  id: string;
  /** A hash of where the credential may be sent. Under any other, the account counts as missing. */
  binding: string;
  /**
   * `refused`: the source's last answer was 401, and the credential is still tried. `expired`: its issuer has ended it.
   * `disconnected` keeps a token exchange from starting again by itself.
   */
  status: "connected" | "refused" | "expired" | "disconnected";
  /** The credential as JSON, sealed at `accountPlace`. Null once it is expired or disconnected. */
  sealed: string | null;
  /** How many times its token has been renewed. */
  version: number;
  /** When a token that cannot be renewed ends. */
  ends_at: number | null;
  connected_at: number;
  last_used_at: number | null;
  /** Names the renewal that is under way. */
  lease: string | null;
  /** When its process last showed that it is alive. */
  leased_at: number | null;
}

/** An OAuth authorization that a person has begun. */
export interface AccountFlowRow {
  /** A keyed hash of the state, the browser's session, the person, the source and its binding. */
  hash: string;
  person_id: string;
  /** JSON, sealed at `accountFlowPlace`. */
  sealed: string;
  expires_at: number;
}

export interface AccountTables {
  accounts: AccountRow;
  account_flows: AccountFlowRow;
}

export function accountPlace(row: Pick<AccountRow, "source" | "person_id" | "binding">): string {
  return `accounts/${row.source}/${row.person_id}/${row.binding}`;
}

export function accountFlowPlace(hash: string): string {
  return `account_flows/${hash}`;
}

export async function createAccountTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("accounts")
    .addColumn("source", "text", (column) => column.notNull())
    .addColumn("person_id", "text", (column) => column.notNull())
    .addColumn("id", "text", (column) => column.notNull())
    .addColumn("binding", "text", (column) => column.notNull())
    .addColumn("status", "text", (column) => column.notNull())
    .addColumn("sealed", "text")
    .addColumn("version", "bigint", (column) => column.notNull())
    .addColumn("ends_at", "bigint")
    .addColumn("connected_at", "bigint", (column) => column.notNull())
    .addColumn("last_used_at", "bigint")
    .addColumn("lease", "text")
    .addColumn("leased_at", "bigint")
    .addPrimaryKeyConstraint("accounts_key", ["source", "person_id"])
    .execute();
  await db.schema
    .createTable("account_flows")
    .addColumn("hash", "text", (column) => column.primaryKey())
    .addColumn("person_id", "text", (column) => column.notNull())
    .addColumn("sealed", "text", (column) => column.notNull())
    .addColumn("expires_at", "bigint", (column) => column.notNull())
    .execute();
}
