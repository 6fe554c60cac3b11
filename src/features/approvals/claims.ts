import { type Kysely, sql, type UpdateQueryBuilder, type UpdateResult } from "kysely";
import { randomId } from "../../lib/ids.ts";
import type { Result } from "../../model/result.ts";
import { resultToText } from "../../model/stored-outcome.ts";
import type { Tables } from "../../store/format.ts";
import { placeOf, sealJson } from "../../store/sealed.ts";
import type { Store } from "../../store/store.ts";
import { type ApprovalRow, approvalsTopic } from "../../store/tables/approvals.ts";
import { leaseMs } from "../durable/lease.ts";
import { Approval } from "./approval.ts";
import { queueNotices } from "./notify/outbox.ts";
import type { Tally } from "./quorum.ts";

/** The columns that give a claimed request back its own expiry. */
export const unclaimed = { claim: null, due_at: sql<number>`expires_at`, expires_at: null };

/** What approvers are told of a request that is pending again, and the notifier's channels that tell them. */
export interface Reopening {
  readonly warning: string;
  readonly channels: readonly string[];
}

/** The stored steps by which one process takes an approved call, starts it and ends it. */
export class Claims {
  readonly #store: Store;
  readonly #now: () => number;

  constructor(store: Store, now: () => number = Date.now) {
    this.#store = store;
    this.#now = now;
  }

  /** The approved calls that wait for a server, oldest first. */
  claimable(): Promise<Pick<ApprovalRow, "id" | "owner" | "tool" | "fingerprint" | "person_id">[]> {
    return this.#store.db
      .selectFrom("approvals")
      .select(["id", "owner", "tool", "fingerprint", "person_id"])
      .where("status", "=", "approved")
      .where("due_at", ">", this.#now())
      .where("needs_request", "=", 0)
      .orderBy("decided_at")
      .execute();
  }

  /** Takes an approved call for this process. Returns `undefined` when another took it first. */
  async claim(id: string): Promise<Approval | undefined> {
    const now = this.#now();
    const row = await this.#store.db
      .updateTable("approvals")
      .set({
        status: "running",
        claim: randomId("claim"),
        expires_at: sql`due_at`,
        due_at: now + leaseMs,
        updated_at: now,
        warning: null,
      })
      .where("id", "=", id)
      .where("status", "=", "approved")
      .where("due_at", ">", now)
      .returningAll()
      .executeTakeFirst();
    return row && new Approval(row, this.#store.cipher);
  }

  /** Records that the handler is about to run. Returns false if the claim was lost, and then it must not run. */
  async start(claimed: Approval): Promise<boolean> {
    await this.#store.restores.advance();
    const { numUpdatedRows } = await this.#updateClaimed(claimed)
      .set({ started_at: this.#now() })
      .where("status", "=", "running")
      .executeTakeFirst();
    return numUpdatedRows > 0;
  }

  /** Gives a call that has not started a new tally. It is pending again unless that tally is met. */
  release(claimed: Approval, tally: Tally, reopening: Reopening): Promise<void> {
    const ballot = sealJson(this.#store.cipher, claimed.id, "ballot", tally.ballot);
    return tally.isMet
      ? this.#unclaim(claimed, { status: "approved", ballot })
      : this.#reopen(claimed, { ballot }, reopening);
  }

  /** Makes a call that has not started pending again as it was sent, without its edit and its votes. */
  dropEdit(claimed: Approval, reopening: Reopening): Promise<void> {
    return this.#reopen(claimed, { decision: null, ballot: null, revision: claimed.revision + 1 }, reopening);
  }

  /** Stores why this process does not run an approved call. */
  async explain({ id }: Approval, warning: string): Promise<void> {
    await this.#store.db
      .updateTable("approvals")
      .set({ warning: this.#store.cipher.seal(warning, placeOf(id, "warning")) })
      .where("id", "=", id)
      .where("status", "=", "approved")
      .execute();
    await this.#store.changes.publish(approvalsTopic, [id]);
  }

  async renew(ids: readonly string[]): Promise<void> {
    await this.#store.db
      .updateTable("approvals")
      .set({ due_at: this.#now() + leaseMs })
      .where("id", "in", ids)
      .where("status", "=", "running")
      .execute();
  }

  /** Stores the outcome. It replaces `interrupted` if this process only stalled past its lease. */
  async finish(claimed: Approval, result: Result, callId: string): Promise<void> {
    const { outcome } = result;
    const { id } = claimed;
    await this.#updateClaimed(claimed)
      .set({
        status: "done",
        updated_at: this.#now(),
        outcome: this.#store.cipher.seal(resultToText(result), placeOf(id, "outcome")),
        code: outcome.ok ? null : outcome.error.code,
        run_call_id: callId,
      })
      .where("status", "in", ["running", "interrupted"])
      .execute();
    await this.#store.changes.publish(approvalsTopic, [id]);
  }

  #reopen(claimed: Approval, columns: Partial<ApprovalRow>, { warning, channels }: Reopening): Promise<void> {
    const { cipher } = this.#store;
    const { id, call } = claimed;
    const pending = {
      status: "pending",
      decided_at: null,
      decided_by: null,
      warning: cipher.seal(warning, placeOf(id, "warning")),
      request: sealJson(cipher, id, "request", { ...call, reopenedAt: this.#now() }),
    } as const;
    return this.#unclaim(claimed, { ...pending, ...columns }, channels);
  }

  async #unclaim(claimed: Approval, columns: Partial<ApprovalRow>, channels: readonly string[] = []): Promise<void> {
    await this.#store.db.transaction().execute(async (db) => {
      const { numUpdatedRows } = await this.#updateClaimed(claimed, db)
        .set({ ...unclaimed, ...columns, updated_at: this.#now() })
        .where("started_at", "is", null)
        .executeTakeFirst();
      if (numUpdatedRows > 0) await queueNotices(db, claimed.id, channels, this.#now());
    });
    await this.#store.changes.publish(approvalsTopic, [claimed.id]);
  }

  #updateClaimed(
    { id, row }: Approval,
    db: Kysely<Tables> = this.#store.db,
  ): UpdateQueryBuilder<Tables, "approvals", "approvals", UpdateResult> {
    return db.updateTable("approvals").where("id", "=", id).where("claim", "=", row.claim);
  }
}
