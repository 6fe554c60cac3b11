import { webhookSignature } from "../../../lib/webhook-signature.ts";
import type { Message, Notice } from "./message.ts";

/** Its id is the same on each retry, and new when a request opens again, so that a receiver does not drop it as a repeat. */
export function webhookMessage({ type, data }: Notice, secret: string): Message {
  const reopenedAt = type === "approval.requested" ? data.reopened_at : null;
  const body = JSON.stringify({ type, timestamp: reopenedAt ?? data.created_at, data });
  const id = reopenedAt ? `${data.id}_${Date.parse(reopenedAt)}` : data.id;
  return { body, headers: webhookSignature(id, body, secret) };
}
