import { messageOf } from "../../lib/errors.ts";
import { decodeText } from "../../lib/text.ts";
import type { ToolContext } from "../../model/context.ts";
import { type ErrorCode, ToolError } from "../../model/errors.ts";
import { secondsUntilReset, verdictOn } from "../../model/http-status.ts";
import { objectIn, shortened } from "../openapi/document/fields.ts";
import type { Reply } from "../openapi/wire/reply.ts";
import { codeOf } from "./codes.ts";
import { type Shape, withFieldNames } from "./document.ts";
import { type GraphqlError, type GraphqlResponse, parseResponse, summaryOf } from "./response.ts";

export interface Exchange {
  /** The fields that lead to the operation's value. */
  readonly path: readonly string[];
  readonly write: boolean;
  readonly shape: Shape | undefined;
}

const mayHaveRun = "It may have made its change, so check before you repeat it.";

/** Converts a reply to the operation's value, with a note for any errors beside it, or throws a `ToolError`. */
export async function readReply(reply: Reply, exchange: Exchange, ctx: ToolContext): Promise<unknown> {
  const { path, write, shape } = exchange;
  const bytes = await reply.arrayBuffer().catch((error: unknown) => {
    if (reply.status >= 300) return new ArrayBuffer(0);
    if (!write) throw error;
    // Status 200 says nothing of how a mutation ended.
    throw failure("UPSTREAM_ERROR", `The reply could not be read: ${messageOf(error)}`, true);
  });
  const text = decodeText(bytes);
  const response = parseResponse(text);
  if (!response) throw httpFailure(reply, text, write);
  const value = path.reduce((holder, name) => objectIn(holder)[name], response.data);
  const errors = response.errors.map((error) => ({ ...error, path: pathIn(error, exchange) }));
  if (value != null || (value === null && errors.length === 0)) {
    const lead = write ? "It ran, so do not repeat it. The API also reported" : "The result is partial";
    if (errors.length > 0) ctx.note(`${lead}: ${summaryOf(errors)}`);
    return withFieldNames(value, shape);
  }
  // An error below the mutation's own field arose while its result was read, and took the whole result with it.
  if (write && response.data !== undefined && errors.some((error) => error.path.length > 0)) {
    ctx.note(`It ran, so do not repeat it. Its result could not be read: ${summaryOf(errors)}`);
    return null;
  }
  if (errors.length === 0) throw missingNamespace(response, path) ?? httpFailure(reply, text, write);
  throw graphqlFailure(reply, response, summaryOf(errors), write);
}

/** A namespace such as `order(id: 7)` is `null` if there is no such record, and then no field of it has run. */
function missingNamespace({ data }: GraphqlResponse, path: readonly string[]): ToolError | undefined {
  let holder = data;
  for (const name of path) {
    holder = objectIn(holder)[name];
    if (holder === null) return new ToolError("NOT_FOUND", `The API found no ${name}, so nothing was run.`);
  }
  return undefined;
}

/** An error's place within the tool's result, by the fields' own names. */
function pathIn({ path }: GraphqlError, exchange: Exchange): string[] {
  let { shape } = exchange;
  return path.slice(exchange.path.length).map((key) => {
    const field = shape?.get(key);
    if (field) shape = field.below;
    return field?.name ?? key;
  });
}

function graphqlFailure(reply: Reply, { data, errors }: GraphqlResponse, said: string, write: boolean): ToolError {
  const { status, headers } = reply;
  const isUnbegun = data === undefined && errors.every(({ path }) => path.length === 0);
  const isBadQuery = isUnbegun && errors.every(({ isLocated }) => isLocated);
  const byStatus = status >= 400 ? verdictOn(reply, said).code : undefined;
  const stated = byStatus === "RATE_LIMITED" ? byStatus : errors.flatMap((error) => codeOf(error) ?? [])[0];
  const code = stated ?? byStatus ?? (isBadQuery ? "INVALID_INPUT" : "UPSTREAM_ERROR");
  if (code === "RATE_LIMITED") {
    const asked = errors.map(({ extensions }) => Math.ceil(Number(extensions.retryAfter))).find((wait) => wait > 0);
    const wait = asked ?? secondsUntilReset(headers) ?? verdictOn(reply, said).retryAfterSeconds;
    return new ToolError(code, said, { retryAfterSeconds: wait });
  }
  // A refusal says that nothing was done. A resolver that broke may have done part of its work.
  const isBroken = code === "UPSTREAM_ERROR" || code === "TIMEOUT";
  return failure(code, said, write && isBroken && !(isUnbegun && status >= 400 && status < 500));
}

/** The failure for a reply that no GraphQL server wrote, or that holds neither a value nor an error. */
function httpFailure(reply: Reply, text: string, write: boolean): ToolError {
  const { status, headers } = reply;
  const quote = /^\s*</.test(text) ? "" : shortened(text.slice(0, 1000).replace(/\s+/g, " ").trim(), 300);
  const moved = status >= 300 && status < 400 && `it redirects to ${headers.get("location")?.split("?")[0]}`;
  const message = `HTTP ${status}: ${moved || quote || "the reply is no GraphQL response"}`;
  const { code, ...wait } = verdictOn(reply, quote);
  if (code === "RATE_LIMITED") return new ToolError(code, message, wait);
  const isRefused = status === 301 || (status >= 307 && status < 500) || status === 503;
  // These are about the endpoint, and not about what the caller asked for.
  return failure([404, 405, 406, 410, 415].includes(status) ? "UPSTREAM_ERROR" : code, message, write && !isRefused);
}

function failure(code: ErrorCode, message: string, isUnknown: boolean): ToolError {
  if (!isUnknown) return new ToolError(code, message);
  return new ToolError(code, `${message.replace(/\.?$/, ".")} ${mayHaveRun}`, { outcomeUnknown: true });
}
