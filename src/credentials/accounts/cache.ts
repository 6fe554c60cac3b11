import type { Secrets } from "../../lib/secrets.ts";
import type { Store } from "../../store/store.ts";
import { accountsTopic } from "../../store/tables/accounts.ts";
import { type AccountSettings, accountOf, secretsOf } from "./account.ts";
import { type AccountRecords, type Found, type StoredCredential, stateOf } from "./records.ts";
import type { Account } from "./types.ts";

/** How long a read of the store stands. So a disconnect reaches every replica within a second, even with no notice. */
export const trustMs = 500;
const idleMs = 300_000;
const markUsedEveryMs = 60_000;
/** A reply in flight may still quote a token that has been replaced. */
const keptCredentials = 4;
const idsPerUpdate = 500;

/** What is known of one person's account. `account` is there if the row has a credential for this binding. */
export interface Known extends Found {
  readonly credential?: StoredCredential;
  readonly account?: Account;
}

interface Entry {
  known?: Known;
  /** When the read that gave `known` began. */
  readAt: number;
  /** When this process last changed the row. */
  changedAt: number;
  usedAt: number;
  markedUsedAt?: number;
  watchers: number;
  /** Each ends the scrubbing of one credential. */
  readonly releases: (() => void)[];
}

export interface CacheParts {
  readonly settings: AccountSettings;
  readonly binding: string;
  readonly records: AccountRecords;
  readonly store: Store;
  readonly secrets: Secrets;
}

/** The decrypted accounts of the people who are active at one source. Their values are scrubbed while they are here. */
export class AccountCache {
  readonly #parts: CacheParts;
  readonly #entries = new Map<string, Entry>();
  readonly #used = new Set<string>();
  #changedAt = 0;

  constructor(parts: CacheParts) {
    this.#parts = parts;
  }

  /** A recent read that found a credential. One that found none is never trusted, so a new account works at once. */
  recent(personId: string): Known | undefined {
    const entry = this.#entries.get(personId);
    if (!entry?.known?.account) return undefined;
    return entry.readAt > Math.max(this.#changedAt, entry.changedAt, performance.now() - trustMs)
      ? entry.known
      : undefined;
  }

  async read(personId: string): Promise<Known> {
    const readAt = performance.now();
    const found = await this.#parts.records.find(personId);
    const entry = this.#entryOf(personId);
    if (entry.known && entry.readAt > readAt) return entry.known;
    entry.known = { ...found, ...this.#decrypted(personId, found, entry) };
    entry.readAt = readAt;
    return entry.known;
  }

  /** Distrusts every read so far. */
  invalidate(): void {
    this.#changedAt = performance.now();
  }

  distrust(personId: string): void {
    this.#entryOf(personId).changedAt = performance.now();
  }

  noteUse(personId: string): void {
    const entry = this.#entryOf(personId);
    entry.usedAt = performance.now();
    if (entry.markedUsedAt !== undefined && entry.usedAt - entry.markedUsedAt < markUsedEveryMs) return;
    entry.markedUsedAt = entry.usedAt;
    this.#used.add(personId);
  }

  /** Calls `listener` when a person's account or its state changes. Their entry stays until the returned function is called. */
  watch(personId: string, listener: () => void): () => void {
    const { store, binding } = this.#parts;
    const summaryOf = ({ personStatus, row }: Found): string => `${personStatus} ${row?.id} ${stateOf(row, binding)}`;
    const entry = this.#entryOf(personId);
    // What the watcher was last given is the baseline, so a change just before this call is reported too.
    let last = entry.known && summaryOf(entry.known);
    let isWatching = true;
    const check = async (): Promise<void> => {
      const known = await this.read(personId).catch(() => undefined);
      if (!known || !isWatching) return;
      const before = last;
      last = summaryOf(known);
      if (before !== undefined && before !== last) listener();
    };
    entry.watchers++;
    const unsubscribe = store.changes.subscribe(accountsTopic, () => void check(), personId);
    void check();
    return () => {
      if (isWatching) entry.watchers--;
      isWatching = false;
      entry.usedAt = performance.now();
      unsubscribe();
    };
  }

  /** Stores who has used their account since the last time, in a few statements. */
  async flush(): Promise<void> {
    const personIds = [...this.#used];
    this.#used.clear();
    for (let at = 0; at < personIds.length; at += idsPerUpdate)
      await this.#parts.records.markUsed(personIds.slice(at, at + idsPerUpdate));
  }

  /** Forgets the people who have been idle, but for those in `busy`, whose calls may yet quote a credential. */
  sweep(busy: ReadonlySet<string | undefined>): void {
    const now = performance.now();
    for (const [personId, entry] of this.#entries) {
      if (entry.watchers > 0 || busy.has(personId) || now - entry.usedAt < idleMs) continue;
      this.#entries.delete(personId);
      for (const release of entry.releases) release();
    }
  }

  #entryOf(personId: string): Entry {
    let entry = this.#entries.get(personId);
    if (!entry) {
      entry = { readAt: 0, changedAt: 0, usedAt: performance.now(), watchers: 0, releases: [] };
      this.#entries.set(personId, entry);
    }
    return entry;
  }

  #decrypted(personId: string, { personStatus, row }: Found, entry: Entry): Pick<Known, "credential" | "account"> {
    const { settings, binding, records, secrets } = this.#parts;
    const { fields, oauth, tokenExchange } = settings.perUser;
    if (personStatus === "disabled") return {};
    if (!fields && !oauth && !tokenExchange) return { account: accountOf(settings, { personId, id: "", values: {} }) };
    if (row?.binding !== binding) return {};
    const { known } = entry;
    if (known?.row?.id === row.id && known.row.sealed === row.sealed)
      return { credential: known.credential, account: known.account };
    const credential = records.open(row);
    if (!credential) return {};
    const { values, refreshToken, server } = credential;
    const account = accountOf(settings, { personId, id: row.id, values });
    const hidden = secretsOf(settings, account).concat(refreshToken ?? [], server?.clientSecret ?? []);
    entry.releases.push(fields ? secrets.holdFor(personId, hidden) : secrets.hold(hidden));
    if (entry.releases.length > keptCredentials) entry.releases.shift()?.();
    if (known?.row?.id !== row.id) entry.markedUsedAt = undefined;
    return { credential, account };
  }
}
