import type { Kysely } from "kysely";
import type { Tables } from "../../../store/format.ts";

/** Stores a request's notice for each channel, in the transaction that makes it pending. */
export async function queueNotices(
  db: Kysely<Tables>,
  id: string,
  channels: readonly string[],
  now: number,
): Promise<void> {
  const due = { attempts: 0, due_at: now };
  for (const channel of channels) {
    await db
      .insertInto("approval_notices")
      .values({ approval_id: id, channel, ...due })
      .onConflict((conflict) => conflict.columns(["approval_id", "channel"]).doUpdateSet(due))
      .execute();
  }
}
