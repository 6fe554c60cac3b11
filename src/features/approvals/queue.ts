import type { Kysely } from "kysely";
import { requireEnabled } from "../../identity/open-work.ts";
import { randomId } from "../../lib/ids.ts";
import type { Tables } from "../../store/format.ts";
import { sealJson } from "../../store/sealed.ts";
import type { Store } from "../../store/store.ts";
import { type ApprovalRow, type ApprovalStatus, approvalsTopic } from "../../store/tables/approvals.ts";
import type { DeploymentRecord } from "../durable/deployment/deployment.ts";
import { isJoinedBy } from "../durable/join.ts";
import { Approval, type GatedCall, openStatuses } from "./approval.ts";
import { unclaimed } from "./claims.ts";
import { queueNotices } from "./notify/outbox.ts";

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

/** The lock under which a caller's requests are made and its grants are used. */
export function lockOfOwner(owner: string): string {
  return `approvals of ${owner}`;
}

/**
 * Makes, finds and ends requests. `Ballots` stores the votes on them, and `Claims` the steps of a run. Every step is one
 * conditional update, so of several processes that try it, one wins.
 *
 *     pending → approved → running → done
 *        ├→ rejected          └→ interrupted
 *        └→ expired | cancelled (from approved too)
 *
 * A claimed call that has not started goes back to approved when its lease lapses, or to pending if its edit is
 * refused or its votes no longer suffice.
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
      await this.#store.lock(db, lockOfOwner(keys.owner));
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
      await queueNotices(db, id, channels, now);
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

  /** Withdraws a request that has not begun to run. */
  async cancel(id: string, reason: string): Promise<Approval | undefined> {
    const now = this.now();
    const row = await this.#store.db
      .updateTable("approvals")
      .set({ status: "cancelled", decision: sealJson(this.#store.cipher, id, "decision", { reason }), updated_at: now })
      .where("id", "=", id)
      .where("status", "in", ["pending", "approved"])
      .where("due_at", ">", now)
      .returningAll()
      .executeTakeFirst();
    if (!row) return undefined;
    await this.#announce(id);
    await this.#store.restores.advance();
    return this.wrap(row);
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

  #announce(...ids: string[]): Promise<void> {
    return this.#store.changes.publish(approvalsTopic, ids);
  }
}
