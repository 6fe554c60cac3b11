import { variableFields } from "../model/condition/cel.ts";
import { alwaysHolding, compileCondition } from "../model/condition/condition.ts";
import { isTool, type ToolDefinition } from "../model/definition.ts";
import { isPrompt, type PromptDefinition } from "../model/prompt.ts";
import type { ResourceDefinition } from "../model/resource.ts";
import type { Rule } from "../model/rule.ts";
import { type Definition, isNamespaced, type Origin } from "../model/source.ts";
import type { Tool } from "../model/tool.ts";
import { mayBeOf, portableName } from "./names.ts";
import {
  type Expected,
  misspeltGuards,
  type OverrideProblem,
  reviewOverrides,
  type SourceDefinitions,
} from "./override-review.ts";
import { type MergedOverride, type OverrideEntry, overrideFor } from "./overrides.ts";
import { asApp, type Prompt, type Readable, type Resource, readersOf } from "./readers.ts";
import { resolveTool } from "./resolve.ts";
import { asDenial, type RuleEntry, rulesFor, withRules } from "./rules.ts";

export interface Offer extends SourceDefinitions {
  /** Its place among the configured sources. */
  readonly rank: number;
  /** The guards of the config that it was loaded with, after a reload. */
  readonly former?: Pick<Overrides, "entries" | "rules">;
}

/** The config's `tool_overrides` and `policy.rules`, with what it expects to be on offer. */
export interface Overrides {
  readonly entries: readonly OverrideEntry[];
  readonly rules?: readonly RuleEntry[];
  readonly expected: Expected;
}

/** Checks overrides against these offers. A source that is being replaced counts as not loaded. */
export function problemsOf({ entries, rules = [], expected }: Overrides, offers: readonly Offer[]): OverrideProblem[] {
  const current = offers.filter(({ former }) => !former);
  return reviewOverrides(entries, rules, current, expected);
}

/** An override under an exact name replaces a tool's own guards, so each person's form of that tool must fit it. */
function problemsInList({ entries, rules = [], expected }: Overrides, offers: readonly Offer[]): OverrideProblem[] {
  const names = new Set(offers.flatMap(({ definitions }) => definitions.map(({ name }) => name)));
  const exact = entries.filter(({ pattern }) => names.has(pattern));
  const misspelt = offers.flatMap((offer) => misspeltGuards(entries, rules, offer));
  return [...reviewOverrides(exact, [], offers.map(asLoaded), expected), ...misspelt];
}

/** The offer as if it were all that its source lists to anyone. */
export function asLoaded(offer: Offer): Offer {
  return { ...offer, origin: { kind: offer.origin.kind, name: offer.origin.name } };
}

/** The lower wins a clash of names. Configured sources stand at 0, in the order of their `rank`. */
const precedence: Readonly<Record<string, number>> = { system: -3, code: -2, builtin: -1, routes: 1 };

/** The definition that has a name. */
export interface Claim {
  readonly name: string;
  readonly origin: Origin;
}

export type DerivedTools = (catalogue: Catalogue, spelling: string) => Tool | undefined;

/**
 * An immutable snapshot of all definitions, with name clashes resolved and overrides applied. A person's catalogue is
 * everyone's with their own lists laid over it, one source at a time.
 */
export class Catalogue {
  /** The catalogue that this one adds a person's list to. Its tools are the same objects here. */
  readonly base?: Catalogue;
  /** The tools that `base` lacks. */
  readonly ownTools: Tool[] = [];
  readonly tools: readonly Tool[];
  readonly resources: Resource[];
  readonly prompts: Prompt[];
  /** The sources that list different things to different people. */
  readonly personalOffers: readonly Offer[];
  /** For each of those whose list is not here, by name, the tool that stands for it. */
  readonly standIns: Map<string, Tool>;
  /** One sentence for each definition that lost its name. */
  readonly clashes: string[] = [];
  /** Every name that an override could match, of disabled tools too. */
  readonly names: string[];
  readonly overrideProblems: readonly OverrideProblem[];
  /** The sources that are out of service because a guard on them matches no tool, each with the reason. */
  readonly outages = new Map<string, string>();
  /** The fields of `caller` that the denying rules read. Absent when no rule denies anything. */
  callerFields?: readonly string[];
  readonly #bySpelling = new Map<string, Tool>();
  readonly #overrides: readonly OverrideEntry[];
  readonly #rules: readonly RuleEntry[];
  readonly #derived: DerivedTools;
  readonly #given: Overrides;
  readonly #served: Map<string, Claim>;
  readonly #taken = new Map<string, Claim>();
  readonly #overlays = new WeakMap<readonly Definition[], Catalogue>();

