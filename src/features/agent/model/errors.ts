import { APICallError } from "ai";
import { isJsonObject } from "../../../lib/json.ts";
import { ToolError } from "../../../model/errors.ts";
import { codeForStatus, retryAfterSeconds } from "../../../model/http-status.ts";

/** Providers share no code for this error, so this matches Anthropic, OpenAI, vLLM, llama.cpp and Gemini. */
const overflow = /context.(length|window|size)|(prompt|input) is too long|too many tokens|maximum number of tokens/i;
const rateLimit = /rate.limit/i;
/** OpenAI says it under 429, and Anthropic under 400. Others answer 402. */
const noCredit = /insufficient_quota|billing_(error|hard_limit|not_active)|credit balance is too low/i;
/** The errors that Anthropic and OpenAI send within a stream when the fault is theirs. */
const transient = /overloaded|api_error|server_error|rate.limit/i;

/** Whether the same request may succeed a little later. */
export function isTransient(error: unknown): boolean {
  const words = wordsOf(error);
  if (noCredit.test(words)) return false;
  return (APICallError.isInstance(error) && error.isRetryable) || (isInStream(error) && transient.test(words));
}

function isInStream(error: unknown): boolean {
  // Anthropic's SDK reports an error in a stream's first event as a 500.
  return APICallError.isInstance(error)
    ? error.statusCode === 200 || error.statusCode === 500
    : !(error instanceof Error);
}

/** Converts a provider's error. Its text may name an account, so it goes in `cause`, for the log only. */
export function providerError(error: unknown): ToolError {
  const cause = wordsOf(error);
  const answer = APICallError.isInstance(error) ? error : undefined;
  // An error in mid-stream comes after status 200.
  const status = answer?.statusCode === 200 ? undefined : answer?.statusCode;
  if (status === 402 || noCredit.test(cause)) {
    const message = "The model's account has no credit or quota left, and waiting will not help. Check its billing.";
    return new ToolError("FORBIDDEN", message, { cause });
  }
  if (status === 429 || (status === undefined && rateLimit.test(cause))) {
    const facts = { retryAfterSeconds: retryAfterSeconds(answer?.responseHeaders?.["retry-after"]) ?? 10, cause };
    return new ToolError("RATE_LIMITED", "The model's provider is limiting requests. Try again later.", facts);
  }
  if (status === 413 || overflow.test(cause)) {
    const message =
      "The conversation no longer fits the model's context window. Begin a new one, or ask for less at once.";
    return new ToolError("INVALID_INPUT", message, { cause });
  }
  if (status !== undefined) {
    return new ToolError(codeForStatus(status), `The model's provider answered HTTP ${status}. ${adviceFor(status)}`, {
      cause,
    });
  }
  const isUnreached = answer !== undefined && answer.statusCode === undefined;
  const message = isUnreached
    ? "The model's provider cannot be reached. Check agent.base_url, or try again later."
    : "The model's reply broke off. Try again.";
  return new ToolError("UPSTREAM_ERROR", message, { cause });
}

function adviceFor(status: number): string {
  if (status === 401 || status === 403) return "Check agent.api_key.";
  if (status === 404) return "Check agent.model and agent.base_url.";
  return status >= 500 ? "Try again later." : "Its reason is in the server's log, under this run's id.";
}

/** Never the whole `Error`, which contains the conversation. */
export function wordsOf(error: unknown): string {
  const words = error instanceof Error ? error.message : isJsonObject(error) ? JSON.stringify(error) : String(error);
  const body = APICallError.isInstance(error) && error.responseBody;
  return (body || words).slice(0, 1000);
}
