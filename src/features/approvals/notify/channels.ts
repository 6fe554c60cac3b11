import type { Settings } from "../../../config/settings.ts";
import type { Cipher } from "../../../store/cipher.ts";
import type { Store } from "../../../store/store.ts";
import type { DeliveryFailure, Message, Notice } from "./message.ts";
import { post } from "./post.ts";
import type { MessageParts } from "./slack/messages.ts";
import { asWritten, noticeMessage } from "./slack/notice.ts";
import { channelKeyOf, type SlackAppSettings, slackAppOf } from "./slack/settings.ts";
import { webhookMessage } from "./webhook.ts";

export interface Channel {
  name: string;
  /** A keyed hash of where it goes, under which its notices are stored. */
  key: string;
  send(notice: Notice, parts: MessageParts): Promise<DeliveryFailure | undefined>;
}

export function channelsOf(settings: Settings, { cipher }: Store): Channel[] {
  const { webhook, slack } = settings.approvals.notify;
  const app = slackAppOf(settings);
  const posting = (name: string, url: string, compose: (notice: Notice) => Message): Channel => ({
    name,
    key: cipher.digest(`${name} ${url}`),
    send: (notice) => post(url, compose(notice)),
  });
  return [
    webhook ? posting("webhook", webhook.url, (notice) => webhookMessage(notice, webhook.secret)) : [],
    slack?.url ? posting("slack", slack.url, incomingWebhookMessage) : [],
    app ? slackAppChannel(app, cipher) : [],
  ].flat();
}

function incomingWebhookMessage(notice: Notice): Message {
  return { body: JSON.stringify({ ...noticeMessage(notice), ...asWritten }) };
}

function slackAppChannel(app: SlackAppSettings, cipher: Cipher): Channel {
  return {
    name: "Slack app's",
    key: channelKeyOf(app, cipher),
    async send(notice, parts) {
      const { SlackMessages } = await import("./slack/messages.ts");
      return new SlackMessages(parts, app).post(notice);
    },
  };
}
