import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { INTERNAL_ERROR } from "@modelcontextprotocol/server";
import type { AuthFailure, IncomingRequest } from "../../../identity/authenticator.ts";
import { hostRefusal, originRefusal } from "../../../identity/origin.ts";
import { peerAddress } from "../../../identity/peer-address.ts";
import { recheckMs } from "../../../identity/withdrawn.ts";
import { lull } from "../../../lib/lull.ts";
import type { RequestInfo } from "../../../model/context.ts";
import { callerKey, type Principal } from "../../../model/principal.ts";
import { BodyError, discardBody, readBody } from "../../request-body.ts";
import { Calls } from "../calls.ts";
import { parseMessage, Refusal } from "../message.ts";
import type { McpParts } from "../parts.ts";
import { acceptsEvents } from "./accept.ts";
import { corsHeaders, methods, preflight } from "./cors.ts";
import { DirectPath } from "./direct-path.ts";
import { addressOfPeer, header, hostOf, infoOf, readMessage, sendJson, sendWeb } from "./node.ts";
import { plainRequest } from "./plain.ts";
import { type HttpPeer, refused, SdkPath } from "./sdk-path.ts";
import { appsSessionPrefix, newSessions, sessionHeader } from "./sessions.ts";

/** Serves MCP over Streamable HTTP, at any path. It authenticates a request before reading its body. */
export class Endpoint {
  readonly #parts: McpParts;
  readonly #isMounted: boolean;
  readonly #sessions = newSessions();
  readonly #calls: Calls;
  readonly #direct: DirectPath;
  readonly #sdk: SdkPath;
  #isClosed = false;

  /** An app that mounts it owns the host name, so `Host` is then checked only if `allowed_hosts` is set. */
  constructor(parts: McpParts, { isMounted }: { isMounted: boolean }) {
    this.#parts = parts;
    this.#isMounted = isMounted;
    this.#calls = new Calls(parts);
    this.#direct = new DirectPath(parts, this.#calls);
    this.#sdk = new SdkPath(parts, this.#calls, this.#sessions);
  }

