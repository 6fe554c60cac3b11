import { type Kysely, sql } from "kysely";
import { randomId } from "../../../lib/ids.ts";
import { type Actor, gatewayActor, recordEvent } from "../../../store/events.ts";
import type { Tables } from "../../../store/format.ts";
import { sealJson } from "../../../store/sealed.ts";
import type { Store } from "../../../store/store.ts";
import { approvalsTopic } from "../../../store/tables/approvals.ts";
import type { GrantRow } from "../../../store/tables/grants.ts";
import type { Approval } from "../approval.ts";
import { Grant } from "./grant.ts";
import type { AgreedGrant } from "./terms.ts";

/** The grants' table. */
export class GrantStore {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Stores the grant that a request leaves, in the transaction that approves it. Returns the grant's id. */
  async add(db: Kysely<Tables>, approval: Approval, agreed: AgreedGrant, actor: Actor): Promise<string> {
    const { cipher } = this.#store;
    const { owner, person_id, tool, fingerprint } = approval.row;
    const { scope, forSeconds, uses } = agreed;
    const [id, now] = [randomId("gr", 8), Date.now()];
    const expiresAt = now + Math.ceil(forSeconds * 1000);
    await db
      .insertInto("approval_grants")
      .values({
        id,
        approval_id: approval.id,
        owner,
        person_id,
        people: JSON.stringify([person_id, ...scope.granters.map(({ key }) => key)]),
        tool,
        fingerprint,
        terms: sealJson(cipher, id, "terms", scope),
        deployment: sealJson(cipher, id, "deployment", approval.deployment),
        uses,
        uses_left: uses,
        created_at: now,
        expires_at: expiresAt,
      })
      .execute();
    await recordEvent(db, actor, "grant.create", id, {
      approval_id: approval.id,
      tool,
      caller: scope.caller.name ?? scope.caller.id,
      rules: scope.gates.map(({ rule }) => rule),
      granted_by: scope.granters.map(({ name }) => name),
      when: scope.conditions.length > 0 ? scope.conditions : undefined,
      uses,
      expires_at: new Date(expiresAt).toISOString(),
    });
    return id;
  }

  /** The grants that have time and uses left, and these columns' values. The first to expire comes first. */
  async open(
    columns: Partial<Pick<GrantRow, "id" | "owner" | "tool" | "person_id">> = {},
    db: Kysely<Tables> = this.#store.db,
  ): Promise<Grant[]> {
    const rows = await db
      .selectFrom("approval_grants")
      .selectAll()
      .where((grant) => grant.and(columns))
      .where("expires_at", ">", Date.now())
      .where((grant) => grant.or([grant("uses_left", "is", null), grant("uses_left", ">", 0)]))
      .orderBy("expires_at")
      .orderBy("id")
      .execute();
    return rows.map((row) => new Grant(row, this.#store.cipher));
  }

  /** Takes one use of each. The transaction must hold the owner's lock, and have found them open under it. */
  async use(db: Kysely<Tables>, grants: readonly Grant[]): Promise<void> {
    const ids = grants.map(({ id }) => id);
    await db.updateTable("approval_grants").set({ uses_left: sql`uses_left - 1` }).where("id", "in", ids).execute();
  }

  /** Ends a grant at an operator's word. Returns false if it had ended already. */
  revoke(grant: Grant, actor: Actor): Promise<boolean> {
    return this.#delete(grant, actor, "grant.revoke");
  }

  /** Ends a grant whose gate, caller or granters are no longer what they were. */
  async end(grant: Grant, reason: string): Promise<void> {
    await this.#delete(grant, gatewayActor, "grant.end", reason);
  }

  async prune(): Promise<void> {
    await this.#store.db.deleteFrom("approval_grants").where("expires_at", "<", Date.now()).execute();
  }

  async #delete({ id, row }: Grant, actor: Actor, action: string, reason?: string): Promise<boolean> {
    const isDeleted = await this.#store.db.transaction().execute(async (db) => {
      const { numDeletedRows } = await db.deleteFrom("approval_grants").where("id", "=", id).executeTakeFirst();
      if (numDeletedRows > 0) await recordEvent(db, actor, action, id, { tool: row.tool, reason });
      return numDeletedRows > 0;
    });
    if (!isDeleted) return false;
    await this.#store.restores.advance();
    await this.#store.changes.publish(approvalsTopic, [row.approval_id]);
    return true;
  }
}
