import { z } from "zod";
import { httpUrl, optionalParts, seconds, secret, secretFields } from "../fields.ts";

export const approvalSections = {
  approvals: z
    .strictObject({
      expireAfterSeconds: seconds()
        .max(31_536_000)
        .default(86_400)
        .describe("How long a request waits for a decision."),
      maxOpen: z.int().positive().default(100).describe("How many requests one caller may have open."),
      notify: z
        .strictObject({
          webhook: z
            .strictObject({
              url: httpUrl().describe("Gets a POST for each new request."),
              secret: secret().min(16).describe("Signs it, as Standard Webhooks does."),
            })
            .register(optionalParts)
            .optional()
            .describe("A signed webhook."),
          slack: z
            .strictObject({
              url: httpUrl()
                .register(secretFields)
                .optional()
                .describe("An incoming webhook's URL, for messages with no buttons."),
              appToken: secret().optional().describe("A Slack app's app-level token (`xapp-…`), for Socket Mode."),
              botToken: secret().optional().describe("The app's bot token (`xoxb-…`)."),
              channel: z.string().min(1).optional().describe("The id of the channel where the app posts."),
              apiUrl: httpUrl().optional().describe("Slack's Web API. Default: `https://slack.com/api/`."),
            })
            .refine(({ url, appToken, botToken, channel }) => {
              const given = [appToken, botToken, channel].filter(Boolean).length;
              return given === 3 || (given === 0 && url !== undefined);
            }, "needs app_token, bot_token and channel for buttons, or else an incoming webhook's url")
            .register(optionalParts)
            .optional()
            .describe("A Slack app, whose messages have buttons, or an incoming webhook."),
        })
        .prefault({})
        .describe("Where to announce new requests."),
    })
    .prefault({})
    .describe("The approval queue."),
};
