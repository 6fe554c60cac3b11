import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Account, SourceAccounts } from "../../../credentials/accounts/types.ts";
import { commandLine } from "../../../lib/command-line.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { Scrubber, type Secrets } from "../../../lib/secrets.ts";
import { isToolError, ToolError } from "../../../model/errors.ts";
import type { SourceEvents } from "../../../model/source.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { backoffMs } from "../backoff.ts";
import type { Connection } from "../connection.ts";
import { failureOf, reasonOf, Unreachable } from "../errors.ts";
import { ourUri } from "../names.ts";
import { Notices } from "../notices.ts";
import { type Offering, readOffering } from "../offering.ts";
import { type Relay, type Relayed, relayThrough } from "../relay.ts";
import { Relister, relistMs } from "../relister.ts";
import { topicOf, type Upstream } from "../upstream.ts";
import type { List, Lists } from "./lists.ts";
import type { SessionPool } from "./pool.ts";
import { Session } from "./session.ts";

/** What the people of one server have in common. */
export interface PersonParts {
  readonly upstream: Upstream;
  readonly accounts: SourceAccounts;
  readonly lists: Lists;
  readonly pool: SessionPool;
  readonly events: Pick<SourceEvents, "resourceUpdated" | "listChanged">;
  /** When the source started. The server may have been upgraded since a list from before then. */
  readonly startedAt: number;
  /** Finds out whether a newcomer's list differs from other people's because the server has changed. Never rejects. */
  checkForChange(first: Offering): Promise<void>;
}

/** How long a client waits for a person's first list. If it takes longer, the client is notified. */
const loadWaitMs = 10_000;
/** An idle person's list is renewed, when they next ask for it, after this long. */
const staleMs = 3_600_000;
/** A call waits for a back-off that ends this soon. A remote server's is never longer. */
const soonMs = 1000;

/** One person at a server with `per_user`: their list, and their session while they are using it. */
export class Person {
  list?: List;
  readonly notices: Notices;
  readonly relister: Relister;
  readonly #id: string;
  readonly #parts: PersonParts;
  /** The server, with the person's own credentials scrubbed from what it says. */
  readonly #upstream: Upstream;
  readonly #relay: Relay;
  readonly #stops: (() => void)[];
  /** A replaced account's connection may still be reading its list. */
  readonly #accountIds = new WeakMap<Connection, string>();
  #accountId?: string;
  #listedAt = 0;
  #session?: Session;
  #calls = 0;
  #loading?: Promise<void>;
  /** Set while attempts to start a session fail. */
  #failure?: { error: Error; stderr?: string; count: number; retryAt: number };
  #isClosed = false;