  /** `served` holds every name that was ever given out to everyone, and is added to. */
  constructor(
    offers: readonly Offer[],
    overrides: Overrides,
    served: Map<string, Claim>,
    derived: DerivedTools,
    base?: Catalogue,
  ) {
    this.base = base;
    this.#derived = derived;
    this.#served = served;
    this.#given = overrides;
    this.personalOffers = base?.personalOffers ?? offers.filter(({ origin }) => origin.personal);
    this.standIns = new Map(base?.standIns);
    this.callerFields = base?.callerFields;
    this.names = [...(base?.names ?? [])];
    this.resources = [...(base?.resources ?? [])];
    this.prompts = [...(base?.prompts ?? [])];
    this.overrideProblems = base
      ? [...base.overrideProblems, ...problemsInList(overrides, offers)]
      : problemsOf(overrides, offers);
    this.#overrides = overrides.entries.map((entry) => this.#failClosed(entry));
    this.#rules = (overrides.rules ?? []).map((rule) => this.#failRuleClosed(rule));
    for (const issue of this.overrideProblems) {
      const place = issue.rule ? `the rule ${issue.rule.name}` : "tool_overrides";
      for (const source of issue.kind === "source" ? issue.sources : [])
        this.outages.set(source, `It is out of service, because in ${place} ${issue.message}`);
    }
    const order = (offer: Offer): number => precedence[offer.origin.kind] ?? 0;
    for (const offer of offers.toSorted((a, b) => order(a) - order(b) || a.rank - b.rank)) {
      const { origin, definitions } = offer;
      if (base) this.standIns.delete(origin.name);
      for (const definition of definitions) {
        const claim = { name: definition.name, origin };
        const keys = spellingsOf(definition);
        const rival = keys.map((key) => this.#taken.get(key) ?? formerHolder(this.#claimOn(key), origin)).find(Boolean);
        if (rival) {
          if (!replacesRoute(rival.origin, origin)) this.clashes.push(clashMessage(claim, rival));
          continue;
        }
        for (const key of keys)
          for (const claims of base ? [this.#taken] : [this.#taken, served]) claims.set(key, claim);
        this.#add(definition, offer);
      }
    }
    this.tools = base ? [...base.tools.filter((tool) => this.lists(tool)), ...this.ownTools] : this.ownTools;
  }

  /** By dotted or portable name. */
  find(spelling: string): Tool | undefined {
    return this.#stored(spelling) ?? this.#derived(this, spelling);
  }

  /** Whether a tool of this catalogue, or of its base, is among `tools`. A stand-in that is not can still be called. */
  lists({ traits: { standsFor } }: Tool): boolean {
    return standsFor === undefined || this.standIns.has(standsFor);
  }

  /** The stand-in of the source that a name would belong to, in either spelling. */
  standInFor(spelling: string): Tool | undefined {
    const sources = [...this.standIns.keys()].filter((source) => mayBeOf(spelling, source));
    return this.standIns.get(sources.sort().at(-1) ?? "");
  }

  /** This catalogue with what one of `personalOffers` lists to a person. People with the same list get the same one. */
  with(offer: Offer, definitions: readonly Definition[]): Catalogue {
    let overlay = this.#overlays.get(definitions);
    if (!overlay) {
      overlay = new Catalogue([{ ...offer, definitions }], this.#given, this.#served, this.#derived, this);
      this.#overlays.set(definitions, overlay);
    }
    return overlay;
  }

  #stored(spelling: string): Tool | undefined {
    return this.#bySpelling.get(spelling) ?? (this.base ? this.base.#stored(spelling) : undefined);
  }

  #claimOn(key: string): Claim | undefined {
    return this.#taken.get(key) ?? (this.base ? this.base.#claimOn(key) : this.#served.get(key));
  }

  /** A condition or a destination that names no argument gates every call. */
  #failClosed(entry: OverrideEntry): OverrideEntry {
    const isBlind = this.overrideProblems.some(
      ({ kind, pattern, rule }) => kind === "condition" && !rule && pattern === entry.pattern,
    );
    if (!isBlind) return entry;
    const keys = { ...entry.keys, ...(entry.keys.hitlMode === "none" && { hitlMode: "suspend" as const }) };
    return { ...entry, keys, when: alwaysHolding(entry.when ?? compileCondition("true")) };
  }

  /** The same for a rule, which also applies to the tools that a pattern of it may be a typo for. */
  #failRuleClosed(rule: RuleEntry): RuleEntry {
    const problems = this.overrideProblems.filter((problem) => problem.rule === rule);
    const meant = problems.flatMap((problem) => (problem.kind === "unowned" ? problem.meant : []));
    const isBlind = problems.some(({ kind }) => kind === "condition");
    return {
      ...rule,
      matches: (name) => rule.matches(name) || meant.includes(name),
      when: isBlind && rule.when ? alwaysHolding(rule.when) : rule.when,
    };
  }

  /** A tool of a source that is being replaced also keeps the last config's rules. */
  #rulesFor(name: string, lostNames: readonly string[], former: Offer["former"]): Rule[] {
    const rules = rulesFor(name, lostNames, this.#rules);
    const gone = former?.rules?.filter((old) => !rules.some((rule) => rule.name === old.name)) ?? [];
    return [...rules, ...rulesFor(name, lostNames, gone)];
  }

