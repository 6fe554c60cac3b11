import { slackAppOf } from "../../features/approvals/notify/slack/settings.ts";
import type { Host } from "../../features/feature.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

const subject = "slack";
const neededScopes = ["chat:write", "users:read", "users:read.email"];

/** Whether Slack takes both of the app's tokens, and someone could decide there. It posts nothing. */
export async function checkSlack({ settings }: Host): Promise<Finding[]> {
  const app = slackAppOf(settings());
  if (!app) return [];
  const { botOf, failureOf } = await import("../../features/approvals/notify/slack/api.ts");
  const failed = (key: string) => (error: unknown) =>
    fail(subject, `The ${key} cannot be used (${failureOf(error).why}).`);
  const findings = await Promise.all([
    botOf(app)
      .auth.test()
      .then(({ team, user, response_metadata }) => {
        const missing = neededScopes.filter((scope) => response_metadata?.scopes?.includes(scope) === false);
        return missing.length > 0
          ? fail(subject, `The bot_token lacks ${missing.join(", ")}. Add that to the app, and install it again.`)
          : ok(subject, `The bot_token is that of ${user} in ${team}, who must be a member of ${app.channel}.`);
      }, failed("bot_token")),
    botOf({ ...app, botToken: app.appToken })
      .apps.connections.open()
      .then(() => ok(subject, "The app_token can open a Socket Mode connection."), failed("app_token")),
  ]);
  const hasApprovers = Object.values(settings().roles).some(
    ({ can, members }) => can.includes("approve") && members.length > 0,
  );
  const nobody = "No role that can approve has members, so Slack's buttons refuse everyone. Add one under roles.";
  return hasApprovers ? findings : [...findings, warn(subject, nobody)];
}
