import type { Settings } from "../../../../config/settings.ts";
import type { Cipher } from "../../../../store/cipher.ts";

export interface SlackAppSettings {
  readonly appToken: string;
  readonly botToken: string;
  readonly channel: string;
  readonly apiUrl: string;
}

/** The Slack app's settings, if the config has one. */
export function slackAppOf({ approvals }: Settings): SlackAppSettings | undefined {
  const { appToken, botToken, channel, apiUrl = "https://slack.com/api/" } = approvals.notify.slack ?? {};
  return appToken && botToken && channel ? { appToken, botToken, channel, apiUrl } : undefined;
}

/** The key under which the app's notices and messages are stored. New tokens leave it the same. */
export function channelKeyOf({ apiUrl, channel }: SlackAppSettings, cipher: Cipher): string {
  return cipher.digest(`slack app ${apiUrl} ${channel}`);
}
