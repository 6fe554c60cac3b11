import { setTimeout as sleep } from "node:timers/promises";
import type { ApiCredentials } from "../../credentials/api.ts";
import type { Credential } from "../../credentials/provider.ts";
import { neverSent } from "../../lib/network-errors.ts";
import type { ToolContext } from "../../model/context.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import { version } from "../../package.ts";
import { withCredential } from "./credentials.ts";
import { isRead } from "./document/operations.ts";
import type { Reachability } from "./reachability.ts";
import type { Destination } from "./tools.ts";
import type { WireRequest } from "./wire/request.ts";

const maxRedirects = 5;
/** How a proxy says that the server behind it is down. */
const unavailable = [502, 503, 504];

/** Sends requests to one server. A read is retried after a transient failure; a write never is. */
export function sender(
  base: string,
  credentials: ApiCredentials | undefined,
  retries: number,
  reachability?: Reachability,
): Destination["send"] {
  const personal = credentials?.personal;

  async function attempt(request: WireRequest, ctx: ToolContext): Promise<{ response: Response; isStale: boolean }> {
    if (credentials && personal) {
      if (credentials.forwarded.length > 0)
        for (const [name, value] of credentials.forwardedFrom(ctx.request)) request.headers.set(name, value);
      const asPerson = (account: Credential): Promise<Response> => exchange(request, account, ctx);
      return { response: await personal.send(personal.personOf(ctx.caller), asPerson), isStale: false };
    }
    const credential = await credentials?.get(ctx.caller, ctx.request).catch((error: unknown) => {
      if (isToolError(error) && error.code === "UPSTREAM_ERROR") reachability?.record(base, error.message);
      throw error;
    });
    const response = await exchange(request, credential, ctx);
    if (response.status === 401) await credential?.refused?.(response);
    return { response, isStale: response.status === 401 && credential?.refused !== undefined };
  }

  async function exchange(
    request: WireRequest,
    credential: Credential | undefined,
    ctx: ToolContext,
  ): Promise<Response> {
    const { method, path, body } = request;
    const { headers, search } = withCredential(request, credential);
    if (!headers.has("user-agent")) headers.set("user-agent", `toolkeep/${version}`);
    const url = new URL(base + path + (search && `?${search}`));
    const init = { method, headers, body };
    // A redirect often repeats the query, and so would take a person's key in it to another origin.
    const mayLeaveOrigin = isRead(method) && !(personal && credential?.query?.size);
    const response = await (mayLeaveOrigin ? ctx.fetch(url, init) : withinOrigin(url, init, ctx)).catch(
      (error: unknown) => {
        if (ctx.signal.reason?.code === "TIMEOUT") reachability?.record(base, `${url.host} did not answer in time.`);
        if (isToolError(error) || ctx.signal.aborted) throw error;
        const failure = new ConnectionError(url, error, writes(request));
        reachability?.record(base, failure.message);
        throw failure;
      },
    );
    const { status } = response;
    reachability?.record(base, unavailable.includes(status) ? `${url.host} answered HTTP ${status}.` : undefined);
    return response;
  }

  return async (request, ctx) => {
    const allowed = writes(request) ? 0 : retries;
    for (let tries = 0; ; tries++) {
      try {
        const { response, isStale } = await attempt(request, ctx);
        const isTransient = unavailable.includes(response.status) && !response.headers.has("retry-after");
        if (tries >= allowed || !(isTransient || (isStale && tries === 0))) return response;
        await response.body?.cancel();
      } catch (error) {
        if (tries >= allowed || !(error instanceof ConnectionError)) throw error;
      }
      await sleep(100 * 2 ** tries * (0.5 + Math.random()), undefined, { signal: ctx.signal });
    }
  };
}

function writes({ method, onlyReads }: WireRequest): boolean {
  return !onlyReads && !isRead(method);
}

/** Follows redirects within one origin. `fetch` would turn a redirected POST into a GET, and report that one's outcome. */
async function withinOrigin(first: URL, init: RequestInit, ctx: ToolContext): Promise<Response> {
  let url = first;
  for (let hops = 0; ; hops++) {
    const response = await ctx.fetch(url, { ...init, redirect: "manual" });
    const followed = isRead(init.method ?? "") ? [301, 302, 303, 307, 308] : [307, 308];
    const location = followed.includes(response.status) ? response.headers.get("location") : null;
    const next = location === null ? null : URL.parse(location, url.href);
    if (next?.origin !== url.origin || hops === maxRedirects) return response;
    await response.body?.cancel();
    url = next;
  }
}

class ConnectionError extends ToolError {
  constructor({ host }: URL, error: unknown, writes: boolean) {
    const code = String(Object(Object(error).cause).code ?? "no reply");
    const wasSent = !neverSent.test(code);
    const message = wasSent ? `The connection to ${host} was lost (${code}).` : `${host} cannot be reached (${code}).`;
    super("UPSTREAM_ERROR", message, wasSent && writes ? { outcomeUnknown: true } : {});
  }
}
