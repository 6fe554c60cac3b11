import {
  InsufficientScopeError,
  type JSONRPCMessage,
  ProtocolError,
  type RequestId,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { LoginNeeded } from "../../credentials/provider.ts";
import { messageOf } from "../../lib/errors.ts";
import { isJsonObject } from "../../lib/json.ts";
import { type ErrorCode, isToolError, ToolError } from "../../model/errors.ts";
import { codeForStatus } from "../../model/http-status.ts";

const maxMessageLength = 4000;

/** The request certainly never ran: the server is unreachable, or has lost our session. */
export class Unreachable extends Error {}

/** Internal only, and outside JSON-RPC's reserved range. */
const lostReplyCode = -1_000_001;

/** A substitute for a reply that will never come, so that the request fails at once. */
export function lostReply(id: RequestId, why: string): JSONRPCMessage {
  return { jsonrpc: "2.0", id, error: { code: lostReplyCode, message: why } };
}

export function tooLarge(limit: number): string {
  return `it sent a message of more than ${limit} bytes (max_message_bytes)`;
}

/** Whether the server itself refused the request, which shows that it is alive. */
export function isRefusal(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError && error.code !== lostReplyCode;
}

/** Searches the chain of causes, since the SDK wraps what a transport throws. */
export function causeOfKind<Kind extends Error>(
  error: unknown,
  kind: new (...args: never[]) => Kind,
): Kind | undefined {
  return causesOf(error).find((cause): cause is Kind => cause instanceof kind);
}

function causesOf(error: unknown, depth: number = 0): unknown[] {
  return error instanceof Error && error.cause && depth < 8 ? [error, ...causesOf(error.cause, depth + 1)] : [error];
}

/** Why something failed, as a clause with no full stop. */
export function reasonOf(error: unknown): string {
  if (error instanceof SdkHttpError) {
    const body = typeof error.data.text === "string" ? error.data.text.trim() : "";
    const isRedirect = error.data.status >= 300 && error.data.status < 400;
    const words = isRedirect ? "a redirect to another origin, which is not followed" : /^[^<]/.test(body) && body;
    return `it answered HTTP ${error.data.status}${words ? `: ${words.slice(0, 500)}` : ""}`;
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return "it did not answer in time";
  return clipped(messageOf(causesOf(error).at(-1))).replace(/\.$/, "");
}

export function clipped(message: string): string {
  return message.length > maxMessageLength ? `${message.slice(0, maxMessageLength).toWellFormed()}…` : message;
}

const refusalCodes: Readonly<Record<number, ErrorCode>> = {
  [-32602]: "INVALID_INPUT",
  [-32601]: "NOT_FOUND",
  [-32002]: "NOT_FOUND",
  [-32001]: "TIMEOUT",
};

/** JSON-RPC's -32602 serves both for bad arguments and for an unknown tool, resource or prompt. */
export function codeForRefusal(code: number, message: string): ErrorCode {
  const isMissing = /(^|: )(unknown (tool|resource|prompt)\b|(tool|resource|prompt) (\S+ )?not found)/i.test(message);
  return code === -32602 && isMissing ? "NOT_FOUND" : (refusalCodes[code] ?? "UPSTREAM_ERROR");
}

/** Converts a failed request to the error that the caller sees. */
export function failureOf(error: unknown, server: string, writes: boolean): ToolError {
  if (isToolError(error)) return error;
  if (isRefusal(error)) {
    const page = isJsonObject(error.data) && Array.isArray(error.data.elicitations) && error.data.elicitations[0]?.url;
    const message = clipped(
      typeof page === "string" ? `${error.message} Open ${page}, then call again.` : error.message,
    );
    const code = codeForRefusal(error.code, message);
    return new ToolError(code, message, writes && code === "TIMEOUT" ? { outcomeUnknown: true } : {});
  }
  const reason = reasonOf(error);
  const status = error instanceof SdkHttpError ? error.data.status : undefined;
  const isDenied = error instanceof LoginNeeded || error instanceof InsufficientScopeError;
  // A 404 is about the MCP endpoint, not about what the caller asked for.
  const code = isDenied ? "FORBIDDEN" : status && status !== 404 ? codeForStatus(status) : "UPSTREAM_ERROR";
  if (isDenied || error instanceof Unreachable || (status && status < 500)) {
    return new ToolError(code, `${server} did not run the call: ${reason}.`);
  }
  if (!writes) return new ToolError(code, `${server} gave no result: ${reason}.`);
  const message = `${server} gave no result: ${reason}. It may have made its change, so check before you repeat it.`;
  return new ToolError(code, message, { outcomeUnknown: true });
}
