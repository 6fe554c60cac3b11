import { type Kysely, type RawBuilder, sql } from "kysely";

/** The topic under which changes to requests are published. */
export const approvalsTopic = "approvals";

export const approvalStatuses = [
  "pending",
  "approved",
  "running",
  "done",
  "rejected",
  "expired",
  "cancelled",
  "interrupted",
] as const;
export type ApprovalStatus = (typeof approvalStatuses)[number];

/** When an ended request was decided or, if nobody decided it, when it ended. `approvals_by_decision` indexes this. */
export const decisionTime: RawBuilder<number> = sql`coalesce(decided_at, updated_at)`;

export interface ApprovalRow {
  id: string;
  status: ApprovalStatus;
  owner: string;
  /** The person whom its caller acts for. */
  person_id: string | null;
  tool: string;
  /** A hash of the tool's definition and target at the time of the request. */
  fingerprint: string;
  /** A keyed hash of owner, fingerprint and arguments: equal for identical calls. */
  identity: string;
  /** 1 when it can run only within a request of its caller. */
  needs_request: number;
  /** Encrypted JSON: the caller and the arguments as sent. */
  request: string;
  created_at: number;
  updated_at: number;
  /** When an open request expires, or a running one's lease lapses. */
  due_at: number;
  decided_at: number | null;
  decided_by: string | null;
  /** Encrypted JSON: a reason, an answer or edited arguments. */
  decision: string | null;
  /** Encrypted JSON: its present gates and its votes. Null until either changes. */
  ballot: string | null;
  /** How many times the arguments that would run have changed. */
  revision: number | null;
  /** Encrypted. */
  outcome: string | null;
  code: string | null;
  /** The audit row of the run. */
  run_call_id: string | null;
  collected_at: number | null;
  /** Encrypted JSON: the deployment that took it. Null in a request of format 1. */
  deployment: string | null;
  /** Encrypted: why it has not run, or why it is pending again. */
  warning: string | null;
  /** Encrypted JSON: what the call would do. */
  preview: string | null;
  /** When it was found open in a store that had been restored. It may have run before. */
  restored_at: number | null;
  /** The id of the claim under which a process runs it. */
  claim: string | null;
  /** Set just before the handler is called. A claimed request without it has not begun. */
  started_at: number | null;
  /** The request's expiry, while `due_at` holds a lease. */
  expires_at: number | null;
}

/** A notification that has yet to be delivered. */
export interface NoticeRow {
  approval_id: string;
  /** A keyed hash of where it goes, so that only a process configured for that place sends it. */
  channel: string;
  attempts: number;
  due_at: number;
}

export interface ApprovalTables {
  approvals: ApprovalRow;
  approval_notices: NoticeRow;
}

export async function createApprovalTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("approvals")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("status", "text", (column) => column.notNull())
    .addColumn("owner", "text", (column) => column.notNull())
    .addColumn("tool", "text", (column) => column.notNull())
    .addColumn("fingerprint", "text", (column) => column.notNull())
    .addColumn("identity", "text", (column) => column.notNull())
    .addColumn("needs_request", "integer", (column) => column.notNull())
    .addColumn("created_at", "bigint", (column) => column.notNull())
    .addColumn("updated_at", "bigint", (column) => column.notNull())
    .addColumn("due_at", "bigint", (column) => column.notNull())
    .addColumn("decided_at", "bigint")
    .addColumn("decided_by", "text")
    .addColumn("code", "text")
    .addColumn("run_call_id", "text")
    .addColumn("collected_at", "bigint")
    .addColumn("decision", "text")
    .addColumn("request", "text", (column) => column.notNull())
    .addColumn("outcome", "text")
    .execute();
  await db.schema.createIndex("approvals_by_status").on("approvals").columns(["status", "due_at"]).execute();
  await db.schema.createIndex("approvals_by_owner").on("approvals").columns(["owner", "status"]).execute();
  await db.schema.createIndex("approvals_by_identity").on("approvals").columns(["identity", "created_at"]).execute();
  await db.schema.createIndex("approvals_by_time").on("approvals").columns(["created_at", "id"]).execute();
  await db.schema
    .createTable("approval_notices")
    .addColumn("approval_id", "text", (column) => column.notNull())
    .addColumn("channel", "text", (column) => column.notNull())
    .addColumn("attempts", "integer", (column) => column.notNull())
    .addColumn("due_at", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("approval_notices_key", ["approval_id", "channel"])
    .execute();
}
