import type { Kysely } from "kysely";
import { ToolError } from "../model/errors.ts";
import type { Principal } from "../model/principal.ts";
import type { Tables } from "../store/format.ts";
import { sealJson } from "../store/sealed.ts";
import type { Store } from "../store/store.ts";
import { approvalsTopic } from "../store/tables/approvals.ts";
import { runsTopic } from "../store/tables/runs.ts";

const reason = "Its person was disabled.";

/**
 * Cancels a person's agent runs and their requests that have not begun to run, and ends the grants that they hold or
 * gave. Call it in the transaction that disables them, and `announceCancelledWork` after the commit.
 */
export async function cancelOpenWork(store: Store, db: Kysely<Tables>, personId: string): Promise<void> {
  await store.lock(db, lockOf(personId));
  const now = Date.now();
  // Dropping the claim stops a process that has taken a request from starting it.
  const requests = await db
    .updateTable("approvals")
    .set({ status: "cancelled", claim: null, updated_at: now })
    .where("person_id", "=", personId)
    .where("status", "in", ["pending", "approved", "running"])
    .where("started_at", "is", null)
    .returning("id")
    .execute();
  for (const { id } of requests) {
    const decision = sealJson(store.cipher, id, "decision", { reason });
    await db.updateTable("approvals").set({ decision }).where("id", "=", id).execute();
  }
  await db
    .updateTable("agent_runs")
    .set({ status: "cancelled", holder: null, due_at: 0, updated_at: now })
    .where("person_id", "=", personId)
    .where("status", "in", ["running", "suspended"])
    .execute();
  await db.deleteFrom("approval_grants").where("people", "like", `%"${personId}"%`).execute();
}

/** Wakes whoever waits for, or works on, what `cancelOpenWork` cancelled, in every process. */
export async function announceCancelledWork({ changes, restores }: Store): Promise<void> {
  for (const topic of [runsTopic, approvalsTopic]) await changes.publish(topic);
  await restores.advance();
}

/**
 * Throws `FORBIDDEN` if the caller's person is disabled. Call it in the transaction that stores a request or a run: a
 * call that was admitted just before the disabling must not leave work that `cancelOpenWork` missed.
 */
export async function requireEnabled(store: Store, db: Kysely<Tables>, { personId }: Principal): Promise<void> {
  if (personId === undefined) return;
  await store.lock(db, lockOf(personId));
  const disabled = db.selectFrom("people").select("id").where("id", "=", personId).where("disabled_at", "is not", null);
  if (await disabled.executeTakeFirst()) throw new ToolError("FORBIDDEN", "This caller's person is disabled.");
}

function lockOf(personId: string): string {
  return `open work of ${personId}`;
}
