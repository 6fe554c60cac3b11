import { z } from "zod";
import type { JsonObject } from "../../../lib/json.ts";
import { isForModels } from "../../../model/app.ts";
import { sourceTool, type ToolDefinition } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { Tool } from "../../../model/tool.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { appOnlyRefusal } from "../../../policy/apps.ts";

export const describeTool: ToolDefinition = sourceTool(
  {
    name: "describe_tool",
    description: "Get a tool's arguments.",
    input: z.strictObject({ name: z.string() }),
    run({ name }, ctx: CallContext) {
      const { view } = ctx.running;
      const tool = view.catalogue.find(name);
      if (!tool) throw new ToolError("NOT_FOUND", view.unknown(name));
      const refusal = view.refusal(tool) ?? (isForModels(tool) ? undefined : `${tool.name} ${appOnlyRefusal}`);
      if (refusal) throw new ToolError("FORBIDDEN", refusal);
      return descriptionOf(tool);
    },
  },
  { role: "meta" },
);

/** All that a model can know of a tool. The input schema is the one that its calls are checked against, with its aliases. */
export function descriptionOf(tool: Tool): JsonObject {
  const { original, aliases } = tool.input;
  const { $schema: _, ...input } = aliases?.inSchema(original) ?? original;
  return {
    name: tool.name,
    description: tool.description,
    writes: tool.writes,
    approval: tool.hitlMode === "none" ? undefined : tool.when ? "for some calls" : "for every call",
    default_select: tool.select,
    input_schema: input,
    output_schema: tool.output?.advertised,
  };
}
