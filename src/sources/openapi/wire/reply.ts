import { isUtf8 } from "node:buffer";
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { messageOf } from "../../../lib/errors.ts";
import { parseExactJson } from "../../../lib/exact-json.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { content } from "../../../model/content.ts";
import type { ToolContext } from "../../../model/context.ts";
import { ToolError } from "../../../model/errors.ts";
import { verdictOn } from "../../../model/http-status.ts";
import { isRead } from "../document/operations.ts";
import type { RequestPlan } from "../plan/plan.ts";
import { parseErrorBody } from "./error-body.ts";
import { essenceOf, isJsonType, isTextType } from "./media.ts";
import { pageHint } from "./pages.ts";

/** The part of a `Response` that is needed. */
export type Reply = Pick<Response, "status" | "headers" | "arrayBuffer">;

export interface Exchange {
  readonly plan: RequestPlan;
  readonly args: JsonObject;
  /** Names a binary result. It holds no credential. */
  readonly uri: string;
}

/** Converts a reply to a tool's result, or throws a `ToolError`. */
export async function readReply(reply: Reply, exchange: Exchange, ctx: ToolContext): Promise<unknown> {
  const { status, headers } = reply;
  const { plan, args, uri } = exchange;
  const location = headers.get("location") ?? undefined;
  // After a write, 302 and 303 say where its result is.
  if (status >= 300 && ![302, 303, 304].includes(status)) throw await failureOf(reply, plan);
  let bytes: Buffer;
  try {
    bytes = Buffer.from(await reply.arrayBuffer());
  } catch (error) {
    if (isRead(plan.method)) throw error;
    ctx.note(`It worked, so do not repeat it. Its reply could not be read: ${messageOf(error)}`);
    return { status, location };
  }
  const hint = pageHint(headers, plan, args);
  if (hint) ctx.note(hint);
  if (plan.method === "HEAD")
    return { status, headers: Object.fromEntries([...headers].filter(([name]) => describesResource.test(name))) };
  if (bytes.length === 0 || status >= 300) return location ? { status, location } : { status };
  const contentType = headers.get("content-type") ?? "";
  const value = decode(bytes, contentType);
  if (value !== undefined) return value;
  const mimeType = essenceOf(contentType) || "application/octet-stream";
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimeType)) return content({ type: "image", data: bytes, mimeType });
  if (mimeType.startsWith("audio/")) return content({ type: "audio", data: bytes, mimeType });
  return content({ type: "resource", resource: { uri, mimeType, blob: bytes.toString("base64") } });
}

const describesResource = /^(content-.*|etag|last-modified|location|link|x-total.*)$/;

/** Returns parsed JSON or text, or `undefined` for binary data. */
function decode(bytes: Buffer, contentType: string): unknown {
  if (contentType && !isTextType(contentType)) return undefined;
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  let text: string;
  try {
    text = new TextDecoder(charset, { fatal: true, ignoreBOM: !isJsonType(contentType) }).decode(bytes);
  } catch {
    if (!isUtf8(bytes)) return undefined;
    text = bytes.toString();
  }
  try {
    return !contentType || isJsonType(contentType) ? parseExactJson(text) : text;
  } catch {
    return text;
  }
}

async function failureOf(reply: Reply, plan: RequestPlan): Promise<ToolError> {
  const { status, headers } = reply;
  const bytes = await reply.arrayBuffer().then(Buffer.from<ArrayBuffer>, () => Buffer.alloc(0));
  const { message, detail } = parseErrorBody(decode(bytes, headers.get("content-type") ?? ""), plan, status);
  const moved =
    status < 400 && `the operation has moved to ${headers.get("location")}, so the request was not carried out`;
  const said = moved || message;
  const { code, ...wait } = verdictOn(reply, message);
  // A proxy that gave up does not know what the server behind it did. Cloudflare says so with 520 and 524.
  const isUnknown = !isRead(plan.method) && [502, 504, 520, 524].includes(status);
  return new ToolError(code, said ? `HTTP ${status}: ${said}` : `The API answered HTTP ${status}.`, {
    ...(detail && { detail }),
    ...wait,
    ...(isUnknown && { outcomeUnknown: true }),
  });
}
