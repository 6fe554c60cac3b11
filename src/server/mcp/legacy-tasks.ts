import {
  type CallToolResult,
  INVALID_PARAMS,
  type McpServer,
  ProtocolError,
  RELATED_TASK_META_KEY,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import type { JsonObject } from "../../lib/json.ts";
import type { CallTask, Question } from "./call-task.ts";
import type { CallTasks } from "./call-tasks.ts";
import { keepMs } from "./ended-tasks.ts";
import type { Exchange, Peer } from "./exchange.ts";

const pollInterval = 1000;
const named = { params: z.looseObject({ taskId: z.string() }) };

/** Serves the tasks of revision 2025-11-25, which the SDK has left out. */
export function serveLegacyTasks(
  { server }: McpServer,
  tasks: CallTasks,
  { caller }: Peer,
  exchangeOf: (ctx: ServerContext) => Exchange,
): void {
  function find(id: string): CallTask {
    const task = tasks.find(caller, id);
    if (!task) throw new ProtocolError(INVALID_PARAMS, "Task not found");
    return task;
  }
  server.registerCapabilities({ tasks: { cancel: {}, requests: { tools: { call: {} } } } });
  server.setRequestHandler("tasks/get", named, ({ taskId }) => legacyTask(find(taskId)));
  server.setRequestHandler("tasks/cancel", named, ({ taskId }) => {
    const task = find(taskId);
    if (task.hasEnded) throw new ProtocolError(INVALID_PARAMS, "The task has ended, so it cannot be cancelled.");
    task.cancel();
    return legacyTask(task);
  });
  server.setRequestHandler("tasks/result", named, async ({ taskId }, ctx): Promise<CallToolResult> => {
    const task = find(taskId);
    await waitOn(task, exchangeOf(ctx), ctx.mcpReq.signal);
    const { result } = find(taskId);
    if (!result) throw new ProtocolError(INVALID_PARAMS, "The task was cancelled, so it has no result.");
    return { ...result, _meta: { ...result._meta, [RELATED_TASK_META_KEY]: { taskId } } };
  });
}

export function legacyTask(task: CallTask): JsonObject {
  const { id: taskId, status, statusMessage, createdAt, updatedAt, result } = task;
  return {
    taskId,
    status: result?.isError ? "failed" : status,
    statusMessage: result?.isError ? Object(result.content[0]).text : statusMessage,
    createdAt: new Date(createdAt).toISOString(),
    lastUpdatedAt: new Date(updatedAt).toISOString(),
    ttl: task.hasEnded ? updatedAt - createdAt + keepMs : null,
    pollInterval,
  };
}

/** Waits for a task to end, and sends its questions ahead of the answer. If the client hangs up, they stay open. */
function waitOn(task: CallTask, exchange: Exchange, signal: AbortSignal): Promise<void> {
  const { session, isJsonOnly } = exchange.peer;
  function put(question: Question): void {
    if (question.isSent || !session || isJsonOnly) return;
    question.isSent = true;
    const { method, params } = question.request;
    const _meta = { ...Object(params?._meta), [RELATED_TASK_META_KEY]: { taskId: task.id } };
    session
      .ask({ method, params: { ...params, _meta } }, (message) => exchange.send(message), signal)
      .then(question.answer, (reason: unknown) => {
        if (signal.aborted) question.isSent = false;
        else question.fail(reason);
      });
  }
  return new Promise((resolve) => {
    const look = (): void => {
      if (task.hasEnded || signal.aborted) {
        unwatch();
        resolve();
      } else for (const question of task.questions.values()) put(question);
    };
    const unwatch = task.watch(look);
    signal.addEventListener("abort", look, { once: true });
    look();
  });
}
