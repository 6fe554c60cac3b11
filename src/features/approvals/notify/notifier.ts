import { addressOf } from "../../../config/address.ts";
import type { Settings } from "../../../config/settings.ts";
import { outsideEgress } from "../../../isolation/egress/egress.ts";
import type { Log } from "../../../lib/log.ts";
import { startJob } from "../../../lib/periodic-job.ts";
import type { Secrets } from "../../../lib/secrets.ts";
import { isoTime } from "../../../lib/time.ts";
import { auditedJson } from "../../../model/redact.ts";
import type { Store } from "../../../store/store.ts";
import type { Approval } from "../approval.ts";
import type { ApprovalQueue } from "../queue.ts";
import { approvalRecord } from "../record.ts";
import { type Channel, channelsOf } from "./channels.ts";
import type { ApprovalNotice, Notice } from "./message.ts";
import { timeoutMs } from "./post.ts";

export interface NotifierParts {
  readonly store: Store;
  readonly queue: ApprovalQueue;
  readonly settings: () => Settings;
  readonly secrets: Secrets;
  readonly log: Log;
}

/** A table of notices that have yet to be delivered. */
interface Outbox {
  table: "approval_notices" | "pin_notices";
  idColumn: "approval_id" | "id";
  /** Returns `undefined` when the notice is no longer worth sending. */
  notice(id: string, attempts: number): Promise<Notice | undefined>;
}

const maxPauseSeconds = 900;
/** About a day of tries. */
const maxPinAttempts = 100;

/** Delivers stored notices at least once. Retries while a request is pending, or for a day for blocked tools. */
export class Notifier {
  readonly #parts: NotifierParts;
  readonly #outboxes: readonly Outbox[] = [
    { table: "approval_notices", idColumn: "approval_id", notice: (id) => this.#approvalNotice(id) },
    { table: "pin_notices", idColumn: "id", notice: (id, attempts) => this.#pinNotice(id, attempts) },
  ];
  /** By channel: until when its receiver asked to be left alone, on the monotonic clock. */
  readonly #pausedUntil = new Map<string, number>();
  readonly #loop: ReturnType<typeof startJob>;

  constructor(parts: NotifierParts) {
    this.#parts = parts;
    this.#loop = startJob(
      () => outsideEgress(() => this.#sendDue()),
      (err) => parts.log.warn({ err }, "Notices could not be read from the store."),
    );
  }

  channels(): Channel[] {
    return channelsOf(this.#parts.settings(), this.#parts.store);
  }

  trigger(): void {
    this.#loop.trigger();
  }

  /** Tries the due notices once more, since a CLI command is about to exit. */
  async close(): Promise<void> {
    await this.#loop.stop();
    await this.#sendDue();
  }

  async #sendDue(): Promise<void> {
    const sendFrom = async (outbox: Outbox, channel: Channel): Promise<void> => {
      if (performance.now() < (this.#pausedUntil.get(channel.key) ?? 0)) return;
      const due = await this.#parts.store.db
        .selectFrom(outbox.table)
        .select([`${outbox.idColumn} as id`, "attempts"])
        .where("channel", "=", channel.key)
        .where("due_at", "<=", Date.now())
        .orderBy("due_at")
        .limit(20)
        .execute();
      await Promise.all(due.map(({ id, attempts }) => this.#send(outbox, channel, id, attempts)));
    };
    await Promise.all(this.channels().flatMap((channel) => this.#outboxes.map((outbox) => sendFrom(outbox, channel))));
  }

  async #send(outbox: Outbox, channel: Channel, id: string, attempts: number): Promise<void> {
    const { store, log } = this.#parts;
    const { table, idColumn } = outbox;
    const update = store.db.updateTable(table).where(idColumn, "=", id).where("channel", "=", channel.key);
    // Counting the attempt claims the notice, so other processes leave it until this one has had time.
    const claim = update
      .set({ attempts: attempts + 1, due_at: Date.now() + 2 * timeoutMs })
      .where("attempts", "=", attempts);
    if (!(await claim.executeTakeFirst()).numUpdatedRows) return;
    const notice = await outbox.notice(id, attempts);
    const error = notice && (await channel.send(notice, this.#parts));
    if (error) {
      const pause = Math.min(error.retryAfter ?? 2 ** attempts, maxPauseSeconds);
      if (error.retryAfter) this.#pausedUntil.set(channel.key, performance.now() + pause * 1000);
      log.warn(`The ${channel.name} notice of ${id} was not delivered (${error.why}). The next try is in ${pause} s.`);
      await update.set({ due_at: Date.now() + pause * 1000 }).execute();
    } else await store.db.deleteFrom(table).where(idColumn, "=", id).where("channel", "=", channel.key).execute();
  }

  async #pinNotice(id: string, attempts: number): Promise<Notice | undefined> {
    const { store, settings } = this.#parts;
    const row = await store.db.selectFrom("pin_notices").select("notice").where("id", "=", id).executeTakeFirst();
    if (!row || attempts >= maxPinAttempts) return undefined;
    return { type: "tools.held", data: { id, ...JSON.parse(row.notice), url: `${addressOf(settings())}/servers` } };
  }

  async #approvalNotice(id: string): Promise<Notice | undefined> {
    const approval = await this.#parts.queue.get(id);
    return approval?.status === "pending" ? { type: "approval.requested", data: this.#dataOf(approval) } : undefined;
  }

  #dataOf(approval: Approval): ApprovalNotice {
    const { secrets, settings } = this.#parts;
    const { id, kind, tool, risk, caller, person, created_at, expires_at } = approvalRecord(
      approval,
      Date.now(),
      secrets,
    );
    const { call, decision } = approval;
    const args = JSON.parse(auditedJson(JSON.stringify(decision.args ?? call.args), call.redact, secrets));
    return {
      id,
      kind,
      tool,
      risk,
      caller,
      person,
      arguments: args,
      created_at,
      expires_at,
      reopened_at: isoTime(call.reopenedAt ?? null),
      url: `${addressOf(settings())}/approvals/${id}`,
    };
  }
}
