import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Settings } from "../../config/settings.ts";
import { whenFunctionDigest } from "../../features/audit/policy-facts.ts";
import type { Directory } from "../../identity/directory.ts";
import { firstIdAt } from "../../lib/ids.ts";
import type { Decision } from "../../model/decision.ts";
import type { ApprovalRef, CallOrigin, Entry } from "../../model/invocation.ts";
import type { Principal } from "../../model/principal.ts";
import type { Tool } from "../../model/tool.ts";
import { type CallFacts, decide, outerCall, usesRule } from "../../policy/decide.ts";
import { destinationGate } from "../../policy/destinations/gate.ts";
import { type Reach, reachOf, reachWithin } from "../../policy/reach.ts";
import type { OuterCall } from "../../policy/read-only.ts";
import { isByApprover } from "../../policy/rules.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import { mayHaveDestinations } from "../../registry/destinations/paths.ts";
import { isManaged } from "../../registry/records.ts";
import type { Store } from "../../store/store.ts";
import { PastCallers } from "./callers.ts";
import { pastDestinations } from "./destinations.ts";
import { hides, type Reason } from "./gaps.ts";
import {
  isApprovedRun,
  isGranted,
  isOld,
  type Recorded,
  recordedArguments,
  recordedEffect,
  recordedOf,
} from "./recorded.ts";

type Effect = Decision["effect"];

export interface ReplayParts {
  readonly store: Store;
  readonly directory: Directory;
  readonly catalogue: Catalogue;
  readonly settings: Settings;
}

/** One call of the audit trail, decided again or not. */
export type Replayed = { id: string; tool: string; at: string; caller: string } & (
  | { was: Effect; now: Effect; rules: readonly string[] }
  | { reason: Reason }
);

/** A call as it goes when everything that is not known turns out one way. */
interface Outcome extends OuterCall {
  readonly row: Recorded;
  readonly parent?: Outcome;
  readonly reach: Reach;
  readonly decision: Decision;
}

/** No fact makes a decision both looser and stricter, so where these two agree, the unknown cannot matter. */
interface Bounds {
  readonly loosest: Outcome;
  readonly strictest: Outcome;
  /** What was not known, if anything. */
  readonly reason?: Reason;
}

const rowsPerRead = 250;
/** Other work gets a turn at least this often. */
const sliceMs = 5;

/** Decides the calls of the audit trail again, oldest first, a few rows at a time. It runs no tool. */
export class Replay {
  readonly #parts: ReplayParts;
  readonly #callers: PastCallers;
  readonly #readers: ReadonlyMap<string, Tool>;
  /** Recent calls, for the calls that they made. */
  readonly #outers = new LRUCache<string, { row: Recorded; bounds?: Bounds }>({ max: 500 });

  constructor(parts: ReplayParts) {
    const { catalogue, directory, settings } = parts;
    this.#parts = parts;
    this.#callers = new PastCallers(directory, settings);
    this.#readers = new Map([...catalogue.resources, ...catalogue.prompts].map(({ reader }) => [reader.name, reader]));
  }

  /** Leaves out rows that hold no decision of their own: meta-tools, approved runs, and calls that ended before the policy. */
  async *since(time?: Date, isUnwanted?: () => boolean): AsyncGenerator<Replayed> {
    const calls = this.#parts.store.db.selectFrom("calls");
    const newest = await calls.select("id").orderBy("id", "desc").limit(1).executeTakeFirst();
    const page = calls
      .selectAll()
      .where("id", "<=", newest?.id ?? "")
      .orderBy("id")
      .limit(rowsPerRead);
    let sliceEnd = 0;
    for (let after: string | undefined = firstIdAt(time?.getTime() ?? 0); after !== undefined && !isUnwanted?.(); ) {
      const rows = await page.where("id", ">", after).execute();
      after = rows.at(-1)?.id;
      for (const row of rows) {
        if (performance.now() > sliceEnd) {
          await nextTurn();
          sliceEnd = performance.now() + sliceMs;
        }
        const replayed = await this.#replay(recordedOf(row));
        if (replayed) yield replayed;
      }
    }
  }

