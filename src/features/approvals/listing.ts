import type { Settings } from "../../config/settings.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { isoTime } from "../../lib/time.ts";
import { ToolError } from "../../model/errors.ts";
import { type Outcome, success } from "../../model/outcome.ts";
import type { JsonSchema } from "../../model/schema/types.ts";
import { maskStored } from "../../policy/masks/masks.ts";
import type { Store } from "../../store/store.ts";
import { restoredWarning } from "./answer.ts";
import type { Approval } from "./approval.ts";
import { type ContentFilter, callerNameOf, matcherOf } from "./filter.ts";
import { ApprovalQueue } from "./queue.ts";
import { type ApprovalRecord, approvalRecord } from "./record.ts";
import { type RowFilter, scanRows } from "./scan.ts";
import { isRequester, type Voter } from "./voter.ts";

export interface ApprovalFilter extends RowFilter, ContentFilter {
  limit?: number;
  offset?: number;
}

/** The pending requests, counted. */
export interface QueueSummary {
  total: number;
  /** How many of them match the filter. */
  matching: number;
  /** When the newest of the total was made. */
  newest_at: string | null;
  /** Each value that the filters could take, in alphabetical order, with how many of the total have it. */
  callers: NameCount[];
  tools: NameCount[];
  rules: NameCount[];
}

export interface NameCount {
  name: string;
  count: number;
}

export type ApprovalDetails = ApprovalRecord & { schema: JsonSchema; outcome: Outcome | null };

export interface ListingParts {
  readonly store: Store;
  readonly secrets: Secrets;
  readonly settings: () => Settings;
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

  /** A search may read every request, and ends early if `signal` aborts. */
  async list(filter: ApprovalFilter = {}, signal?: AbortSignal): Promise<ApprovalRecord[]> {
    const { limit = Number.POSITIVE_INFINITY } = filter;
    let { offset = 0 } = filter;
    const matches = matcherOf(filter, this.#parts.secrets, this.#viewer);
    const records: ApprovalRecord[] = [];
    for await (const approval of this.#scan(filter, signal)) {
      if (!matches(approval) || offset-- > 0) continue;
      if (records.push(await this.record(approval)) >= limit) break;
    }
    return records.slice(0, limit);
  }

  async summary(
    { personId, tool, ...filter }: ContentFilter & Pick<RowFilter, "personId" | "tool">,
    signal?: AbortSignal,
  ): Promise<QueueSummary> {
    const matches = matcherOf(filter, this.#parts.secrets, this.#viewer);
    const [callers, tools, rules]: [string[], string[], string[]] = [[], [], []];
    let matching = 0;
    let newest: number | null = null;
    for await (const approval of this.#scan({ personId, statuses: ["pending"] }, signal)) {
      newest = approval.row.created_at;
      callers.push(callerNameOf(approval));
      tools.push(approval.row.tool);
      rules.push(...new Set(approval.tally.gates.map(({ rule }) => rule)));
      if ((tool === undefined || tool === approval.row.tool) && matches(approval)) matching++;
    }
    return {
      total: tools.length,
      matching,
      newest_at: isoTime(newest),
      callers: counted(callers),
      tools: counted(tools),
      rules: counted(rules),
    };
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
    return { ...(await this.record(approval)), schema: approval.call.schema, outcome: this.#outcomeOf(approval) };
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

  #outcomeOf({ result, call, row }: Approval): Outcome | null {
    if (!result) return null;
    const viewer = this.#viewer;
    if (result.info.isPrivate && !(viewer && isRequester(viewer, call.caller))) return withoutContent(result.outcome);
    return maskStored(result.outcome, row.tool, viewer, this.#parts.settings());
  }

  async *#scan(filter: RowFilter, signal?: AbortSignal): AsyncGenerator<Approval> {
    await this.#queue.sweep();
    for await (const row of scanRows(this.#parts.store, filter, signal)) {
      const approval = this.#queue.wrap(row);
      if (approval.isReadable) yield approval;
    }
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

/** Says how a call ended, and nothing that it returned. */
function withoutContent(outcome: Outcome): Outcome {
  const why = "It ran with its requester's own account, so only they can read what it returned.";
  if (outcome.ok) return success(null, [why]);
  const { code, outcomeUnknown, callId } = outcome.error;
  return { ok: false, error: { code, message: why, outcomeUnknown, callId } };
}

function counted(names: readonly string[]): NameCount[] {
  const counts = new Map<string, number>();
  for (const name of names.toSorted()) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, count]) => ({ name, count }));
}
