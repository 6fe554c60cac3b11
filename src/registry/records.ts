import type { HitlMode, Risk } from "../model/gate.ts";
import type { Tier } from "../model/principal.ts";
import type { JsonSchema } from "../model/schema/types.ts";
import type { Tool } from "../model/tool.ts";
import { destinationPaths } from "./destinations/paths.ts";

/** A tool as the CLI and the admin API list it. */
export interface ToolRecord {
  name: string;
  tier: Tier;
  risk: Risk;
  hitl_mode: HitlMode;
  group: string;
  source: string;
  description: string;
}

export interface ToolDetails extends ToolRecord {
  portable_name: string;
  /** The conditions under which a call needs approval; one is enough. Empty when every call does, or only rules gate it. */
  when: string[];
  /** The `policy.rules` that match it. */
  rules?: RuleRecord[];
  timeout_s: number;
  rate_limit?: { calls: number; per_s: number };
  select?: string;
  masks?: { fields?: readonly string[]; detect?: readonly string[]; except_roles?: readonly string[] }[];
  uses?: readonly string[];
  /** The argument paths that name a receiver, and those of them that were inferred from the schema. */
  destinations: readonly string[];
  inferred_destinations?: readonly string[];
  vouches?: readonly string[];
  input_schema: JsonSchema;
  output_schema?: JsonSchema;
}

interface RuleRecord {
  name: string;
  effect: "approve" | "deny";
  when?: string;
  approvers?: readonly string[];
  quorum?: number;
}

export function toolRecord({ name, tier, risk, hitlMode, group, origin, description }: Tool): ToolRecord {
  return { name, tier, risk, hitl_mode: hitlMode, group, source: origin.name, description };
}

export function toolDetails(tool: Tool): ToolDetails {
  const { paths, inferred } = destinationPaths(tool);
  return {
    ...toolRecord(tool),
    portable_name: tool.portableName,
    when: (tool.when ?? []).map((one) => (typeof one === "function" ? "a condition in the tool's code" : one.text)),
    rules: tool.rules?.map(({ name, when, gate }) => ({
      name,
      effect: gate ? "approve" : "deny",
      when: when?.text,
      approvers: gate?.approvers,
      quorum: gate?.quorum,
    })),
    timeout_s: tool.timeoutSeconds,
    rate_limit: tool.rateLimit && { calls: tool.rateLimit.calls, per_s: tool.rateLimit.perSeconds },
    select: tool.select,
    masks: tool.masks?.map(({ exceptRoles, ...mask }) => ({ ...mask, except_roles: exceptRoles })),
    uses: tool.definition.uses,
    destinations: paths,
    inferred_destinations: inferred.length > 0 ? inferred : undefined,
    vouches: tool.vouches,
    input_schema: tool.input.inlined,
    output_schema: tool.output?.advertised,
  };
}

/** The tools that an operator manages: all but the meta-tools and status tools. */
export function isManaged({ traits: { role } }: Tool): boolean {
  return role !== "meta" && role !== "status";
}
