import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolRequest,
  type CallToolRequestOptions,
  CLIENT_CAPABILITIES_META_KEY,
  type Client,
  INVALID_PARAMS,
  type InputResponses,
  ProtocolError,
  RELATED_TASK_META_KEY,
  specTypeSchemas,
  type Tool,
} from "@modelcontextprotocol/client";
import { TASKS_EXTENSION_ID, type TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { z } from "zod";
import type { McpServerSettings } from "../../config/sections/mcp-servers.ts";
import type { JsonObject } from "../../lib/json.ts";
import { isToolError } from "../../model/errors.ts";
import type { Invocation } from "../../model/invocation.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { clipped, isRefusal, reasonOf } from "./errors.ts";
import { isInputRequest } from "./relay.ts";

const defaultTimeoutSeconds = 3600;
const pollMs = { least: 100, usual: 1000, most: 10_000 };
const maxFailedPolls = 5;
const cancelMs = 2000;

const legacyTask = z.object({
  taskId: z.string(),
  statusMessage: z.string().optional().catch(undefined),
  pollInterval: z.number().optional().catch(undefined),
});
const legacyReply = z.union([z.object({ task: legacyTask }), z.looseObject({ content: z.array(z.unknown()) })]);

/** Runs tool calls as a server's tasks. The call stays in flight until the task ends, so every stage sees the real result. */
export class ServerTasks {
  readonly #client: Client;
  readonly #extension: TasksClientExtension;
  readonly #timeoutSeconds: number;
  readonly #owners = new Map<unknown, CallContext>();

  constructor(client: Client, extension: TasksClientExtension, settings: McpServerSettings) {
    this.#client = client;
    this.#extension = extension;
    this.#timeoutSeconds = settings.taskTimeoutSeconds ?? settings.timeoutSeconds ?? defaultTimeoutSeconds;
  }

  /** The call whose task a 2025 server's request for input names. */
  ownerOf(params: JsonObject | undefined): CallContext | undefined {
    return this.#owners.get(Object(Object(params?._meta)[RELATED_TASK_META_KEY]).taskId);
  }

  /** Calls a tool that can run as a task. `callPlainly` serves if it need not, and the caller would only wait anyway. */
  async call(
    { execution }: Tool,
    params: JsonObject,
    options: CallToolRequestOptions,
    ctx: CallContext,
    callPlainly: () => Promise<JsonObject>,
  ): Promise<JsonObject> {
    const isWanted = takesTask(ctx.running.invocation);
    if (this.#client.getProtocolEra() !== "modern") {
      const isOffered = isWanted && this.#client.getServerCapabilities()?.tasks?.requests?.tools?.call;
      return isOffered || execution?.taskSupport === "required"
        ? this.#callLegacy(params, options, ctx)
        : callPlainly();
    }
    if (isWanted) return this.#callModern(params, options, ctx);
    return callPlainly().catch((error: unknown) =>
      asksForTasks(error) ? this.#callModern(params, options, ctx) : Promise.reject(error),
    );
  }

  async #callLegacy(params: JsonObject, options: CallToolRequestOptions, ctx: CallContext): Promise<JsonObject> {
    const client = this.#client;
    const request = { method: "tools/call", params: { ...params, task: {} } };
    const reply = await client.request(request, legacyReply, this.#untilCreated(options, ctx));
    if ("content" in reply) return checked(reply);
    const { taskId } = reply.task;
    const ended = new AbortController();
    const report = async ({ statusMessage, pollInterval }: z.output<typeof legacyTask>): Promise<void> => {
      for (let polls = 0; ctx.running.invocation.client?.progress; polls++) {
        announce(ctx, polls, statusMessage);
        await pause(pollInterval, ended.signal);
        ({ statusMessage } = await client.request({ method: "tasks/get", params: { taskId } }, legacyTask));
      }
    };
    return this.#follow(taskId, ctx, () => {
      // Only the status message depends on these polls.
      report(reply.task).catch(() => undefined);
      const result = client.request(
        { method: "tasks/result", params: { taskId } },
        specTypeSchemas.CallToolResult,
        options,
      );
      return result.finally(() => ended.abort());
    });
  }

  async #callModern(params: JsonObject, options: CallToolRequestOptions, ctx: CallContext): Promise<JsonObject> {
    const meta = Object(params._meta);
    const declared = meta[CLIENT_CAPABILITIES_META_KEY];
    const capabilities = { ...declared, extensions: { ...declared?.extensions, [TASKS_EXTENSION_ID]: {} } };
    const sent = { ...params, _meta: { ...meta, [CLIENT_CAPABILITIES_META_KEY]: capabilities } };
    const reply = await this.#extension.callTool(sent as CallToolRequest["params"], this.#untilCreated(options, ctx));
    if (reply.kind === "result") return reply.result;
    return this.#follow(reply.task.taskId, ctx, () => this.#poll(reply.task.taskId, ctx));
  }

  async #poll(taskId: string, ctx: CallContext): Promise<JsonObject> {
    const { signal } = ctx;
    const answered = new Set<string>();
    for (let polls = 0, failures = 0; ; polls++) {
      const task = await this.#extension.get(taskId, { signal }).catch((error: unknown) => {
        const isFinal = signal.aborted || (isRefusal(error) && error.code === INVALID_PARAMS);
        if (isFinal || ++failures === maxFailedPolls) throw new Error(reasonOf(error));
      });
      if (task?.status === "completed") return checked(task.result);
      if (task?.status === "failed") throw new ProtocolError(Number(task.error.code), String(task.error.message));
      if (task?.status === "cancelled") throw new Error("it cancelled the task");
      if (task) failures = 0;
      announce(ctx, polls, task?.statusMessage);
      const asked = task?.status === "input_required" ? Object.entries(task.inputRequests) : [];
      const unanswered = asked.filter(([key]) => !answered.has(key));
      await Promise.all(
        unanswered.map(async ([key, request]) => {
          if (!isInputRequest(request)) throw new Error("it asked for an unknown kind of input");
          answered.add(key);
          const answer = await ctx.ask({ method: request.method, params: request.params, key });
          await this.#extension.update(taskId, { [key]: answer } as InputResponses, { signal });
        }),
      );
      await pause(unanswered.length > 0 ? 0 : task?.pollIntervalMs, signal);
    }
  }

  /** Waits for a task that has begun, and cancels it if the wait ends in any other way than by the server's word. */
  async #follow(taskId: string, ctx: CallContext, wait: () => Promise<JsonObject>): Promise<JsonObject> {
    const { running } = ctx;
    this.#owners.set(taskId, ctx);
    running.allow(this.#timeoutSeconds);
    try {
      ctx.signal.throwIfAborted();
      announce(ctx, undefined);
      return await wait();
    } catch (error) {
      if (isRefusal(error)) throw error;
      const cancel = { method: "tasks/cancel", params: { taskId } };
      await this.#client.request(cancel, z.unknown(), { timeout: cancelMs }).catch(() => undefined);
      // The task has started, so this must not be an `Unreachable`, which is retried.
      throw isToolError(error) && error.code === "INVALID_INPUT" ? error : new Error(reasonOf(error));
    } finally {
      this.#owners.delete(taskId);
    }
  }

  /** A task can be cancelled only by its id, so the request that makes one outlasts its call by a moment. */
  #untilCreated(options: CallToolRequestOptions, { running }: CallContext): CallToolRequestOptions {
    const late = new AbortController();
    running.onStop((reason) => setTimeout(() => late.abort(reason), cancelMs).unref());
    return { ...options, signal: late.signal };
  }
}

