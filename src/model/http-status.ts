import type { ErrorCode } from "./errors.ts";

const codes: Readonly<Record<number, ErrorCode>> = {
  401: "FORBIDDEN",
  403: "FORBIDDEN",
  404: "NOT_FOUND",
  408: "TIMEOUT",
  409: "ALREADY_EXISTS",
  410: "NOT_FOUND",
  429: "RATE_LIMITED",
  504: "TIMEOUT",
};

/** The code for an HTTP status that is not a success. */
export function codeForStatus(status: number): ErrorCode {
  return codes[status] ?? (status >= 400 && status < 500 ? "INVALID_INPUT" : "UPSTREAM_ERROR");
}

/** Reads a `Retry-After` header, which holds seconds or a date. */
export function retryAfterSeconds(header: string | null | undefined, now: number = Date.now()): number | undefined {
  if (!header?.trim()) return undefined;
  const seconds = Number.isFinite(Number(header)) ? Number(header) : (Date.parse(header) - now) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(1, Math.ceil(seconds));
}

type Answer = Pick<Response, "status" | "headers">;

/** The code for a response that is not a success, and how long it says to wait. `said` is its message or its body. */
export function verdictOn(answer: Answer, said: string): { code: ErrorCode; retryAfterSeconds?: number } {
  const { status, headers } = answer;
  // GitHub answers both of its kinds of limit with 403. A secondary one may show only in the message.
  const isLimited =
    status === 403 && (isQuotaSpent(headers) || /secondary rate limit|rate limit exceeded/i.test(said.slice(0, 1000)));
  if (isLimited) return { code: "RATE_LIMITED", retryAfterSeconds: secondsUntilReset(headers) ?? 60 };
  const wait = status === 429 ? secondsUntilReset(headers) : retryAfterSeconds(headers.get("retry-after"));
  return { code: codeForStatus(status), ...(wait && { retryAfterSeconds: wait }) };
}

/** How long a rate limit lasts, by `Retry-After`, or else by `X-RateLimit-Reset` if the quota is spent. */
export function secondsUntilReset(headers: Headers): number | undefined {
  const asked = retryAfterSeconds(headers.get("retry-after"));
  const reset = Number(headers.get("x-ratelimit-reset") || Number.NaN);
  if (asked || !isQuotaSpent(headers) || !Number.isFinite(reset)) return asked;
  // The server's own clock, since ours may differ.
  const now = (Date.parse(headers.get("date") ?? "") || Date.now()) / 1000;
  // GitHub gives seconds since 1970. Other APIs give milliseconds, or the seconds that are left.
  const seconds = reset > 1e12 ? reset / 1000 - now : reset > 1e9 ? reset - now : reset;
  return Math.max(1, Math.ceil(seconds));
}

function isQuotaSpent(headers: Headers): boolean {
  return headers.get("x-ratelimit-remaining") === "0";
}
