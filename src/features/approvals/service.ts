import { setImmediate as nextTurn } from "node:timers/promises";
import type { Kysely } from "kysely";
import { messageOf } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import type { Entry } from "../../model/invocation.ts";
import { type Actor, libraryActor } from "../../store/events.ts";
import type { Tables } from "../../store/format.ts";
import type { ApprovalStatus } from "../../store/tables/approvals.ts";
import type { Approval } from "./approval.ts";
import { type BallotChange, type BallotParts, Ballots } from "./ballots.ts";
import { checkEdit, type EditParts } from "./edit.ts";
import { GrantStore } from "./grants/store.ts";
import { agreedGrant, askedGrant } from "./grants/terms.ts";
import { type ApprovalDetails, type ApprovalFilter, ApprovalListing } from "./listing.ts";
import { type GrantTerms, needsAbility, Tally } from "./quorum.ts";
import type { ApprovalRecord } from "./record.ts";
import { recordVote } from "./vote-trail.ts";
import { type Approver, isSameVoter, localApprover, localVoter, type Voter, voterOf } from "./voter.ts";

export interface ApproveOptions {
  /** Who decided, for the audit trail. Every name is the same voter. */
  by?: string;
  /** Runs the call with these in place of the ones that were sent. */
  arguments?: JsonObject;
  /** The reply to an `ask_human`. */
  answer?: string;
  /** The request's `revision` when the approver read it. The vote is refused if it was edited since. */
  revision?: number;
  /** Also asks that further calls by this caller to this tool pass the request's gates. */
  grant?: GrantTerms;
}

export interface BulkDecision {
  ids: readonly string[];
  action: "approve" | "reject";
  reason?: string;
  /** Each request's `revision` when the approver read it, by id. */
  revisions?: Readonly<Record<string, number>>;
}

export interface BulkResult {
  id: string;
  ok: boolean;
  status?: ApprovalStatus;
  error?: string;
}

/** `grant_id` names the grant that this vote completed. */
export type VoteRecord = ApprovalRecord & { grant_id: string | null };

export type ApprovalServiceParts = BallotParts & EditParts;

/** Takes votes on requests. It needs only the config and the store: a server that has the tool runs an approved call. */
export class ApprovalService {
  readonly #parts: ApprovalServiceParts;
  readonly #ballots: Ballots;
  readonly #grants: GrantStore;
  readonly #listing: ApprovalListing;
  readonly #origin: { entry: Entry; actor: Actor };
  readonly #operator?: Approver;

  /** `operator` is the signed-in approver. Without one, it votes as the CLI and the library do. */
  constructor(parts: ApprovalServiceParts, entry: Entry, actor: Actor = libraryActor, operator?: Approver) {
    this.#parts = parts;
    this.#ballots = new Ballots(parts);
    this.#grants = new GrantStore(parts.store);
    this.#origin = { entry, actor };
    this.#operator = operator;
    this.#listing = new ApprovalListing(parts, this.#voter());
  }

  list(filter?: ApprovalFilter): Promise<ApprovalRecord[]> {
    return this.#listing.list(filter);
  }

  /** One request, with its tool's schema and the run's outcome. */
  get(id: string): Promise<ApprovalDetails> {
    return this.#listing.get(id);
  }

