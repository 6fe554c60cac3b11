import { moveUserinfo } from "../../../isolation/egress/userinfo.ts";
import { messageOf } from "../../../lib/errors.ts";
import { retryAfterSeconds } from "../../../model/http-status.ts";
import type { DeliveryFailure, Message } from "./message.ts";

export const timeoutMs = 10_000;

export async function post(url: string, { body, headers }: Message): Promise<DeliveryFailure | undefined> {
  try {
    const sent = new Headers({ "content-type": "application/json", ...headers });
    const response = await fetch(moveUserinfo(url, sent), {
      method: "POST",
      headers: sent,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(timeoutMs),
    });
    await response.body?.cancel();
    return response.ok
      ? undefined
      : { why: `HTTP ${response.status}`, retryAfter: retryAfterSeconds(response.headers.get("retry-after")) };
  } catch (error) {
    return { why: messageOf(Object(error).cause ?? error) };
  }
}
