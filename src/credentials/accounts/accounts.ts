import { setMaxListeners } from "node:events";
import { configuredOrigins, type HttpSettings } from "../../config/sections/apis.ts";
import type { McpServerSettings } from "../../config/sections/mcp-servers.ts";
import type { Settings } from "../../config/settings.ts";
import { type Egress, outsideEgress } from "../../isolation/egress/egress.ts";
import { type PeriodicJob, startJob } from "../../lib/periodic-job.ts";
import { didYouMean } from "../../lib/suggest.ts";
import type { PersonalCredential } from "../../model/context.ts";
import { ToolError } from "../../model/errors.ts";
import type { Principal } from "../../model/principal.ts";
import type { Project } from "../../project.ts";
import { accountsTopic } from "../../store/tables/accounts.ts";
import type { AccountSettings } from "./account.ts";
import { type Recipient, recipientOfServer } from "./binding.ts";
import { ConfiguredAccounts, type TokenExchanger } from "./source-accounts.ts";
import type { ServerAccounts } from "./types.ts";

const sweepMs = 30_000;

type Entry = HttpSettings | McpServerSettings;

/** Each person's own accounts, at the sources that have `per_user`. With no such source, it does nothing. */
export class Accounts implements ServerAccounts {
  exchanger?: TokenExchanger;
  /** The people who have a call in flight. */
  busyPeople: () => ReadonlySet<string | undefined> = () => new Set();
  readonly #project: Project;
  readonly #egress: Egress;
  readonly #closing = new AbortController();
  /** By their settings, so that a source and the connect pages share one. */
  readonly #opened = new Map<string, ConfiguredAccounts>();
  /** Where the document of each API puts it, for an API whose settings do not say. */
  readonly #documentOrigins = new Map<string, string>();
  #current?: { settings: Settings; entries: Map<string, Entry>; opened: Map<string, ConfiguredAccounts> };
  #jobs: PeriodicJob[] = [];

  constructor(project: Project, egress: Egress) {
    this.#project = project;
    this.#egress = egress;
    setMaxListeners(0, this.#closing.signal);
  }

  /** The sources that have `per_user` in the config in force, by name. */
  get entries(): ReadonlyMap<string, Entry> {
    return this.#inForce().entries;
  }

  ofServer(settings: McpServerSettings): ConfiguredAccounts | undefined {
    const { perUser } = settings;
    return perUser && this.#open({ ...settings, perUser }, recipientOfServer(settings, this.#project.config.folder));
  }

  /** `origin` is where the API has turned out to be. */
  ofApi(settings: HttpSettings, origin: string): ConfiguredAccounts | undefined {
    const { name, perUser } = settings;
    if (!perUser) return undefined;
    this.#documentOrigins.set(name, origin);
    this.#current?.opened.delete(name);
    return this.#open({ ...settings, perUser }, { origins: [origin, ...configuredOrigins(settings)] });
  }

  /** The accounts of a source in the config in force. Returns nothing for an API whose address is not known yet. */
  find(name: string): ConfiguredAccounts | undefined {
    const { entries, opened } = this.#inForce();
    const known = opened.get(name);
    const entry = known ? undefined : entries.get(name);
    if (!entry) return known;
    const found = "enabled" in entry ? this.ofServer(entry) : this.#ofConfiguredApi(entry);
    if (found) opened.set(name, found);
    return found;
  }

  /** As `find`, but it throws an error that says why there is none. */
  require(name: string): ConfiguredAccounts {
    const found = this.find(name);
    if (found) return found;
    if (this.entries.has(name))
      throw new ToolError("UPSTREAM_ERROR", `The address of ${name} is not known, since its document has not loaded.`);
    const hint = didYouMean(name, this.entries.keys()) || ".";
    throw new ToolError("NOT_FOUND", `No source with per_user is named "${name}"${hint}`);
  }

  /** `ctx.credential`. */
  async credentialFor(caller: Principal, source: string): Promise<PersonalCredential> {
    const accounts = this.require(source);
    const { values, headers, query } = await accounts.get(accounts.personOf(caller));
    const fields = accounts.kind === "fields" ? { ...values } : {};
    return { token: values.token, fields, headers: Object.fromEntries(headers), query: Object.fromEntries(query) };
  }

  /** Stores when accounts were last used, which otherwise happens once a second. */
  async flush(): Promise<void> {
    for (const { cache } of this.#opened.values()) await cache.flush();
  }

  /** Waits for the refreshes that are under way, whose tokens would otherwise be lost. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#jobs.map((job) => job.stop()));
    await Promise.all([...this.#opened.values()].map((accounts) => accounts.settled()));
    await this.flush().catch(() => undefined);
  }

  #inForce(): { entries: Map<string, Entry>; opened: Map<string, ConfiguredAccounts> } {
    const { settings } = this.#project.config;
    if (this.#current?.settings !== settings) {
      const servers = settings.mcpServers.filter(({ enabled }) => enabled);
      const personal = [...settings.apis, ...settings.graphql, ...servers].filter(({ perUser }) => perUser);
      this.#current = { settings, entries: new Map(personal.map((entry) => [entry.name, entry])), opened: new Map() };
    }
    return this.#current;
  }

  #ofConfiguredApi(api: HttpSettings): ConfiguredAccounts | undefined {
    const origin = isPlacedByDocument(api) ? this.#documentOrigins.get(api.name) : configuredOrigins(api)[0];
    return origin === undefined ? undefined : this.ofApi(api, origin);
  }

  #open(settings: AccountSettings, recipient: Recipient): ConfiguredAccounts {
    const { name, perUser, headers, query, env, basic } = settings;
    const key = JSON.stringify([
      name,
      perUser,
      headers,
      query,
      env,
      basic,
      [...new Set(recipient.origins)].sort(),
      recipient.program,
    ]);
    if (this.#opened.size === 0) outsideEgress(() => this.#startUpkeep());
    const parts = {
      ...this.#project,
      egress: this.#egress,
      closing: this.#closing.signal,
      exchanger: () => this.exchanger,
    };
    const accounts = this.#opened.get(key) ?? new ConfiguredAccounts(settings, recipient, parts);
    this.#opened.set(key, accounts);
    return accounts;
  }

  #startUpkeep(): void {
    const { store, log } = this.#project;
    store.changes.subscribe(accountsTopic, () => {
      for (const { cache } of this.#opened.values()) cache.invalidate();
    });
    const sweep = async (): Promise<void> => {
      const busy = this.busyPeople();
      for (const { cache } of this.#opened.values()) cache.sweep(busy);
    };
    const warn = (err: unknown): void => log.warn({ err }, "When accounts were last used could not be stored.");
    this.#jobs = [startJob(() => this.flush(), warn), startJob(sweep, warn, sweepMs)];
  }
}

/** Whether only its document says where an API is. A document on the web may place it at a configured origin only. */
export function isPlacedByDocument(api: HttpSettings): boolean {
  return "spec" in api && api.baseUrl === undefined && !/^https?:/i.test(api.spec);
}
