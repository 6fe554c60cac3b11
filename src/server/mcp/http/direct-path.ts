import type { ServerResponse } from "node:http";
import {
  type JSONRPCMessage,
  MissingRequiredClientCapabilityError,
  SERVER_INFO_META_KEY,
} from "@modelcontextprotocol/server";
import type { JsonObject } from "../../../lib/json.ts";
import { listingError, type Tool } from "../../../model/tool.ts";
import { appsFor } from "../apps.ts";
import type { Calls } from "../calls.ts";
import type { Exchange, Peer } from "../exchange.ts";
import type { McpParts } from "../parts.ts";
import { serverInfo } from "../server.ts";
import { listCaching, toolList } from "../tool-list.ts";
import { toolResult } from "../tool-result.ts";
import { eventHeaders, eventOf } from "./events.ts";
import { sendList } from "./list-response.ts";
import { sendJson } from "./node.ts";
import type { PlainRequest } from "./plain.ts";

/** Messages ahead of the answer are dropped for a client that has left this many bytes unread. */
const maxUnread = 16 * 1024 * 1024;
const cachingFields = JSON.stringify(listCaching).slice(1, -1);

/** Answers a plain `tools/call` or `tools/list` straight from `node:http`, as the SDK's path would. */
export class DirectPath {
  readonly #parts: McpParts;
  readonly #calls: Calls;
  readonly #mirroring = new WeakMap<Tool["input"], boolean>();
  #stamp = { name: "", json: "" };

  constructor(parts: McpParts, calls: Calls) {
    this.#parts = parts;
    this.#calls = calls;
  }

  /** Returns `undefined`, with the response untouched, if the SDK must handle the request. */
  answer(request: PlainRequest, peer: Peer, response: ServerResponse): Promise<void> | undefined {
    if (request.name === undefined) return this.#list(request, peer, response);
    const view = this.#parts.pipeline.view(peer.caller, "mcp");
    const tool = view.catalogue.find(request.name);
    if (!tool || (request.isModern && this.#mirrorsArguments(tool))) return undefined;
    const exchange = new DirectExchange(request, peer, response);
    return appsFor(this.#parts, view, exchange) ? undefined : this.#call(request, tool, exchange);
  }

  async #list({ id, isModern, meta }: PlainRequest, peer: Peer, response: ServerResponse): Promise<void> {
    const { caller } = peer;
    const loading = this.#parts.registry.load(caller.personId);
    if (loading) await loading;
    const view = this.#parts.pipeline.view(caller, "mcp");
    const { json } = toolList(
      this.#parts,
      view,
      isModern,
      appsFor(this.#parts, view, { peer, isModern, meta })?.entries,
    );
    const fields = isModern ? `,${cachingFields},${this.#completion}` : "";
    await sendList(response, json, `${fields}},"id":${JSON.stringify(id)}}`);
  }

  async #call({ id, isModern, args }: PlainRequest, tool: Tool, exchange: DirectExchange): Promise<void> {
    const untrack = isModern ? undefined : exchange.peer.session?.track(id, () => exchange.abandon());
    try {
      const result = await this.#calls.run(exchange, tool, args, toolResult);
      const json = isModern ? this.#stamped(result) : JSON.stringify(result);
      exchange.end(200, `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${json}}`);
    } catch (error) {
      if (!(error instanceof MissingRequiredClientCapabilityError)) throw error;
      const { code, message, data } = error;
      exchange.end(400, JSON.stringify({ jsonrpc: "2.0", id, error: { code, message, data } }));
    } finally {
      untrack?.();
    }
  }

  /** A result as JSON, with the fields that every 2026 result has. */
  #stamped(result: JsonObject): string {
    if (!result._meta && !result.resultType) return `${JSON.stringify(result).slice(0, -1)},${this.#completion}}`;
    const _meta = { ...Object(result._meta), [SERVER_INFO_META_KEY]: serverInfo(this.#parts) };
    return JSON.stringify({ resultType: "complete", ...result, _meta });
  }

  get #completion(): string {
    const info = serverInfo(this.#parts);
    if (this.#stamp.name !== info.name || !this.#stamp.json) {
      const fields = { resultType: "complete", _meta: { [SERVER_INFO_META_KEY]: info } };
      this.#stamp = { name: info.name, json: JSON.stringify(fields).slice(1, -1) };
    }
    return this.#stamp.json;
  }

  /** Whether a 2026 client repeats some of the arguments in `Mcp-Param-*` headers, which the SDK checks. */
  #mirrorsArguments(tool: Tool): boolean {
    let mirrors = this.#mirroring.get(tool.input);
    if (mirrors === undefined) {
      mirrors = !listingError(tool) && JSON.stringify(tool.input.advertised).includes('"x-mcp-header"');
      this.#mirroring.set(tool.input, mirrors);
    }
    return mirrors;
  }
}

/** The answer is one JSON body, unless something is sent ahead of it: then it is the last event of a stream. */
class DirectExchange implements Exchange {
  readonly peer: Peer;
  readonly isModern: boolean;
  readonly meta: JsonObject | undefined;
  readonly #response: ServerResponse;

  constructor({ isModern, meta }: PlainRequest, peer: Peer, response: ServerResponse) {
    this.peer = peer;
    this.isModern = isModern;
    this.meta = meta;
    this.#response = response;
  }

  send(message: JSONRPCMessage): void {
    const response = this.#response;
    if (response.writableEnded || response.writableLength > maxUnread) return;
    if (!response.headersSent) response.writeHead(200, eventHeaders);
    response.write(eventOf(JSON.stringify(message)));
  }

  onHangUp(listener: () => void): void {
    if (this.#response.destroyed) listener();
    else this.#response.on("close", listener);
  }

  end(status: number, json: string): void {
    const response = this.#response;
    if (response.writableEnded) return;
    if (response.headersSent) response.end(eventOf(json));
    else sendJson(response, status, json);
  }

  /** Ends a cancelled request with no answer, as the protocol asks. The closing of the response stops the call. */
  abandon(): void {
    if (this.#response.writableEnded) return;
    if (this.peer.isJsonOnly) this.#response.writeHead(202);
    else if (!this.#response.headersSent) this.#response.writeHead(200, eventHeaders);
    this.#response.end();
  }
}
