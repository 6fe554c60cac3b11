import { type JSONRPCMessage, ProtocolError, specTypeSchemas } from "@modelcontextprotocol/client";
import { InFlight } from "../../../lib/in-flight.ts";
import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import type { Lifetime } from "../../../pipeline/lifetime.ts";
import { malformed } from "../repair.ts";

/** The SDK counts its own requests from 0. These ids stay clear of them, and within 32 bits. */
const firstId = 1e9;

interface Waiting {
  readonly id: number;
  end(result: JsonObject | Error): void;
}

/** Sends a 2025 `tools/call` that wants no progress. It spares the SDK's timer, signal and bookkeeping. */
export class DirectCalls {
  readonly #write: (message: JSONRPCMessage) => void;
  readonly #waiting = new InFlight<Waiting>();
  #count = 0;

  /** `write` throws if the process has ended. */
  constructor(write: (message: JSONRPCMessage) => void) {
    this.#write = write;
  }

  call(params: JsonObject, lifetime: Lifetime): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      if (lifetime.stopped) return reject(lifetime.stopped);
      const id = firstId + (this.#count++ % firstId);
      this.#write({ jsonrpc: "2.0", id, method: "tools/call", params });
      const remove = this.#waiting.add({ id, end });
      const unlink = lifetime.onStop((reason) => {
        end(reason);
        this.#cancel(id, reason);
      });

      function end(result: JsonObject | Error): void {
        remove();
        unlink();
        if (result instanceof Error) reject(result);
        else resolve(result);
      }
    });
  }

  /** Returns whether the message was a reply to one of these calls. */
  settle(message: JSONRPCMessage): boolean {
    if ("method" in message) return false;
    const id = Number(message.id);
    const waiting = this.#waiting.find((each) => each.id === id);
    if ("result" in message) waiting?.end(checked(message.result));
    else waiting?.end(ProtocolError.fromError(message.error.code, message.error.message, message.error.data));
    return id >= firstId;
  }

  failAll(): void {
    for (const { end } of this.#waiting.values()) end(new Error("its connection closed"));
  }

  #cancel(requestId: number, reason: Error): void {
    try {
      this.#write({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId, reason: reason.message } });
    } catch {
      // The call has ended with the process.
    }
  }
}

function checked(result: JsonObject): JsonObject | Error {
  if (isOnlyText(result)) return result;
  // It means nothing before 2026, and would be taken for a request for input.
  delete result.resultType;
  const parsed = specTypeSchemas.CallToolResult["~standard"].validate(result);
  if (!parsed.issues) return parsed.value;
  const issues = parsed.issues.map(({ path = [], message }) => `${path.join(".")}: ${message}`);
  return new Error(`${malformed}: ${issues.join("; ")}`);
}

/** The commonest result, which the schema would pass unchanged. */
function isOnlyText(result: JsonObject): boolean {
  const { content } = result;
  return Object.keys(result).length === 1 && Array.isArray(content) && content.every(isBareText);
}

function isBareText(block: unknown): boolean {
  return (
    isJsonObject(block) && block.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2
  );
}
