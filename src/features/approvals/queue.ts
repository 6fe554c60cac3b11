import { type Kysely, sql, type UpdateObject, type UpdateQueryBuilder, type UpdateResult } from "kysely";
import { requireEnabled } from "../../identity/open-work.ts";
import { randomId } from "../../lib/ids.ts";
import type { Result } from "../../model/result.ts";
import { resultToText } from "../../model/stored-outcome.ts";
import type { Tables } from "../../store/format.ts";
import { placeOf, sealJson } from "../../store/sealed.ts";
import type { Store } from "../../store/store.ts";
import { type ApprovalRow, type ApprovalStatus, approvalsTopic } from "../../store/tables/approvals.ts";
import type { DeploymentRecord } from "../durable/deployment/deployment.ts";
import { isJoinedBy, uncollectedMs } from "../durable/join.ts";
import { leaseMs } from "../durable/lease.ts";
import { Approval, type ApprovalDecision, type GatedCall, openStatuses } from "./approval.ts";
import { type Approver, voterOf } from "./voter.ts";

const unclaimed = { claim: null, due_at: sql<number>`expires_at`, expires_at: null };

export interface NewRequest extends Pick<ApprovalRow, "owner" | "tool" | "fingerprint" | "identity"> {
  call: GatedCall;
  deployment: DeploymentRecord;
  /** Whether an identical request is of this deployment, and so can be joined. */
  isOwn(earlier: Approval): boolean;
  needsRequest: boolean;
  lifetimeMs: number;
  maxOpen: number;
  /** The notifier's channels. */
  channels: readonly string[];
}

export interface Verdict extends ApprovalDecision {
  status: "approved" | "rejected";
  by: Approver;
}

/**
 * The state machine, on the store. Every step is one conditional update, so of several processes that try it, one wins.
 *
 *     pending → approved → running → done
 *        ├→ rejected          └→ interrupted
 *        └→ expired | cancelled (from approved too)
 *
 * A claimed call that has not started goes back to approved when its lease lapses, or to pending if its edit is refused.
 */
export class ApprovalQueue {
  readonly #store: Store;
  readonly now: () => number;

  constructor(store: Store, now: () => number = Date.now) {
    this.#store = store;
    this.now = now;
  }

