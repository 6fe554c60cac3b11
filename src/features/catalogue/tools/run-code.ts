import { z } from "zod";
import type { Settings } from "../../../config/settings.ts";
import type { Secrets } from "../../../lib/secrets.ts";
import { sourceTool, type ToolDefinition } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { relaying } from "../relay.ts";

export function runCodeTool(settings: () => Settings, secrets: Secrets): ToolDefinition {
  return sourceTool(
    {
      name: "run_code",
      description: "Run JavaScript to loop or chain await call(name, args). Return only what you need.",
      input: z.strictObject({ code: z.string() }),
      ...relaying,
      async run({ code }, ctx: CallContext) {
        if (!settings().runCode.enabled) throw new ToolError("FORBIDDEN", "run_code is turned off. Use call_tool.");
        const { runWithTools } = await import("../script/run.ts");
        return runWithTools(code, ctx, settings(), secrets);
      },
    },
    { role: "meta", relays: true },
  );
}
