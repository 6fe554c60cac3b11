import { addressOf } from "../../config/address.ts";
import { type AccountKind, accountKindOf } from "../../config/sections/per-user.ts";
import type { Person } from "../../identity/people.ts";
import { type Egress, outsideEgress } from "../../isolation/egress/egress.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import type { Principal } from "../../model/principal.ts";
import type { Project } from "../../project.ts";
import type { Actor } from "../../store/events.ts";
import type { AccountRow } from "../../store/tables/accounts.ts";
import type { AccountSettings } from "./account.ts";
import { bindingOf, type Recipient } from "./binding.ts";
import { AccountCache, type Known } from "./cache.ts";
import { OAuthGrant } from "./oauth-grant.ts";
import { AccountRecords, type AccountState, type StoredCredential, stateOf } from "./records.ts";
import { type Grant, renew } from "./renewal.ts";
import { TokenError } from "./tokens.ts";
import type { Account, AccountHooks, SourceAccounts } from "./types.ts";

/** Gets people's tokens from the sign-in provider, by RFC 8693. */
export interface TokenExchanger {
  /** Whether the person has a sign-in at the provider that a token could be issued for. */
  isSignedIn(personId: string): Promise<boolean>;
  /** Resolves with nothing if the person must sign in again. */
  exchange(personId: string, request: { audience: string; scopes: string[] }): Promise<StoredCredential | undefined>;
}

export interface AccountParts extends Pick<Project, "settings" | "store" | "secrets" | "log"> {
  readonly egress: Egress;
  readonly closing: AbortSignal;
  exchanger(): TokenExchanger | undefined;
}

/** A request that is answered 401 did not run. It is sent again only with a newer token, which others may keep renewing. */
const maxTries = 4;

/** It is due at once, so the first call exchanges a token under the lease that renewals take. */
const notYetExchanged: StoredCredential = { values: {}, renewAt: 0 };

/** People's accounts at one source, for as long as its settings stay the same. */
export class ConfiguredAccounts implements SourceAccounts {
  readonly name: string;
  readonly kind: AccountKind;
  readonly settings: AccountSettings;
  readonly binding: string;
  readonly cache: AccountCache;
  readonly oauth: OAuthGrant | undefined;
  readonly #parts: AccountParts;
  readonly #origins: readonly string[];
  readonly #records: AccountRecords;
  /** By account and version, so that all the calls that find a token stale share one renewal. */
  readonly #renewals = new Map<string, Promise<void>>();
  #hooks: AccountHooks[] = [];

