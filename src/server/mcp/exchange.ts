import { CLIENT_INFO_META_KEY, type JSONRPCMessage } from "@modelcontextprotocol/server";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { RequestInfo } from "../../model/context.ts";
import type { Sender } from "../../model/invocation.ts";
import type { Principal } from "../../model/principal.ts";
import type { Session } from "./session.ts";

const maxClientLength = 200;

/** The client that sent a request. */
export interface Peer {
  readonly caller: Principal;
  /** Absent on stdio. */
  readonly http?: () => RequestInfo;
  readonly address?: string;
  /** A 2025 client's session, if this process has it. */
  readonly session?: Session;
  /** A 2025 client said that it shows MCP Apps. A 2026 client says so in each request. */
  readonly showsApps?: boolean;
  /** The client accepts no stream, so nothing can be sent before the answer. */
  readonly isJsonOnly?: boolean;
  /** On stdio, where the client starts the gateway: resolves when slow sources have had their time to start. */
  readonly sourcesStarted?: () => Promise<void>;
}

/** One request and its reply channel, on either the direct path or the SDK's. */
export interface Exchange {
  readonly peer: Peer;
  /** Whether it is of revision 2026-07-28. */
  readonly isModern: boolean;
  /** Its `_meta`, with the envelope. */
  readonly meta: JsonObject | undefined;
  /** What a 2026 client adds when it sends a request again with the input that was asked for. */
  readonly retry?: { readonly responses: JsonObject; readonly state: string | undefined };
  /** An MCP App sent it, so no model reads its result. */
  readonly isByApp?: boolean;
  /** Present if the request may be answered with a task. It says whether the caller may have another just now. */
  readonly takesTask?: () => boolean;
  /** Sends a message ahead of the answer. */
  send(message: JSONRPCMessage): void;
  /** Sets the one listener that is called when the client cancels or disconnects. */
  onHangUp(listener: () => void): void;
}

/** Where a request came from. A 2026 client names itself in each request's `meta`, and a 2025 client when it initializes. */
export function senderOf({ address, session }: Peer, meta?: JsonObject): Sender {
  return { address, client: clientNameIn(meta?.[CLIENT_INFO_META_KEY]) ?? session?.clientName };
}

export function clientNameIn(clientInfo: unknown): string | undefined {
  const name = isJsonObject(clientInfo) ? clientInfo.name : undefined;
  if (typeof name !== "string") return undefined;
  // A slice alone would keep the whole string in memory.
  return name.length > maxClientLength ? [...name.slice(0, maxClientLength)].join("") : name;
}

export const protocolPrefix = "io.modelcontextprotocol/";

/** Drops the `_meta` keys that the protocol reserves, which apply to one hop only. */
export function withoutProtocolKeys(meta: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(meta).filter(([key]) => !key.startsWith(protocolPrefix)));
}
