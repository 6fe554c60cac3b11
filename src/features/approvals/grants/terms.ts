import type { Settings } from "../../../config/settings.ts";
import type { Gate } from "../../../model/decision.ts";
import { fieldError } from "../../../model/field-error.ts";
import type { Approval } from "../approval.ts";
import type { AskedGrant, GrantTerms, Tally } from "../quorum.ts";
import { conditionProblem } from "./condition.ts";
import { type GrantScope, signatureOf } from "./grant.ts";

const maxDays = 30;
const maxUses = 1_000_000;

/** A grant that is yet to be stored. */
export interface AgreedGrant extends Omit<GrantTerms, "when"> {
  readonly scope: GrantScope;
}

/** Returns the terms that an approver asks for, if the request can leave such a grant. Throws `INVALID_INPUT` if not. */
export function askedGrant(
  terms: GrantTerms,
  approval: Approval,
  gates: readonly Gate[],
  settings: Settings,
): AskedGrant {
  const { forSeconds, uses, when } = terms;
  const refuse = (field: string, problem: string | undefined): void => {
    if (problem) throw fieldError(field, `${problem} Your vote was not counted.`);
  };
  refuse("grant", requestProblem(approval, gates));
  refuse("grant.for_s", lengthProblem(forSeconds));
  refuse("grant.uses", usesProblem(uses));
  refuse("grant.when", conditionProblem(when, approval));
  return { forSeconds, uses, when, signatures: gates.map((gate) => signatureOf(gate, settings)) };
}

/**
 * The grant that an approved request leaves, if any. It has each rule's gate whose whole quorum asked for a grant, and
 * the narrowest of their terms. The tool's own gate goes with those, and stands alone only where no rule gates the call.
 */
export function agreedGrant({ call }: Approval, tally: Tally, settings: Settings): AgreedGrant | undefined {
  if (!tally.isMet) return undefined;
  const askersAt = (gate: Gate): Tally["votes"] =>
    tally.votesAt(gate).filter(({ grant }) => grant?.signatures.includes(signatureOf(gate, settings)));
  const gates = tally.gates.filter((gate) => gate.kind !== "destination" && askersAt(gate).length >= gate.quorum);
  if (gates.length === 0 || (tally.gates.some(isRule) && !gates.some(isRule))) return undefined;
  const askers = [...new Set(gates.flatMap(askersAt))];
  const asked = askers.flatMap(({ grant }) => grant ?? []);
  const limits = asked.flatMap(({ uses }) => uses ?? []);
  return {
    forSeconds: Math.min(...asked.map(({ forSeconds }) => forSeconds)),
    uses: limits.length > 0 ? Math.min(...limits) : undefined,
    scope: {
      caller: call.caller,
      gates,
      signatures: gates.map((gate) => signatureOf(gate, settings)),
      granters: askers.map(({ grant: _, ...voter }) => voter),
      conditions: [...new Set(asked.flatMap(({ when }) => when ?? []))],
    },
  };
}

function isRule({ kind }: Gate): boolean {
  return kind === "rule";
}

function requestProblem({ id, call }: Approval, gates: readonly Gate[]): string | undefined {
  if (call.isQuestion) return `${id} is a question, and no grant can answer one.`;
  if (!call.gates)
    return `${id} was made by an earlier release, which did not store its gates, so it can leave no grant.`;
  if (gates.length === 0) return `No gate holds ${id} any longer, so a grant would pass nothing.`;
  if (gates.every(({ kind }) => kind === "destination"))
    return `${id} waits only because of its destination, and no grant passes that gate.`;
  return undefined;
}

function lengthProblem(forSeconds: number): string | undefined {
  if (typeof forSeconds === "number" && forSeconds > 0 && forSeconds <= maxDays * 86_400) return undefined;
  return `A grant must last more than 0 seconds, and at most ${maxDays} days.`;
}

function usesProblem(uses: number | undefined): string | undefined {
  if (uses === undefined || (Number.isInteger(uses) && uses >= 1 && uses <= maxUses)) return undefined;
  return `A grant's uses must be a whole number from 1 to ${maxUses}.`;
}