/** Whether the client takes a task for this call, whose result is then its request's. A script's call is one of many. */
function takesTask({ client, run, parent }: Invocation): boolean {
  if (!client?.becomeTask || run) return false;
  return !parent || (parent.tool.traits.relays === true && parent.tool.name !== "run_code" && takesTask(parent));
}

/** Tells the client that the call is a task, and how it is going. */
function announce(ctx: CallContext, polls: number | undefined, statusMessage?: string): void {
  const { invocation } = ctx.running;
  if (takesTask(invocation)) invocation.client?.becomeTask?.();
  if (polls !== undefined) ctx.progress(polls, undefined, statusMessage && clipped(statusMessage));
}

/** A 2026 server refuses a call that it can only run as a task, unless the request declares the extension. */
function asksForTasks(error: unknown): boolean {
  return isRefusal(error) && Object(error.data).requiredCapabilities?.extensions?.[TASKS_EXTENSION_ID] !== undefined;
}

function pause(askedMs: number = pollMs.usual, signal?: AbortSignal): Promise<void> {
  return sleep(Math.min(Math.max(askedMs, pollMs.least), pollMs.most), undefined, { signal });
}

function checked(result: unknown): JsonObject {
  const validated = specTypeSchemas.CallToolResult["~standard"].validate(result);
  if (validated.issues) throw new Error("its task's result is not valid MCP");
  return validated.value;
}