  #noteCallerFields(rules: readonly Rule[]): void {
    for (const { when } of rules.filter(({ gate }) => !gate)) {
      const read = (when?.reads ?? []).flatMap(({ path: [variable, field] }) =>
        variable === "caller" ? (field ?? Object.keys(variableFields.caller)) : [],
      );
      this.callerFields = [...new Set([...(this.callerFields ?? []), ...read])];
    }
  }

  /** A tool also keeps the guards on names that it lost, those of the last config, and those that were misspelt for it. */
  #overrideFor(name: string, lostNames: readonly string[], former?: readonly OverrideEntry[]): MergedOverride {
    const inherit = (entries: readonly OverrideEntry[]): MergedOverride[] =>
      lostNames.map((lost) => overrideFor(lost, entries));
    const misspelt = this.overrideProblems
      .filter((issue) => issue.kind === "unowned" && !issue.rule && issue.meant.includes(name))
      .flatMap((issue) => this.#overrides.filter(({ pattern }) => pattern === issue.pattern));
    return overrideFor(name, this.#overrides, [
      ...inherit(this.#overrides),
      ...misspelt.map(({ keys, when }) => ({ ...keys, when })),
      ...(former ? [overrideFor(name, former, inherit(former))] : []),
    ]);
  }

  #add(definition: Definition, offer: Offer): void {
    if (isTool(definition)) {
      const tool = this.#resolve(definition, offer);
      if (!tool) return;
      if (!tool.traits.holdReason) this.ownTools.push(tool);
      if (tool.traits.standsFor) this.standIns.set(tool.traits.standsFor, tool);
      this.#bySpelling.set(tool.name, tool).set(tool.portableName, tool);
    } else if (isPrompt(definition)) this.prompts.push(...this.#readable(definition, offer));
    else this.resources.push(...this.#readable(definition, offer));
  }

  #readable<D extends ResourceDefinition | PromptDefinition>(definition: D, offer: Offer): Readable<D>[] {
    const readers = readersOf(definition);
    const [reader, completer] = [readers.reader, readers.completer].map((tool) =>
      this.#resolve(tool, offer, definition.name),
    );
    if (!reader || !completer) return [];
    const users = definition.traits?.page?.usedBy
      .flatMap((name) => this.#bySpelling.get(name) ?? [])
      .filter(({ origin }) => origin === offer.origin);
    return [{ definition, reader: asApp(reader, users), completer: asApp(completer, users) }];
  }

  /** A resource, a prompt or a stand-in takes only the tier, masks and `enabled` of an override on its name. No override or rule applies to a system tool. */
  #resolve(definition: ToolDefinition, { origin, former }: Offer, readableName?: string): Tool | undefined {
    const name = readableName ?? definition.name;
    this.names.push(name);
    const isFixed = origin.kind === "system" && definition.traits?.role !== "agent";
    const lostNames = definition.traits?.lostNames ?? [];
    const override = isFixed ? {} : this.#overrideFor(name, lostNames, former?.entries);
    if (override.enabled === false || (isNamespaced(origin) && this.outages.has(origin.name))) return undefined;
    const matched = isFixed ? [] : this.#rulesFor(name, lostNames, former);
    const isStandIn = definition.traits?.standsFor !== undefined;
    const rules = isStandIn
      ? matched.filter(deniesAnyArguments)
      : readableName === undefined
        ? matched
        : matched.map(asDenial);
    this.#noteCallerFields(rules);
    const { tier, masks } = override;
    const tool = resolveTool(definition, origin, readableName === undefined && !isStandIn ? override : { tier, masks });
    return withRules(tool, rules);
  }
}

function deniesAnyArguments({ gate, when }: Rule): boolean {
  return !gate && !when?.reads.some(({ path: [variable] }) => variable === "args");
}

/** The keys under which a definition claims its name. */
export function spellingsOf(definition: Definition): string[] {
  const names = [definition.name, portableName(definition.name)];
  if (isTool(definition)) return names;
  return isPrompt(definition) ? names.map((name) => `prompt:${name}`) : [`resource:${definition.uri}`];
}

/** The other source that served a name before, which bars this one. Hand-written tools count as one source. */
export function formerHolder(claim: Claim | undefined, origin: Origin): Claim | undefined {
  if (!claim || replacesRoute(origin, claim.origin)) return undefined;
  const isSame = claim.origin.kind === origin.kind && (origin.kind === "code" || claim.origin.name === origin.name);
  return isSame ? undefined : claim;
}

/** A hand-written tool takes the place of an app's route of the same name; that is no clash. */
function replacesRoute(winner: Origin, loser: Origin): boolean {
  return winner.kind === "code" && loser.kind === "routes";
}

export function clashMessage(later: Claim, earlier: Claim): string {
  const describe = ({ name, origin }: Claim): string => `"${name}" from ${origin.name}`;
  const spelling = later.name === earlier.name ? "" : `, as both are listed as "${portableName(later.name)}"`;
  return `${describe(later)} is refused: its name belongs to ${describe(earlier)}${spelling}. Rename one of them.`;
}