  /** Stores a request, or returns an identical one. Returns `undefined` if the owner has too many open. */
  async request(request: NewRequest): Promise<{ approval: Approval; isNew: boolean } | undefined> {
    const { call, deployment, isOwn, needsRequest, lifetimeMs, maxOpen, channels, ...keys } = request;
    await this.sweep();
    const result = await this.#store.db.transaction().execute(async (db) => {
      await this.#store.lock(db, `approvals of ${keys.owner}`);
      await requireEnabled(this.#store, db, call.caller);
      const earlier = await this.joinable(keys.identity, isOwn, db);
      if (earlier) return { approval: earlier, isNew: false };
      const { open } = await db
        .selectFrom("approvals")
        .select(({ fn }) => fn.countAll<number>().as("open"))
        .where("owner", "=", keys.owner)
        .where("status", "in", openStatuses)
        .executeTakeFirstOrThrow();
      if (open >= maxOpen) return undefined;
      const [id, now] = [randomId("ap", 8), this.now()];
      const row = await db
        .insertInto("approvals")
        .values({
          ...keys,
          id,
          status: "pending",
          person_id: call.caller.personId,
          needs_request: Number(needsRequest),
          request: sealJson(this.#store.cipher, id, "request", call),
          deployment: sealJson(this.#store.cipher, id, "deployment", deployment),
          created_at: now,
          updated_at: now,
          due_at: now + Math.ceil(lifetimeMs),
        })
        .returningAll()
        .executeTakeFirstOrThrow();
      for (const channel of channels) {
        await db
          .insertInto("approval_notices")
          .values({ approval_id: id, channel, attempts: 0, due_at: now })
          .execute();
      }
      return { approval: this.wrap(row), isNew: true };
    });
    if (result?.isNew) await this.#announce(result.approval.id);
    return result;
  }

  async joinable(
    identity: string,
    isOwn: NewRequest["isOwn"],
    db: Kysely<Tables> = this.#store.db,
  ): Promise<Approval | undefined> {
    const rows = await db
      .selectFrom("approvals")
      .selectAll()
      .where(isJoinedBy(identity, openStatuses, this.now()))
      .orderBy("created_at", "desc")
      .execute();
    return rows.map((row) => this.wrap(row)).find(isOwn);
  }

  async get(id: string): Promise<Approval | undefined> {
    const read = this.#store.db.selectFrom("approvals").selectAll().where("id", "=", id.replaceAll("\0", ""));
    const row = await read.executeTakeFirst();
    if (!row || !openStatuses.includes(row.status) || row.due_at > this.now()) return row && this.wrap(row);
    await this.sweep();
    return this.wrap(await read.executeTakeFirstOrThrow());
  }

  /** Returns `undefined` when the request is no longer pending. `record` writes the audit row, in the same transaction. */
  async decide(
    id: string,
    { status, by, ...decision }: Verdict,
    record?: (db: Kysely<Tables>) => Promise<unknown>,
  ): Promise<Approval | undefined> {
    const decided = await this.#store.db.transaction().execute(async (db) => {
      const now = this.now();
      const moved = await this.#move(db, id, ["pending"], {
        status,
        decided_at: now,
        decided_by: voterOf(by, {}).name,
        decision: sealJson(this.#store.cipher, id, "decision", decision),
        warning: null,
      });
      if (!moved) return undefined;
      // A last-second approval must leave a server time to start the call.
      const due = now + Math.min(moved.row.due_at - moved.row.created_at, uncollectedMs);
      if (due > moved.row.due_at) await db.updateTable("approvals").set({ due_at: due }).where("id", "=", id).execute();
      await record?.(db);
      return moved;
    });
    if (decided) await this.#announce(id);
    return decided;
  }

  /** Withdraws a request that has not begun to run. */
  async cancel(id: string, reason: string): Promise<Approval | undefined> {
    const moved = await this.#move(this.#store.db, id, ["pending", "approved"], {
      status: "cancelled",
      decision: sealJson(this.#store.cipher, id, "decision", { reason }),
    });
    if (!moved) return undefined;
    await this.#announce(id);
    await this.#store.restores.advance();
    return moved;
  }

  /** The approved calls that wait for a server, oldest first. */
  claimable(): Promise<Pick<ApprovalRow, "id" | "owner" | "tool" | "fingerprint">[]> {
    return this.#store.db
      .selectFrom("approvals")
      .select(["id", "owner", "tool", "fingerprint"])
      .where("status", "=", "approved")
      .where("due_at", ">", this.now())
      .where("needs_request", "=", 0)
      .orderBy("decided_at")
      .execute();
  }

  /** Takes an approved call for this process. Returns `undefined` when another took it first. */
  claim(id: string): Promise<Approval | undefined> {
    return this.#move(this.#store.db, id, ["approved"], {
      status: "running",
      claim: randomId("claim"),
      expires_at: sql`due_at`,
      due_at: this.now() + leaseMs,
      warning: null,
    });
  }

  /** Records that the handler is about to run. Returns false if the claim was lost, and then it must not run. */
  async start(claimed: Approval): Promise<boolean> {
    await this.#store.restores.advance();
    const { numUpdatedRows } = await this.#updateClaimed(claimed)
      .set({ started_at: this.now() })
      .where("status", "=", "running")
      .executeTakeFirst();
    return numUpdatedRows > 0;
  }

  /** Makes a claimed call that has not started pending again, with a warning. */
  async reopen(claimed: Approval, warning: string): Promise<void> {
    await this.#updateClaimed(claimed)
      .set({
        ...unclaimed,
        status: "pending",
        updated_at: this.now(),
        decided_at: null,
        decided_by: null,
        decision: null,
        warning: this.#store.cipher.seal(warning, placeOf(claimed.id, "warning")),
      })
      .where("started_at", "is", null)
      .execute();
    await this.#announce(claimed.id);
  }

  /** Stores why this process does not run an approved call. */
  async explain({ id }: Approval, warning: string): Promise<void> {
    await this.#store.db
      .updateTable("approvals")
      .set({ warning: this.#store.cipher.seal(warning, placeOf(id, "warning")) })
      .where("id", "=", id)
      .where("status", "=", "approved")
      .execute();
    await this.#announce(id);
  }

  async renew(ids: readonly string[]): Promise<void> {
    await this.#store.db
      .updateTable("approvals")
      .set({ due_at: this.now() + leaseMs })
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
        updated_at: this.now(),
        outcome: this.#store.cipher.seal(resultToText(result), placeOf(id, "outcome")),
        code: outcome.ok ? null : outcome.error.code,
        run_call_id: callId,
      })
      .where("status", "in", ["running", "interrupted"])
      .execute();
    await this.#announce(id);
  }

  /** Ends overdue requests, and frees expired claims that never started. Writes only if there are any. */
  async sweep(): Promise<void> {
    const { db } = this.#store;
    const now = this.now();
    const overdue = db
      .selectFrom("approvals")
      .select("id")
      .where("status", "in", openStatuses)
      .where("due_at", "<=", now);
    if (!(await overdue.limit(1).executeTakeFirst())) return;
    const freed = await db
      .updateTable("approvals")
      .set({ ...unclaimed, status: "approved", updated_at: now })
      .where("status", "=", "running")
      .where("claim", "is not", null)
      .where("started_at", "is", null)
      .where("due_at", "<=", now)
      .returning("id")
      .execute();
    const ended = await db
      .updateTable("approvals")
      .set((row) => ({
        status: row
          .case("status")
          .when("running")
          .then<ApprovalStatus>("interrupted")
          .else<ApprovalStatus>("expired")
          .end(),
        updated_at: now,
      }))
      .where("status", "in", openStatuses)
      .where("due_at", "<=", now)
      .returning("id")
      .execute();
    await this.#announce(...[...freed, ...ended].map(({ id }) => id));
  }

  /** Deletes the requests that ended before a time. */
  async prune(before: number): Promise<void> {
    const { db } = this.#store;
    await db
      .deleteFrom("approvals")
      .where("created_at", "<", before)
      .where("updated_at", "<", before)
      .where("status", "not in", openStatuses)
      .execute();
    await db.deleteFrom("approval_notices").where("due_at", "<", before).execute();
  }

  wrap(row: ApprovalRow): Approval {
    return new Approval(row, this.#store.cipher);
  }

  #updateClaimed({ id, row }: Approval): UpdateQueryBuilder<Tables, "approvals", "approvals", UpdateResult> {
    return this.#store.db.updateTable("approvals").where("id", "=", id).where("claim", "=", row.claim);
  }

  async #move(
    db: Kysely<Tables>,
    id: string,
    from: readonly ApprovalStatus[],
    to: UpdateObject<Tables, "approvals">,
  ): Promise<Approval | undefined> {
    const now = this.now();
    const row = await db
      .updateTable("approvals")
      .set({ ...to, updated_at: now })
      .where("id", "=", id)
      .where("status", "in", from)
      .where("due_at", ">", now)
      .returningAll()
      .executeTakeFirst();
    return row && this.wrap(row);
  }

  #announce(...ids: string[]): Promise<void> {
    return this.#store.changes.publish(approvalsTopic, ids);
  }
}