  constructor(settings: AccountSettings, recipient: Recipient, parts: AccountParts) {
    const { name, perUser } = settings;
    this.name = name;
    this.kind = accountKindOf(perUser);
    this.settings = settings;
    this.binding = bindingOf(recipient, perUser);
    this.oauth = perUser.oauth && new OAuthGrant(perUser.oauth, parts);
    this.#parts = parts;
    this.#origins = recipient.origins;
    this.#records = new AccountRecords(parts.store, name);
    this.cache = new AccountCache({ ...parts, settings, binding: this.binding, records: this.#records });
  }

  /** The hooks of the newest source that is running. */
  get hooks(): AccountHooks | undefined {
    return this.#hooks.at(-1);
  }

  attach(hooks: AccountHooks): () => void {
    this.#hooks.push(hooks);
    return () => {
      this.#hooks = this.#hooks.filter((each) => each !== hooks);
    };
  }

  personOf({ personId }: Principal): string {
    if (personId !== undefined) return personId;
    const remedy = "Sign in, or use a token that has an owner.";
    throw new ToolError(
      "FORBIDDEN",
      `${this.name} acts as each caller's own person, and this caller has none. ${remedy}`,
    );
  }

  connectUrl(personId: string): string {
    return `${addressOf(this.#parts.settings())}/connect/${this.name}?person=${personId}`;
  }

  watch(personId: string, listener: () => void): () => void {
    return this.cache.watch(personId, listener);
  }

  async get(personId: string): Promise<Account> {
    return (await this.#usable(personId)).account;
  }

  /** Whether `get` would answer from memory. */
  isReady(personId: string): boolean {
    const known = this.cache.recent(personId);
    return known?.personStatus === "active" && (known.credential?.renewAt ?? Number.POSITIVE_INFINITY) > Date.now();
  }

  /** As `get`, but it also rejects if the source refused the credential the last time. */
  async getWorking(personId: string): Promise<Account> {
    const { account, row } = await this.#usable(personId);
    if (row?.status === "refused") throw this.#refusal(personId);
    return account;
  }

  async send(personId: string, request: (account: Account) => Promise<Response>): Promise<Response> {
    let hasRenewed = false;
    for (let tries = 1; ; tries++) {
      const { account, row, credential } = await this.#usable(personId);
      const response = await request(account);
      if (!row || !this.#isRefusal(response)) {
        if (row?.status === "refused" && response.ok) await this.#mark(row, "connected");
        return response;
      }
      await response.body?.cancel();
      const { row: now } = await this.cache.read(personId);
      const isReplaced = now?.id !== row.id || now.version !== row.version;
      const canRenew = this.kind === "token_exchange" || credential?.refreshToken !== undefined;
      if (tries < maxTries && isReplaced) continue;
      if (tries === maxTries || !canRenew || (hasRenewed && now?.lease === null)) {
        if (row.status !== "refused") await this.#mark(row, "refused");
        throw this.#refusal(personId);
      }
      await this.#renew(row);
      hasRenewed = true;
    }
  }

  async isConnected(personId: string): Promise<boolean> {
    const { personStatus, row } = this.cache.recent(personId) ?? (await this.#records.find(personId));
    return personStatus !== "disabled" && (await this.stateOf(personId, row)) === "connected";
  }

  async stateOf(personId: string, row: AccountRow | undefined): Promise<AccountState> {
    if (this.kind === "none") return "connected";
    const state = stateOf(row, this.binding);
    if (this.kind !== "token_exchange" || (row && state !== "connected")) return state;
    return (await this.#parts.exchanger()?.isSignedIn(personId)) ? "connected" : row ? "expired" : "missing";
  }

  /** Stores a person's credential, in place of any that they had. A token exchange needs none. */
  async connect(person: Person, by: Actor, credential: StoredCredential = notYetExchanged): Promise<void> {
    await this.#records.connect(person, this.binding, credential, by);
    this.cache.invalidate();
  }

  /** Erases a person's credential, and then asks its issuer to end it. Returns whether they had an account. */
  async disconnect(person: Person, by: Actor): Promise<boolean> {
    const keepsOut = this.kind === "token_exchange";
    const row = await this.#records.disconnect(person, by, keepsOut);
    this.cache.invalidate();
    const credential = row?.binding === this.binding ? this.#records.open(row) : undefined;
    if (credential) await this.oauth?.revoke(credential);
    return keepsOut || row !== undefined;
  }

  /** Resolves when the renewals that are under way have been stored. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#renewals.values());
  }

  async #usable(personId: string): Promise<Known & { account: Account }> {
    let known = this.cache.recent(personId) ?? (await this.cache.read(personId));
    if (this.kind === "token_exchange" && known.personStatus !== "disabled")
      known = await this.#exchangeable(personId, known);
    const renewAt = known.credential?.renewAt;
    if (known.row && renewAt !== undefined && renewAt <= Date.now()) {
      await this.#renew(known.row);
      known = await this.cache.read(personId);
    }
    if (!known.account || known.credential?.renewAt === notYetExchanged.renewAt) throw this.#lack(personId, known);
    this.cache.noteUse(personId);
    return known as Known & { account: Account };
  }

  /** Gives a signed-in person a row at their first call. */
  async #exchangeable(personId: string, known: Known): Promise<Known> {
    if (known.personStatus === "lapsed") throw this.#mustConnect(personId, "Your sign-in has ended.");
    if (known.row || !(await this.#parts.exchanger()?.isSignedIn(personId))) return known;
    await this.#records.connectUnasked(personId, this.binding, notYetExchanged);
    return this.cache.read(personId);
  }

  /** It belongs to no call, so that a caller who gives up cannot cut a refresh short. */
  #renew(stale: AccountRow): Promise<void> {
    const key = `${stale.id} ${stale.version}`;
    const { log, closing } = this.#parts;
    const renewal =
      this.#renewals.get(key) ??
      outsideEgress(() => renew(stale, { records: this.#records, grant: this.#grant, log, closing }))
        .catch((error: unknown) => Promise.reject(this.#noToken(error)))
        .finally(() => {
          this.#renewals.delete(key);
          this.cache.distrust(stale.person_id);
        });
    this.#renewals.set(key, renewal);
    return renewal;
  }

  get #grant(): Grant {
    const { tokenExchange } = this.settings.perUser;
    // The row is not expired, so the person's next sign-in is all that it needs.
    const exchange = async (personId: string): Promise<StoredCredential> =>
      (tokenExchange && (await this.#parts.exchanger()?.exchange(personId, tokenExchange))) ??
      Promise.reject(this.#mustConnect(personId, "Your sign-in has ended."));
    return this.oauth ?? { renew: exchange };
  }

  /** The source has answered by now, so a store that is down must not change the call's outcome. */
  async #mark(row: AccountRow, status: "connected" | "refused"): Promise<void> {
    await this.#records.mark(row, status).catch(() => undefined);
    this.cache.distrust(row.person_id);
  }

  /** A 401 from the far end of a redirect is about a request that had no credential. */
  #isRefusal({ status, redirected, url }: Response): boolean {
    return status === 401 && (!redirected || this.#origins.includes(new URL(url).origin));
  }

  #noToken(error: unknown): ToolError {
    if (isToolError(error)) return error;
    const cause = error instanceof TokenError ? error.message : "the store cannot be reached";
    const remedy =
      error instanceof TokenError && error.reason === "client"
        ? "An administrator must correct Toolkeep's client id or secret."
        : "Try again later.";
    const message = `The token for ${this.name} could not be renewed, so the call was not made: ${cause}. ${remedy}`;
    this.#parts.log.warn(error instanceof TokenError ? {} : { err: error }, message);
    return new ToolError("UPSTREAM_ERROR", message);
  }

  #lack(personId: string, { personStatus, row }: Known): ToolError {
    if (personStatus === "disabled") return new ToolError("FORBIDDEN", "This caller's person is disabled.");
    if (!row || row.status === "disconnected")
      return this.#mustConnect(personId, `You have not connected an account at ${this.name}.`);
    if (row.binding !== this.binding)
      return this.#mustConnect(personId, `${this.name} has been changed since you connected your account.`);
    return this.#mustConnect(personId, `Your account at ${this.name} has expired or was revoked.`);
  }

  #refusal(personId: string): ToolError {
    return this.#mustConnect(personId, `${this.name} refused your credential (HTTP 401), so it may have been revoked.`);
  }

  #mustConnect(personId: string, why: string): ToolError {
    const connectUrl = this.connectUrl(personId);
    return new ToolError("FORBIDDEN", `${why} Connect at ${connectUrl} in a browser, then call again.`, { connectUrl });
  }
}