  /** Never rejects. */
  async handleNode(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const answer = await this.#answerNode(request, response);
      if (answer) await sendWeb(response, answer);
    } catch (error) {
      if (error instanceof BodyError) {
        // These come in floods, and a web `Response` is slow to build and send.
        discardBody(request);
        if (error.status === 429) response.setHeader("retry-after", "1");
        return sendJson(response, error.status, JSON.stringify(new Refusal(error.status, error.message)));
      }
      const answer = this.#failed(error);
      if (response.headersSent) response.end();
      else await sendWeb(response, answer);
    }
  }

  /** Never rejects. */
  async handleWeb(request: Request): Promise<Response> {
    const origin = request.headers.get("origin") ?? undefined;
    const turnedAway = this.#turnedAway(request.headers.get("host") ?? new URL(request.url).host, origin);
    if (turnedAway) return refused(turnedAway);
    const response = await this.#answerWeb(request).catch((error: unknown) => this.#failed(error));
    if (origin) for (const [name, value] of Object.entries(corsHeaders(origin))) response.headers.append(name, value);
    return response;
  }

  /** Refuses new requests, ends streams and cancels waits for input. Calls in flight are still answered. */
  close(): void {
    this.#isClosed = true;
    this.#sdk.close();
    this.#sessions.clear();
    this.#calls.close();
  }

  /** Returns `undefined` if the direct path has answered. */
  async #answerNode(request: IncomingMessage, response: ServerResponse): Promise<Response | undefined> {
    const { method, headers } = request;
    const { origin, authorization } = headers;
    const turnedAway = this.#turnedAway(hostOf(request), origin);
    if (turnedAway) return refused(turnedAway);
    if (origin) for (const [name, value] of Object.entries(corsHeaders(origin))) response.setHeader(name, value);
    if (!isServed(method)) return unserved(method, headers["access-control-request-headers"]);

    const http = (): RequestInfo => infoOf(request);
    const { server, limits } = this.#parts.settings();
    const address = addressOfPeer(request, server.trustedProxies);
    const arrival = { authorization, address, info: http };
    const admitting = this.#parts.authenticator.admit(arrival);
    let admission = admitting instanceof Promise ? await admitting : admitting;
    if (!admission.caller) return unadmitted(admission);
    const admittedAt = performance.now();
    // By then a body that came with its headers is there. And requests that go through each step together cost less CPU.
    await lull();
    const reading = method === "POST" ? readMessage(request, admission.caller, limits) : undefined;
    const message = reading instanceof Promise ? await reading : reading;
    if (message instanceof Refusal) return refused(message);
    if (isStale(admittedAt)) admission = await this.#parts.authenticator.admit(arrival);
    if (!admission.caller) return unadmitted(admission);
    if (this.#isClosed) return refused(closing);

    const peer = this.#peer(admission.caller, arrival, header(request, sessionHeader), headers.accept);
    const plain = plainRequest(message, headers);
    const answering = plain && this.#direct.answer(plain, peer, response);
    if (answering) return void (await answering);
    const hangUp = new AbortController();
    if (response.destroyed) return undefined;
    response.on("close", () => response.writableFinished || hangUp.abort());
    return this.#sdk.answer(peer, message, hangUp);
  }

  async #answerWeb(request: Request): Promise<Response> {
    const { method, headers } = request;
    if (!isServed(method)) return unserved(method, headers.get("access-control-request-headers") ?? undefined);

    // Keeps the request referenced: once it is garbage-collected, its signal no longer fires.
    const http = (): RequestInfo => ({ method, url: request.url, headers });
    const authorization = headers.get("authorization") ?? undefined;
    const { trustedProxies } = this.#parts.settings().server;
    const address = peerAddress(undefined, headers.get("x-forwarded-for"), trustedProxies);
    const arrival = { authorization, address, info: http };
    let admission = await this.#parts.authenticator.admit(arrival);
    if (!admission.caller) return unadmitted(admission);
    const admittedAt = performance.now();
    const message = method === "POST" ? await this.#readWeb(request, admission.caller) : undefined;
    if (message instanceof Refusal) return refused(message);
    if (isStale(admittedAt)) admission = await this.#parts.authenticator.admit(arrival);
    if (!admission.caller) return unadmitted(admission);
    if (this.#isClosed) return refused(closing);

    const peer = this.#peer(admission.caller, arrival, headers.get(sessionHeader), headers.get("accept"));
    const hangUp = new AbortController();
    if (request.signal.aborted) return new Response(null, { status: 499 });
    request.signal.addEventListener("abort", () => hangUp.abort());
    return this.#sdk.answer(peer, message, hangUp);
  }

  async #readWeb(request: Request, caller: Principal): Promise<unknown> {
    const { limits } = this.#parts.settings();
    if (request.bodyUsed) {
      return new Refusal(500, "The app read this request's body before Toolkeep could. It must pass on a clone.");
    }
    if (!request.body) return parseMessage("", limits);
    return parseMessage(await readBody(Readable.fromWeb(request.body), callerKey(caller), limits), limits);
  }

  #peer(
    caller: Principal,
    { address, info }: IncomingRequest,
    sessionId?: string | null,
    accept?: string | null,
  ): HttpPeer {
    const session = sessionId ? this.#sessions.get(caller, sessionId) : undefined;
    const showsApps = sessionId?.startsWith(appsSessionPrefix);
    return { caller, http: info, address, session, showsApps, isJsonOnly: !acceptsEvents(accept) };
  }

  #turnedAway(host: string | undefined, origin: string | undefined): Refusal | undefined {
    const { server } = this.#parts.settings();
    const checksHost = !this.#isMounted || server.allowedHosts.length > 0;
    const why = (checksHost ? hostRefusal(host, server) : undefined) ?? originRefusal(origin, host, server);
    if (why) return new Refusal(403, why);
    return this.#isClosed ? closing : undefined;
  }

  #failed(err: unknown): Response {
    if (err instanceof BodyError) {
      return refused(new Refusal(err.status, err.message), err.status === 429 ? { "retry-after": "1" } : undefined);
    }
    this.#parts.log.error({ err }, "An MCP request failed.");
    return refused(new Refusal(500, "The request failed. The cause is in the server's log.", INTERNAL_ERROR));
  }
}

const closing = new Refusal(503, "The gateway is shutting down.");

/** A client may hold its body back until after its token is revoked, so a slow request is authenticated again. */
function isStale(admittedAt: number): boolean {
  return performance.now() - admittedAt > recheckMs;
}

function unadmitted({ status, refusal, headers }: AuthFailure): Response {
  return refused(new Refusal(status, refusal), headers);
}

function isServed(method: string | undefined): boolean {
  return method === "POST" || method === "GET" || method === "DELETE";
}

function unserved(method: string | undefined, askedHeaders: string | undefined): Response {
  if (method === "OPTIONS") return preflight(askedHeaders);
  return refused(new Refusal(405, `This is an MCP endpoint. It takes ${methods}.`), { allow: methods });
}
