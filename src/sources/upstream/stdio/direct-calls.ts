import { type JSONRPCMessage, ProtocolError, specTypeSchemas } from "@modelcontextprotocol/client";
import { InFlight } from "../../../lib/in-flight.ts";
import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import type { Lifetime } from "../../../pipeline/lifetime.ts";
import { malformed } from "../repair.ts";

/** The SDK counts its own requests from 0. These ids stay clear of them, and within 32 bits. */
const firstId = 1e9;

interface Waiting {
  resolve(result: JsonObject): void;
  reject(error: unknown): void;
  /** Stops listening for the call's cancellation. */
  unlink(): void;
}

/** Sends a 2025 `tools/call` that wants no progress. It spares the SDK's timer, signal and bookkeeping. */
export class DirectCalls {
  readonly #write: (message: JSONRPCMessage) => void;
  readonly #waiting = new InFlight<number, Waiting>();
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
      this.#waiting.set(id, { resolve, reject, unlink: lifetime.onStop((reason) => this.#cancel(id, reason)) });
    });
  }

  /** Returns whether the message was a reply to one of these calls. */
  settle(message: JSONRPCMessage): boolean {
    if ("method" in message || !(Number(message.id) >= firstId)) return false;
    const waiting = this.#take(Number(message.id));
    if ("error" in message) {
      waiting?.reject(ProtocolError.fromError(message.error.code, message.error.message, message.error.data));
    } else if (waiting) {
      const result = checked(message.result);
      if (result instanceof Error) waiting.reject(result);
      else waiting.resolve(result);
    }
    return true;
  }

  failAll(): void {
    for (const id of this.#waiting.keys()) this.#take(id)?.reject(new Error("its connection closed"));
  }

  #take(id: number): Waiting | undefined {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    waiting?.unlink();
    return waiting;
  }

  #cancel(requestId: number, reason: Error): void {
    this.#take(requestId)?.reject(reason);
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
