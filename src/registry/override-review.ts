import { braceChoices, isGlob, literalPrefix, mayBelongTo, nameMatcher } from "../lib/glob.ts";
import { misspeltNames } from "../lib/misspelt.ts";
import { didYouMean, nearest } from "../lib/suggest.ts";
import type { Condition } from "../model/condition/condition.ts";
import { isTool } from "../model/definition.ts";
import { plainPath } from "../model/destination.ts";
import { missingArgument } from "../model/schema/paths.ts";
import { childOf, isOpenObject, namesIn } from "../model/schema/walk.ts";
import { type Definition, isNamespaced, type Origin } from "../model/source.ts";
import { listingError } from "../model/tool.ts";
import { portableName } from "./names.ts";
import { type OverrideEntry, tightens } from "./overrides.ts";
import { schemasOf } from "./resolve.ts";
import type { RuleEntry } from "./rules.ts";

/** What the config names that may not have loaded yet. */
export interface Expected {
  /** APIs and MCP servers, whose tools are named `<source>.<tool>`. */
  readonly sources: readonly string[];
  /** Tools that exist but may be turned off, such as the built-ins. */
  readonly names: readonly string[];
}

export interface SourceDefinitions {
  readonly origin: Origin;
  readonly definitions: readonly Definition[];
  readonly omitted?: readonly string[];
}

/** An override or a rule, as far as the review reads it. */
interface Guard {
  readonly patterns: readonly string[];
  readonly isTightening: boolean;
  readonly when?: Condition;
  readonly destinations?: readonly string[];
  readonly rule?: RuleEntry;
}

/** An override or a rule that does not do what its author meant. */
export type OverrideProblem = { readonly pattern: string; readonly rule?: RuleEntry; readonly message: string } & (
  | { /** It matches nothing, and no guard is lost by that. */ readonly kind: "idle" }
  | {
      /** A guard that matches no tool of these loaded sources. */ readonly kind: "source";
      readonly sources: string[];
      readonly meant: string[];
    }
  | {
      /** A guard that no source can match. It may be a typo for `meant`. */ readonly kind: "unowned";
      readonly meant: string[];
    }
  | {
      /** Its `when` names an argument, a tool or a source that does not exist. */ readonly kind: "condition";
      readonly isCertain: boolean;
      /** It is one of `destinations` that names no argument. */
      readonly isDestination?: boolean;
    }
);

