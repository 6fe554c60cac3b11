import type { JSONRPCMessage, JSONRPCNotification } from "@modelcontextprotocol/server";
import { randomId } from "../../lib/ids.ts";
import { InFlight } from "../../lib/in-flight.ts";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { InputRequest, MessageLevel } from "../../model/client.ts";
import { ToolError } from "../../model/errors.ts";
import { type Ability, isAnswerTo } from "./abilities.ts";

/** Where a session's notices go. */
export interface NoticeStream {
  send(notice: JSONRPCNotification): void;
  end(): void;
}

/** A 2025 client's state, for notifications, cancellation and requests for input. Plain calls need none. */
export class Session {
  /** The person whom its caller acts for. */
  personId?: string;
  /** Unknown for a client that initialized elsewhere, or before a restart. */
  abilities?: readonly Ability[];
  clientName?: string;
  /** Set on stdio. Over HTTP the session's id says it. */
  showsApps?: boolean;
  level?: MessageLevel;
  stream?: NoticeStream;
  /** The URIs of resources. */
  readonly subscriptions = new Set<string>();
  readonly #running = new InFlight<{ id: unknown; cancel: () => void }>();
  readonly #asked = new Map<unknown, (response: JsonObject) => void>();

  /** Registers how to cancel a request in flight. Returns the function that unregisters it. */
  track(id: unknown, cancel: () => void): () => void {
    return this.#running.add({ id, cancel });
  }

  /** Sends a request for input and waits for its answer, until `signal` aborts. */
  ask(request: InputRequest, send: (message: JSONRPCMessage) => void, signal: AbortSignal): Promise<JsonObject> {
    signal.throwIfAborted();
    const id = randomId("ask");
    return new Promise((resolve, reject) => {
      const withdraw = (): void => {
        this.#asked.delete(id);
        send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } });
        reject(signal.reason);
      };
      signal.addEventListener("abort", withdraw, { once: true });
      this.#asked.set(id, ({ result, error }) => {
        this.#asked.delete(id);
        signal.removeEventListener("abort", withdraw);
        if (isAnswerTo(request, result)) return resolve(result);
        const why = isJsonObject(error) ? String(error.message).slice(0, 200) : "its answer is malformed";
        reject(new ToolError("INVALID_INPUT", `The client did not answer ${request.method}: ${why}.`));
      });
      send({ jsonrpc: "2.0", id, method: request.method, params: request.params });
    });
  }

  /** Handles an answer or a cancellation. Returns whether this session was waiting for it. */
  receive(message: JsonObject): boolean {
    const { id, method, params } = message;
    const isCancellation = method === "notifications/cancelled" && isJsonObject(params);
    const cancelled = isCancellation ? this.#running.values().findLast(({ id }) => id === params.requestId) : undefined;
    const act = method === undefined ? this.#asked.get(id) : cancelled?.cancel;
    if (act) act(message);
    return Boolean(act);
  }

  notify(notice: JSONRPCNotification): void {
    const uri = notice.params?.uri;
    if (typeof uri !== "string" || this.subscriptions.has(uri)) this.stream?.send(notice);
  }

  /** Calls in flight go on, but get no more input. */
  close(): void {
    this.stream?.end();
    this.abilities = undefined;
    for (const settle of this.#asked.values()) settle({ error: { message: "its session has ended" } });
  }
}
