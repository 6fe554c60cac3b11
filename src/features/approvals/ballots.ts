import type { Kysely } from "kysely";
import type { Settings } from "../../config/settings.ts";
import { Directory } from "../../identity/directory.ts";
import type { Gate } from "../../model/decision.ts";
import type { Tables } from "../../store/format.ts";
import { placeOf, sealJson } from "../../store/sealed.ts";
import type { Store } from "../../store/store.ts";
import { approvalsTopic } from "../../store/tables/approvals.ts";
import { uncollectedMs } from "../durable/join.ts";
import { Approval, type ApprovalDecision } from "./approval.ts";
import { Tally, type Vote } from "./quorum.ts";
import { voterOf } from "./voter.ts";

export interface BallotParts {
  readonly store: Store;
  readonly settings: () => Settings;
}

/** What becomes of a pending request. It is approved if its tally is met and nobody refuses it. */
export interface BallotChange {
  readonly tally: Tally;
  readonly decision: ApprovalDecision;
  /** The name of the voter who refuses it. */
  readonly rejectedBy?: string;
  /** The arguments that would run have changed. */
  readonly isRevised?: boolean;
  /** What its approvers should know while it stays pending. */
  readonly warning?: string;
}

/** Counts and stores the votes on requests. */
export class Ballots {
  readonly #parts: BallotParts;
  readonly #directory: Directory;
  readonly #now: () => number;

  constructor(parts: BallotParts, now: () => number = Date.now) {
    this.#parts = parts;
    this.#directory = new Directory(parts);
    this.#now = now;
  }

  /** Counts a request again, with its rules as the config has them now and the rights that its voters have now. */
  async recount({ tally, call }: Approval, gates: readonly Gate[] = this.#presentGates(tally.gates)): Promise<Tally> {
    return new Tally({ gates, votes: await this.standing(tally.votes) }, call.caller);
  }

  /** The votes with their voters' present rights, less those of people and tokens that have lost access. */
  async standing<Cast extends Vote>(votes: readonly Cast[]): Promise<Cast[]> {
    const standing: Cast[] = [];
    for (const vote of votes) {
      if (vote.operatorId === undefined) {
        standing.push(vote);
        continue;
      }
      const operator = await this.#directory.operator(vote.operatorId);
      const caller = operator && this.#directory.callerOfOperator(operator);
      if (caller) standing.push({ ...vote, ...voterOf({ caller }, this.#parts.settings().roles) });
    }
    return standing;
  }

  /**
   * Stores a change to a pending request, and runs `alongside` in the same transaction. Returns `undefined` if the
   * request has ended, or has been voted on or edited since `approval` was read: read it again, and decide again.
   */
  async save(
    approval: Approval,
    { tally, decision, rejectedBy, isRevised, warning }: BallotChange,
    alongside?: (db: Kysely<Tables>, saved: Approval) => Promise<unknown>,
  ): Promise<Approval | undefined> {
    const { cipher, changes } = this.#parts.store;
    const { id, row } = approval;
    const status = rejectedBy !== undefined ? "rejected" : tally.isMet ? "approved" : "pending";
    const saved = await this.#parts.store.db.transaction().execute(async (db) => {
      const now = this.#now();
      // A last-second approval must leave a server time to start the call.
      const dueAt = Math.max(row.due_at, now + Math.min(row.due_at - row.created_at, uncollectedMs));
      const updated = await db
        .updateTable("approvals")
        .set({
          status,
          updated_at: now,
          ballot: sealJson(cipher, id, "ballot", tally.ballot),
          decision: sealJson(cipher, id, "decision", decision),
          ...(isRevised && { revision: approval.revision + 1 }),
          ...(warning && { warning: cipher.seal(warning, placeOf(id, "warning")) }),
          ...(status !== "pending" && { decided_at: now, decided_by: rejectedBy ?? tally.deciders, warning: null }),
          ...(status === "approved" && { due_at: dueAt }),
        })
        .where("id", "=", id)
        .where("status", "=", "pending")
        .where("due_at", ">", now)
        .where("ballot", row.ballot === null ? "is" : "=", row.ballot)
        .where("revision", row.revision === null ? "is" : "=", row.revision)
        .returningAll()
        .executeTakeFirst();
      const result = updated && new Approval(updated, cipher);
      if (result) await alongside?.(db, result);
      return result;
    });
    if (saved) await changes.publish(approvalsTopic, [id]);
    return saved;
  }

  /** Drops the gates of rules that are gone, and gives the others their rules' present approvers and quorum. */
  #presentGates(gates: readonly Gate[]): Gate[] {
    const { rules } = this.#parts.settings().policy;
    return gates.flatMap((gate) => {
      if (gate.kind !== "rule") return gate;
      const rule = rules.find(({ name }) => name === gate.rule);
      if (rule?.effect !== "approve") return [];
      return { ...gate, approvers: rule.approvers, quorum: rule.quorum ?? 1, message: rule.message };
    });
  }
}
