import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { lostReply } from "./errors.ts";
import { malformed, repaired } from "./repair.ts";

/** A transport calls `pauseMs` after reading this much. */
export const sliceBytes = 8192;

/** Rate limits, as costs in time: 2,000 messages, 100,000 skipped lines or 20 MB a second. */
const messageMs = 0.5;
const skippedMs = 0.01;
const characterMs = 1 / 20_000;
const burstMs = 50;

/** Parses a server's messages. All but replies are rate-limited, so that a flood delays only its sender. */
export class Inbox {
  readonly #onJunk: (text: string) => void;
  /** The notifications of this slice, to drop repeats. */
  readonly #notified = new Set<string>();
  #awaitedReplies = 0;
  #owedMs = 0;
  #paidUntil = 0;

  constructor(onJunk: (text: string) => void = () => undefined) {
    this.#onJunk = onJunk;
  }

  expectReply(): void {
    this.#awaitedReplies++;
  }

  /** Returns `undefined` for junk, a log message or a repeated notification. */
  read(text: string): JSONRPCMessage | undefined {
    if (this.#notified.size > 0 && this.#notified.has(text)) return this.#charge(skippedMs, text);
    const message = this.#parse(text);
    if (!message) {
      this.#onJunk(text);
      return this.#charge(skippedMs, text);
    }
    if (!("method" in message) && this.#awaitedReplies > 0) {
      this.#awaitedReplies--;
      return message;
    }
    if (!("id" in message)) this.#notified.add(text);
    if ("method" in message && message.method === "notifications/message") return this.#charge(2 * skippedMs, text);
    this.#charge(messageMs, text);
    return message;
  }

  /** Ends a slice, and says how long to wait before reading the next. */
  pauseMs(): number {
    if (this.#owedMs === 0) return 0;
    const now = performance.now();
    this.#paidUntil = Math.max(this.#paidUntil, now) + this.#owedMs;
    this.#owedMs = 0;
    this.#notified.clear();
    return Math.max(0, this.#paidUntil - now - burstMs);
  }

  #charge(ms: number, text: string): undefined {
    this.#owedMs += ms + text.length * characterMs;
  }

  #parse(text: string): JSONRPCMessage | undefined {
    // A prompt or a progress bar may precede a message on its line.
    const start = text.indexOf("{");
    if (start === -1 || !/"(jsonrpc|id)"/.test(text)) return undefined;
    try {
      const value: unknown = JSON.parse(text.slice(start));
      return isJsonObject(value) && isMessage(value) ? repaired(value) : undefined;
    } catch {
      this.#owedMs += 5 * skippedMs;
      const id =
        start === 0 && text.includes('"jsonrpc"') ? replyIdIn(text.slice(0, 256), text.slice(-256)) : undefined;
      return id === undefined ? undefined : lostReply(id, malformed);
    }
  }
}

/** Without `jsonrpc`, only a bare reply counts, so that a line of a JSON log is not taken for one. */
function isMessage(value: JsonObject): boolean {
  return "jsonrpc" in value || /^(id,result|error,id)$/.test(Object.keys(value).sort().join());
}

/** Finds the id of an unparsable reply in its start or end. */
export function replyIdIn(head: string, tail: string): number | undefined {
  if (/^\{[^{]*"method":/.test(head)) return undefined;
  const id = /^\{(?:\s*"jsonrpc":\s*"2.0",)?\s*"id":\s*(\d+),/.exec(head) ?? /"id":\s*(\d+)[^{}]*\}\s*$/.exec(tail);
  return id ? Number(id[1]) : undefined;
}
