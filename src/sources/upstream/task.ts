import {
  type CallToolRequest,
  type CallToolRequestOptions,
  CLIENT_CAPABILITIES_META_KEY,
  type Client,
  RELATED_TASK_META_KEY,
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
import { checked, legacyResult, legacyTask, modernResult, type Report } from "./task-result.ts";

const defaultTimeoutSeconds = 3600;
const cancelMs = 2000;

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
    return this.#follow(reply.task.taskId, ctx, (report) => legacyResult(client, reply.task, options, ctx, report));
  }

  async #callModern(params: JsonObject, options: CallToolRequestOptions, ctx: CallContext): Promise<JsonObject> {
    const meta = Object(params._meta);
    const declared = meta[CLIENT_CAPABILITIES_META_KEY];
    const capabilities = { ...declared, extensions: { ...declared?.extensions, [TASKS_EXTENSION_ID]: {} } };
    const sent = { ...params, _meta: { ...meta, [CLIENT_CAPABILITIES_META_KEY]: capabilities } };
    const reply = await this.#extension.callTool(sent as CallToolRequest["params"], this.#untilCreated(options, ctx));
    if (reply.kind === "result") return reply.result;
    const { taskId } = reply.task;
    return this.#follow(taskId, ctx, (report) => modernResult(this.#extension, taskId, ctx, report));
  }

  /** Waits for a task that has begun, and cancels it if the wait ends in any other way than by the server's word. */
  async #follow(taskId: string, ctx: CallContext, wait: (report: Report) => Promise<JsonObject>): Promise<JsonObject> {
    const { running } = ctx;
    this.#owners.set(taskId, ctx);
    running.allow(this.#timeoutSeconds);
    try {
      ctx.signal.throwIfAborted();
      announce(ctx, undefined);
      return await wait((polls, statusMessage) => announce(ctx, polls, statusMessage));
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
