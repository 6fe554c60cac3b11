import type { HeldToolsNotice } from "../../../model/notice.ts";
import type { ApprovalRecord } from "../record.ts";

/** Its arguments are redacted, since more people than the approver read it. */
export type ApprovalNotice = Pick<
  ApprovalRecord,
  "id" | "kind" | "tool" | "risk" | "caller" | "person" | "arguments" | "created_at" | "expires_at"
> & {
  /** When it became pending again, if it had been approved. */
  reopened_at: string | null;
  /** The request's page in the dashboard. */
  url: string;
};

/** What a notification says. */
export type Notice =
  { type: "approval.requested"; data: ApprovalNotice } | { type: "tools.held"; data: HeldToolsNotice };

/** One HTTP POST. */
export interface Message {
  body: string;
  headers?: Record<string, string>;
}

/** Why a notice was not delivered, and how many seconds its receiver asked us to wait. */
export interface DeliveryFailure {
  why: string;
  retryAfter?: number;
}
