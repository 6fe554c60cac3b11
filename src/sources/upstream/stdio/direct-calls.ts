import { type JSONRPCMessage, ProtocolError, specTypeSchemas } from "@modelcontextprotocol/client";
import { InFlight } from "../../../lib/in-flight.ts";
import type { JsonObject } from "../../../lib/json.ts";
import type { Lifetime } from "../../../pipeline/lifetime.ts";
import { malformed } from "../repair.ts";

/** The SDK counts its own requests from 0. These ids stay clear of them, and within 32 bits. */
const firstId = 1e9;

interface Waiting {
  resolve(result: JsonObject): void;
  reject(error: unknown): void;
}

/** Sends a 2025 `tools/call` that wants no progress. It spares the SDK's timer, signal and bookkeeping. */
export class DirectCalls {
  readonly #send: (message: JSONRPCMessage) => Promise<void>;
  readonly #waiting = new InFlight<number, Waiting>();
  #count = 0;

  constructor(send: (message: JSONRPCMessage) => Promise<void>) {
    this.#send = send;
  }

  async call(params: JsonObject, lifetime: Lifetime): Promise<JsonObject> {
    if (lifetime.stopped) throw lifetime.stopped;
    const id = firstId + (this.#count++ % firstId);
    const unlink = lifetime.onStop((reason) => this.#cancel(id, reason));
    try {
      return checked(
        await new Promise((resolve, reject) => {
          this.#waiting.set(id, { resolve, reject });
          this.#send({ jsonrpc: "2.0", id, method: "tools/call", params }).catch(reject);
        }),
      );
    } finally {
      this.#waiting.delete(id);
      unlink();
    }
  }

  /** Returns whether the message was a reply to one of these calls. */
  settle(message: JSONRPCMessage): boolean {
    if ("method" in message || !(Number(message.id) >= firstId)) return false;
    const waiting = this.#waiting.get(Number(message.id));
    if ("result" in message) waiting?.resolve(message.result);
    else waiting?.reject(ProtocolError.fromError(message.error.code, message.error.message, message.error.data));
    return true;
  }

  failAll(): void {
    for (const { reject } of this.#waiting.values()) reject(new Error("its connection closed"));
  }

  #cancel(requestId: number, reason: Error): void {
    this.#waiting.get(requestId)?.reject(reason);
    const params = { requestId, reason: reason.message };
    this.#send({ jsonrpc: "2.0", method: "notifications/cancelled", params }).catch(() => undefined);
  }
}

function checked(result: JsonObject): JsonObject {
  // It means nothing before 2026, and would be taken for a request for input.
  delete result.resultType;
  const parsed = specTypeSchemas.CallToolResult["~standard"].validate(result);
  if (!parsed.issues) return parsed.value;
  const issues = parsed.issues.map(({ path = [], message }) => `${path.join(".")}: ${message}`);
  throw new Error(`${malformed}: ${issues.join("; ")}`);
}
