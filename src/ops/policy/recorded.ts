import type { Settings } from "../../config/settings.ts";
import type { PolicyFacts } from "../../features/audit/policy-facts.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { Decision } from "../../model/decision.ts";
import type { Tier } from "../../model/principal.ts";
import { isStandardSchema } from "../../model/schema/schema.ts";
import type { Tool } from "../../model/tool.ts";
import { usesRule } from "../../policy/decide.ts";
import type { CallRow } from "../../store/tables/audit.ts";
import { checkArguments } from "./check.ts";
import { type Gap, gapsIn } from "./gaps.ts";

/** The fields of a row's `facts` that replay reads. A row of store format 1 has no `tier`. */
export interface Facts extends PolicyFacts {
  readonly tier?: Tier;
  readonly allow_list?: string[];
  readonly claims?: JsonObject;
  readonly email?: string;
  readonly groups?: string[] | JsonObject;
  readonly roles?: string[];
  readonly rules?: string[];
  readonly approval_id?: string;
  readonly decided_by?: string;
  readonly grants?: string[];
}

export interface Recorded extends Omit<CallRow, "facts"> {
  readonly facts: Facts;
}

export function recordedOf(row: CallRow): Recorded {
  return { ...row, facts: JSON.parse(row.facts ?? "{}") };
}

export function isOld({ facts }: Recorded): boolean {
  return facts.tier === undefined;
}

/** Whether it is the run of a call whose request has a row of its own. */
export function isApprovedRun({ facts }: Recorded): boolean {
  return facts.decided_by !== undefined && !facts.grants && !facts.rules?.includes(usesRule);
}

/** Whether it needed approval, and a grant gave that. */
export function isGranted({ facts }: Recorded): boolean {
  return facts.grants !== undefined && !facts.rules?.includes(usesRule);
}

/** In format 1, either the policy or a handler may have ended a call with one of these. */
const ambiguousCodes = ["FORBIDDEN", "INVALID_INPUT", "RATE_LIMITED"];
/** Refusals that are not the policy's. */
const otherDenials = ["permissions", "preview", "read_only", "app_visibility"];

/** What the policy decided at the time: "unasked" if the call ended before that, and nothing if the row does not say. */
export function recordedEffect(row: Recorded): Decision["effect"] | "unasked" | undefined {
  const { code, duration_ms: duration, facts } = row;
  if (isOld(row)) {
    if (facts.approval_id && !facts.decided_by) return "approve";
    return code && ambiguousCodes.includes(code) ? undefined : "allow";
  }
  if (facts.effect === "deny" && otherDenials.includes(facts.rules?.[0] ?? "")) return "unasked";
  if (isGranted(row)) return "approve";
  return facts.effect ?? (code === null || duration === null ? "allow" : "unasked");
}

/** The arguments as the policy saw them, or would have, with the parts that the row does not hold. */
export async function recordedArguments(
  row: Recorded,
  tool: Tool,
  settings: Settings,
): Promise<{ args: JsonObject; gaps: Gap[] }> {
  const sent: JsonObject = JSON.parse(row.arguments);
  const { validated, effect } = row.facts;
  if (!isOld(row) && (validated || effect !== "deny")) {
    const args = { ...sent, ...validated };
    return { args, gaps: gapsIn(args, ["args"]) };
  }
  const gaps = gapsIn(sent, ["args"]);
  // JSON Schema changes no value, and a marker in place of one may fail it.
  if (gaps.length > 0 && !isStandardSchema(tool.definition.input)) return { args: sent, gaps };
  const checked = await Promise.resolve()
    .then(() => checkArguments(tool, sent, settings))
    .catch(() => undefined);
  if (checked?.ok) return { args: checked.value as JsonObject, gaps: [...gaps, ...gapsIn(checked.value, ["args"])] };
  return {
    args: {},
    gaps: [{ path: ["args"], reason: gaps[0]?.reason ?? (isOld(row) ? "old_row" : "invalid_arguments") }],
  };
}
