import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../config/settings.ts";
import { tokenRights } from "../../identity/directory.ts";
import { inEnvScope } from "../../lib/env-scope.ts";
import type { JsonObject } from "../../lib/json.ts";
import { didYouMean } from "../../lib/suggest.ts";
import type { ToolContext } from "../../model/context.ts";
import type { Decision, Gate } from "../../model/decision.ts";
import { fieldError } from "../../model/field-error.ts";
import { capTier, type Principal, type Tier } from "../../model/principal.ts";
import { rolesOf } from "../../model/roles.ts";
import type { Tool } from "../../model/tool.ts";
import { decide } from "../../policy/decide.ts";
import { destinationFacts } from "../../policy/destinations/facts.ts";
import { reachOf } from "../../policy/reach.ts";
import { viewOf } from "../../policy/view.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import { mayHaveDestinations } from "../../registry/destinations/paths.ts";

/** A call to ask the policy about: one over MCP, by a new token with these roles and this tier. */
export interface TrialCall {
  readonly tool: string;
  readonly arguments?: JsonObject;
  readonly roles?: readonly string[];
  readonly tier?: Tier;
  /** The token's owner. Given neither role nor tier, the token has the roles of this email and these groups. */
  readonly email?: string;
  readonly groups?: readonly string[];
  readonly now?: Date;
}

export interface Verdict extends Pick<Decision, "effect" | "rules"> {
  readonly message: string | null;
  readonly gates: readonly Gate[];
  /** What had to be assumed, as sentences. */
  readonly notes: readonly string[];
}

/** Decides a call without making it. Throws for a tool or a role that does not exist, and for invalid arguments. */
export async function checkCall(trial: TrialCall, catalogue: Catalogue, settings: Settings): Promise<Verdict> {
  const tool = catalogue.find(trial.tool);
  if (!tool) throw fieldError("tool", viewOf(catalogue, { tier: "admin" }).unknown(trial.tool), "NOT_FOUND");
  const caller = callerOf(trial, settings);
  const view = viewOf(catalogue, reachOf({ caller, entry: "mcp" }, settings), caller);
  const notes: string[] = [];
  let decision = view.decision(tool);
  if (decision.effect !== "deny") {
    const checked = await checkArguments(tool, trial.arguments ?? {}, settings);
    const isBlank = !checked.ok && trial.arguments === undefined;
    if (isBlank) notes.push(`${tool.name} needs arguments. Without them, a condition that reads one counts as true.`);
    else if (!checked.ok) {
      const message = `${tool.name} would refuse these arguments: ${checked.error.message}`;
      throw fieldError("arguments", message, checked.error.code);
    }
    const args = checked.ok ? (checked.value as JsonObject) : {};
    const predicate = isBlank ? undefined : await askPredicate(tool, args, caller, notes);
    const { autoApprove: isAutoApproved } = settings.mcpProvider;
    const destinations = mayHaveDestinations(tool) ? destinationFacts(tool, args, settings) : undefined;
    decision = decide(view.reach, tool, {
      caller,
      args,
      predicate,
      destinations,
      isAutoApproved,
      now: trial.now ?? new Date(),
    });
  }
  const { effect, rules, message = null, gates = [] } = decision;
  return { effect, rules, message, gates, notes };
}

/** Validates as the pipeline does. */
export function checkArguments(tool: Tool, args: JsonObject, { limits }: Settings): ReturnType<Tool["input"]["check"]> {
  const isStrict = tool.writes || tool.hitlMode !== "none";
  return inEnvScope(tool.origin.env, () => tool.input.check(tool.input.restore(args, limits), { isStrict, limits }));
}

function callerOf({ roles: given = [], tier, email, groups = [] }: TrialCall, settings: Settings): Principal {
  const { roles: all, auth } = settings;
  const unknown = given.find((role) => !Object.hasOwn(all, role));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, Object.keys(all)) || ".";
    throw fieldError("roles", `There is no role "${unknown}" in the config${hint}`);
  }
  const owner = { email: email?.toLowerCase() ?? null, groups };
  const hasOwnRights = given.length > 0 || tier !== undefined;
  const hasOwner = email !== undefined || groups.length > 0;
  const roles = hasOwnRights ? given : rolesOf(owner, all);
  const token = {
    tier: tier ?? (hasOwnRights || hasOwner ? null : "read_write"),
    tier_is_cap: roles.some((role) => all[role]?.tier),
  } as const;
  const facts = { id: "policy-check", kind: "token", email: owner.email ?? undefined, groups, roles } as const;
  return capTier({ ...facts, ...tokenRights(token, roles, all) }, auth.maxTier);
}

/** Runs the definition's `when` function, with a `ctx` that holds only the caller, so that it can call nothing. */
async function askPredicate(tool: Tool, args: JsonObject, caller: Principal, notes: string[]): Promise<boolean> {
  if (!tool.when?.some((condition) => typeof condition === "function")) return false;
  const timer = new AbortController();
  try {
    const late = sleep(tool.timeoutSeconds * 1000, undefined, { signal: timer.signal }).then(() => Promise.reject());
    late.catch(() => undefined);
    const answer = inEnvScope(tool.origin.env, () => tool.definition.when?.(args, { caller } as ToolContext));
    return (await Promise.race([answer, late])) !== false;
  } catch {
    notes.push(`The when function of ${tool.name} gave no answer outside a real call, so it counts as true.`);
    return true;
  } finally {
    timer.abort();
  }
}
