import type { PlainTextInput, WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Operator } from "../../../../identity/directory.ts";
import { isToolError, ToolError } from "../../../../model/errors.ts";
import type { Host } from "../../../feature.ts";
import { ApprovalListing } from "../../listing.ts";
import { shownPreview } from "../../preview/stored.ts";
import { previewText } from "../../preview/text.ts";
import { ApprovalService } from "../../service.ts";
import { localVoter, voterOf } from "../../voter.ts";
import { botOf, failureOf } from "./api.ts";
import { type ActionId, actionIds } from "./request-message.ts";
import type { SlackAppSettings } from "./settings.ts";
import type { Envelope } from "./socket.ts";
import { plainSection, plainText } from "./text.ts";
import { SlackUsers } from "./users.ts";

const withId = z.object({ id: z.string() });
/** A request's id and revision, then for a form the id of the channel where its button was. */
const reference = z.string().regex(/^ap_\w+ \d+( \w+)?$/);

const click = z.object({
  type: z.literal("block_actions"),
  user: withId,
  channel: withId,
  trigger_id: z.string(),
  actions: z.tuple([z.object({ action_id: z.enum(actionIds), value: reference })]),
});

const submission = z.object({
  type: z.literal("view_submission"),
  user: withId,
  view: z.object({
    callback_id: z.enum(["answer", "reject"]),
    private_metadata: reference,
    state: z.object({ values: z.object({ text: z.object({ text: z.object({ value: z.string().nullish() }) }) }) }),
  }),
});

const forms = {
  answer: { title: "Answer the question", label: "Your answer", submit: "Answer" },
  reject: { title: "Reject the request", label: "Reason, which the caller is told", submit: "Reject" },
} as const;

/** What a Slack user did, and to which request. */
interface Interaction {
  readonly action: ActionId;
  readonly userId: string;
  readonly channelId: string;
  readonly id: string;
  readonly revision: number;
  /** Of a click: lets us open a form. */
  readonly triggerId?: string;
  /** Of a submitted form. */
  readonly text?: string;
}

/** Acts on clicks and submitted forms, through the same service as the dashboard. */
export class Interactions {
  readonly #host: Host;
  readonly #bot: WebClient;
  readonly #users: SlackUsers;
  readonly #listing: ApprovalListing;
  /** Slack sends an envelope again if its acknowledgement is late. At another replica, the service refuses the repeat. */
  readonly #seen = new LRUCache<string, true>({ max: 1000 });

  constructor(host: Host, app: SlackAppSettings) {
    this.#host = host;
    this.#bot = botOf(app);
    this.#users = new SlackUsers(this.#bot, host);
    this.#listing = new ApprovalListing(host, localVoter());
  }

  /** Never rejects. The user alone is told why a click did nothing. */
  async handle({ envelope_id, body, ack }: Envelope): Promise<void> {
    const { log } = this.#host;
    const interaction = interactionIn(body);
    const isBlank = interaction?.text === "";
    await ack(isBlank ? { response_action: "errors", errors: { text: "Write something." } } : undefined).catch(
      (err: unknown) => log.warn({ err }, "A click in Slack could not be acknowledged."),
    );
    if (!interaction || isBlank || this.#seen.has(envelope_id)) return;
    this.#seen.set(envelope_id, true);
    const reply = await this.#act(interaction).catch((error: unknown) => {
      if (isToolError(error)) return error.message;
      log.warn(`A click in Slack on ${interaction.id} failed (${failureOf(error).why}).`);
      return "That did not go through. Try again, or open the request in the dashboard.";
    });
    if (!reply) return;
    const { channelId: channel, userId: user, id } = interaction;
    await this.#bot.chat
      .postEphemeral({ channel, user, text: `About your click on ${id}`, blocks: [plainSection(reply)] })
      .catch((error: unknown) => log.warn(`A reply in Slack was not delivered (${failureOf(error).why}).`));
  }

  /** Gives what the user alone should be told, if anything. */
  async #act(interaction: Interaction): Promise<string | undefined> {
    const { action, userId, id, revision, triggerId, text } = interaction;
    const operator = await this.#users.operatorOf(userId);
    const caller = this.#host.directory.callerOfOperator(operator);
    const actor = { id: operator.id, name: operator.name, via: "slack" } as const;
    const service = new ApprovalService(this.#host, "slack", actor, { caller });
    if (action === "preview") return this.#previewFor(operator, id);
    if (action !== "approve" && triggerId) await this.#openForm(operator, interaction, forms[action], triggerId);
    else if (action === "reject") await service.reject(id, { reason: text ?? "", revision });
    else await service.approve(id, { revision, answer: text });
    return undefined;
  }

  /** Nobody is asked for a reason that the service would then refuse to take. */
  async #openForm(
    operator: Operator,
    { action, id, revision, channelId }: Interaction,
    { title, label, submit }: (typeof forms)[keyof typeof forms],
    triggerId: string,
  ): Promise<void> {
    const { directory, settings } = this.#host;
    const { status, tally } = await this.#listing.find(id);
    const refusal = tally.refusalOf(voterOf({ caller: directory.callerOfOperator(operator) }, settings().roles));
    if (refusal) throw new ToolError("FORBIDDEN", refusal);
    if (status !== "pending") throw new ToolError("ALREADY_EXISTS", `${id} is ${status}, so it cannot be decided now.`);
    const element: PlainTextInput = { type: "plain_text_input", action_id: "text", multiline: true };
    await this.#bot.views.open({
      trigger_id: triggerId,
      view: {
        type: "modal",
        callback_id: action,
        private_metadata: `${id} ${revision} ${channelId}`,
        title: plainText(title),
        submit: plainText(submit),
        blocks: [{ type: "input", block_id: "text", label: plainText(label), element }],
      },
    });
  }

  async #previewFor({ can }: Operator, id: string): Promise<string> {
    if (!can.includes("approve")) return "A preview is shown only to someone with a role that can approve.";
    const approval = await this.#listing.find(id);
    const preview = shownPreview(approval.preview, approval.decision.args ?? approval.call.args, true);
    return preview ? previewText(preview) : `${id} has no preview.`;
  }
}

/** Gives `undefined` for anything but a click on one of our buttons, or one of our forms. */
function interactionIn(body: unknown): Interaction | undefined {
  const clicked = click.safeParse(body).data;
  if (clicked) {
    const [{ action_id: action, value }] = clicked.actions;
    const { user, channel, trigger_id: triggerId } = clicked;
    return { ...referenceIn(value), action, userId: user.id, channelId: channel.id, triggerId };
  }
  const submitted = submission.safeParse(body).data;
  if (!submitted) return undefined;
  const { callback_id: action, private_metadata, state } = submitted.view;
  const text = state.values.text.text.value?.trim() ?? "";
  return { ...referenceIn(private_metadata), action, userId: submitted.user.id, text };
}

function referenceIn(text: string): Pick<Interaction, "id" | "revision" | "channelId"> {
  const [id = "", revision, channelId = ""] = text.split(" ");
  return { id, revision: Number(revision), channelId };
}
