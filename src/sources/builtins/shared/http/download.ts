import { z } from "zod";
import { moveUserinfo } from "../../../../isolation/egress/userinfo.ts";
import { messageOf } from "../../../../lib/errors.ts";
import { neverSent } from "../../../../lib/network-errors.ts";
import type { ToolContext } from "../../../../model/context.ts";
import { isToolError, ToolError } from "../../../../model/errors.ts";
import { verdictOn } from "../../../../model/http-status.ts";
import type { BuiltinHost } from "../../host.ts";
import { userAgentFor } from "./user-agent.ts";

/** Any scheme passes, so that the egress guard is the one to refuse it. */
export const urlField = z
  .string()
  .trim()
  // `example.com:8080/page` would parse, with the host for its scheme.
  .refine((text) => URL.canParse(text) && !/^[\w.-]+:\d+(\/|$)/.test(text), {
    error: "must be a whole URL, such as https://example.com/page",
    abort: true,
  })
  .refine((text) => !new URL(text).username && !new URL(text).password, "may not hold a user name or password");

/** A response, read to its end. */
export interface Download {
  /** Where it came from, after redirects. */
  url: string;
  status: number;
  headers: Headers;
  /** The media type, in lower case and without parameters. */
  type: string;
  charset: string | undefined;
  bytes: Buffer;
  /** Why `bytes` is empty, where the answer to a write came but its body could not be read. */
  unread?: string;
}

/** What a parser needs of a response. */
export type Fetched = Pick<Download, "url" | "type" | "charset" | "bytes">;

/**
 * Makes a request through the egress guard. Throws if there is no response, but not for an error status. A request with
 * a `method` counts as a write: its status is returned even if its body is unreadable.
 */
export async function download(
  host: BuiltinHost,
  ctx: ToolContext,
  address: string | URL,
  init: RequestInit = {},
): Promise<Download> {
  const sent = new Headers(init.headers);
  const url = moveUserinfo(address, sent);
  if (!sent.has("user-agent")) sent.set("user-agent", userAgentFor(host.settings().web, url));
  const isWrite = init.method !== undefined;
  const failureOf = (error: unknown): ToolError => {
    if (isToolError(error)) return error;
    const { cause = error } = Object(error);
    const facts = isWrite && cause.code && !neverSent.test(cause.code) ? { outcomeUnknown: true } : {};
    const why = cause.code ?? messageOf(cause);
    return new ToolError("UPSTREAM_ERROR", `The request to ${url.host} failed (${why}).`, facts);
  };
  const response = await ctx.fetch(url, { ...init, headers: sent }).catch((error) => Promise.reject(failureOf(error)));
  const { status, headers } = response;
  const declared = headers.get("content-type")?.toLowerCase() ?? "";
  const type = declared.split(";")[0]?.trim() ?? "";
  const head = { url: response.url, status, headers, type, charset: /charset="?([\w:-]+)/.exec(declared)?.[1] };
  try {
    return { ...head, bytes: Buffer.from(await response.arrayBuffer()) };
  } catch (error) {
    if (!isWrite) throw failureOf(error);
    const unread = isToolError(error) ? error.message : "It broke off, or could not be unpacked.";
    return { ...head, bytes: Buffer.alloc(0), unread };
  }
}

/** The body of a successful GET. */
export async function get(host: BuiltinHost, ctx: ToolContext, url: string | URL, accept: string): Promise<Download> {
  return expectSuccess(await download(host, ctx, url, { headers: { accept } }));
}

export function expectSuccess(reply: Download): Download {
  if (reply.status < 300) return reply;
  throw statusError(reply);
}

/** The failure for a status. It quotes the body, unless that is a page, which would be mostly markup. */
export function statusError({ url, status, headers, type, bytes }: Download, isWrite: boolean = false): ToolError {
  const isQuotable = /json|xml|plain|^$/.test(type) && !type.includes("html");
  const quote = isQuotable ? bytes.toString("utf8", 0, 600).replace(/\s+/g, " ").trim() : "";
  const { code, retryAfterSeconds = 60 } = verdictOn({ status, headers }, quote);
  return new ToolError(code, `${new URL(url).host} answered ${status}${quote ? `: ${quote}` : "."}`, {
    ...(code === "RATE_LIMITED" && { retryAfterSeconds }),
    // Some servers answer a write that worked by pointing to its result.
    ...(isWrite && (status >= 500 || status === 302 || status === 303) && { outcomeUnknown: true }),
  });
}
