import type { Invocation } from "../../model/invocation.ts";

/** Whether a model chose the call or the one above it: over MCP, in the agent, through the AI SDK, or by a meta-tool. */
export function isByModel({ entry, run, isForModel, parent }: Invocation): boolean {
  if (entry === "mcp" || run !== undefined || isForModel) return true;
  return parent !== undefined && (parent.tool.traits.relays === true || isByModel(parent));
}
