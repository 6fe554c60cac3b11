import { type Gate, requester } from "../../model/decision.ts";
import type { Principal } from "../../model/principal.ts";
import { needsApprover } from "../../policy/rules.ts";
import { isRequester, isSameVoter, mayBeRequester, type Voter } from "./voter.ts";

/** The grant that an approver asks for with a vote. */
export interface GrantTerms {
  /** How long it lasts, from when the request is approved. */
  readonly forSeconds: number;
  /** How many calls it passes. Default: any number. */
  readonly uses?: number;
  /** A CEL condition that a call must meet. */
  readonly when?: string;
}

/** A voter's terms, for the gates that the request had when they voted. */
export interface AskedGrant extends GrantTerms {
  /** `signatureOf` each of those gates. */
  readonly signatures: readonly string[];
}

/** One approval of a request, with the rights that its voter had when it was last counted. */
export interface Vote extends Voter {
  readonly grant?: AskedGrant;
}

/** What a request needs, and the approvals that it has. */
export interface Ballot {
  readonly gates: readonly Gate[];
  readonly votes: readonly Vote[];
}

export const needsAbility = "That needs a role that can approve.";

/** A ballot's votes, counted gate by gate. It is pure: the voters' rights must have been looked up before. */
export class Tally {
  readonly gates: readonly Gate[];
  readonly votes: readonly Vote[];
  readonly #caller: Principal;

  /** `caller` made the request. */
  constructor({ gates, votes }: Ballot, caller: Principal) {
    this.gates = gates;
    this.votes = votes;
    this.#caller = caller;
  }

  get ballot(): Ballot {
    return { gates: this.gates, votes: this.votes };
  }

  /** A request whose gates are all gone still takes one approval. */
  get isMet(): boolean {
    return this.counted.length > 0 && this.gates.every((gate) => this.#isGateMet(gate));
  }

  /** The votes that count at some gate. */
  get counted(): Vote[] {
    return this.votes.filter((vote) => this.counts(vote));
  }

  /** What `decided_by` says of an approved request. */
  get deciders(): string {
    return this.counted.map(({ name }) => name).join(", ");
  }

  /** Such as "1 of 2 from finance". Empty when any one approver will do. */
  get progress(): string {
    const named = this.#gatesToVoteAt().filter(({ approvers, quorum }) => approvers || quorum > 1);
    if (named.length === 0) return "";
    const parts = this.#gatesToVoteAt().map(
      (gate) => `${Math.min(this.votesAt(gate).length, gate.quorum)} of ${gate.quorum} from ${approversOf(gate)}`,
    );
    return [...new Set(parts)].join(", and ");
  }

  votesAt(gate: Gate): Vote[] {
    return this.votes.filter((vote) => this.#countsAt(gate, vote));
  }

  /** Whether this voter's approval counts at any gate. */
  counts(voter: Voter): boolean {
    if (this.gates.length === 0) return voter.canApprove || isRequester(voter, this.#caller);
    return this.gates.some((gate) => this.#countsAt(gate, voter));
  }

  /** Why a voter may neither approve nor refuse, naming who may. `undefined` if they may. */
  refusalOf(voter: Voter): string | undefined {
    const gates = this.#gatesToVoteAt();
    if (gates.length === 0 ? this.counts(voter) : gates.some((gate) => this.#countsAt(gate, voter))) return undefined;
    const rules = gates.filter(({ kind }) => kind === "rule");
    if (rules.length === 0) return needsAbility;
    const needs = gates.map((gate) => `${gate.rule} needs ${gate.quorum} from ${approversOf(gate)}`).join(", and ");
    return `${this.#whyExcluded(voter)}: ${needs}.`;
  }

  /** Why a voter's approval is not awaited. `undefined` if it is. */
  whyNotAwaited(voter: Voter): string | undefined {
    const refusal = this.refusalOf(voter);
    if (refusal || this.gates.length === 0) return refusal;
    if (this.hasApproved(voter)) return `You have approved this already. It has ${this.progress}.`;
    const isAwaited = this.gates.some((gate) => !this.#isGateMet(gate) && this.#countsAt(gate, voter));
    return isAwaited ? undefined : `It waits for others: it has ${this.progress}.`;
  }

  withoutGrantTerms(): Tally {
    return new Tally({ gates: this.gates, votes: this.votes.map(({ grant: _, ...voter }) => voter) }, this.#caller);
  }

  hasApproved(voter: Voter): boolean {
    return this.counted.some((vote) => isSameVoter(vote, voter));
  }

  #isGateMet(gate: Gate): boolean {
    return this.votesAt(gate).length >= gate.quorum;
  }

  #countsAt({ kind, approvers }: Gate, voter: Voter): boolean {
    if (kind === "rule" && mayBeRequester(voter, this.#caller))
      return isRequester(voter, this.#caller) && Boolean(approvers?.includes(requester));
    return voter.canApprove && (approvers?.some((role) => role !== requester && voter.roles.includes(role)) ?? true);
  }

  /**
   * A rule's approvers meet the tool's own gate and the destination gate too, so those give nobody else a say. The
   * exception is where the requester alone could satisfy every rule, since they may lack the ability to approve.
   */
  #gatesToVoteAt(): readonly Gate[] {
    const rules = this.gates.filter(({ kind }) => kind === "rule");
    return rules.some(needsApprover) ? rules : this.gates;
  }

  #whyExcluded(voter: Voter): string {
    if (mayBeRequester(voter, this.#caller)) return "You may not decide your own request";
    if (!voter.canApprove) return "That needs a role that can approve";
    if (voter.roles.length > 0) return "You may not decide this request";
    return `${voter.operatorId ? "This token" : "The CLI, like the library,"} is a member of no role, so it may not decide this request`;
  }
}

function approversOf({ approvers }: Gate): string {
  return (
    approvers?.map((name) => (name === requester ? "the requester" : name)).join(" or ") ?? "anyone who can approve"
  );
}
