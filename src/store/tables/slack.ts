import type { Kysely } from "kysely";
import type { ApprovalStatus } from "./approvals.ts";

/** The Slack message of a request. The row is deleted once the message shows how the request ended. */
export interface SlackMessageRow {
  approval_id: string;
  /** A keyed hash of the configured channel, so that only a process configured for it updates the message. */
  channel: string;
  /** Slack's id of the channel, and of the message in it. */
  channel_id: string;
  ts: string;
  /** The request's `updated_at` and `status`, as the message shows them. */
  shown_at: number;
  shown_status: ApprovalStatus;
  /** Until when a process holds the lease on updating it. */
  due_at: number;
}

export interface SlackTables {
  slack_messages: SlackMessageRow;
}

export async function createSlackTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("slack_messages")
    .addColumn("approval_id", "text", (column) => column.notNull())
    .addColumn("channel", "text", (column) => column.notNull())
    .addColumn("channel_id", "text", (column) => column.notNull())
    .addColumn("ts", "text", (column) => column.notNull())
    .addColumn("shown_at", "bigint", (column) => column.notNull())
    .addColumn("shown_status", "text", (column) => column.notNull())
    .addColumn("due_at", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("slack_messages_key", ["approval_id", "channel"])
    .execute();
}
