import { AsyncLocalStorage } from "node:async_hooks";
import {
  type FetchLike,
  isJSONRPCRequest,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Dispatcher } from "undici";
import { type Credential, type CredentialProvider, LoginNeeded } from "../../credentials/provider.ts";
import { messageOf } from "../../lib/errors.ts";
import { neverSent } from "../../lib/network-errors.ts";
import type { ToolContext } from "../../model/context.ts";
import { ToolError } from "../../model/errors.ts";
import { verdictOn } from "../../model/http-status.ts";
import { lostReply, reasonOf, Unreachable } from "./errors.ts";
import { Inbox } from "./inbox.ts";
import { withMessageLimit } from "./message-limit.ts";
import { throughInbox } from "./remote-inbox.ts";
import type { Upstream } from "./upstream.ts";

/** The call that opened the current response stream. */
export const streamOwner: AsyncLocalStorage<ToolContext> = new AsyncLocalStorage();

export interface ServerCredentials extends CredentialProvider {
  /** Sends an HTTP request and answers a 401 itself, in place of `get` and `refused`. */
  send?(request: (credential: Credential) => Promise<Response>): Promise<Response>;
}

export function remoteTransport(kind: "http" | "sse", upstream: Upstream, credentials: ServerCredentials): Transport {
  const url = new URL(upstream.settings.url ?? "");
  const options = { fetch: withInbox(withCredential(checkedFetch(upstream), credentials)) };
  return kind === "sse" ? new SSEClientTransport(url, options) : new HttpTransport(url, options);
}

/** A request that was answered 401 never ran, so it is sent once more if its credential can be replaced. */
function withCredential(send: FetchLike, credentials: ServerCredentials): FetchLike {
  const fail = (error: unknown): never => {
    throw error instanceof LoginNeeded ? error : new Unreachable(`no token could be had (${reasonOf(error)})`);
  };
  return async (url, init) => {
    const sendWith = (credential: Credential): Promise<Response> => {
      const headers = new Headers(credential.headers);
      for (const [name, value] of new Headers(init?.headers))
        headers[name === "accept" ? "append" : "set"](name, value);
      return send(url, { ...init, headers });
    };
    if (credentials.send) return credentials.send(sendWith);
    for (let isRetry = false; ; isRetry = true) {
      const credential = await credentials.get().catch(fail);
      const response = await sendWith(credential);
      if (response.status !== 401 || !credential.refused || isRetry) return response;
      await response.body?.cancel();
      await credential.refused(response).catch(fail);
    }
  };
}

function withInbox(send: FetchLike): FetchLike {
  const inbox = new Inbox();
  return async (url, init) => {
    if (init?.method === "POST") inbox.expectReply();
    return throughInbox(await send(url, init), inbox);
  };
}

/** The SDK leaves a request waiting when its stream ends without a reply. This fails it at once. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // After a real reply, the client ignores this one.
    const onRequestStreamEnd = (): void => this.onmessage?.(lostReply(message.id, "its reply was cut off"));
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

/** Node's `fetch` gives up after five silent minutes. A call has a deadline of its own, and an event stream may idle. */
async function untimedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const shared = (await import("undici")).getGlobalDispatcher();
  const dispatch: Dispatcher["dispatch"] = (options, handler) =>
    shared.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  return fetch(url, { ...init, dispatcher: { dispatch } } as RequestInit);
}

/** Throws `Unreachable` if the request certainly never ran, and limits each message's size. */
function checkedFetch({ name, settings: { maxMessageBytes } }: Upstream): FetchLike {
  return async (url, init) => {
    const sent = await untimedFetch(url, init).catch((error: Error) => {
      const cause = error.cause as NodeJS.ErrnoException | undefined;
      if (!cause?.code || !(neverSent.test(cause.code) || cause.code.includes("CERT"))) throw error;
      throw new Unreachable(`it cannot be reached (${messageOf(cause) || cause.code})`);
    });
    const response = withMessageLimit(sent, maxMessageBytes, init?.body);
    if (response.ok || init?.method !== "POST") return response;
    if (response.status === 429 || response.status === 403) {
      const words = (await response.clone().text()).slice(0, 500);
      const { code, ...wait } = verdictOn(response, words);
      if (code === "RATE_LIMITED")
        throw new ToolError(code, `${name} answered HTTP ${response.status}. ${words}`.trim(), wait);
    }
    if (new Headers(init.headers).has("mcp-session-id") && (await isSessionLost(response))) {
      await response.body?.cancel();
      throw new Unreachable("it no longer knows our session");
    }
    return response;
  };
}

/** The specification says 404. Servers built from the SDK's examples say 400. */
async function isSessionLost(response: Response): Promise<boolean> {
  if (response.status !== 400) return response.status === 404;
  return /session|not initialized/i.test(await response.clone().text());
}
