import {
  type CallToolRequest,
  type CallToolResult,
  INVALID_PARAMS,
  type InputRequiredResult,
  METHOD_NOT_FOUND,
  ProtocolError,
} from "@modelcontextprotocol/server";
import type { RunningCall } from "../../pipeline/call.ts";
import type { View } from "../../policy/view.ts";
import { appResult, appsFor } from "./apps.ts";
import type { CallTask } from "./call-task.ts";
import type { Calls, Ended } from "./calls.ts";
import type { Exchange } from "./exchange.ts";
import { legacyTask } from "./legacy-tasks.ts";
import type { McpParts } from "./parts.ts";
import { detailedTask, type Tasks } from "./tasks.ts";
import { spellingOf } from "./tool-list.ts";
import { toolResult } from "./tool-result.ts";

export interface ToolCall {
  readonly params: CallToolRequest["params"];
  readonly exchange: Exchange;
  readonly view: View;
  /** Present if the request declares the Tasks extension. */
  readonly tasks?: Tasks;
}

/** Answers a `tools/call` that may be an app's, or may become a task. */
export async function callTool(
  parts: McpParts,
  calls: Calls,
  { params, exchange: given, view, tasks }: ToolCall,
): Promise<CallToolResult | InputRequiredResult> {
  const { name, arguments: args } = params;
  const apps = appsFor(parts, view, given);
  const { tool, isByApp } = apps?.find(name) ?? { tool: view.catalogue.find(name), isByApp: false };
  const resultOf = isByApp || (apps && tool?.traits.app?.hasApp) ? appResult : toolResult;
  const takesTask = tasks && ((): boolean => calls.tasks.hasRoomFor(given.peer.caller));
  const exchange = { ...given, isByApp, takesTask };
  if (tool && !exchange.isModern && "task" in params)
    return { task: legacyTask(calls.startTask(exchange, tool, args, resultOf)), content: [] };

  async function present(ended: Ended): Promise<CallToolResult> {
    const { outcome } = ended.result;
    const task = await tasks?.handleFor(ended);
    if (task) return task;
    if (!ended.tool?.traits.isMissing || outcome.ok || outcome.error.code !== "NOT_FOUND") return resultOf(ended);
    const code =
      parts.settings().mcpProvider.unknownToolError === "method_not_found" ? METHOD_NOT_FOUND : INVALID_PARAMS;
    const latest = parts.pipeline.view(given.peer.caller, "mcp");
    throw new ProtocolError(code, apps?.clash(name) ?? latest.unknown(name, spellingOf(parts)));
  }
  present.task = (task: CallTask, call: RunningCall): CallToolResult => {
    calls.tasks.keep(task, call, resultOf);
    return { resultType: "task", ...detailedTask(task), content: [] };
  };
  return calls.run(exchange, tool ?? name, args, present);
}
