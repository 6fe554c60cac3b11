import { z } from "zod";
import { sourceTool, type ToolDefinition } from "../../../model/definition.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import type { ToolFinder } from "../find.ts";
import { showHits } from "../hits.ts";

const defaultLimit = 5;

export function searchTools(finder: ToolFinder): ToolDefinition {
  return sourceTool(
    {
      name: "search_tools",
      description: "Find tools by action.",
      input: z.strictObject({ query: z.string().trim().min(1), limit: z.int().min(1).max(50).optional() }),
      async run({ query, limit }, ctx: CallContext) {
        const { view, invocation } = ctx.running;
        const found = await finder.find(ctx.running, query, limit ?? defaultLimit);
        if (found.hits.length === 0)
          ctx.note("No tool matches. Try other words for the action and for what it acts on.");
        return { tools: showHits(found, view.catalogue, invocation.isForModel && limit === undefined) };
      },
    },
    { role: "meta" },
  );
}
