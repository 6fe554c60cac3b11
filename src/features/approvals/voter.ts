import type { Sender } from "../../model/invocation.ts";
import { localCaller, type Principal, personOf } from "../../model/principal.ts";
import { abilitiesOf, type Roles } from "../../model/roles.ts";

/** Who decides a request: a person, or an operator's token, as `Directory.callerOfOperator` gives them. */
export interface Approver {
  caller: Principal;
  sender?: Sender;
}

/** What a gate asks of an approver. */
export interface Voter {
  /** Equal for all of one person's sessions and tokens, which share one vote. */
  readonly key: string;
  /** Verified. */
  readonly email?: string;
  /** What `decided_by` and `approved_by` say. */
  readonly name: string;
  /** The id by which the directory finds the person or the token again. The CLI and the library have none. */
  readonly operatorId?: string;
  readonly roles: readonly string[];
  readonly canApprove: boolean;
}

/** The CLI and the library are one voter, whatever name they give, and a member of no role. */
export function localVoter(name: string = "operator"): Voter {
  return { key: "local", name, roles: [], canApprove: true };
}

export function localApprover(name: string = "operator"): Approver {
  return { caller: { ...localCaller(name), name } };
}

export function voterOf({ caller }: Approver, roles: Roles): Voter {
  const held = caller.roles ?? [];
  return {
    key: caller.personId ?? caller.id,
    email: caller.email,
    name: personOf(caller) ?? caller.name ?? caller.id,
    operatorId: caller.id,
    roles: held,
    // An operator's token with no role and no owner is a local caller.
    canApprove: caller.kind === "local" || abilitiesOf(held, roles).includes("approve"),
  };
}

/** People at two providers who have one verified email are one human, and so share a vote. */
export function isSameVoter(a: Voter, b: Voter): boolean {
  return a.key === b.key || (a.email !== undefined && a.email === b.email);
}

/** Whether the voter is the requester, or has their email. It only ever keeps a vote from counting. */
export function mayBeRequester(voter: Voter, caller: Principal): boolean {
  return isRequester(voter, caller) || (voter.email !== undefined && voter.email === caller.email);
}

/** Whether the voter is the caller's own person or, where it has none, the very token that made the call. */
export function isRequester({ key, operatorId }: Voter, caller: Principal): boolean {
  if (caller.personId !== undefined) return key === caller.personId;
  return operatorId === caller.id && (caller.kind === "token" || caller.kind === "local");
}