/** Finds the overrides and rules that match no tool, and the conditions that read no argument. */
export function reviewOverrides(
  entries: readonly OverrideEntry[],
  rules: readonly RuleEntry[],
  offers: readonly SourceDefinitions[],
  expected: Expected,
): OverrideProblem[] {
  const guards: Guard[] = [
    ...entries.map((entry) => ({
      patterns: [entry.pattern],
      isTightening: tightens(entry),
      when: entry.when,
      destinations: entry.keys.destinations,
    })),
    ...rules.map((rule) => ({ patterns: rule.patterns, isTightening: true, when: rule.when, rule })),
  ];
  if (guards.length === 0) return [];
  // The next person may be listed any tool, so a source with personal lists never counts as loaded.
  const personal = offers.flatMap(({ origin }) => (origin.personal ? origin.name : []));
  const all = offers.flatMap(({ origin, definitions }) => (origin.personal ? [] : definitions));
  const fixed = all.filter(takesNoOverride).map(({ name }) => name);
  const definitions = all.filter((definition) => !takesNoOverride(definition));
  const served = definitions.map(({ name }) => name);
  const unserved = [...offers.flatMap(({ omitted = [] }) => omitted), ...expected.names].filter(
    (name) => !served.includes(name),
  );
  const names = [...served, ...definitions.flatMap(({ traits }) => traits?.lostNames ?? []), ...unserved];
  const loaded = offers.flatMap(({ origin }) => (isNamespaced(origin) && !origin.personal ? origin.name : []));
  const loading = expected.sources.filter((source) => !loaded.includes(source));

  function unmatched({ isTightening, rule }: Guard, pattern: string, glob: string): OverrideProblem | undefined {
    if (loading.some((source) => mayBelongTo(glob, source))) return undefined;
    const meant = likelyMeant(glob, served);
    const hint = meant.length > 0 ? `; did you mean ${quoted(meant.slice(0, 3))}?` : ".";
    const message = fixed.some(nameMatcher([glob]))
      ? `"${glob}" matches only meta-tools or status tools, and those take no ${rule ? "rule" : "override"}.`
      : `"${glob}" matches no tool, so it guards nothing${hint}`;
    if (!isTightening || /^[*?[]/.test(glob)) return { kind: "idle", pattern, rule, message };
    const sources = loaded.filter((source) => mayBelongTo(glob, source));
    return sources.length > 0
      ? { kind: "source", pattern, rule, message, sources, meant }
      : { kind: "unowned", pattern, rule, message, meant };
  }

  /** Says which tool or source a condition names that does not exist. */
  function unknownName({ mentions }: Condition): string | undefined {
    const sources = [...offers.map(({ origin }) => origin.name), ...loading];
    for (const { field, literal } of mentions) {
      const known = field === "tool.name" ? names : sources;
      if (known.includes(literal) || loading.some((source) => literal.startsWith(`${source}.`))) continue;
      return `its condition compares ${field} with "${literal}", which no tool has${didYouMean(literal, known) || "."}`;
    }
    return undefined;
  }

  return guards.flatMap((guard): OverrideProblem[] => {
    const { patterns, when, rule } = guard;
    const issues = patterns.flatMap((pattern) => {
      const globs = names.some(nameMatcher([pattern])) ? braceChoices(pattern) : [pattern];
      return globs.flatMap((glob) => (names.some(nameMatcher([glob])) ? [] : (unmatched(guard, pattern, glob) ?? [])));
    });
    const matches = nameMatcher(patterns);
    // An argument that no shared tool has may be one of a person's tools.
    const mayMatchMore = personal.some((source) => patterns.some((pattern) => mayBelongTo(pattern, source)));
    const tools = mayMatchMore
      ? []
      : definitions.filter(({ name, traits }) => matches(name) || (rule && traits?.lostNames?.some(matches)));
    const [pattern = ""] = patterns;
    if (guard.destinations?.length === 0 && isGlob(pattern))
      issues.push({
        kind: "idle",
        pattern,
        message: "a glob only adds destinations, so [] takes none away; name the tool exactly.",
      });
    const ofCondition = when && (unknownArgument(when, tools) ?? unknownName(when));
    const message = ofCondition ?? unknownDestination(guard.destinations ?? [], tools);
    if (!message) return issues;
    const isCertain = !loading.some((source) => patterns.some((one) => mayBelongTo(one, source)));
    return [...issues, { kind: "condition", pattern, rule, message, isCertain, isDestination: !ofCondition }];
  });
}

/**
 * Finds the guards that miss a tool of one person's list by a slip of the keyboard. Another person may be listed the
 * name as it is spelt, so the source stays in service, and the guard also applies to that tool.
 */
export function misspeltGuards(
  entries: readonly OverrideEntry[],
  rules: readonly RuleEntry[],
  { origin, definitions }: SourceDefinitions,
): OverrideProblem[] {
  const names = definitions.map(({ name }) => name);
  const known = [...names, ...definitions.flatMap(({ traits }) => traits?.lostNames ?? [])];
  const prefix = `${origin.name}.`;
  const guards: { pattern: string; rule?: RuleEntry }[] = [
    ...entries.filter(tightens),
    ...rules.flatMap((rule) => rule.patterns.map((pattern) => ({ pattern, rule }))),
  ];
  return guards.flatMap(({ pattern, rule }): OverrideProblem[] => {
    const choices = braceChoices(pattern);
    const meant = (choices.length > 0 ? choices : [pattern])
      .filter((glob) => glob.startsWith(prefix) && !known.some(nameMatcher([glob])))
      .flatMap((glob) => misspeltNames(glob, names, prefix.length));
    const message = `"${pattern}" may be a typo for ${quoted(meant)}.`;
    return meant.length > 0 ? [{ kind: "unowned", pattern, rule, message, meant }] : [];
  });
}

function takesNoOverride({ traits }: Definition): boolean {
  return traits?.role === "meta" || traits?.role === "status";
}

/** The names that a pattern matches in portable form or ignoring case, or else those it may be a typo for. */
function likelyMeant(pattern: string, names: readonly string[]): string[] {
  const loosely = nameMatcher([pattern.toLowerCase().replace(/[.-]/g, "_")]);
  const respelt = names.filter((name) => loosely(portableName(name).toLowerCase().replaceAll("-", "_")));
  if (respelt.length > 0) return respelt;
  const prefix = literalPrefix(pattern);
  if (prefix === pattern) return nearest(pattern, names);
  const [stem] = prefix ? nearest(prefix, new Set(names.map((name) => name.slice(0, prefix.length)))) : [];
  return stem ? names.filter((name) => name.startsWith(stem)) : [];
}

/** Says which argument a condition reads that none of the tools has. */
function unknownArgument({ reads }: Condition, definitions: readonly Definition[]): string | undefined {
  const tools = definitions.filter(isTool);
  const schemaOf = (tool: (typeof tools)[number]): unknown =>
    listingError(schemasOf(tool)) ? {} : schemasOf(tool).input.inlined;
  const paths = reads.flatMap(({ path: [variable, ...path] }) => (variable === "args" ? [path] : []));
  for (const path of tools.length > 0 ? paths : []) {
    if (tools.some((tool) => missingStep(schemaOf(tool), path) === undefined)) continue;
    const known = tools.flatMap((tool) => missingStep(schemaOf(tool), path) ?? []);
    const [deepest] = known.toSorted((a, b) => b.depth - a.depth);
    const wrong = path.slice(0, (deepest?.depth ?? 0) + 1);
    const whose = tools.length === 1 ? `${tools[0]?.name} does not have` : "none of the matched tools has";
    const hint = didYouMean(wrong.at(-1) ?? "", new Set(known.flatMap(({ names }) => names)));
    return `its condition reads args.${wrong.join(".")}, which ${whose}${hint || "."}`;
  }
  return undefined;
}

/** Says which path of `destinations` none of the tools has. */
function unknownDestination(paths: readonly string[], definitions: readonly Definition[]): string | undefined {
  const tools = paths.length > 0 ? definitions.filter(isTool) : [];
  const schemas = tools.map(schemasOf).map((own) => (listingError(own) ? {} : own.input.inlined));
  for (const path of tools.length > 0 ? paths : []) {
    const missing = schemas.map((schema) => missingArgument(schema, plainPath(path)));
    if (!missing.every(Boolean)) continue;
    const whose = tools.length === 1 ? `${tools[0]?.name} does not have` : "none of the matched tools has";
    return `it names the argument ${path}, which ${whose}${missing.find((one) => one?.hint)?.hint ?? "."}`;
  }
  return undefined;
}

/** The first step of a path that a schema lacks, and the names that it has there. */
export function missingStep(root: unknown, path: readonly string[]): { depth: number; names: string[] } | undefined {
  let schema = root;
  for (const [depth, step] of path.entries()) {
    const names = namesIn(schema);
    if (step !== "*" && !names.includes(step)) return isOpenObject(schema) ? undefined : { depth, names };
    schema = childOf(schema, step === "*" ? 0 : step);
  }
  return undefined;
}

function quoted(names: readonly string[]): string {
  return names.map((name) => `"${name}"`).join(" or ");
}
