import { variableFields } from "../model/condition/cel.ts";
import { alwaysHolding } from "../model/condition/condition.ts";
import { isTool, type ToolDefinition } from "../model/definition.ts";
import { isPrompt, type PromptDefinition } from "../model/prompt.ts";
import type { ResourceDefinition } from "../model/resource.ts";
import type { Rule } from "../model/rule.ts";
import { type Definition, isNamespaced, type Origin } from "../model/source.ts";
import type { Tool } from "../model/tool.ts";
import { portableName } from "./names.ts";
import { type Expected, type OverrideProblem, reviewOverrides, type SourceDefinitions } from "./override-review.ts";
import { type MergedOverride, type OverrideEntry, overrideFor } from "./overrides.ts";
import { type Prompt, type Readable, type Resource, readersOf } from "./readers.ts";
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

/** The lower wins a clash of names. Configured sources stand at 0, in the order of their `rank`. */
const precedence: Readonly<Record<string, number>> = { system: -3, code: -2, builtin: -1, routes: 1 };

/** The definition that has a name. */
export interface Claim {
  readonly name: string;
  readonly origin: Origin;
}

export type DerivedTools = (catalogue: Catalogue, spelling: string) => Tool | undefined;

/** An immutable snapshot of all definitions, with name clashes resolved and overrides applied. */
export class Catalogue {
  readonly tools: Tool[] = [];
  readonly resources: Resource[] = [];
  readonly prompts: Prompt[] = [];
  /** One sentence for each definition that lost its name. */
  readonly clashes: string[] = [];
  /** Every name that an override could match, of disabled tools too. */
  readonly names: string[] = [];
  readonly overrideProblems: readonly OverrideProblem[];
  /** The sources that are out of service because a guard on them matches no tool, each with the reason. */
  readonly outages = new Map<string, string>();
  /** The fields of `caller` that the denying rules read. Absent when no rule denies anything. */
  callerFields?: readonly string[];
  readonly #bySpelling = new Map<string, Tool>();
  readonly #overrides: readonly OverrideEntry[];
  readonly #rules: readonly RuleEntry[];
  readonly #derived: DerivedTools;

  /** `served` holds every name that was ever given out, and is added to. */
  constructor(offers: readonly Offer[], overrides: Overrides, served: Map<string, Claim>, derived: DerivedTools) {
    this.#derived = derived;
    this.overrideProblems = problemsOf(overrides, offers);
    this.#overrides = overrides.entries.map((entry) => this.#failClosed(entry));
    this.#rules = (overrides.rules ?? []).map((rule) => this.#failRuleClosed(rule));
    for (const issue of this.overrideProblems) {
      const place = issue.rule ? `the rule ${issue.rule.name}` : "tool_overrides";
      for (const source of issue.kind === "source" ? issue.sources : [])
        this.outages.set(source, `It is out of service, because in ${place} ${issue.message}`);
    }
    const taken = new Map<string, Claim>();
    const order = (offer: Offer): number => precedence[offer.origin.kind] ?? 0;
    for (const offer of offers.toSorted((a, b) => order(a) - order(b) || a.rank - b.rank)) {
      const { origin, definitions } = offer;
      for (const definition of definitions) {
        const claim = { name: definition.name, origin };
        const keys = spellingsOf(definition);
        const rival = keys.map((key) => taken.get(key) ?? formerHolder(served.get(key), origin)).find(Boolean);
        if (rival) {
          if (!replacesRoute(rival.origin, origin)) this.clashes.push(clashMessage(claim, rival));
          continue;
        }
        for (const key of keys) for (const claims of [taken, served]) claims.set(key, claim);
        this.#add(definition, offer);
      }
    }
  }

  /** By dotted or portable name. */
  find(spelling: string): Tool | undefined {
    return this.#bySpelling.get(spelling) ?? this.#derived(this, spelling);
  }

  /** A condition that reads no argument gates every call. */
  #failClosed(entry: OverrideEntry): OverrideEntry {
    const isBlind = this.overrideProblems.some(
      ({ kind, pattern, rule }) => kind === "condition" && !rule && pattern === entry.pattern,
    );
    return isBlind && entry.when ? { ...entry, when: alwaysHolding(entry.when) } : entry;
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
      if (!tool.traits.holdReason) this.tools.push(tool);
      this.#bySpelling.set(tool.name, tool).set(tool.portableName, tool);
    } else if (isPrompt(definition)) this.prompts.push(...this.#readable(definition, offer));
    else this.resources.push(...this.#readable(definition, offer));
  }

  #readable<D extends ResourceDefinition | PromptDefinition>(definition: D, offer: Offer): Readable<D>[] {
    const readers = readersOf(definition);
    const [reader, completer] = [readers.reader, readers.completer].map((tool) =>
      this.#resolve(tool, offer, definition.name),
    );
    return reader && completer ? [{ definition, reader, completer }] : [];
  }

  /** A resource or a prompt takes only the tier, masks and `enabled` of an override on its name. No override or rule applies to a system tool. */
  #resolve(definition: ToolDefinition, { origin, former }: Offer, readableName?: string): Tool | undefined {
    const name = readableName ?? definition.name;
    this.names.push(name);
    const isFixed = origin.kind === "system" && definition.traits?.role !== "agent";
    const lostNames = definition.traits?.lostNames ?? [];
    const override = isFixed ? {} : this.#overrideFor(name, lostNames, former?.entries);
    if (override.enabled === false || (isNamespaced(origin) && this.outages.has(origin.name))) return undefined;
    const matched = isFixed ? [] : this.#rulesFor(name, lostNames, former);
    const rules = readableName === undefined ? matched : matched.map(asDenial);
    this.#noteCallerFields(rules);
    const { tier, masks } = override;
    const tool = resolveTool(definition, origin, readableName === undefined ? override : { tier, masks });
    return withRules(tool, rules);
  }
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
