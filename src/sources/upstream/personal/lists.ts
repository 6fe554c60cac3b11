import type { Definition } from "../../../model/source.ts";
import { type Backend, definitionsOf } from "../definitions.ts";
import { announceHeld, holdReasons, isPinned, warningsOf } from "../held.ts";
import type { Offering } from "../offering.ts";
import { serialize, type ToolChange } from "../pins.ts";
import { topicOf, type Upstream } from "../upstream.ts";
import { PersonalPins } from "./pins.ts";
import { type PersonRow, StoredLists } from "./stored-lists.ts";

/** What a server lists to some people. It holds nothing of any one of them: each call goes to its caller's session. */
export interface List {
  readonly digest: string;
  readonly offering: Offering;
  readonly definitions: readonly Definition[];
  /** The server's own names for its tools. */
  readonly names: ReadonlySet<string>;
  /** Why a tool is held back, by that name. */
  readonly held: ReadonlyMap<string, string>;
}

/** A person's account, as far as a list depends on it. */
export interface Listee {
  readonly personId: string;
  readonly accountId: string;
}

/** An unchanged list is written again only after this long. */
const rewriteMs = 60_000;
/** How many different lists `everyones` merges. */
const maxMerged = 100;

/** Reviews, stores and recalls people's lists. Equal ones are one object, which lives as long as a person holds it. */
export class Lists {
  readonly pins: PersonalPins;
  readonly #upstream: Upstream;
  readonly #backend: Backend;
  readonly #stored: StoredLists;
  /** A digest of the settings that decide what is listed. */
  readonly #target: string;
  readonly #shared = new Map<string, WeakRef<List>>();
  readonly #collected = new FinalizationRegistry<string>((key) => {
    if (!this.#shared.get(key)?.deref()) this.#shared.delete(key);
  });

  constructor(upstream: Upstream, backend: Backend) {
    const { name, store, target, settings } = upstream;
    this.#upstream = upstream;
    this.#backend = backend;
    this.#stored = new StoredLists(store, name);
    this.pins = new PersonalPins(store, name);
    this.#target = store.cipher.digest(JSON.stringify([target, settings.include, settings.exclude]));
  }

  /** Compares what a server has just listed with the person's pins, and stores both. */
  async review({ personId, accountId }: Listee, offering: Offering): Promise<List> {
    const upstream = this.#upstream;
    const { name, store } = upstream;
    const before = await this.#stored.rowOf(personId);
    const options = { isFirst: before?.account !== accountId, isPinned: isPinned(upstream) };
    const { accepted, changes } = await this.pins.review(offering, before?.accepted, options);
    const [offeredJson, acceptedJson] = [JSON.stringify(offering), serialize(accepted)];
    const state = {
      account: accountId,
      target: this.#target,
      offered: store.cipher.digest(offeredJson),
      accepted: store.cipher.digest(acceptedJson),
      has_changes: Number(changes.length > 0),
    };
    const isSame = before && Object.entries(state).every(([key, value]) => before[key as keyof PersonRow] === value);
    if (!isSame || Date.now() - before.listed_at > rewriteMs) {
      const row = { server: name, person_id: personId, ...state, listed_at: Date.now() };
      await this.#stored.write(row, before, { [row.offered]: offeredJson, [row.accepted]: acceptedJson });
    }
    if (!isSame) await store.changes.publish(topicOf(name), [personId]);
    if (isPinned(upstream) && changes.length > 0) await announceHeld(upstream, this.pins);
    return this.#listOf(state.offered, offering, changes);
  }

  /** The list that the account was last given, by any process. With `own`, that list under the pins as they are now. */
  async recall({ personId, accountId }: Listee, own?: List): Promise<{ list: List; listedAt: number } | undefined> {
    const row = await this.#stored.rowOf(personId);
    if (row?.account !== accountId || row.target !== this.#target) return undefined;
    const digest = own?.digest ?? row.offered;
    const offering =
      (own ?? this.#shared.get(digest)?.deref())?.offering ?? (await this.#stored.contents<Offering>(digest));
    if (!offering) return undefined;
    const changes = own || row.has_changes ? await this.pins.changesIn(offering, row.accepted) : [];
    return { list: this.#listOf(digest, offering, changes), listedAt: row.listed_at };
  }

  /** Every tool that people have been listed, each in its commonest form. */
  async everyones(): Promise<Pick<List, "offering" | "definitions"> | undefined> {
    let merged: Offering | undefined;
    for (const digest of await this.#stored.commonest(this.#target, maxMerged)) {
      const offering = await this.#stored.contents<Offering>(digest);
      merged ??= offering && { ...offering, resources: [], templates: [], prompts: [] };
      if (!merged || !offering) continue;
      for (const field of ["tools", "filtered"] as const) {
        const known = new Set(merged[field].map(({ name }) => name));
        merged[field] = [...merged[field], ...offering[field].filter(({ name }) => !known.has(name))];
      }
    }
    return merged && { offering: merged, ...definitionsOf(this.#upstream, merged, new Map(), this.#backend) };
  }

  #listOf(digest: string, offering: Offering, changes: readonly ToolChange[]): List {
    const upstream = this.#upstream;
    const key =
      changes.length > 0 ? JSON.stringify([digest, changes.map(({ tool, before }) => [tool, !before])]) : digest;
    const known = this.#shared.get(key)?.deref();
    if (known) return known;
    const held = holdReasons(upstream, changes);
    const { definitions, leftOut } = definitionsOf(upstream, offering, held, this.#backend);
    for (const warning of warningsOf(upstream, changes, [...offering.leftOut, ...leftOut])) upstream.log.warn(warning);
    const list = { digest, offering, definitions, held, names: new Set(offering.tools.map(({ name }) => name)) };
    this.#shared.set(key, new WeakRef(list));
    this.#collected.register(list, key);
    return list;
  }
}