  async #replay(row: Recorded): Promise<Replayed | undefined> {
    const tool = this.#toolOf(row);
    const was = recordedEffect(row);
    if (was === "unasked" || isApprovedRun(row) || (tool ? !isManaged(tool) : isNoCall(row))) return undefined;
    const outer = await this.#outerOf(row);
    if (outer && isRequest(outer.row)) return undefined;
    const bounds = await this.#bounds(row);
    const call = { id: row.id, tool: row.tool, at: new Date(row.started_at).toISOString(), caller: row.caller };
    if (!bounds) return { ...call, reason: tool ? "outer_call" : "tool_gone" };
    if (!was) return { ...call, reason: "old_row" };
    // A nested call that is denied only for want of approval can be passed by a grant, as this one was.
    const effectOf = ({ decision }: Outcome): Effect =>
      decision.gates && isGranted(row) ? "approve" : decision.effect;
    const now = effectOf(bounds.loosest);
    if (now === effectOf(bounds.strictest)) return { ...call, was, now, rules: bounds.loosest.decision.rules };
    return { ...call, reason: bounds.reason ?? "outer_call" };
  }

  #toolOf({ tool }: Recorded): Tool | undefined {
    return this.#parts.catalogue.find(tool) ?? this.#readers.get(tool);
  }

  /** The call whose handler made this one: `null` if there is none, and nothing if its row is gone. */
  async #outerOf(row: Recorded): Promise<{ row: Recorded; bounds?: Bounds } | null | undefined> {
    const { parent_id: id } = row;
    if (id === null || isApprovedRun(row)) return null;
    let outer = this.#outers.get(id);
    if (!outer) {
      const found = await this.#parts.store.db.selectFrom("calls").selectAll().where("id", "=", id).executeTakeFirst();
      if (!found) return undefined;
      const recorded = recordedOf(found);
      outer = { row: recorded, bounds: await this.#bounds(recorded) };
      this.#outers.set(id, outer);
    }
    // The agent's own calls name the call that began the run, which is not in it.
    return outer.row.run_id === row.run_id ? outer : null;
  }

  /** Nothing if its tool, or the call that made it, is gone. */
  async #bounds(row: Recorded): Promise<Bounds | undefined> {
    const { settings } = this.#parts;
    const tool = this.#toolOf(row);
    const outer = await this.#outerOf(row);
    if (!tool || (outer !== null && !outer?.bounds)) return undefined;
    const caller = await this.#callers.of(row);
    const around = outer?.bounds;
    const [loosestOuter, strictestOuter] = around ? outerBounds(around, tool) : [];
    const isSteered = mayHaveDestinations(tool) && isByModel(row, loosestOuter);
    const isGuarded = isSteered || tool.rules !== undefined || tool.hitlMode !== "none";
    const { args, gaps: missing } = isGuarded ? await recordedArguments(row, tool, settings) : { args: {}, gaps: [] };
    const gaps = [...missing, ...caller.gaps];
    const recorded = row.facts.when_function;
    const hasFunction = tool.when?.some((condition) => typeof condition === "function");
    const predicate = hasFunction && recorded?.code === whenFunctionDigest(tool) ? recorded.holds : undefined;
    const isPredicateUnknown = hasFunction && predicate === undefined;
    const outermost = outermostOf(loosestOuter);
    const past = isSteered
      ? pastDestinations({ row, tool, args, gaps: missing, outermost: outermost?.row }, settings)
      : {};
    let gapReason: Reason | undefined;

    const outcome = (isStrict: boolean, who: Principal, parent: Outcome | undefined): Outcome => {
      const origin = originOf(row, who, settings);
      const reach = parent ? reachWithin(parent.tool, parent.reach, origin, settings) : reachOf(origin, settings);
      const evaluate: CallFacts["evaluate"] = (condition, input) => {
        const holds = condition.holdsDespite(input, (read) => gaps.some((gap) => hides(gap, read)));
        if (holds === undefined)
          gapReason ??= gaps.find((gap) => condition.reads.some((read) => hides(gap, read)))?.reason;
        return holds ?? isStrict;
      };
      const decision = decide(reach, tool, {
        caller: who,
        args,
        parent,
        now: new Date(row.started_at),
        predicate: predicate ?? isStrict,
        destinations: isAnsweredFor(outermostOf(parent)) ? undefined : isStrict ? past.strictest : past.loosest,
        isAutoApproved: row.entry === "mcp" && settings.mcpProvider.autoApprove,
        evaluate: gaps.length > 0 ? evaluate : undefined,
      });
      return { row, tool, reach, decision, parent, approval: approvalFor(decision, parent) };
    };

    const loosest = outcome(false, caller.most, loosestOuter);
    gapReason ??= past.reason;
    const isCertain = !gapReason && !isPredicateUnknown && !caller.reason && !around?.reason;
    if (isCertain) return { loosest, strictest: loosest };
    const strictest = outcome(true, caller.least, strictestOuter);
    const isOutOfReach = decide(strictest.reach, tool).effect === "deny";
    const reason = (isOutOfReach && caller.reason) || gapReason || (isPredicateUnknown ? "when_function" : undefined);
    return { loosest, strictest, reason: reason ?? (around?.reason ? "outer_call" : caller.reason) };
  }
}

