import { setTimeout as sleep } from "node:timers/promises";
import {
  type Client,
  INVALID_PARAMS,
  type InputResponses,
  ProtocolError,
  type RequestOptions,
  specTypeSchemas,
} from "@modelcontextprotocol/client";
import type { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { z } from "zod";
import type { JsonObject } from "../../lib/json.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { isRefusal, reasonOf } from "./errors.ts";
import { isInputRequest } from "./relay.ts";

const pollMs = { least: 100, usual: 1000, most: 10_000 };
const maxFailedPolls = 5;

export const legacyTask = z.object({
  taskId: z.string(),
  status: z.string().optional().catch(undefined),
  statusMessage: z.string().optional().catch(undefined),
  pollInterval: z.number().optional().catch(undefined),
});
type LegacyTask = z.output<typeof legacyTask>;

/** Hears what each poll says of a task that is still running. */
export type Report = (polls: number, statusMessage: string | undefined) => void;

/** Waits for a 2025 server's task. Throws a refusal only if the task itself failed with it. */
export async function legacyResult(
  client: Client,
  begun: LegacyTask,
  options: RequestOptions,
  ctx: CallContext,
  report: Report,
): Promise<JsonObject> {
  const { signal } = ctx;
  const params = { taskId: begun.taskId };
  const get = (): Promise<LegacyTask> => client.request({ method: "tasks/get", params }, legacyTask, { signal });
  const ended = new AbortController();

  async function reportStatus(): Promise<void> {
    for (let polls = 0, task = begun; ctx.running.invocation.client?.progress; polls++, task = await get()) {
      report(polls, task.statusMessage);
      await pause(task.pollInterval, ended.signal);
    }
  }

  // Only the status message depends on these polls.
  reportStatus().catch(() => undefined);
  try {
    for (let hadEnded = false; ; ) {
      try {
        return await client.request({ method: "tasks/result", params }, specTypeSchemas.CallToolResult, options);
      } catch (error) {
        const task = await get().catch(() => undefined);
        // A server refuses a task that it has lost as it refuses bad arguments, though that task may have written.
        if (isRefusal(error)) throw task?.status === "failed" ? error : new Error(reasonOf(error));
        // A proxy may cut a request that waits for long, and the task goes on.
        if (!task || hadEnded) throw error;
        hadEnded = task.status !== "working" && task.status !== "input_required";
        await pause(task.pollInterval, signal);
      }
    }
  } finally {
    ended.abort();
  }
}

/** Polls a 2026 server's task, also while a question is open, since the task may go on without its answer. */
export async function modernResult(
  extension: TasksClientExtension,
  taskId: string,
  ctx: CallContext,
  report: Report,
): Promise<JsonObject> {
  const { signal } = ctx;
  const asked = new Set<string>();
  /** Why a question got no answer. It matters only if the server still asks it. */
  const unanswerable = new Map<string, unknown>();
  let wake = new AbortController();

  async function answer(key: string, request: unknown): Promise<void> {
    if (!isInputRequest(request)) throw new Error("it asked for an unknown kind of input");
    const response = await ctx.ask({ method: request.method, params: request.params, key });
    await extension.update(taskId, { [key]: response } as InputResponses, { signal }).catch((error: unknown) => {
      throw new Error(reasonOf(error));
    });
  }

  for (let polls = 0, failures = 0; ; polls++) {
    wake = new AbortController();
    const failedBefore = new Map(unanswerable);
    const task = await extension.get(taskId, { signal }).catch((error: unknown) => {
      const isFinal = signal.aborted || (isRefusal(error) && error.code === INVALID_PARAMS);
      if (isFinal || ++failures === maxFailedPolls) throw new Error(reasonOf(error));
    });
    if (task?.status === "completed") return checked(task.result);
    if (task?.status === "failed") throw new ProtocolError(Number(task.error.code), String(task.error.message));
    if (task?.status === "cancelled") throw new Error("it cancelled the task");
    if (task) failures = 0;
    report(polls, task?.statusMessage);
    for (const [key, request] of task?.status === "input_required" ? Object.entries(task.inputRequests) : []) {
      if (failedBefore.has(key)) throw failedBefore.get(key);
      if (asked.has(key)) continue;
      asked.add(key);
      void answer(key, request)
        .catch((error: unknown) => unanswerable.set(key, error))
        .finally(() => wake.abort());
    }
    // An answer cuts the pause short, but not below its least.
    await pause(0, signal);
    const rest = AbortSignal.any([signal, wake.signal]);
    await sleep(pauseMs(task?.pollIntervalMs) - pollMs.least, undefined, { signal: rest }).catch(() => undefined);
  }
}

export function checked(result: unknown): JsonObject {
  const validated = specTypeSchemas.CallToolResult["~standard"].validate(result);
  if (validated.issues) throw new Error("its task's result is not valid MCP");
  return validated.value;
}

function pause(askedMs: number | undefined, signal: AbortSignal): Promise<void> {
  return sleep(pauseMs(askedMs), undefined, { signal });
}

function pauseMs(askedMs: number = pollMs.usual): number {
  return Math.min(Math.max(askedMs, pollMs.least), pollMs.most);
}
