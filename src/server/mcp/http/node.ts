import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Settings } from "../../../config/settings.ts";
import { peerAddress } from "../../../identity/peer-address.ts";
import type { RequestInfo } from "../../../model/context.ts";
import { callerKey, type Principal } from "../../../model/principal.ts";
import { arrivedBody, bodyTooLarge, readBody } from "../../request-body.ts";
import { checkMessage, parseMessage, Refusal } from "../message.ts";

/** Frameworks such as Express add these. */
type MountedRequest = IncomingMessage & { body?: unknown; originalUrl?: string; ip?: string };

export function header({ headers }: IncomingMessage, name: string): string | undefined {
  const value = headers[name];
  return typeof value === "string" ? value : undefined;
}

export function hostOf(request: IncomingMessage): string | undefined {
  return request.headers.host ?? header(request, ":authority");
}

/** An app may have worked out the address behind its proxy already. */
export function addressOfPeer(request: MountedRequest, trustedProxies: number): string {
  return peerAddress(request.ip ?? request.socket.remoteAddress, header(request, "x-forwarded-for"), trustedProxies);
}

export function infoOf(request: MountedRequest): RequestInfo {
  const headers = new Headers();
  for (const [name, value] of Object.entries(request.headers)) {
    if (value !== undefined && !name.startsWith(":")) headers.set(name, String(value));
  }
  const scheme = "encrypted" in request.socket ? "https" : "http";
  const path = request.originalUrl ?? request.url ?? "/";
  const url = `${scheme}://${hostOf(request)}${path}`;
  const isSound = URL.canParse(url) && !hostOf(request)?.includes("@");
  return { method: request.method ?? "GET", url: isSound ? url : `${scheme}://localhost/`, headers };
}

/**
 * Returns the body's JSON value, or a `Refusal`, in a promise only if the body is still arriving. Throws a `BodyError`.
 */
export function readMessage(request: MountedRequest, caller: Principal, limits: Settings["limits"]): unknown {
  if (Number(request.headers["content-length"]) > limits.requestBytes) throw bodyTooLarge(limits);
  if (request.readableEnded) return readByApp(request.body, limits);
  const body = arrivedBody(request);
  if (body !== undefined) return parseMessage(body, limits);
  return readBody(request, callerKey(caller), limits).then((text) => parseMessage(text, limits));
}

function readByApp(body: unknown, limits: Settings["limits"]): unknown {
  if (body === undefined) {
    return new Refusal(
      500,
      "The app read this request's body before Toolkeep could. It must leave it in `request.body`.",
    );
  }
  return typeof body === "string" || Buffer.isBuffer(body)
    ? parseMessage(String(body), limits)
    : checkMessage(body, limits);
}

export function sendJson(response: ServerResponse, status: number, json: string): void {
  response.writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(json) });
  response.end(json);
}

export async function sendWeb(response: ServerResponse, { status, headers, body }: Response): Promise<void> {
  for (const [name, value] of headers) if (name !== "connection") response.setHeader(name, value);
  response.writeHead(status);
  if (!body) return void response.end();
  if (headers.get("content-type") === "text/event-stream") response.flushHeaders();
  // It fails only when the client hangs up.
  await pipeline(Readable.fromWeb(body), response).catch(() => {});
}
