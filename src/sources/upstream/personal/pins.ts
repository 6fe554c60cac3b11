import { randomId } from "../../../lib/ids.ts";
import { canonicalJson } from "../../../lib/json.ts";
import type { Store } from "../../../store/store.ts";
import type { Offering } from "../offering.ts";
import { changesIn, type Definitions, maxNotices, maxPinned, pinnedFormOf, type ToolChange } from "../pins.ts";
import { topicOf } from "../upstream.ts";
import { type PersonRow, StoredLists } from "./stored-lists.ts";

type Pair = Pick<PersonRow, "offered" | "accepted">;

/** How many different lists are searched for pending changes at once. Accepting those brings up the next. */
const maxPairs = 200;
const rowsPerQuery = 500;

/**
 * The pins of a server with `per_user`. Each person's first list is trusted for that person alone, and later ones are
 * compared with it. Only an operator accepts a definition for everyone.
 */
export class PersonalPins {
  readonly #store: Store;
  readonly #server: string;
  readonly #lists: StoredLists;

  constructor(store: Store, server: string) {
    this.#store = store;
    this.#server = server;
    this.#lists = new StoredLists(store, server);
  }

  /**
   * Returns a person's pins after a listing, and the changes that remain. The first list of an account may add tools,
   * but not one that is held back for someone, and it replaces no pin: connecting again must not pass a change.
   */
  async review(
    { tools, filtered }: Offering,
    pins: string | undefined,
    { isFirst, isPinned }: { isFirst: boolean; isPinned: boolean },
  ): Promise<{ accepted: Definitions; changes: ToolChange[] }> {
    const offered = pinnedFormOf(tools);
    // Filtered tools are pinned too, so that including one later is not a change.
    const all = new Map([...pinnedFormOf(filtered), ...offered]);
    const accepted = await this.#pins(pins);
    const differences = changesIn({ accepted, offered: all });
    const unaccepted = new Set(await this.#unaccepted(differences));
    const held = new Set(isFirst && isPinned ? (await this.pending()).map((change) => this.#digestOf(change)) : []);
    for (const change of differences) {
      const isTrusted = !change.before && (!isPinned || (isFirst && !held.has(this.#digestOf(change))));
      if (isTrusted || !unaccepted.has(change)) accepted.set(change.tool, canonicalJson(change.after));
    }
    if (accepted.size > maxPinned) for (const tool of accepted.keys()) if (!all.has(tool)) accepted.delete(tool);
    return { accepted, changes: changesIn({ accepted, offered }) };
  }

  /** How a list differs from a person's pins, but for what an operator has accepted since. */
  async changesIn({ tools }: Offering, pins: string): Promise<ToolChange[]> {
    return this.#unaccepted(changesIn({ accepted: await this.#pins(pins), offered: pinnedFormOf(tools) }));
  }

  /** The changes in people's last lists, each once. */
  async pending(): Promise<ToolChange[]> {
    return this.#changesAmong(await this.#changedPairs());
  }

  /** Accepts the pending changes for everyone, and returns them. */
  async accept(): Promise<ToolChange[]> {
    const { db } = this.#store;
    const pairs = await this.#changedPairs();
    const changes = await this.#changesAmong(pairs);
    for (const batch of batchesOf(changes)) {
      await db
        .insertInto("upstream_changes")
        .values(batch.map((change) => ({ server: this.#server, digest: this.#digestOf(change), is_accepted: 1 })))
        .onConflict((conflict) => conflict.columns(["server", "digest"]).doUpdateSet({ is_accepted: 1 }))
        .execute();
    }
    await db.deleteFrom("upstream_changes").where("server", "=", this.#server).where("is_accepted", "=", 0).execute();
    for (const pair of pairs) {
      await db
        .updateTable("upstream_people")
        .set({ has_changes: 0 })
        .where((where) => where.and({ server: this.#server, ...pair }))
        .execute();
    }
    await this.#store.changes.publish(topicOf(this.#server));
    return changes;
  }

  /** Stores one notice for each channel, of the pending changes that no process has announced yet. */
  async announce(channels: readonly string[], noticeOf: (changes: ToolChange[]) => object): Promise<void> {
    if (channels.length === 0) return;
    const sent = await this.#store.db
      .selectFrom("upstream_changes")
      .select("notice_id")
      .distinct()
      .where("server", "=", this.#server)
      .where("is_accepted", "=", 0)
      .execute();
    if (sent.length >= maxNotices) return;
    const pending = new Map((await this.pending()).map((change) => [this.#digestOf(change), change]));
    const id = randomId("pin", 9);
    await this.#store.db.transaction().execute(async (db) => {
      const changes: ToolChange[] = [];
      for (const digests of batchesOf([...pending.keys()].sort())) {
        const added = await db
          .insertInto("upstream_changes")
          .values(digests.map((digest) => ({ server: this.#server, digest, notice_id: id, is_accepted: 0 })))
          .onConflict((conflict) => conflict.doNothing())
          .returning("digest")
          .execute();
        changes.push(...added.flatMap(({ digest }) => pending.get(digest) ?? []));
      }
      if (changes.length === 0) return;
      const notice = { id, notice: JSON.stringify(noticeOf(changes)), attempts: 0, due_at: 0 };
      await db
        .insertInto("pin_notices")
        .values(channels.map((channel) => ({ ...notice, channel })))
        .execute();
    });
  }

  async #pins(digest: string | undefined): Promise<Definitions> {
    return new Map(digest ? await this.#lists.contents<[string, string][]>(digest) : []);
  }

  #changedPairs(): Promise<Pair[]> {
    return this.#store.db
      .selectFrom("upstream_people")
      .select(["offered", "accepted"])
      .distinct()
      .where("server", "=", this.#server)
      .where("has_changes", "=", 1)
      .orderBy("offered")
      .orderBy("accepted")
      .limit(maxPairs)
      .execute();
  }

  async #changesAmong(pairs: readonly Pair[]): Promise<ToolChange[]> {
    const changes = new Map<string, ToolChange>();
    for (const { offered, accepted } of pairs) {
      const offering = await this.#lists.contents<Offering>(offered);
      for (const change of offering ? await this.changesIn(offering, accepted) : []) {
        const digest = this.#digestOf(change);
        // What is new to one person may be a change to another, whose difference says more.
        if (!changes.get(digest)?.before) changes.set(digest, change);
      }
    }
    return [...changes.values()];
  }

  async #unaccepted(changes: readonly ToolChange[]): Promise<ToolChange[]> {
    const left = new Map(changes.map((change) => [this.#digestOf(change), change]));
    for (const digests of batchesOf([...left.keys()])) {
      const accepted = await this.#store.db
        .selectFrom("upstream_changes")
        .select("digest")
        .where("server", "=", this.#server)
        .where("is_accepted", "=", 1)
        .where("digest", "in", digests)
        .execute();
      for (const { digest } of accepted) left.delete(digest);
    }
    return [...left.values()];
  }

  #digestOf({ tool, after }: ToolChange): string {
    return this.#store.cipher.digest(canonicalJson([tool, after]));
  }
}

function* batchesOf<Item>(items: readonly Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += rowsPerQuery) yield items.slice(start, start + rowsPerQuery);
}
