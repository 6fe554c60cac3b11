import { setImmediate as nextTurn } from "node:timers/promises";
import { canonicalJson } from "../../lib/json.ts";
import type { Gate } from "../../model/decision.ts";
import type { Tool } from "../../model/tool.ts";
import type { Approval } from "./approval.ts";
import { Ballots } from "./ballots.ts";
import { requestedTool } from "./fingerprint.ts";
import type { GrantPasses, PassParts } from "./grants/passes.ts";
import { GrantStore } from "./grants/store.ts";
import type { ApprovalQueue } from "./queue.ts";
import { Tally } from "./quorum.ts";
import { type PolicyParts, redecide } from "./redecide.ts";

export type ReviewParts = PolicyParts & PassParts & { readonly queue: ApprovalQueue; readonly passes: GrantPasses };

const ungatedWarning = "No rule gates this call any longer, so its caller may have made it again without approval.";

/**
 * Brings this deployment's pending requests and grants up to date with a changed config, so that operators see who is
 * awaited now. Safety does not depend on it: each vote, run and use of a grant makes its own check.
 */
export class PolicyReview {
  readonly #parts: ReviewParts;
  readonly #ballots: Ballots;
  /** The settings and the catalogue of the last review of requests. */
  #reviewed: readonly object[] = [];

  constructor(parts: ReviewParts) {
    this.#parts = parts;
    this.#ballots = new Ballots(parts);
  }

  async run(): Promise<void> {
    const { store, settings, registry } = this.#parts;
    for (const grant of await new GrantStore(store).open()) {
      const tool = await requestedTool(grant.row, registry, settings().name);
      if (tool && this.#parts.passes.isFor(grant, tool)) await this.#parts.passes.holds(grant, tool);
      await nextTurn();
    }
    const inForce = [settings(), registry.catalogue];
    if (inForce.every((part, index) => part === this.#reviewed[index])) return;
    const pending = store.db.selectFrom("approvals").select("id").where("status", "=", "pending");
    for (const { id } of await pending.execute()) {
      while (!(await this.#review(id)));
      await nextTurn();
    }
    this.#reviewed = inForce;
  }

  /** Returns false if a vote came in meanwhile, so that the request must be read again. */
  async #review(id: string): Promise<boolean> {
    const { queue, deployment, registry, settings } = this.#parts;
    const approval = await queue.get(id);
    if (approval?.status !== "pending" || !approval.isReadable) return true;
    const tool = await requestedTool(approval.row, registry, settings().name);
    const { ballot } = approval.tally;
    const isUnaffected = !tool?.rules && ballot.votes.length === 0 && !ballot.gates.some(isRule);
    if (!tool || isUnaffected || deployment.differenceFrom(approval.deployment, tool)) return true;
    const tally = await this.#ballots.recount(approval, await this.#gatesNow(approval, tool));
    if (canonicalJson(tally.ballot) === canonicalJson(ballot)) return true;
    const { call, decision } = approval;
    // With no gate left, a caller who repeats the call to collect it runs it, so earlier votes must not run it too.
    const change =
      tally.gates.length > 0
        ? { tally, decision }
        : { tally: new Tally({ gates: [], votes: [] }, call.caller), decision, warning: ungatedWarning };
    return (await this.#ballots.save(approval, change)) !== undefined;
  }

  /** Returns `undefined` where the policy's answer is not known before the run, or is a denial, which ends it then. */
  async #gatesNow(approval: Approval, tool: Tool): Promise<Gate[] | undefined> {
    const { call, decision, tally } = approval;
    // Middleware may change the arguments that the rules read.
    if (approval.deployment?.middleware) return undefined;
    const now = await redecide(this.#parts, call, tool, decision.args ?? call.args).catch(() => undefined);
    if (!now || now.effect === "deny") return undefined;
    return [...tally.gates.filter((gate) => !isRule(gate)), ...(now.gates ?? []).filter(isRule)];
  }
}

function isRule({ kind }: Gate): boolean {
  return kind === "rule";
}