/** A model's request, the agent's private reader of skills, or a name that no tool had. */
function isNoCall(row: Recorded): boolean {
  const { tool, run_id: runId, code } = row;
  return (
    (runId !== null && (tool.startsWith("model:") || tool === "skill_read")) || (isOld(row) && code === "NOT_FOUND")
  );
}

/** Whether the call only asked for approval. Any call below it is its preview's. */
function isRequest(row: Recorded): boolean {
  return recordedEffect(row) === "approve" && !row.facts.decided_by && !row.facts.grants;
}

function isByModel({ entry, run_id: runId, facts }: Recorded, parent: Outcome | undefined): boolean {
  if (entry === "mcp" || runId !== null || facts.by_model) return true;
  return parent !== undefined && (parent.tool.traits.relays === true || isByModel(parent.row, parent.parent));
}

/** The hand-written tool that got the model's arguments, among the calls above one. */
function outermostOf(outer: Outcome | undefined): Outcome | undefined {
  return outer && (outermostOf(outer.parent) ?? (outer.tool.traits.relays ? undefined : outer));
}

/** Whether the destinations of the calls below it go unjudged: a human approves it, or it declares that it has none. */
function isAnsweredFor(outermost: Outcome | undefined): boolean {
  if (!outermost) return false;
  return (
    (outermost.approval && isByApprover(outermost.approval) && !isGranted(outermost.row)) ||
    outermost.tool.destinations?.declared?.length === 0
  );
}

function originOf(row: Recorded, caller: Principal, { agent }: Settings): CallOrigin {
  const run = row.run_id ? { id: row.run_id, callId: "", tools: [...(agent?.tools ?? []), "skill_read"] } : undefined;
  return { caller, entry: row.entry as Entry, run };
}

/** The approval under which a call runs, if it runs at all. */
function approvalFor({ gates, rules }: Decision, parent: OuterCall | undefined): ApprovalRef | undefined {
  if (gates) return { id: "", decidedBy: "", gates };
  return parent && rules.includes(usesRule) ? outerCall({ parent })?.approval : undefined;
}

/** The outer call at its most and its least helpful. Where it is in doubt, its approval may meet every gate, or none. */
function outerBounds({ loosest, strictest, reason }: Bounds, inner: Tool): [Outcome, Outcome] {
  const isSettled = !reason || JSON.stringify(loosest.decision) === JSON.stringify(strictest.decision);
  if (isSettled) return [loosest, strictest];
  const gates = [destinationGate, ...(inner.rules?.flatMap(({ gate }) => gate ?? []) ?? [])];
  const approval = { id: "", decidedBy: "", gates };
  return [
    { ...loosest, approval },
    { ...strictest, approval: undefined },
  ];
}