  constructor(id: string, parts: PersonParts) {
    const { upstream, accounts, events } = parts;
    const { name, store, secrets, log } = upstream;
    this.#id = id;
    this.#parts = parts;
    this.#upstream = { ...upstream, scrubber: new OwnScrubber(secrets, id), log: log.child({ person_id: id }) };
    this.#relay = relayThrough({ send: (request, ctx) => this.#send(request, ctx) }, name);
    this.relister = new Relister(
      this.#upstream,
      () => this.#session?.live,
      (connection) => this.#read(connection),
    );
    this.notices = new Notices({
      listChanged: () => this.relister.soon(),
      resourceUpdated: (uri) => events.resourceUpdated(ourUri(name, uri), id),
    });
    this.#stops = [
      accounts.watch(id, () => void this.#followAccount()),
      store.changes.subscribe(topicOf(name), () => void this.#followStore().catch(() => undefined), id),
    ];
  }

  get hasSession(): boolean {
    return this.#session !== undefined && !this.#session.isEnding;
  }

  get isActive(): boolean {
    return this.hasSession || this.#calls > 0 || this.#loading !== undefined;
  }

  get isFailing(): boolean {
    return this.#failure !== undefined;
  }

  /** The end of the stderr of their process, if it failed to start. */
  get stderr(): string | undefined {
    return this.#failure?.stderr;
  }

  /** See `PersonalLists.load`. */
  load(isListing: boolean): Promise<void> | undefined {
    if (this.list) return void (isListing && this.#renewIfStale());
    if (!this.#loading) {
      const loaded = this.#load(isListing)
        .catch(() => undefined)
        .then(() => {
          if (this.#loading === loading) this.#loading = undefined;
        });
      const loading = Promise.race([loaded, sleep(loadWaitMs, undefined, { ref: false })]);
      this.#loading = loading;
    }
    // A server that has just failed must not delay each of the person's listings.
    return this.#failure ? undefined : this.#loading;
  }

  async relay(request: Relayed, ctx: CallContext): Promise<JsonObject> {
    this.#calls++;
    try {
      return await this.#relay(request, ctx);
    } finally {
      this.#calls--;
    }
  }

  /** Reads the person's list from the server now. Throws a `ToolError` that says why it cannot. */
  async listNow(): Promise<{ list: List; protocol?: string }> {
    try {
      const session = await this.#nextSession();
      const wasLive = session.live !== undefined;
      return await session.use(async (ready) => {
        const connection = await ready;
        if (wasLive) await this.relister.now(connection);
        if (!this.list) throw new Unreachable("your account was replaced");
        return { list: this.list, protocol: connection.client.getNegotiatedProtocolVersion() };
      });
    } catch (error) {
      if (isToolError(error)) throw error;
      const { name, scrubber } = this.#upstream;
      throw new ToolError("UPSTREAM_ERROR", scrubber.scrub(`${name} gives no tools: ${reasonOf(error)}.`));
    }
  }

  /** Reads their list again if their session is open. It starts none, and never rejects. */
  async relist(): Promise<void> {
    const connection = this.#session?.live;
    if (connection) await this.relister.now(connection).catch(() => undefined);
  }

  /** Ends a session that has been idle for too long, and reads the list of one that lives on. */
  tend(idleMs: number): void {
    const session = this.#session;
    if (!session?.live) return;
    if (!session.isBusy && performance.now() - session.usedAt >= idleMs) void session.close();
    else if (Date.now() - this.#listedAt > relistMs) {
      this.#listedAt = Date.now();
      this.relister.soon();
    }
  }

  /** Forgets all that came of the person's last account. Calls in flight finish where they began. */
  reset(accountId?: string): void {
    void this.#session?.close();
    this.#accountId = accountId;
    this.#failure = undefined;
    this.#setList(undefined);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#session?.close();
    await this.relister.finished();
    // Only now, since the person's credentials are scrubbed for as long as they are watched.
    for (const stop of this.#stops) stop();
  }

  async #load(isListing: boolean): Promise<void> {
    const account = await this.#account();
    await this.#recall();
    if (this.list) return void (isListing && this.#renewIfStale());
    if (this.#backoffMs === 0 && account.id === this.#accountId) await this.#sessionFor(account).started();
  }

  /** It takes nobody's place at the cap. */
  #renewIfStale(): void {
    const { pool, startedAt } = this.#parts;
    const isStale = this.#listedAt < Math.max(startedAt, Date.now() - staleMs);
    if (!isStale || this.hasSession || pool.size >= pool.max) return;
    this.#listedAt = Date.now();
    this.#nextSession().catch(() => undefined);
  }

  /** Sends a request, and retries once if it certainly never ran. */
  async #send(request: Relayed, ctx: CallContext, isRepeat: boolean = false): Promise<JsonObject> {
    const call = ctx.running;
    const { tool } = call.invocation;
    let connection: Connection | undefined;
    try {
      const session = await this.#nextSession();
      return await session.use(async (ready) => {
        connection = session.live ?? (await within(ready, tool.timeoutSeconds * 500));
        if (call.stopped) throw call.stopped;
        if (request.tool) this.#checkListed(request.tool.name, tool.name);
        return connection.send(request, ctx);
      });
    } catch (error) {
      if (error instanceof Unreachable && connection && !isRepeat) return this.#send(request, ctx, true);
      throw failureOf(error, this.#upstream.name, tool.writes);
    }
  }

  /** A call may come of a stored list, and a session that was opened for it has just read the list again. */
  #checkListed(theirName: string, ourName: string): void {
    if (!this.list) throw new Unreachable("your account was replaced");
    const reason = this.list.held.get(theirName);
    if (reason) throw new ToolError("FORBIDDEN", `${ourName} ${reason}`);
    if (!this.list.names.has(theirName))
      throw new ToolError("NOT_FOUND", `${this.#upstream.name} no longer lists ${ourName} to you.`);
  }

  async #nextSession(): Promise<Session> {
    const account = await this.#account();
    if (!this.#failure || this.hasSession || this.#backoffMs === 0) return this.#sessionFor(account);
    if (this.#backoffMs > soonMs) throw this.#failure.error;
    await sleep(this.#backoffMs);
    return this.#sessionFor(await this.#account());
  }

  get #backoffMs(): number {
    return Math.max(0, (this.#failure?.retryAt ?? 0) - performance.now());
  }

  #sessionFor(account: Account): Session {
    if (this.#isClosed) throw new Unreachable("it is not running");
    const previous = this.#session;
    if (previous && !previous.isEnding) {
      // A process cannot be handed a refreshed token, so it is replaced.
      if (previous.account === account || isDeepStrictEqual(previous.account.env, account.env)) return previous;
      void previous.close();
    }
    const session = new Session(this.#upstream, this.#parts.accounts, account, {
      isCalling: () => this.#calls > 0,
      prepare: async (connection) => {
        this.#accountIds.set(connection, account.id);
        await this.notices.follow(connection);
        await this.relister.now(connection);
        this.#failure = undefined;
      },
      failed: (error, hadStarted, stderr) => this.#noteFailure(error, hadStarted, stderr),
    });
    this.#parts.pool.start(session, previous);
    this.#session = session;
    return session;
  }

  #noteFailure(error: Error, hadStarted: boolean, stderr: string | undefined): void {
    const { name, settings, log } = this.#upstream;
    // An account that is missing or refused is the person's to mend, and nothing to back off from.
    if (isToolError(error) && error.code === "FORBIDDEN") return;
    // Neither the stderr nor the reason is logged, since the server may have put the person's data in them.
    if (hadStarted) return void log.warn(`A person's session with ${name} was lost.`);
    if (!this.#failure)
      log.warn(
        `A person's session with ${name} could not be started. \`${commandLine(`mcp test ${name} --user EMAIL`)}\` shows why.`,
      );
    const count = this.#failure?.count ?? 0;
    const delayMs = settings.url ? Math.min(soonMs, backoffMs(count)) : backoffMs(count);
    this.#failure = { error, stderr, count: count + 1, retryAt: performance.now() + delayMs };
  }

  async #read(connection: Connection): Promise<void> {
    const { settings, scrubber } = this.#upstream;
    const accountId = this.#accountIds.get(connection);
    const listed = await readOffering(connection.client, settings);
    if (accountId === undefined || accountId !== this.#accountId || !connection.isOpen) return;
    // Operators see these lists in the differences of pins, and must not find a credential there.
    const offering = JSON.parse(scrubber.scrubJson(JSON.stringify(listed)));
    if (!this.list) await this.#parts.checkForChange(offering);
    const list = await this.#parts.lists.review({ personId: this.#id, accountId }, offering).catch((error: unknown) => {
      throw new Error(`its pins cannot be read from the store (${reasonOf(error)})`);
    });
    if (accountId !== this.#accountId) return;
    this.#listedAt = Date.now();
    this.#setList(list);
  }

  /** Takes the stored list. A live session keeps its own, since that is what its calls will meet. */
  async #recall(): Promise<void> {
    const [accountId, before] = [this.#accountId, this.list];
    const own = this.hasSession ? before : undefined;
    if (accountId === undefined || own?.held.size === 0) return;
    const stored = await this.#parts.lists.recall({ personId: this.#id, accountId }, own);
    if (!stored || accountId !== this.#accountId || before !== this.list) return;
    this.#listedAt = Math.max(this.#listedAt, stored.listedAt);
    this.#setList(stored.list);
  }

  /** Another process has listed for the person, or an operator has accepted changes. */
  async #followStore(): Promise<void> {
    if (this.list) await this.#recall();
  }

  async #followAccount(): Promise<void> {
    const before = this.#accountId;
    this.#loading = undefined;
    await this.#account().catch(() => undefined);
    // Their clients then list again, which loads the new account's list.
    if (before !== this.#accountId) this.#parts.events.listChanged?.(this.#id);
  }

  async #account(): Promise<Account> {
    try {
      const account = await this.#parts.accounts.get(this.#id);
      if (account.id !== this.#accountId) this.reset(account.id);
      return account;
    } catch (error) {
      if (isToolError(error) && error.code === "FORBIDDEN") this.reset();
      throw error;
    }
  }

  #setList(list: List | undefined): void {
    if (list === this.list) return;
    this.list = list;
    this.#parts.events.listChanged?.(this.#id);
  }
}

/** Follows the person's credentials as they are loaded and replaced. */
class OwnScrubber extends Scrubber {
  readonly #current: () => Scrubber;

  constructor(secrets: Secrets, personId: string) {
    super();
    this.#current = () => secrets.of(personId);
  }

  rangesIn(text: string): [number, number][] {
    return this.#current().rangesIn(text);
  }
}

/** Leaves the call the rest of its deadline, and an error that says that it did not run. */
async function within(ready: Promise<Connection>, timeoutMs: number): Promise<Connection> {
  const timer = new AbortController();
  const overdue = sleep(timeoutMs, undefined, { signal: timer.signal }).then(() => {
    throw new Unreachable("it is still starting");
  });
  try {
    return await Promise.race([ready, overdue]);
  } finally {
    timer.abort();
  }
}
