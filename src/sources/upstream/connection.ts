import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolRequest,
  type CallToolRequestOptions,
  CLIENT_CAPABILITIES_META_KEY,
  Client,
  type ClientCapabilities,
  type CreateMessageResult,
  type ElicitResult,
  SseError,
  specTypeSchemas,
  type Transport,
} from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import type { JsonObject } from "../../lib/json.ts";
import { appsCapability } from "../../model/app.ts";
import type { InputRequest } from "../../model/client.ts";
import { isToolError } from "../../model/errors.ts";
import type { Invocation } from "../../model/invocation.ts";
import { version } from "../../package.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { Callers } from "./callers.ts";
import { isRefusal, reasonOf, Unreachable } from "./errors.ts";
import { passedMeta, type Relayed } from "./relay.ts";
import { streamOwner } from "./remote.ts";
import type { DirectCalls } from "./stdio/direct-calls.ts";
import { StdioTransport } from "./stdio/transport.ts";
import { ServerTasks } from "./task.ts";
import type { Upstream } from "./upstream.ts";

/** Omits roots: a shared server would apply one caller's folders to everyone. */
const capabilities: ClientCapabilities = {
  elicitation: { form: {}, url: {} },
  sampling: {},
  extensions: appsCapability,
};
/** The pipeline enforces the timeout. */
const noTimeout = 2 ** 31 - 1;

/** One session with a server. It cannot be reopened. */
export class Connection {
  readonly client: Client;
  /** Resolves to the reason why it ended. */
  readonly ended: Promise<string>;
  readonly #transport: Transport;
  readonly #pingTimeoutMs: number;
  readonly #callers = new Callers();
  readonly #tasks: ServerTasks;
  /** Reused, because creating an `AbortSignal` is slow. */
  readonly #spareControllers: AbortController[] = [];
  #reason?: string;
  #onEnd: (reason: string) => void = () => undefined;
  #checking?: Promise<void>;

