import { setImmediate as nextTurn } from "node:timers/promises";
import type { Secrets } from "../../lib/secrets.ts";
import { ToolError } from "../../model/errors.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { JsonSchema } from "../../model/schema/types.ts";
import type { Store } from "../../store/store.ts";
import { restoredWarning } from "./answer.ts";
import { type Approval, openStatuses } from "./approval.ts";
import { ApprovalQueue } from "./queue.ts";
import { type ApprovalRecord, approvalRecord } from "./record.ts";
import type { Voter } from "./voter.ts";

export interface ApprovalFilter {
  /** Default: `open`, oldest first. The others are newest first. */
  which?: "open" | "ended" | "all";
  /** Only the requests of this person and their tokens. */
  personId?: string;
  limit?: number;
  offset?: number;
}

export type ApprovalDetails = ApprovalRecord & { schema: JsonSchema; outcome: Outcome | null };

export interface ListingParts {
  readonly store: Store;
  readonly secrets: Secrets;
}

const recentMs = 86_400_000;

/** Reads requests for an operator. */
export class ApprovalListing {
  readonly #parts: ListingParts;
  readonly #queue: ApprovalQueue;
  readonly #viewer?: Voter;

  /** `viewer` is whom each record's `can_decide` speaks of. */
  constructor(parts: ListingParts, viewer?: Voter) {
    this.#parts = parts;
    this.#queue = new ApprovalQueue(parts.store);
    this.#viewer = viewer;
  }

  async list({
    which = "open",
    personId,
    limit = 1_000_000,
    offset = 0,
  }: ApprovalFilter = {}): Promise<ApprovalRecord[]> {
    await this.#queue.sweep();
    const order = which === "open" ? "asc" : "desc";
    const rows = await this.#parts.store.db
      .selectFrom("approvals")
      .selectAll()
      .$if(which !== "all", (query) => query.where("status", which === "open" ? "in" : "not in", openStatuses))
      .$if(personId !== undefined, (query) => query.where("person_id", "=", personId ?? null))
      .orderBy("created_at", order)
      .orderBy("id", order)
      .limit(limit)
      .offset(offset)
      .execute();
    const records: ApprovalRecord[] = [];
    for (const [index, row] of rows.entries()) {
      // SQLite answers without leaving the event loop, so a long list would hold up every call.
      if (index % 100 === 99) await nextTurn();
      const approval = this.#queue.wrap(row);
      if (approval.isReadable) records.push(await this.record(approval));
    }
    return records;
  }

  /** How many requests wait for a decision: of one person, or of all. */
  async pendingCount(personId?: string): Promise<number> {
    const query = this.#parts.store.db
      .selectFrom("approvals")
      .where("status", "=", "pending")
      .where("due_at", ">", Date.now())
      .$if(personId !== undefined, (pending) => pending.where("person_id", "=", personId ?? null));
    return (await query.select(({ fn }) => fn.countAll<number>().as("count")).executeTakeFirstOrThrow()).count;
  }

  /** One request, with its tool's schema and the run's outcome. With `personId`, another's is not found. */
  async get(id: string, personId?: string): Promise<ApprovalDetails> {
    const approval = await this.find(id, personId);
    return { ...(await this.record(approval)), schema: approval.call.schema, outcome: approval.outcome ?? null };
  }

  /** Throws `NOT_FOUND` if there is none. With `personId`, another's is not found. */
  async find(id: string, personId?: string): Promise<Approval> {
    const approval = await this.#queue.get(id);
    if (!approval || (personId !== undefined && approval.row.person_id !== personId))
      throw new ToolError("NOT_FOUND", `There is no approval request "${id}".`);
    return approval;
  }

  async record(approval: Approval): Promise<ApprovalRecord> {
    const record = approvalRecord(approval, Date.now(), this.#parts.secrets, this.#viewer);
    if (approval.status !== "pending") return record;
    const warnings = [
      approval.row.restored_at !== null && restoredWarning,
      approval.warning,
      await this.#earlierIdenticalRun(approval),
    ];
    return { ...record, warning: warnings.filter(Boolean).join(" ") || null };
  }

  /** Describes a recent run of an identical request, preferring one that took effect or may have. */
  async #earlierIdenticalRun(approval: Approval): Promise<string | undefined> {
    const row = await this.#parts.store.db
      .selectFrom("approvals")
      .selectAll()
      .where("identity", "=", approval.row.identity)
      .where("status", "in", ["done", "interrupted"])
      .where("updated_at", ">", Date.now() - recentMs)
      .orderBy(({ eb }) => eb("code", "is", null), "desc")
      .orderBy("created_at", "desc")
      .limit(1)
      .executeTakeFirst();
    if (!row) return undefined;
    const { decision, outcome } = this.#queue.wrap(row);
    const subject = decision.args ? "An identical request was approved with other arguments, and" : "An identical call";
    const when = `at ${new Date(row.updated_at).toISOString()} (${row.id})`;
    if (!outcome) return `${subject} was cut off while it ran, ${when}.`;
    if (outcome.ok) return `${subject} ran ${when}.`;
    return `${subject} failed with ${outcome.error.code} ${when}${outcome.error.outcomeUnknown ? ", but may have taken effect" : ""}.`;
  }
}
