import type { IncomingMessage, ServerResponse } from "node:http";
import { PassThrough, Readable } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { basePathOf, publicPathOf } from "../config/address.ts";
import type { Connection } from "../features/routes.ts";
import { isOwnOrigin } from "../identity/origin.ts";
import { inProcessAddress } from "../sources/routes/exchange.ts";
import type { AdminParts } from "./admin/parts.ts";
import { router } from "./router.ts";

/** The dashboard, the admin API, sign-in and the OAuth server, for an app to serve at the path of `server.public_url`. */
export interface Dashboard {
  /** Answers a request of a Node app, also behind a body parser. */
  readonly handler: (request: IncomingMessage, response: ServerResponse) => Promise<void>;
  /** The same, for an app built on web requests. With Hono on Node, pass `c.env` too, which has the client's address. */
  readonly fetch: (request: Request, env?: unknown) => Promise<Response>;
}

/** Frameworks such as Express add these. */
type AppRequest = IncomingMessage & { body?: unknown; originalUrl?: string };

const bodyWasRead =
  "The app read this request's body before Toolkeep could. Mount the dashboard before that middleware.";

/** Puts the routes of a listening gateway in an app, whose middleware and routes must not weaken them. */
export async function mountedDashboard(parts: AdminParts): Promise<Dashboard> {
  const app = await router(parts);

  async function answer(request: Request, connection: Connection): Promise<Response> {
    const response = refusalOf(request, connection, parts) ?? (await app.fetch(request, connection));
    // Compression middleware would hold events back.
    if (response.headers.get("content-type") === "text/event-stream")
      response.headers.append("cache-control", "no-transform");
    return response;
  }

  function publicUrl(url: string): URL {
    const moved = new URL(url);
    moved.pathname = publicPathOf(moved.pathname, parts.settings());
    return moved;
  }

  const handler = getRequestListener(
    ({ url, method, headers: sent }, { incoming, outgoing }) => {
      const { originalUrl, socket } = incoming as AppRequest;
      const target = publicUrl(originalUrl?.startsWith("/") ? new URL(url).origin + originalUrl : url);
      const headers = new Headers([...sent]);
      if (!hasBody(method) || !incoming.readableEnded) {
        const body = hasBody(method) ? incoming : null;
        return answer(new Request(target, { method, headers, body, duplex: "half" }), { incoming, outgoing });
      }
      const body = bodyReadByApp(incoming as AppRequest);
      if (!body) return refusal(500, bodyWasRead);
      headers.delete("transfer-encoding");
      headers.set("content-length", String(body.length));
      const again = Object.assign(Readable.from([body]), { socket });
      return answer(new Request(target, { method, headers, body }), { incoming: again, outgoing });
    },
    { overrideGlobalObjects: false },
  );

  async function fetch(given: Request, env?: unknown): Promise<Response> {
    if (given.bodyUsed) return refusal(500, bodyWasRead);
    const { method, body } = given;
    const url = publicUrl(given.url);
    const headers = new Headers([...given.headers]);
    if (!headers.has("host")) headers.set("host", url.host);
    if (body && !headers.has("content-length")) headers.set("transfer-encoding", "chunked");
    const socket = { remoteAddress: Object(env).incoming?.socket?.remoteAddress };
    const incoming = Object.assign(Readable.from(body ?? []), { socket });
    // It holds the request, whose signal no longer fires once that is garbage-collected.
    const outgoing = Object.assign(new PassThrough(), { given });
    if (given.signal.aborted) outgoing.destroy();
    given.signal.addEventListener("abort", () => outgoing.destroy());
    const request = new Request(url, { method, headers, body: body && incoming, duplex: "half" });
    return answer(request, { incoming, outgoing });
  }

  return { handler, fetch };
}

function refusalOf({ url, headers }: Request, { incoming }: Connection, parts: AdminParts): Response | undefined {
  const settings = parts.settings();
  if (parts.closing.aborted) return refusal(503, "The gateway is shutting down.");
  if (!settings.server.publicUrl) return refusal(500, "Set server.public_url to the address of the mounted dashboard.");
  // A route's tool sends its caller's cookies, so a model could otherwise approve its own call.
  if (incoming.socket.remoteAddress === inProcessAddress) return refusal(403, "A tool may not call the dashboard.");
  // The app's CORS middleware could otherwise let another site read with an operator's cookie.
  const origin = headers.get("origin");
  const isForeign = origin !== null && !isOwnOrigin(origin, headers.get("host") ?? undefined, settings.server);
  if (isForeign && new URL(url).pathname.startsWith(`${basePathOf(settings)}api/`))
    return refusal(403, "Only the dashboard's own pages may call the admin API from a browser.");
  return undefined;
}

/** A body as it was sent, from what the app's parser made of it. */
function bodyReadByApp({ body, headers }: AppRequest): Buffer | undefined {
  if (body === undefined)
    return Number(headers["content-length"]) || headers["transfer-encoding"] ? undefined : Buffer.of();
  if (Buffer.isBuffer(body) || typeof body === "string") return Buffer.from(body);
  if (!/^application\/x-www-form-urlencoded/i.test(headers["content-type"] ?? ""))
    return Buffer.from(JSON.stringify(body));
  const fields = Object.entries(Object(body)).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string] => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
  return Buffer.from(String(new URLSearchParams(fields)));
}

function hasBody(method: string): boolean {
  return method !== "GET" && method !== "HEAD";
}

function refusal(status: number, sentence: string): Response {
  return new Response(`${sentence}\n`, { status, headers: { "cache-control": "no-store" } });
}
