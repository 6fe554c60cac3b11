import type { Settings } from "../../../config/settings.ts";
import { canonicalJson } from "../../../lib/json.ts";
import type { Gate } from "../../../model/decision.ts";
import type { Principal } from "../../../model/principal.ts";
import type { GrantRow } from "../../../store/tables/grants.ts";
import { SealedRow } from "../../durable/sealed.ts";
import type { Voter } from "../voter.ts";

/** What a grant's approvers agreed to. */
export interface GrantScope {
  readonly caller: Principal;
  readonly gates: readonly Gate[];
  /** `signatureOf` each gate, when the grant was given. */
  readonly signatures: readonly string[];
  readonly granters: readonly Voter[];
  /** CEL conditions, all of which a call must meet. */
  readonly conditions: readonly string[];
}

export class Grant extends SealedRow<GrantRow> {
  #scope?: GrantScope;

  get isOpen(): boolean {
    return this.row.expires_at > Date.now() && this.row.uses_left !== 0;
  }

  get scope(): GrantScope {
    this.#scope ??= this.json("terms") as GrantScope;
    return this.#scope;
  }
}

/** Identifies a gate together with all that its rule says, apart from the message. */
export function signatureOf({ kind, rule: name }: Gate, { policy }: Settings): string {
  const rule = kind === "rule" ? policy.rules.find((each) => each.name === name) : undefined;
  const terms = rule && [rule.effect, rule.tools.toSorted(), rule.when, rule.approvers?.toSorted(), rule.quorum ?? 1];
  return canonicalJson([kind, name, terms]);
}
