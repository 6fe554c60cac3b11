import type { Account, SourceAccounts } from "../../../credentials/accounts/types.ts";
import { outsideEgress } from "../../../isolation/egress/egress.ts";
import { isToolError } from "../../../model/errors.ts";
import type { Connection } from "../connection.ts";
import { Connector } from "../connector.ts";
import { reasonOf, Unreachable } from "../errors.ts";
import type { ServerCredentials } from "../remote.ts";
import type { Upstream } from "../upstream.ts";

/** The person whose session it is. */
export interface SessionOwner {
  /** Whether a call of theirs is in flight, if only waiting for their answer. */
  isCalling(): boolean;
  /** Runs on the new connection. If it throws, the session has failed to start. */
  prepare(connection: Connection): Promise<void>;
  /** It failed to start or was lost, and nobody had closed it. */
  failed(error: Error, hadStarted: boolean, stderr: string | undefined): void;
}

/** One person's process, or their session with a remote server. It serves one account, and is never reopened. */
export class Session {
  readonly account: Account;
  /** When its last call ended, by `performance.now()`. */
  usedAt: number = performance.now();
  readonly #connector: Connector;
  readonly #owner: SessionOwner;
  readonly #stop = new AbortController();
  #ready?: Promise<Connection>;
  #connection?: Connection;
  #isReady = false;
  #requests = 0;
  #onIdle?: () => void;
  #closed?: Promise<void>;
  #onClosed?: () => void;

  constructor(upstream: Upstream, accounts: SourceAccounts, account: Account, owner: SessionOwner) {
    this.account = account;
    this.#owner = owner;
    this.#connector = new Connector(upstream, credentialsOf(accounts, account));
  }

  get live(): Connection | undefined {
    return this.#isReady && !this.#closed && this.#connection?.isOpen ? this.#connection : undefined;
  }

  /** Whether it takes no more requests. */
  get isEnding(): boolean {
    return this.#closed !== undefined || (this.#isReady && !this.#connection?.isOpen);
  }

  /** Whether ending it now would fail a call, or a listing that someone may be waiting for. */
  get isBusy(): boolean {
    return this.#requests > 0 || (!this.isEnding && (!this.#isReady || this.#owner.isCalling()));
  }

  /** Connects once `room` has resolved. `onClosed` is called when nothing is left of it. */
  start(room: Promise<unknown>, onClosed: () => void): void {
    this.#onClosed = onClosed;
    // The connection outlives the call that it was opened for.
    this.#ready = outsideEgress(() => this.#open(room));
    this.#ready.catch(() => undefined);
  }

  /** Runs `work` with the connection that is being opened. The session does not close meanwhile. */
  async use<Value>(work: (ready: Promise<Connection>) => Promise<Value>): Promise<Value> {
    this.#requests++;
    try {
      return await work(this.#ready as Promise<Connection>);
    } finally {
      this.usedAt = performance.now();
      if (--this.#requests === 0) this.#onIdle?.();
    }
  }

  /** Resolves when it has started, and rejects if it cannot. Waiting for this does not keep it open. */
  async started(): Promise<void> {
    await this.#ready;
  }

  /** Closes once its requests have ended. */
  close(): Promise<void> {
    this.#closed ??= this.#close().finally(this.#onClosed);
    return this.#closed;
  }

  async #close(): Promise<void> {
    if (this.#requests > 0) {
      await new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
    }
    this.#stop.abort();
    // This also ends a first listing that is under way.
    const closing = this.#connection?.close();
    await this.#ready?.catch(() => undefined);
    await (closing ?? this.#connection?.close())?.catch(() => undefined);
  }

  async #open(room: Promise<unknown>): Promise<Connection> {
    const { signal } = this.#stop;
    try {
      await room;
      const connection = await this.#connector.open(signal);
      this.#connection = connection;
      signal.throwIfAborted();
      await this.#owner.prepare(connection);
      this.#isReady = true;
      this.usedAt = performance.now();
      void connection.ended.then((reason) => this.#fail(new Unreachable(reason)));
      return connection;
    } catch (error) {
      const failure = isToolError(error) ? error : new Unreachable(this.#connection?.exitReason ?? reasonOf(error));
      this.#fail(failure);
      throw failure;
    }
  }

  #fail(error: Error): void {
    if (this.#closed) return;
    this.#owner.failed(error, this.#isReady, this.#connector.tail.text);
    void this.close();
  }
}

/** A refreshed token goes on the same session. The credential of an account that replaced this one never does. */
function credentialsOf(accounts: SourceAccounts, account: Account): ServerCredentials {
  return {
    get: async () => account,
    send: (request) =>
      accounts.send(account.personId, (current) =>
        current.id === account.id ? request(current) : Promise.reject(new Unreachable("your account was replaced")),
      ),
  };
}
