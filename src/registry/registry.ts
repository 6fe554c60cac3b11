import type { ToolOverride } from "../config/sections/overrides.ts";
import type { EnvScope } from "../lib/env-scope.ts";
import type { Log } from "../lib/log.ts";
import { isTool } from "../model/definition.ts";
import { anyone, type Definition, type Origin } from "../model/source.ts";
import { listingError } from "../model/tool.ts";
import {
  asLoaded,
  Catalogue,
  type Claim,
  clashMessage,
  type DerivedTools,
  formerHolder,
  type Offer,
  type Overrides,
  problemsOf,
  spellingsOf,
} from "./catalogue.ts";
import { mayBeOf } from "./names.ts";
import type { OverrideProblem } from "./override-review.ts";
import { compileOverrides } from "./overrides.ts";
import { schemasOf } from "./resolve.ts";

/** An event with a `personId` is for that person alone. */
export type RegistryEvent =
  | { type: "changed" }
  | { type: "listChanged"; personId: string }
  | { type: "resourceUpdated"; uri: string; personId?: string };

/** Keeps every source's definitions. The catalogue is rebuilt on the first read after a change. */
export class Registry {
  /** Finds tools that are made from the others, such as a group's dispatcher. Only a listing names them. */
  derived: DerivedTools = () => undefined;
  /** Run before each read of the catalogue, by sources that must look for their own changes. Each must be cheap. */
  readonly beforeRead = new Set<() => void>();
  readonly #log: Log;
  readonly #offers = new Map<Origin | string, Offer>();
  readonly #handWritten = new Map<string, Claim & { definition: Definition }>();
  readonly #served = new Map<string, Claim>();
  readonly #listeners = new Set<(event: RegistryEvent) => void>();
  #overrides: Overrides = { entries: [], expected: { sources: [], names: [] } };
  #catalogue?: Catalogue;
  #clashes: ReadonlySet<string> = new Set();
  #isAnnouncing = false;

  constructor(log: Log) {
    this.#log = log;
  }

