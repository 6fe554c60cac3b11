import type { JsonObject } from "../../lib/json.ts";
import type { Decision } from "../../model/decision.ts";
import { unwrap } from "../../model/outcome.ts";
import { capTier } from "../../model/principal.ts";
import type { Tool } from "../../model/tool.ts";
import { decide } from "../../policy/decide.ts";
import type { Host } from "../feature.ts";
import type { GatedCall } from "./approval.ts";

export type PolicyParts = Pick<Host, "directory" | "pipeline" | "registry" | "settings">;

/**
 * Asks the policy about a stored call as if its caller made it now, with these arguments. Throws if the tool refuses
 * them. Middleware does not run, so the run's own decision is the one that counts.
 */
export async function redecide(
  { directory, settings, pipeline }: PolicyParts,
  call: GatedCall,
  tool: Tool,
  given: JsonObject,
): Promise<Decision> {
  const args = unwrap(await tool.input.check(structuredClone(given), { isStrict: true })) as JsonObject;
  const { auth, mcpProvider } = settings();
  const caller = capTier((await directory.current(call.caller)) ?? call.caller, auth.maxTier);
  const isAutoApproved = call.entry === "mcp" && mcpProvider.autoApprove;
  return decide(pipeline.view(caller, call.entry, call.run).reach, tool, {
    caller,
    args,
    isAutoApproved,
    now: new Date(),
  });
}
