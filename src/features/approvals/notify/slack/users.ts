import type { WebClient } from "@slack/web-api";
import type { Directory, Operator } from "../../../../identity/directory.ts";
import type { People } from "../../../../identity/people.ts";
import { ToolError } from "../../../../model/errors.ts";

/** Finds the person behind a Slack user. Slack is asked at each click, so a deactivated account stops at once. */
export class SlackUsers {
  readonly #bot: WebClient;
  readonly #parts: { people: People; directory: Directory };
  #workspaceId?: string;

  constructor(bot: WebClient, parts: { people: People; directory: Directory }) {
    this.#bot = bot;
    this.#parts = parts;
  }

  /** Throws `FORBIDDEN`, with a reason for that user to read. */
  async operatorOf(userId: string): Promise<Operator> {
    const { people, directory } = this.#parts;
    const email = await this.#verifiedEmailOf(userId);
    const namesakes = await people.allWithEmail(email);
    const person = namesakes.at(-1);
    if (!person)
      return refuse(`Toolkeep knows nobody with the email ${email}. Sign in to Toolkeep once, then try again.`);
    const operator = namesakes.every(({ status }) => status !== "disabled") && (await directory.operator(person.id));
    return operator || refuse(`The access of ${email} to Toolkeep has ended.`);
  }

  async #verifiedEmailOf(userId: string): Promise<string> {
    this.#workspaceId ??= (await this.#bot.auth.test()).team_id;
    const { user } = await this.#bot.users.info({ user: userId });
    if (!user || user.deleted) return refuse("This Slack account is deactivated.");
    if (user.is_bot) return refuse("A bot cannot decide a request.");
    // The admins of another workspace, as in a Slack Connect channel, can give their users any email.
    const workspaces = [user.team_id, ...(user.enterprise_user?.teams ?? [])];
    if (user.is_stranger || !this.#workspaceId || !workspaces.includes(this.#workspaceId))
      return refuse("Only members of this Slack workspace can decide a request.");
    const email = user.profile?.email;
    if (!email) return refuse("Slack gave no email for you. The app needs the scope users:read.email.");
    return user.is_email_confirmed === true ? email : refuse("Slack has not confirmed your email.");
  }
}

function refuse(reason: string): never {
  throw new ToolError("FORBIDDEN", reason);
}
