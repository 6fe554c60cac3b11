import type { Kysely } from "kysely";
import type { Gate } from "../../../model/decision.ts";
import type { ApprovalRef, Invocation } from "../../../model/invocation.ts";
import { ownerKey } from "../../../model/principal.ts";
import type { Tool } from "../../../model/tool.ts";
import { conditionInput } from "../../../policy/rules.ts";
import type { Tables } from "../../../store/format.ts";
import type { Deployment } from "../../durable/deployment/deployment.ts";
import type { BallotParts } from "../ballots.ts";
import { fingerprintOf } from "../fingerprint.ts";
import { lockOfOwner } from "../queue.ts";
import { isTrue } from "./condition.ts";
import { type Grant, signatureOf } from "./grant.ts";
import { whyEnded } from "./standing.ts";
import { GrantStore } from "./store.ts";

export type PassParts = BallotParts & { readonly deployment: Deployment };

/** Lets gated calls through on their caller's grants. */
export class GrantPasses {
  readonly #parts: PassParts;
  readonly #grants: GrantStore;

  constructor(parts: PassParts) {
    this.#parts = parts;
    this.#grants = new GrantStore(parts.store);
  }

  /**
   * Takes one use of each grant that a call needs, and returns the approval that it runs under. Takes none unless they
   * pass all its gates. `isQueued` says whether an identical call has a request, which this one must join instead.
   */
  async take(
    invocation: Invocation,
    gates: readonly Gate[],
    isQueued: (db: Kysely<Tables>) => Promise<boolean>,
  ): Promise<ApprovalRef | undefined> {
    const { store } = this.#parts;
    const { tool, caller } = invocation;
    const owner = ownerKey(caller);
    if (!owner || tool.traits.asksHuman) return undefined;
    const keys = { owner, tool: tool.name };
    const usable = await this.#usable(await this.#grants.open(keys), invocation);
    if (!this.#passing(gates, usable)) return undefined;
    await store.restores.check();
    const used = await store.db.transaction().execute(async (db) => {
      await store.lock(db, lockOfOwner(owner));
      if (await isQueued(db)) return undefined;
      const stillOpen = new Set((await this.#grants.open(keys, db)).map(({ id }) => id));
      const chosen = this.#passing(
        gates,
        usable.filter(({ id }) => stillOpen.has(id)),
      );
      if (chosen) await this.#grants.use(db, chosen);
      return chosen;
    });
    const [first] = used ?? [];
    if (!used || !first) return undefined;
    await store.restores.advance();
    const granters = new Set(used.flatMap(({ scope }) => scope.granters.map(({ name }) => name)));
    return { id: first.row.approval_id, decidedBy: [...granters].join(", "), gates, grants: used.map(({ id }) => id) };
  }

  /** Whether a grant was given for this very tool, in this deployment. */
  isFor(grant: Grant, tool: Tool): boolean {
    const { deployment, settings } = this.#parts;
    const isSameTool = grant.row.fingerprint === fingerprintOf(tool, settings().name);
    return isSameTool && !deployment.differenceFrom(grant.deployment, tool);
  }

  /** Whether a grant still holds. One that does not is ended, so that it cannot come back. */
  async holds(grant: Grant, tool: Tool): Promise<boolean> {
    const reason = await whyEnded(this.#parts, grant, tool);
    if (reason) await this.#grants.end(grant, reason);
    return !reason;
  }

  async #usable(grants: readonly Grant[], { tool, caller, args }: Invocation): Promise<Grant[]> {
    const usable: Grant[] = [];
    for (const grant of grants) {
      // One person's OAuth clients share an owner, but each is an agent of its own.
      if (grant.scope.caller.grantId !== caller.grantId || !this.isFor(grant, tool)) continue;
      const input = conditionInput(tool, { caller, args, now: new Date() });
      if (grant.scope.conditions.every((text) => isTrue(text, input)) && (await this.holds(grant, tool)))
        usable.push(grant);
    }
    return usable;
  }

  /** The grants that together pass every gate: a single one where that will do. */
  #passing(gates: readonly Gate[], grants: readonly Grant[]): Grant[] | undefined {
    const needed = gates.map((gate) => signatureOf(gate, this.#parts.settings()));
    const passes = ({ scope }: Grant, signature: string): boolean => scope.signatures.includes(signature);
    const chosen: Grant[] = [];
    for (let left = needed; left.length > 0; ) {
      const passed = (grant: Grant): number => left.filter((signature) => passes(grant, signature)).length;
      const [best] = grants.toSorted((a, b) => passed(b) - passed(a));
      if (!best || passed(best) === 0) return undefined;
      chosen.push(best);
      left = left.filter((signature) => !passes(best, signature));
    }
    return chosen;
  }
}
