import type { Settings } from "../config/settings.ts";
import { mayBelongTo } from "../lib/glob.ts";
import type { CallerVariable } from "../model/condition/condition.ts";
import type { CallOrigin } from "../model/invocation.ts";
import type { Tier, ToolAccess } from "../model/principal.ts";
import { grantedTier } from "../model/roles.ts";
import type { Tool } from "../model/tool.ts";

/** Everything that decides which tools a caller can see and call. Callers with equal reaches share one view. */
export interface Reach {
  readonly tier: Tier;
  /** What the caller's roles grant. Absent when its tier alone decides. */
  readonly access?: readonly ToolAccess[];
  /** The caller's allow-list. Absent when it has none. */
  readonly allowed?: readonly string[];
  /** What `mcp_provider` publishes. Absent for the CLI, the library and an unrestricted operator. */
  readonly exposure?: Pick<Settings["mcpProvider"], "exposeTools" | "exposeAgent" | "exposeSkills">;
  /** An outer tool's `uses`, or the agent's tools. The allow-list and the exposure do not apply to these. */
  readonly delegated?: readonly string[];
  /** The calls are the agent's, which may not call itself. */
  readonly isAgent?: boolean;
  /** What the denying rules read of the caller. Absent in a view that is no caller's, from which they hide nothing. */
  readonly caller?: CallerVariable;
}

/** The reach of a caller, or of the agent in a run for that caller. */
export function reachOf({ caller, entry, run }: CallOrigin, { mcpProvider }: Settings): Reach {
  const { tier, access } = caller;
  if (run) return { tier, access, allowed: [], delegated: run.tools, isAgent: true };
  const { exposeTools, exposeAgent, exposeSkills } = mcpProvider;
  // The dashboard must not give a person the tools that are kept from their own client.
  const isPublic = entry === "mcp" || (entry === "dashboard" && caller.kind !== "local");
  const exposure = isPublic ? { exposeTools, exposeAgent, exposeSkills } : undefined;
  return { tier, access, allowed: caller.tools, exposure };
}

/** The reach of the calls that a tool makes. A meta-tool's or a stand-in's is its caller's. Any other tool adds its `uses`. */
export function reachWithin(tool: Tool, outer: Reach, { caller, entry }: CallOrigin, settings: Settings): Reach {
  if (tool.traits.role === "meta" || tool.traits.standsFor) return outer;
  const reach = { ...reachOf({ caller, entry }, settings), delegated: tool.definition.uses, isAgent: outer.isAgent };
  // The role that grants a tool grants its `uses` too, up to that role's own tier.
  const tier = outer.access && reach.delegated && grantedTier(outer.access, tool.name);
  return tier ? { ...reach, access: [...(reach.access ?? []), { tier, tools: reach.delegated }] } : reach;
}

/** The reach by which a tool is judged. Whoever might reach any tool of a source reaches the tool that stands for it. */
export function reachFor({ name, usedBy, traits: { standsFor } }: Tool, reach: Reach): Reach {
  // An app is granted with the tools that use it, so no role or allow-list has to name it.
  if (usedBy) return { ...reach, access: reach.access?.map(({ tier }) => ({ tier })), allowed: undefined };
  if (!standsFor) return reach;
  const widened = (patterns?: readonly string[]): readonly string[] | undefined =>
    patterns?.some((pattern) => mayBelongTo(pattern, standsFor)) ? [name] : patterns;
  const access = reach.access?.map(({ tier, tools }) => ({ tier, tools: widened(tools) }));
  return { ...reach, access, allowed: widened(reach.allowed), delegated: widened(reach.delegated) };
}
