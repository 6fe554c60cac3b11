import { sourceTool, type ToolDefinition } from "../../../model/definition.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { auditedWithout, relay, relaying } from "../relay.ts";
import { callInput } from "./fields.ts";

export const callTool: ToolDefinition = sourceTool(
  {
    name: "call_tool",
    description: "Call a tool. select (JMESPath) only what you need.",
    input: callInput,
    ...relaying,
    run: ({ name, arguments: args, select }, { running }: CallContext) =>
      auditedWithout(["arguments"], () => relay(running, name, args, select)),
  },
  { role: "meta", relays: true },
);
