import type { WebClient } from "@slack/web-api";
import { addressOf } from "../../../../config/address.ts";
import type { Settings } from "../../../../config/settings.ts";
import type { Log } from "../../../../lib/log.ts";
import type { Secrets } from "../../../../lib/secrets.ts";
import type { Store } from "../../../../store/store.ts";
import type { SlackMessageRow } from "../../../../store/tables/slack.ts";
import type { Approval } from "../../approval.ts";
import { ApprovalListing } from "../../listing.ts";
import { localVoter } from "../../voter.ts";
import type { DeliveryFailure, Notice } from "../message.ts";
import { botOf, codeOf, failureOf, timeoutMs } from "./api.ts";
import { asWritten, noticeMessage, type SlackMessage } from "./notice.ts";
import { requestMessage } from "./request-message.ts";
import { channelKeyOf, type SlackAppSettings } from "./settings.ts";

export interface MessageParts {
  readonly store: Store;
  readonly secrets: Secrets;
  readonly settings: () => Settings;
  readonly log: Log;
}

const maxPauseSeconds = 60;
/** Slack will never take an update of this message. */
const goneCodes = ["message_not_found", "cant_update_message", "edit_window_closed", "is_archived"];

/** Posts a message for each request, and keeps it as the store has the request, whichever process changed that. */
export class SlackMessages {
  readonly #parts: MessageParts;
  readonly #app: SlackAppSettings;
  readonly #bot: WebClient;
  readonly #listing: ApprovalListing;
  readonly #key: string;
  #failures = 0;
  /** On the monotonic clock. */
  #pausedUntil = 0;

  constructor(parts: MessageParts, app: SlackAppSettings) {
    this.#parts = parts;
    this.#app = app;
    this.#bot = botOf(app);
    this.#listing = new ApprovalListing(parts, localVoter());
    this.#key = channelKeyOf(app, parts.store.cipher);
  }

  async post(notice: Notice): Promise<DeliveryFailure | undefined> {
    const approval = notice.type === "approval.requested" ? await this.#listing.find(notice.data.id) : undefined;
    const thread = approval?.call.reopenedAt ? await this.#postedFor(approval) : undefined;
    const message = approval && !thread ? await this.#messageOf(approval) : noticeMessage(notice);
    try {
      const post = { channel: this.#app.channel, ...message, ...asWritten };
      // The first message gets its buttons back, but an update alerts nobody.
      const { channel, ts } = await this.#bot.chat.postMessage(
        thread ? { ...post, thread_ts: thread.ts, reply_broadcast: true } : post,
      );
      if (!approval || thread || !channel || !ts) return undefined;
      const posted = { channel_id: channel, ts, ...shownOf(approval), due_at: 0 };
      await this.#parts.store.db
        .insertInto("slack_messages")
        .values({ approval_id: approval.id, channel: this.#key, ...posted })
        .onConflict((conflict) => conflict.columns(["approval_id", "channel"]).doUpdateSet(posted))
        .execute();
      return undefined;
    } catch (error) {
      return failureOf(error);
    }
  }

  /** Updates the messages whose requests have changed. A failure pauses them all, as Slack limits the whole app. */
  async updateChanged(signal: AbortSignal): Promise<void> {
    if (performance.now() < this.#pausedUntil) return;
    const changed = await this.#parts.store.db
      .selectFrom("slack_messages as message")
      .innerJoin("approvals as request", "request.id", "message.approval_id")
      .selectAll("message")
      .where("message.channel", "=", this.#key)
      .where("message.due_at", "<=", Date.now())
      .where(({ eb, or, ref }) =>
        or([eb("request.updated_at", "<>", ref("shown_at")), eb("request.status", "<>", ref("shown_status"))]),
      )
      .orderBy("message.due_at")
      .limit(50)
      .execute();
    for (const row of changed) {
      if (signal.aborted) return;
      const failure = await this.#update(row);
      this.#failures = failure ? this.#failures + 1 : 0;
      if (!failure) continue;
      const pause = failure.retryAfter ?? Math.min(2 ** (this.#failures - 1), maxPauseSeconds);
      this.#pausedUntil = performance.now() + pause * 1000;
      const what = `The Slack message of ${row.approval_id} was not updated (${failure.why}).`;
      return this.#parts.log.warn(`${what} The next try is in ${pause} s.`);
    }
  }

  async #update({
    approval_id,
    channel,
    channel_id,
    ts,
    due_at,
  }: SlackMessageRow): Promise<DeliveryFailure | undefined> {
    const { db } = this.#parts.store;
    const key = { approval_id, channel, ts };
    const update = db.updateTable("slack_messages").where((message) => message.and(key));
    // Without the lease, two replicas' updates could reach Slack out of order.
    const lease = update.set({ due_at: Date.now() + 2 * timeoutMs }).where("due_at", "=", due_at);
    if (!(await lease.executeTakeFirst()).numUpdatedRows) return undefined;
    const approval = await this.#listing.find(approval_id);
    // An interrupted call's outcome may still arrive.
    let isFinal = !approval.isOpen && approval.status !== "interrupted";
    try {
      await this.#bot.chat.update({ channel: channel_id, ts, parse: "none", ...(await this.#messageOf(approval)) });
    } catch (error) {
      isFinal = goneCodes.includes(codeOf(error) ?? "");
      if (!isFinal) {
        await update.set({ due_at: Date.now() }).execute();
        return failureOf(error);
      }
    }
    const remove = db.deleteFrom("slack_messages").where((message) => message.and(key));
    await (isFinal ? remove : update.set({ ...shownOf(approval), due_at: Date.now() })).execute();
    return undefined;
  }

  #postedFor({ id }: Approval): Promise<Pick<SlackMessageRow, "ts"> | undefined> {
    const messages = this.#parts.store.db.selectFrom("slack_messages").select("ts");
    return messages.where("approval_id", "=", id).where("channel", "=", this.#key).executeTakeFirst();
  }

  async #messageOf(approval: Approval): Promise<SlackMessage> {
    const url = `${addressOf(this.#parts.settings())}/approvals/${approval.id}`;
    return requestMessage(await this.#listing.record(approval), approval.call.redact, url);
  }
}

function shownOf({ row }: Approval): Pick<SlackMessageRow, "shown_at" | "shown_status"> {
  return { shown_at: row.updated_at, shown_status: row.status };
}
