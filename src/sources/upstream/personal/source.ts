import { setTimeout as sleep } from "node:timers/promises";
import type { McpServerSettings } from "../../../config/sections/mcp-servers.ts";
import type { AccountKind } from "../../../config/sections/per-user.ts";
import type { SourceAccounts } from "../../../credentials/accounts/types.ts";
import { withdrawnAmong } from "../../../identity/withdrawn.ts";
import { type PeriodicJob, startJob } from "../../../lib/periodic-job.ts";
import { isTool, sourceTool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { RateLimit } from "../../../model/gate.ts";
import type { Principal } from "../../../model/principal.ts";
import {
  anyone,
  type Definition,
  type PersonalLists,
  type Source,
  type SourceEvents,
  type SourceHealth,
} from "../../../model/source.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { healthMessageOf, isPinned } from "../held.ts";
import { oauthServerFor } from "../oauth/client.ts";
import type { Offering } from "../offering.ts";
import { pinnedFormOf, type ToolChange } from "../pins.ts";
import { topicOf, type Upstream, type UpstreamParts, upstreamOf } from "../upstream.ts";
import { programProblem } from "./check.ts";
import { type List, Lists } from "./lists.ts";
import { Person, type PersonParts } from "./person.ts";
import { SessionPool } from "./pool.ts";

const defaultIdleSeconds = 600;
const tendEveryMs = 500;
/** A person with no session is dropped from memory when nothing has asked for their list for once to twice this long. */
const forgetEveryMs = 5 * 60_000;
/** A notice of pending changes may be lost, and a missing program may be installed. */
const checkEveryMs = 60_000;
/** How many people are listed again for a newcomer, and how long the newcomer waits for that. */
const maxRelisted = 3;
const relistWaitMs = 2000;

/** What to say of such a server in place of a count of tools. */
export function summaryOf(kind: AccountKind): string {
  return `each person has their own ${kind === "none" ? "process" : "account"} and their own list of tools`;
}

export function personalSource(settings: McpServerSettings, parts: UpstreamParts, accounts: SourceAccounts): Source {
  return new PersonalSource(upstreamOf(settings, parts), accounts);
}

/** An MCP server with `per_user`. Each person has a session and a list of their own, and nothing starts until they ask. */
export class PersonalSource implements Source {
  readonly kind = "upstream";
  readonly name: string;
  readonly rateLimit?: RateLimit;
  readonly personal: PersonalLists;
  readonly #lists: Lists;
  readonly #parts: PersonParts;
  readonly #people = new Map<string, { person: Person; wasAsked: boolean }>();
  #events?: SourceEvents;
  #stops: (() => unknown)[] = [];
  #everyones?: readonly Definition[];
  #problem?: string;
  #pending: readonly ToolChange[] = [];

  constructor(upstream: Upstream, accounts: SourceAccounts) {
    this.name = upstream.name;
    this.rateLimit = upstream.settings.rateLimit;
    this.#lists = new Lists(upstream, {
      relay: async (request, ctx) => this.#callerOf(ctx).relay(request, ctx),
      watch: (uri, ctx) => this.#callerOf(ctx).notices.watch(uri),
      latest: async (ctx) => {
        const person = this.#callerOf(ctx);
        await person.relister.caughtUp();
        return person.list?.offering;
      },
    });
    const events: PersonParts["events"] = {
      resourceUpdated: (uri, personId) => this.#events?.resourceUpdated(uri, personId),
      listChanged: (personId) => this.#events?.listChanged?.(personId),
    };
    const pool = new SessionPool(upstream.settings);
    const checkForChange = (first: Offering): Promise<void> => this.#checkForChange(first);
    this.#parts = { upstream, accounts, events, pool, lists: this.#lists, startedAt: Date.now(), checkForChange };
    this.personal = {
      of: (personId) => (personId === anyone ? this.#everyones : this.#known(personId)?.list?.definitions),
      isConnected: (personId) => accounts.isConnected(personId),
      load: (personId, isListing) => {
        if (!this.#events) return undefined;
        return personId === anyone ? this.#loadEveryones() : this.person(personId).load(isListing);
      },
    };
  }

  async start(events: SourceEvents): Promise<void> {
    const { upstream, accounts } = this.#parts;
    if (!upstream.settings.enabled) return;
    this.#events = events;
    events.offer([this.#standIn()]);
    const check = this.#every(checkEveryMs, () => this.#checkHealth());
    const jobs = [
      check,
      this.#every(tendEveryMs, () => this.#tend()),
      this.#every(forgetEveryMs, () => this.#forget()),
    ];
    this.#stops = [
      ...jobs.map(({ stop }) => stop),
      upstream.store.changes.subscribe(topicOf(this.name), check.trigger),
      accounts.attach({
        discover: (redirectUri) => oauthServerFor(upstream, redirectUri),
        test: (personId) => this.#test(personId),
      }),
    ];
    await this.#checkHealth().catch(() => undefined);
  }

  /** It says nothing that came of one person's account, since every operator can read it. */
  health(): SourceHealth {
    const { upstream, accounts, pool } = this.#parts;
    if (!upstream.settings.enabled) return { state: "off", message: "enabled is false" };
    if (this.#problem) return { state: "failing", message: this.#problem };
    const failing = [...this.#people.values()].filter(({ person }) => person.isFailing).length;
    const problems =
      failing > 0 ? [`it failed to start for ${failing} ${failing === 1 ? "person" : "people"}; see the log`] : [];
    return {
      state: "ready",
      message: healthMessageOf(upstream, this.#pending, problems) || undefined,
      summary: `${summaryOf(accounts.kind)} (${pool.size} of at most ${pool.max} ${pool.noun} open)`,
    };
  }

  async close(): Promise<void> {
    this.#events = undefined;
    await Promise.all(this.#stops.map((stop) => stop()));
    await Promise.all([...[...this.#people.values()].map(({ person }) => person.close()), this.#parts.pool.close()]);
    this.#people.clear();
  }

  person(personId: string): Person {
    const person = this.#known(personId) ?? new Person(personId, this.#parts);
    if (!this.#people.has(personId)) this.#people.set(personId, { person, wasAsked: true });
    return person;
  }

  #known(personId: string): Person | undefined {
    const entry = this.#people.get(personId);
    if (entry) entry.wasAsked = true;
    return entry?.person;
  }

  #callerOf({ caller }: CallContext): Person {
    return this.person(this.#parts.accounts.personOf(caller));
  }

  /** What is listed to a caller who has no list here: someone who has not connected, or whose server did not start. */
  #standIn(): Definition {
    const { name } = this;
    const { upstream, accounts } = this.#parts;
    const remedy = accounts.kind === "none" ? "start it" : `get the link at which they connect their ${name} account`;
    return sourceTool(
      {
        name: `${name}.connect`,
        description: `Connect to ${name}, whose tools are listed once the user is connected. Call this to ${remedy}.`,
        input: { type: "object" },
        timeoutSeconds: upstream.settings.startTimeoutSeconds,
        run: async (_args, ctx: CallContext) => {
          const person = this.#callerOf(ctx);
          if (!person.list) await person.listNow();
          if (ctx.running.invocation.approval)
            throw new ToolError("FORBIDDEN", `The call did not run, as its requester had no account at ${name}.`);
          return `You are connected to ${name}. List or search the tools again to see its own.`;
        },
      },
      { standsFor: name, target: upstream.target },
    );
  }

  async #test(personId: string): Promise<string> {
    const { list } = await this.person(personId).listNow();
    const count = list.definitions.filter((each) => isTool(each) && !each.traits?.holdReason).length;
    return `${this.name} lists ${count} ${count === 1 ? "tool" : "tools"} to you.`;
  }

  /**
   * A first list is trusted but for what is held back for someone. So a few people who have a tool in another form are
   * listed again first: if it has changed for them, it is held back for the newcomer too.
   */
  async #checkForChange(first: Offering): Promise<void> {
    if (!isPinned(this.#parts.upstream)) return;
    const byList = new Map<List, Person>();
    for (const { person } of this.#people.values())
      if (person.list && person.hasSession) byList.set(person.list, person);
    const forms = pinnedFormOf(first.tools);
    const relisting: Promise<void>[] = [];
    for (const [{ offering }, person] of byList) {
      const differs = [...pinnedFormOf(offering.tools)].some(([tool, form]) => (forms.get(tool) ?? form) !== form);
      if (differs && relisting.push(person.relist()) === maxRelisted) break;
    }
    if (relisting.length > 0) await Promise.race([Promise.all(relisting), sleep(relistWaitMs, null, { ref: false })]);
  }

  async #loadEveryones(): Promise<void> {
    this.#everyones = (await this.#lists.everyones().catch(() => undefined))?.definitions;
  }

  async #checkHealth(): Promise<void> {
    this.#problem = await programProblem(this.#parts.upstream);
    this.#pending = await this.#lists.pins.pending();
  }

  /** Ends the sessions that are idle, and those of people who were disabled. */
  async #tend(): Promise<void> {
    const { store, settings } = this.#parts.upstream;
    const callers: Principal[] = [];
    for (const [id, { person }] of this.#people) {
      person.tend((settings.idleTimeoutSeconds ?? defaultIdleSeconds) * 1000);
      if (person.hasSession) callers.push({ id, kind: "app", tier: "read", personId: id });
    }
    for (const { id } of await withdrawnAmong(store, callers)) this.#people.get(id)?.person.reset();
  }

  async #forget(): Promise<void> {
    const closing: Promise<void>[] = [];
    for (const [id, entry] of this.#people) {
      if (!entry.wasAsked && !entry.person.isActive && this.#people.delete(id)) closing.push(entry.person.close());
      entry.wasAsked = false;
    }
    await Promise.all(closing);
  }

  #every(intervalMs: number, job: () => Promise<void>): PeriodicJob {
    const warn = (err: unknown): void => this.#parts.upstream.log.warn({ err }, `The upkeep of ${this.name} failed.`);
    return startJob(job, warn, intervalMs);
  }
}
