import {
  type Logger,
  LogLevel,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type WebClientOptions,
} from "@slack/web-api";
import { messageOf } from "../../../../lib/errors.ts";
import type { DeliveryFailure } from "../message.ts";
import type { SlackAppSettings } from "./settings.ts";

export const timeoutMs = 5000;

const ignore = (): void => undefined;
/** The library would write to stdout, which may carry MCP. Its failures reach us as errors, and we log those. */
const silent: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** What to do about the errors that a setting causes. */
const remedies: Readonly<Record<string, string>> = {
  invalid_auth: "Slack does not know the token",
  not_allowed_token_type: "app_token starts with xapp-, and bot_token with xoxb-",
  missing_scope: "give the app the scopes of the manifest in docs/slack.md, and install it again",
  channel_not_found: "check approvals.notify.slack.channel, and invite the app to that channel",
  not_in_channel: "invite the app to the channel",
};

/** The library's own retries are off: they would wait in memory, and ours are kept in the store. */
export function clientOptionsOf({ apiUrl }: SlackAppSettings): WebClientOptions & { logger: Logger } {
  return {
    slackApiUrl: apiUrl,
    logger: silent,
    timeout: timeoutMs,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
  };
}

export function botOf(app: SlackAppSettings): WebClient {
  return new WebClient(app.botToken, clientOptionsOf(app));
}

/** Slack's own name for an error, such as `message_not_found`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError ? String(error.data.error).slice(0, 100) : undefined;
}

export function failureOf(error: unknown): DeliveryFailure {
  if (error instanceof WebAPIRateLimitedError) return { why: "rate limited", retryAfter: error.retryAfter };
  const code = codeOf(error);
  if (code) return { why: Object.hasOwn(remedies, code) ? `${code}: ${remedies[code]}` : code };
  return { why: messageOf(Object(error).original?.cause ?? error) };
}