  /**
   * Casts a vote for a request, which stays pending until every gate is satisfied. Throws `FORBIDDEN` if this approver
   * may not vote or the policy denies their edit, `INVALID_INPUT` for a bad edit or grant, and `ALREADY_EXISTS` if they
   * have voted, or the request was edited meanwhile or is no longer pending.
   */
  async approve(id: string, options: ApproveOptions = {}): Promise<VoteRecord> {
    const voter = this.#voter(options.by);
    let { revision } = options;
    for (;;) {
      const { approval, tally } = await this.#open(id, voter);
      revision ??= approval.revision;
      requireRevision(approval, revision);
      const change = await this.#withVote(approval, tally, voter, options);
      const grant = agreedGrant(approval, change.tally, this.#parts.settings());
      // A request that opens again must not leave a second grant on the same terms.
      const stored = change.tally.isMet ? { ...change, tally: change.tally.withoutGrantTerms() } : change;
      let grantId: string | undefined;
      const saved = await this.#ballots.save(approval, stored, async (db, voted) => {
        if (grant) grantId = await this.#grants.add(db, voted, grant, this.#origin.actor);
        await this.#record(db, voted, voter, change.isRevised);
      });
      if (saved) return { ...(await this.#listing.record(saved)), grant_id: grantId ?? null };
    }
  }

  /** One refusal ends a request, and the caller is told the reason. Whoever may approve it may refuse it. */
  async reject(
    id: string,
    { reason, by, revision }: { reason: string; by?: string; revision?: number },
  ): Promise<ApprovalRecord> {
    requireReason(reason);
    const voter = this.#voter(by);
    for (;;) {
      const { approval, tally } = await this.#open(id, voter);
      requireRevision(approval, revision);
      const change = { tally, decision: { ...approval.decision, answer: undefined, reason }, rejectedBy: voter.name };
      const saved = await this.#ballots.save(approval, change, (db, refused) => this.#record(db, refused, voter));
      if (saved) return this.#listing.record(saved);
    }
  }

  /** Casts the same vote on several requests. One that is refused does not hold back the others. */
  async decideAll({ ids, action, reason = "", revisions }: BulkDecision): Promise<BulkResult[]> {
    if (action === "reject") requireReason(reason);
    const seen = new Map(Object.entries(revisions ?? {}));
    const results: BulkResult[] = [];
    for (const id of new Set(ids)) {
      try {
        const revision = seen.get(id);
        const voting = action === "approve" ? this.approve(id, { revision }) : this.reject(id, { reason, revision });
        results.push({ id, ok: true, status: (await voting).status });
      } catch (error) {
        results.push({ id, ok: false, error: this.#parts.secrets.scrub(messageOf(error)) });
      }
      // SQLite answers without leaving the event loop, so a long list would hold up every call.
      await nextTurn();
    }
    return results;
  }

  #voter(name?: string): Voter {
    return this.#operator ? voterOf(this.#operator, this.#parts.settings().roles) : localVoter(name);
  }

  /** Reads a request and counts it afresh. Throws unless it is pending and this voter may decide it. */
  async #open(id: string, voter: Voter): Promise<{ approval: Approval; tally: Tally }> {
    const approval = await this.#listing.find(id).catch((error: unknown) => {
      throw isToolError(error) && !voter.canApprove ? new ToolError("FORBIDDEN", needsAbility) : error;
    });
    const tally = await this.#ballots.recount(approval);
    const refusal = tally.refusalOf(voter);
    if (refusal) throw new ToolError("FORBIDDEN", refusal);
    const { status, decided_by: by } = approval.row;
    if (status === "pending") return { approval, tally };
    const message = `${id} is ${status}${by ? `, decided by ${by}` : ""}, so it cannot be decided now.`;
    throw new ToolError("ALREADY_EXISTS", message);
  }

  async #withVote(approval: Approval, tally: Tally, voter: Voter, options: ApproveOptions): Promise<BallotChange> {
    const { arguments: edited, answer, grant } = options;
    const { id, call, decision } = approval;
    if (call.isQuestion !== Boolean(answer?.trim())) {
      const problem = call.isQuestion ? "a question. Give an answer, or reject it" : "a call, and takes no answer";
      throw new ToolError("INVALID_INPUT", `${id} is ${problem}.`);
    }
    const edit = edited === undefined ? undefined : await checkEdit(this.#parts, approval, tally.gates, edited, voter);
    const gates = edit?.gates ?? tally.gates;
    const vote = {
      ...voter,
      grant: grant === undefined ? undefined : askedGrant(grant, approval, gates, this.#parts.settings()),
    };
    const isRevised = edit !== undefined || (decision.answer !== undefined && decision.answer !== answer);
    if (!isRevised && !grant && !tally.isMet && tally.hasApproved(voter))
      throw new ToolError("ALREADY_EXISTS", `You have approved ${id} already. It has ${tally.progress}.`);
    const others = isRevised ? [] : tally.votes.filter((other) => !isSameVoter(other, voter));
    return {
      tally: new Tally({ gates, votes: [...others, vote] }, call.caller),
      decision: { ...(edit ? { args: edit.args, destinations: edit.destinations } : decision), answer },
      isRevised,
    };
  }

  #record(db: Kysely<Tables>, approval: Approval, { name }: Voter, isEdit?: boolean): Promise<void> {
    return recordVote(db, approval, { ...this.#origin, by: this.#operator ?? localApprover(name), name, isEdit });
  }
}

function requireRevision({ id, revision }: Approval, seen: number = revision): void {
  if (seen === revision) return;
  throw new ToolError(
    "ALREADY_EXISTS",
    `The arguments of ${id} have changed, and your vote was not counted. Read it again.`,
  );
}

function requireReason(reason: unknown): void {
  if (typeof reason !== "string" || !reason.trim())
    throw new ToolError("INVALID_INPUT", "Give a reason: the caller is told it.");
}
