import {
  createMcpHandler,
  isInitializeRequest,
  type McpHttpHandler,
  type McpRequestContext,
} from "@modelcontextprotocol/server";
import { randomId } from "../../../lib/ids.ts";
import { isJsonObject } from "../../../lib/json.ts";
import { showsApps } from "../../../model/app.ts";
import { abilitiesOf } from "../abilities.ts";
import type { Calls } from "../calls.ts";
import { clientNameIn, type Peer } from "../exchange.ts";
import { Refusal } from "../message.ts";
import { watchChanges } from "../notices.ts";
import type { McpParts } from "../parts.ts";
import { narrowListen } from "../resources.ts";
import { PeerServer } from "../server.ts";
import { Session } from "../session.ts";
import { acceptsEvents, acceptsJson } from "./accept.ts";
import { asJsonAnswer, noticeStream } from "./events.ts";
import { OpenStreams } from "./open-streams.ts";
import { PersonalBus } from "./personal-bus.ts";
import { appsSessionPrefix, maxSessionIdLength, maxSessions, type Sessions, sessionHeader } from "./sessions.ts";

export type HttpPeer = Peer & Required<Pick<Peer, "http">>;

/** Answers every admitted request that the direct path does not. The SDK keeps no state; sessions are ours. */
export class SdkPath {
  readonly #parts: McpParts;
  readonly #sessions: Sessions;
  readonly #peers = new WeakMap<Request, Peer>();
  readonly #requests: McpHttpHandler;
  /** A separate handler, since closing one ends its calls along with its streams. */
  readonly #listens: McpHttpHandler;
  readonly #bus = new PersonalBus();
  readonly #streams: OpenStreams;
  readonly #unwatch: () => void;

  constructor(parts: McpParts, calls: Calls, sessions: Sessions) {
    this.#parts = parts;
    this.#sessions = sessions;
    this.#streams = new OpenStreams(parts);
    const serverFor = ({ requestInfo, era }: McpRequestContext): PeerServer => {
      const peer = requestInfo && this.#peers.get(requestInfo);
      if (!peer) throw new Error("The SDK asked for a server for a request that was not admitted.");
      return new PeerServer(parts, calls, peer, era);
    };
    const onerror = (err: Error): void => parts.log.debug({ err }, "An MCP request was refused.");
    this.#requests = createMcpHandler(serverFor, { onerror });
    this.#listens = createMcpHandler(serverFor, { onerror, maxSubscriptions: maxSessions, bus: this.#bus });
    this.#unwatch = watchChanges(parts, (event, notice, personId) => {
      this.#bus.publish(event, personId);
      for (const session of sessions.values()) if (!personId || personId === session.personId) session.notify(notice);
    });
  }

  /** `hangUp` aborts when the client goes, and is aborted here when it cancels. */
  async answer(peer: HttpPeer, message: unknown, hangUp: AbortController): Promise<Response> {
    const { url, method, headers } = peer.http();
    const id = headers.get(sessionHeader);
    if (method === "GET") {
      if (!acceptsEvents(headers.get("accept"))) {
        return refused(
          new Refusal(406, "This is an MCP endpoint. POST to it, or GET it with Accept: text/event-stream."),
        );
      }
      // Clients don't initialize again after a restart, so an unknown id starts a session.
      const adopted = id && id.length <= maxSessionIdLength ? id : randomId("ses");
      return this.#streams.track(peer.caller, noticeStream(peer.session ?? this.#open(peer, adopted), hangUp.signal));
    }
    if (method === "DELETE") {
      if (id !== null) this.#sessions.take(peer.caller, id)?.close();
      return new Response(null, { status: 204 });
    }
    const request = new Request(url, { method, headers });
    // The SDK refuses a 2025 request that does not name both.
    if (acceptsJson(headers.get("accept"))) request.headers.set("accept", "application/json, text/event-stream");
    // A Request follows a given signal only weakly, and stops once it is collected.
    Object.defineProperty(request, "signal", { value: hangUp.signal });
    this.#peers.set(request, peer);
    return this.#post(request, peer, message, hangUp);
  }

  /** Ends the streams. Requests in flight go on. */
  close(): void {
    this.#unwatch();
    this.#streams.close();
    void this.#listens.close();
  }

  #open({ caller }: Peer, id: string): Session {
    const session = new Session();
    session.personId = caller.personId;
    this.#sessions.set(caller, id, session);
    return session;
  }

  async #post(request: Request, peer: Peer, parsedBody: unknown, hangUp: AbortController): Promise<Response> {
    const { caller, session } = peer;
    const message = isJsonObject(parsedBody) ? parsedBody : {};
    if (session?.receive(message)) return new Response(null, { status: 202 });
    const isListen = message.method === "subscriptions/listen";
    if (isListen) await this.#parts.registry.load(caller.personId);
    narrowListen(message, this.#parts.pipeline.view(caller, "mcp"));
    const isCancellable = session && message.method !== undefined && message.id !== undefined;
    const untrack = isCancellable ? session.track(message.id, () => hangUp.abort()) : undefined;
    let response = await (isListen
      ? this.#bus.as(caller.personId, () => this.#listens.fetch(request, { parsedBody }))
      : this.#requests.fetch(request, { parsedBody }));
    if (isListen) response = this.#streams.track(caller, response);
    else if (peer.isJsonOnly) response = await asJsonAnswer(response, Array.isArray(parsedBody));
    if (response.ok && message.method === "initialize" && isInitializeRequest(message)) {
      const id = randomId(showsApps(message.params.capabilities) ? appsSessionPrefix : "ses", 16);
      const opened = this.#open(peer, id);
      opened.abilities = abilitiesOf(message.params.capabilities);
      opened.clientName = clientNameIn(message.params.clientInfo);
      response.headers.set(sessionHeader, id);
    }
    return untrack ? whenRead(response, untrack) : response;
  }
}

export function refused(refusal: Refusal, headers?: Record<string, string>): Response {
  return Response.json(refusal, { status: refusal.status, headers });
}

/** Calls `done` once the body has been read or given up. */
function whenRead(response: Response, done: () => void): Response {
  if (!response.body) {
    done();
    return response;
  }
  const { readable, writable } = new TransformStream();
  response.body.pipeTo(writable).then(done, done);
  return new Response(readable, response);
}