  constructor({ settings }: Upstream, transport: Transport) {
    this.#transport = transport;
    this.#pingTimeoutMs = settings.startTimeoutSeconds * 1000;
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
    const extension = new TasksClientExtension();
    this.client = new Client({ name: "toolkeep", version }, { capabilities, logger: {}, extensions: [extension] });
    this.#tasks = new ServerTasks(this.client, extension, settings);
    this.client.setRequestHandler("elicitation/create", (request) => this.#ask(request) as Promise<ElicitResult>);
    this.client.setRequestHandler(
      "sampling/createMessage",
      (request) => this.#ask(request) as Promise<CreateMessageResult>,
    );
    this.client.onclose = () => this.#end(this.exitReason ?? "its connection closed");
    transport.onerror = (error) => {
      if (!this.client.getProtocolEra()) return;
      // The SSE transport would reconnect by itself, to an uninitialized session.
      if (error instanceof SseError) void this.abort("its event stream ended");
      else this.check();
    };
  }

  get isOpen(): boolean {
    return this.#reason === undefined;
  }

  get isModern(): boolean {
    return this.client.getProtocolEra() === "modern";
  }

  /** How its process ended, if that closed the connection. */
  get exitReason(): string | undefined {
    return this.#transport instanceof StdioTransport ? this.#transport.exitReason : undefined;
  }

  /** Sends one request, once. A 2026 server may answer that it needs input first. */
  async send(request: Relayed, ctx: CallContext): Promise<JsonObject> {
    const call = ctx.running;
    const direct = this.#directCallsFor(request, ctx);
    const leave = this.#callers.enter(ctx);
    try {
      return await (direct ? direct.call(request.params, call) : this.#sendBySdk(request, ctx));
    } catch (error) {
      if (error instanceof Unreachable) this.#end(error.message);
      else if (call.stopped) this.check();
      else if (!this.client.transport) throw new Error(this.#reason);
      throw error;
    } finally {
      leave(call.stopped !== undefined);
    }
  }

  /** Pings the server, and ends the connection if it is gone or has hung. */
  check(): void {
    if (!this.isOpen || this.#checking) return;
    const options = { timeout: this.#pingTimeoutMs };
    this.#checking = (this.isModern ? this.client.discover(options) : this.client.ping(options))
      .catch(
        (error: unknown) => isRefusal(error) || isToolError(error) || this.#end(this.exitReason ?? reasonOf(error)),
      )
      .then(() => {
        this.#checking = undefined;
      });
  }

  /** Closes once the calls in flight have finished. */
  async close(): Promise<void> {
    this.#end("it was closed");
    await this.#callers.idle();
    await endSession(this.#transport);
    await this.#transport.close();
  }

  /** Closes now, failing the calls in flight. */
  abort(reason: string): Promise<void> {
    this.#end(reason);
    return this.#transport.close();
  }

  /** Absent where the SDK is needed: for a tool that may run as a task, or a call that reports progress. */
  #directCallsFor({ tool }: Relayed, { running }: CallContext): DirectCalls | undefined {
    if (!tool || tool.execution || running.invocation.client?.progress || this.isModern) return undefined;
    return this.#transport instanceof StdioTransport ? this.#transport.direct : undefined;
  }

  async #sendBySdk({ method, params, tool }: Relayed, ctx: CallContext): Promise<JsonObject> {
    const call = ctx.running;
    const { client } = call.invocation;
    const controller = this.#spareControllers.pop() ?? new AbortController();
    const unlink = call.onStop((reason) => controller.abort(reason));
    const options: CallToolRequestOptions = {
      signal: controller.signal,
      timeout: noTimeout,
      allowInputRequired: true,
      onprogress: client?.progress && (({ progress, total, message }) => ctx.progress(progress, total, message)),
      toolDefinition: tool,
    };
    // A 2026 server asks for input per request, so it gets this caller's capabilities.
    const envelope = this.isModern && { [CLIENT_CAPABILITIES_META_KEY]: capabilitiesFor(call.invocation) };
    const sent = envelope ? { ...params, _meta: { ...params._meta, ...envelope } } : params;
    const plain = (): Promise<JsonObject> => {
      if (!tool) return this.client.request({ method, params: sent }, options);
      // `callTool` costs more, and only 2026 over HTTP needs the headers that it makes from arguments.
      return this.isModern && this.#transport.hasPerRequestStream
        ? this.client.callTool(sent as CallToolRequest["params"], options)
        : this.client.request({ method, params: sent }, specTypeSchemas.CallToolResult, options);
    };
    const request = tool?.execution
      ? (): Promise<JsonObject> => this.#tasks.call(tool, sent, options, ctx, plain)
      : plain;
    try {
      return await (this.#transport.hasPerRequestStream && !this.isModern ? streamOwner.run(ctx, request) : request());
    } finally {
      unlink();
      if (!controller.signal.aborted) this.#spareControllers.push(controller);
    }
  }

  #end(reason: string): void {
    this.#reason ??= reason;
    this.#onEnd(this.#reason);
  }

  async #ask({ method, params }: InputRequest): Promise<JsonObject> {
    const ctx = this.#tasks.ownerOf(params) ?? streamOwner.getStore() ?? this.#callers.sole();
    if (ctx)
      return ctx.ask({ method, params: params?._meta ? { ...params, _meta: passedMeta(params._meta) } : params });
    throw new Error("Nobody was asked, as it is not certain which caller this request is for. Call again later.");
  }
}

/** A server may have its apps only for a client that shows them, and it listed them to one. */
function capabilitiesFor({ client, tool: { traits } }: Invocation): JsonObject {
  const declared = client?.capabilities ?? {};
  return traits.app || traits.page ? { ...declared, extensions: appsCapability } : declared;
}

/** Best effort: a server that is down must not delay closing. */
function endSession(transport: Transport & { terminateSession?(): Promise<void> }): Promise<unknown> {
  return Promise.race([transport.terminateSession?.().catch(() => undefined), sleep(500, undefined, { ref: false })]);
}
