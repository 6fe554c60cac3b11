import { INTERNAL_ERROR, isJSONRPCResultResponse, type JSONRPCMessage } from "@modelcontextprotocol/client";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { lostReply } from "./errors.ts";

/** The key that hides a 2026 list from the SDK, which would reject it over one bad entry. */
export const uncheckedPage = "toolkeep/page";

export const malformed = "its reply is not valid MCP";

const listFields = ["tools", "resources", "resourceTemplates", "prompts"];
/** MCP defines these fields' contents, so null means "absent" in them. Others hold the server's data. */
const protocolFields = new Set(["content", "contents", "messages", "resource", "annotations", "completion", "result"]);
const maxDepth = 8;

/**
 * Repairs a harmless defect in a message, and turns any other into an error reply. The SDK would ignore the reply, and
 * its request would time out.
 */
export function repaired(message: JsonObject): JSONRPCMessage | undefined {
  const { id, method, params, result, error } = message;
  const hasId = typeof id === "number" || typeof id === "string";
  if (typeof method === "string") {
    return {
      jsonrpc: "2.0",
      method,
      ...(hasId && { id }),
      ...(isJsonObject(params) && { params: withoutNulls(params) }),
    };
  }
  if (!hasId) return undefined;
  if (error) {
    const { code, message: text, data } = isJsonObject(error) ? error : ({ message: error } as JsonObject);
    const words = typeof text === "string" ? text : JSON.stringify(error);
    return {
      jsonrpc: "2.0",
      id,
      error: { code: Number.isSafeInteger(code) ? Number(code) : INTERNAL_ERROR, message: words, data },
    };
  }
  if (!isJsonObject(result)) return lostReply(id, malformed);
  const reply = { jsonrpc: "2.0", id, result: withPageHidden(withoutNulls(result)) } as const;
  if ("_meta" in reply.result && !isJSONRPCResultResponse(reply as unknown)) delete reply.result._meta;
  return reply;
}

/** Deletes in place. `structuredContent` and a task's `ttlMs` may be null. */
function withoutNulls(object: JsonObject, depth: number = 0): JsonObject {
  for (const key in object) {
    const value = object[key];
    if (value === null && key !== "structuredContent" && !(key === "ttlMs" && "taskId" in object)) delete object[key];
    else if (protocolFields.has(key) && depth < maxDepth) {
      for (const child of Array.isArray(value) ? value : [value])
        if (isJsonObject(child)) withoutNulls(child, depth + 1);
    }
  }
  return object;
}

function withPageHidden(result: JsonObject): JsonObject {
  const field = result.resultType === "complete" && listFields.find((name) => Array.isArray(result[name]));
  if (!field) return result;
  return { ...result, [field]: [], nextCursor: undefined, ttlMs: 0, cacheScope: "private", [uncheckedPage]: result };
}
