import {
  type Implementation,
  INVALID_PARAMS,
  McpServer,
  ProtocolError,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { declaresTasksExtension, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import type { JsonObject } from "../../lib/json.ts";
import { appsExtension } from "../../model/app.ts";
import { listingError } from "../../model/tool.ts";
import { version } from "../../package.ts";
import type { View } from "../../policy/view.ts";
import { appsFor, isFromHost } from "./apps.ts";
import type { Calls } from "./calls.ts";
import { completionResult, findCompleter } from "./completions.ts";
import { type Exchange, type Peer, senderOf } from "./exchange.ts";
import { serveLegacyTasks } from "./legacy-tasks.ts";
import type { McpParts } from "./parts.ts";
import { findPrompt, listPrompts, promptResult } from "./prompts.ts";
import {
  findResource,
  listResources,
  listTemplates,
  maxWatched,
  noSuchResource,
  readResult,
  watchable,
} from "./resources.ts";
import { scrubbed } from "./scrubbed.ts";
import { skillsExtension } from "./skills.ts";
import { Tasks } from "./tasks.ts";
import { callTool } from "./tool-calls.ts";
import { listCaching, spellingOf, toolList } from "./tool-list.ts";

/** Always declares all of them, since a source may add resources and prompts later. */
const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
  extensions: { [appsExtension]: {} },
};

export function serverInfo({ settings }: McpParts): Implementation {
  return { name: settings().name, version };
}

/** The SDK's protocol layer for one HTTP request or stdio client. No tools are registered with it. */
export class PeerServer extends McpServer {
  readonly #parts: McpParts;
  readonly #calls: Calls;
  readonly #peer: Peer;
  readonly #isModern: boolean;
  readonly #tasks: Tasks | undefined;

  constructor(parts: McpParts, calls: Calls, peer: Peer, era: "legacy" | "modern") {
    const tasks = era === "modern" ? new Tasks(parts, calls.tasks, peer) : undefined;
    const { instructions } = parts.pipeline.listing(parts.pipeline.view(peer.caller, "mcp"));
    super(serverInfo(parts), {
      instructions,
      extensions: [...(tasks ? [new TasksExtension(tasks)] : []), ...skillsExtension(parts, peer)],
    });
    this.#isModern = era === "modern";
    this.#tasks = tasks;
    this.#parts = parts;
    this.#calls = calls;
    this.#peer = peer;
    this.server.registerCapabilities(capabilities);
    this.#serveTools();
    this.#serveResources();
    this.#servePrompts();
    if (!tasks) serveLegacyTasks(this, calls.tasks, peer, (ctx) => this.#exchange(ctx));
    this.server.setRequestHandler("logging/setLevel", ({ params }) => {
      if (peer.session) peer.session.level = params.level;
      return {};
    });
  }

  /** The SDK checks `Mcp-Param-*` headers against this. It reveals no schema of a hidden tool. */
  override toolInputSchemaJson(name: string): JsonObject | undefined {
    const tool = this.#view.catalogue.find(name);
    return tool && this.#view.allows(tool) && !listingError(tool) ? tool.input.advertised : undefined;
  }

  get #view(): View {
    return this.#parts.pipeline.view(this.#peer.caller, "mcp");
  }

  /** The view with the caller's own lists: all of them, or the one that `toolName` could be in. */
  async #wholeView(toolName?: string): Promise<View> {
    await this.#peer.sourcesStarted?.();
    await this.#parts.registry.load(this.#peer.caller.personId, toolName);
    return this.#view;
  }

  #serveTools(): void {
    this.server.setRequestHandler("tools/list", async (_request, ctx) => {
      const view = await this.#wholeView();
      const entries = appsFor(this.#parts, view, this.#exchange(ctx))?.entries;
      return { tools: toolList(this.#parts, view, this.#isModern, entries).tools, ...(this.#isModern && listCaching) };
    });
    this.server.setRequestHandler("tools/call", async ({ params }, ctx) => {
      const exchange = this.#exchange(ctx);
      // An app's name for a tool does not say whose list has it.
      const hint = isFromHost(exchange) ? undefined : params.name;
      const view = this.#view.catalogue.find(params.name) ? this.#view : await this.#wholeView(hint);
      const tasks = declaresTasksExtension(ctx) ? this.#tasks : undefined;
      return callTool(this.#parts, this.#calls, { params, exchange, view, tasks });
    });
  }

  #serveResources(): void {
    const { server } = this;
    const subscriptions = this.#peer.session?.subscriptions;
    server.setRequestHandler("resources/list", async () =>
      scrubbed(this.#parts, listResources(await this.#wholeView())),
    );
    server.setRequestHandler("resources/templates/list", async () =>
      scrubbed(this.#parts, listTemplates(await this.#wholeView())),
    );
    server.setRequestHandler("resources/read", async ({ params: { uri } }, ctx) => {
      const exchange = this.#exchange(ctx);
      const match =
        findResource(this.#view, uri) ??
        findResource(await this.#wholeView(), uri) ??
        appsFor(this.#parts, this.#view, exchange)?.findResource(uri);
      if (!match) throw noSuchResource(uri);
      const { resource, variables } = match;
      return this.#calls.run(exchange, resource.reader, variables, (ended) => readResult(match, ended));
    });
    server.setRequestHandler("resources/subscribe", async ({ params: { uri } }) => {
      if (watchable(await this.#wholeView(), [uri]).length === 0) throw noSuchResource(uri);
      if (subscriptions?.size === maxWatched && !subscriptions.has(uri)) {
        throw new ProtocolError(INVALID_PARAMS, `A client may subscribe to at most ${maxWatched} resources.`);
      }
      subscriptions?.add(uri);
      return {};
    });
    server.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
      subscriptions?.delete(uri);
      return {};
    });
  }

  #servePrompts(): void {
    const { server } = this;
    server.setRequestHandler("prompts/list", async () =>
      scrubbed(this.#parts, listPrompts(await this.#wholeView(), spellingOf(this.#parts))),
    );
    server.setRequestHandler("prompts/get", async ({ params }, ctx) => {
      const prompt = findPrompt(await this.#wholeView(params.name), params.name);
      const exchange = this.#exchange(ctx);
      return this.#calls.run(exchange, prompt.reader, params.arguments, (ended) =>
        scrubbed(this.#parts, promptResult(prompt, ended)),
      );
    });
    server.setRequestHandler("completion/complete", async ({ params: { ref, argument, context } }, ctx) => {
      const { caller, http } = this.#peer;
      const args = { argument: argument.name, typed: argument.value, others: context?.arguments };
      const sender = senderOf(this.#peer, { ...ctx.mcpReq.envelope });
      const request = {
        tool: findCompleter(await this.#wholeView(), ref),
        args,
        caller,
        http,
        sender,
        entry: "mcp",
      } as const;
      return completionResult(await this.#parts.pipeline.call(request, ctx.mcpReq.signal));
    });
  }

  #exchange({ mcpReq }: ServerContext): Exchange {
    const { id, envelope, _meta, inputResponses, signal } = mcpReq;
    const state = mcpReq.requestState<string>();
    const isModern = this.#isModern;
    const isRetry = isModern && (inputResponses !== undefined || state !== undefined);
    return {
      peer: this.#peer,
      isModern,
      meta: { ..._meta, ...envelope },
      retry: isRetry ? { responses: inputResponses ?? {}, state } : undefined,
      // A send fails only when the client has gone, which cancels the call.
      send: (message) => void this.server.transport?.send(message, { relatedRequestId: id }).catch(() => {}),
      onHangUp: (listener) => (signal.aborted ? listener() : signal.addEventListener("abort", listener)),
    };
  }
}
