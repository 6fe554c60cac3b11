import { serveStdio as serveOnTransport } from "@modelcontextprotocol/server/stdio";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { showsApps } from "../../model/app.ts";
import type { Principal } from "../../model/principal.ts";
import { abilitiesOf } from "./abilities.ts";
import { Calls } from "./calls.ts";
import { clientNameIn } from "./exchange.ts";
import { watchChanges } from "./notices.ts";
import type { McpParts } from "./parts.ts";
import { narrowListen } from "./resources.ts";
import { PeerServer } from "./server.ts";
import { Session } from "./session.ts";
import type { ClientStreams } from "./stdio-process.ts";
import { StdioTransport } from "./stdio-transport.ts";

export interface StdioServer {
  /** Resolves once it has stopped, as it does by itself when the client closes stdin. */
  readonly closed: Promise<void>;
  /** Reads no more requests, and answers those in flight. */
  close(): Promise<void>;
}

/** Serves one client, of either era, on its stdio streams. */
export async function serveStdio(
  parts: McpParts,
  caller: Principal,
  streams: ClientStreams,
  sourcesStarted?: () => Promise<void>,
): Promise<StdioServer> {
  const { pipeline, settings, log } = parts;
  const calls = new Calls(parts);
  const session = new Session();
  let modern: PeerServer | undefined;
  let stop = (): void => {};
  const stopped = new Promise<void>((resolve) => {
    stop = resolve;
  });

  function intercept(message: JsonObject): boolean {
    const { method, params } = message;
    if (method === "initialize" && isJsonObject(params)) {
      session.abilities = abilitiesOf(params.capabilities);
      session.showsApps = showsApps(params.capabilities);
      session.clientName = clientNameIn(params.clientInfo);
    }
    if (method === "notifications/initialized") session.stream = { send: (notice) => transport.send(notice), end() {} };
    narrowListen(message, pipeline.view(caller, "mcp"));
    return session.receive(message);
  }

  const transport = new StdioTransport(streams, { limits: () => settings().limits, intercept, onEnd: stop });
  const served = serveOnTransport(
    ({ era }) => {
      const server = new PeerServer(parts, calls, { caller, session, sourcesStarted }, era);
      modern = era === "modern" ? server : undefined;
      return server;
    },
    { transport, onerror: (err) => log.debug({ err }, "An MCP message was refused.") },
  );
  const unwatch = watchChanges(parts, (_event, notice, personId) => {
    if (personId && personId !== caller.personId) return;
    // The SDK passes a 2026 notice on to each subscription that asked for it.
    if (modern) void modern.server.transport?.send(notice);
    else session.notify(notice);
  });

  const closed = stopped.then(async () => {
    unwatch();
    session.close();
    await transport.drain(settings().server.drainSeconds);
    calls.close();
    await served.close();
  });
  return {
    closed,
    close() {
      stop();
      return closed;
    },
  };
}
