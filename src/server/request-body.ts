import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Settings } from "../config/settings.ts";

type Limits = Settings["limits"];

/** Why a request's body was not read. */
export class BodyError extends Error {
  readonly status: 400 | 408 | 413 | 429;

  constructor(status: BodyError["status"], message: string) {
    super(message);
    this.status = status;
  }
}

export function bodyTooLarge({ requestBytes }: Limits): BodyError {
  return new BodyError(413, `A request may be at most ${requestBytes} bytes (limits.request_bytes).`);
}

/** A sender may buffer this much even when the budget is spent, so that ordinary calls still work. */
const allowanceBytes = 64 * 1024;
/** A chunk takes about this much memory, however few bytes it has. */
const minChunkCost = 256;

const utf8 = new TextDecoder();

/** The bytes of unfinished bodies in this process. */
const buffered = { total: 0, bySender: new Map<string, number>() };

/**
 * Reads a body as text, within the limits on size, time and buffered bytes. Otherwise rejects with a `BodyError` and
 * leaves the rest unread. The sender is charged the declared length at once, so a body that cannot fit is never read.
 * The total counts only bytes that have arrived, so that headers alone cannot spend other senders' budget.
 */
export function readBody(
  body: Readable & { headers?: IncomingHttpHeaders },
  sender: string,
  limits: Limits,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let cost = 0;
    let charged = 0;
    const charge = (bytes: number): void => {
      const senderBytes = (buffered.bySender.get(sender) ?? 0) + bytes - charged;
      charged = bytes;
      if (senderBytes > 0) buffered.bySender.set(sender, senderBytes);
      else buffered.bySender.delete(sender);
    };
    const settle = (error?: BodyError): void => {
      if (error) body.pause();
      if (error) reject(error);
      else resolve(utf8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
      clearTimeout(timer);
      body.off("data", take).off("end", settle);
      charge(0);
      buffered.total -= cost;
      cost = 0;
      chunks.length = 0;
    };
    const take = (chunk: Buffer): void => {
      const chunkCost = Math.max(chunk.length, minChunkCost);
      chunks.push(chunk);
      size += chunk.length;
      cost += chunkCost;
      buffered.total += chunkCost;
      if (cost > charged) charge(cost);
      if (size > limits.requestBytes) settle(bodyTooLarge(limits));
      else if (isOverBudget(sender, limits)) settle(overBudget());
    };
    const timer = setTimeout(() => settle(tooSlow(limits)), limits.bodySeconds * 1000);
    charge(Math.min(Number(body.headers?.["content-length"]) || 0, limits.requestBytes));
    if (body.destroyed) settle(cutOff());
    else if (isOverBudget(sender, limits)) settle(overBudget());
    else
      body
        .on("data", take)
        .on("end", settle)
        .on("error", () => settle(cutOff()));
  });
}

/** The text of a small body that has all arrived, as most do with their headers. It needs no timer and no budget. */
export function arrivedBody(body: Readable & { headers: IncomingHttpHeaders }): string | undefined {
  const length = body.readableLength;
  const isWhole = length > 0 && length <= allowanceBytes && length === Number(body.headers["content-length"]);
  return isWhole && !body.readableEncoding ? utf8.decode(body.read()) : undefined;
}

let discardTurn: Promise<unknown> = Promise.resolve();

/**
 * Throws away the rest of a refused body, since many clients read no answer until they have sent it all.
 * All such bodies together get one chunk in each turn of the event loop, so that they hold up no other request.
 */
export function discardBody(body: Readable): void {
  body.on("data", () => {
    body.pause();
    discardTurn = discardTurn.then(() => nextTurn()).then(() => void body.resume());
  });
  body.resume();
}

function isOverBudget(sender: string, { bufferedBytes, requestBytes }: Limits): boolean {
  const bytes = buffered.bySender.get(sender) ?? 0;
  // A budget too small for the largest request would refuse it for ever.
  const least = 2 * requestBytes;
  const isSpent = bytes > Math.max(bufferedBytes / 4, least) || buffered.total > Math.max(bufferedBytes, least);
  return isSpent && bytes > allowanceBytes;
}

function overBudget(): BodyError {
  return new BodyError(429, "Too many large requests are arriving at once (limits.buffered_bytes). Try again shortly.");
}

function tooSlow({ bodySeconds }: Limits): BodyError {
  return new BodyError(408, `A request's body must arrive within ${bodySeconds} s (limits.body_s).`);
}

function cutOff(): BodyError {
  return new BodyError(400, "The request ended before its body did.");
}