  get catalogue(): Catalogue {
    for (const look of this.beforeRead) look();
    if (this.#catalogue) return this.#catalogue;
    this.#catalogue = new Catalogue([...this.#offers.values()], this.#overrides, this.#served, this.derived);
    for (const clash of this.#catalogue.clashes) if (!this.#clashes.has(clash)) this.#log.warn(clash);
    this.#clashes = new Set(this.#catalogue.clashes);
    return this.#catalogue;
  }

  /** The catalogue with the person's own lists, as far as they are in memory: see `load`. */
  catalogueFor(personId: string | null | undefined, base: Catalogue = this.catalogue): Catalogue {
    let catalogue = base;
    const offers = catalogue.personalOffers;
    for (let index = 0; personId && index < offers.length; index++) {
      const offer = offers[index] as Offer;
      const list = offer.origin.personal?.of(personId);
      if (list) catalogue = catalogue.with(offer, list);
    }
    return catalogue;
  }

  /**
   * Brings a person's lists into memory: all of them, or the one that `toolName` could be in. Never rejects, and returns
   * nothing if there is nothing to wait for.
   */
  load(personId: string | null | undefined, toolName?: string): Promise<unknown> | undefined {
    if (!personId) return undefined;
    const loading = this.catalogue.personalOffers.flatMap(({ origin }) =>
      toolName === undefined || mayBeOf(toolName, origin.name)
        ? (origin.personal?.load(personId, !toolName) ?? [])
        : [],
    );
    return loading.length > 0 ? Promise.all(loading) : undefined;
  }

  /** For an operator's commands: every tool that has been listed to anyone, under `draft` if one is given. */
  async everyonesCatalogue(draft?: Overrides): Promise<Catalogue> {
    await this.load(anyone);
    const drafted = draft && new Catalogue([...this.#offers.values()], draft, new Map(this.#served), this.derived);
    return this.catalogueFor(anyone, drafted);
  }

  /** The guards that fit nothing that a source has listed to anyone. They stay in force, as it may yet list more. */
  async unseenGuards(): Promise<OverrideProblem[]> {
    await this.load(anyone);
    const offers = [...this.#offers.values()].map((offer) => {
      const definitions = offer.origin.personal?.of(anyone);
      return definitions ? asLoaded({ ...offer, definitions }) : offer;
    });
    const known = new Set(this.catalogue.overrideProblems.map(({ message }) => message));
    return problemsOf(this.#overrides, offers).filter(({ message }) => !known.has(message));
  }

  /** Replaces all that a source of this kind and name offered before. */
  offer(origin: Origin, definitions: readonly Definition[], rank: number = 0, omitted?: readonly string[]): void {
    this.#offers.set(keyOf(origin), { origin, rank, definitions, omitted });
    // Our own tools hold their names from the start, so `add` can refuse a clash with them.
    for (const definition of origin.kind === "system" ? definitions : []) {
      for (const key of spellingsOf(definition)) this.#served.set(key, { name: definition.name, origin });
    }
    this.refresh();
  }

  /** Keeps a source's current guards until it is withdrawn or replaced, since the next config may have none for it. */
  retire(origin: Origin): void {
    const offer = this.#offers.get(keyOf(origin));
    if (!offer) return;
    const definitions = this.catalogue.outages.has(origin.name) ? [] : offer.definitions;
    this.#offers.set(keyOf(origin), { former: this.#overrides, ...offer, definitions });
  }

  /** Does nothing if another source has replaced it. */
  withdraw(origin: Origin): void {
    if (this.#offers.get(keyOf(origin))?.origin !== origin) return;
    this.#offers.delete(keyOf(origin));
    this.refresh();
  }

  /** Adds a hand-written definition. Throws on a problem that would be only a warning for a source's tool. */
  add(definition: Definition, from: string, env?: EnvScope): void {
    const claim = { name: definition.name, origin: { kind: "code", name: from, env }, definition } as const;
    const keys = spellingsOf(definition);
    for (const key of keys) {
      const holder = this.#handWritten.get(key);
      if (holder?.definition === definition) return;
      const rival = holder ?? formerHolder(this.#served.get(key), claim.origin);
      if (rival) throw new Error(clashMessage(claim, rival));
    }
    const issue = isTool(definition) ? listingError(schemasOf(definition)) : undefined;
    if (issue) throw new Error(`"${definition.name}" from ${from} is refused: ${issue}`);
    for (const key of keys) this.#handWritten.set(key, claim);
    this.offer(claim.origin, [definition]);
  }

  /** Removes a hand-written definition, or those of a name. Returns whether there was one. */
  remove(which: string | Definition): boolean {
    const claims = [...this.#handWritten].filter(([, { name, definition }]) => which === name || which === definition);
    for (const [key, { origin }] of claims) {
      this.#handWritten.delete(key);
      this.withdraw(origin);
    }
    return claims.length > 0;
  }

  setOverrides(overrides: Overrides): void {
    this.#overrides = overrides;
    this.refresh();
  }

  /** Checks overrides without applying them. `changing` names sources that are about to be replaced. */
  review(overrides: Overrides, changing: readonly string[] = []): OverrideProblem[] {
    const offers = [...this.#offers.values()].filter(({ origin }) => !changing.includes(origin.name));
    return problemsOf(overrides, offers);
  }

  /** Returns why an override would guard nothing, if so. */
  overrideFault(pattern: string, override: ToolOverride): string | undefined {
    const issues = this.review({ ...this.#overrides, rules: [], entries: compileOverrides({ [pattern]: override }) });
    return issues.find(({ kind }) => kind !== "idle")?.message;
  }

  /** Makes the next read rebuild the catalogue. Listeners are called once for each turn of the event loop. */
  refresh(): void {
    this.#catalogue = undefined;
    if (this.#isAnnouncing) return;
    this.#isAnnouncing = true;
    setImmediate(() => {
      this.#isAnnouncing = false;
      this.announce({ type: "changed" });
    });
  }

  announce(event: RegistryEvent): void {
    for (const listener of this.#listeners) listener(event);
  }

  /** Returns a function that unsubscribes. */
  subscribe(listener: (event: RegistryEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

/** Each hand-written definition is an offer of its own. */
function keyOf(origin: Origin): Origin | string {
  return origin.kind === "code" ? origin : `${origin.kind}:${origin.name}`;
}
