import picomatch from "picomatch";

export type NameMatcher = (name: string) => boolean;

/** Matches dotted names against names and globs. `*` crosses dots, and a leading `!` is no negation. */
export function nameMatcher(patterns: readonly string[]): NameMatcher {
  const exact = new Set(patterns);
  const globs = patterns.filter(isGlob);
  if (globs.length === 0) return (name) => exact.has(name);
  const expressions = globs.map((glob) => picomatch.makeRe(glob, { dot: true, nonegate: true, noextglob: true }));
  return (name) => exact.has(name) || (name !== "" && expressions.some((expression) => expression.test(name)));
}

const matchers = new WeakMap<readonly string[], NameMatcher>();

/** `nameMatcher`, compiled once for each list. */
export function matchesAny(patterns: readonly string[], name: string): boolean {
  let matches = matchers.get(patterns);
  if (!matches) {
    matches = nameMatcher(patterns);
    matchers.set(patterns, matches);
  }
  return matches(name);
}

export function isGlob(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}

/** What a pattern holds before its first wildcard. */
export function literalPrefix(pattern: string): string {
  return pattern.split(/[*?[{]/, 1)[0] ?? "";
}

/** The pattern once for each choice in its first `maxGroups` pairs of braces: `a.{b,c}` gives `a.b` and `a.c`. */
export function braceChoices(pattern: string, maxGroups?: number): string[] {
  return [...pattern.matchAll(/\{([^{}]*,[^{}]*)\}/g)]
    .slice(0, maxGroups)
    .flatMap(({ 0: group, 1: choices = "", index }) =>
      choices.split(",").map((choice) => pattern.slice(0, index) + choice + pattern.slice(index + group.length)),
    );
}

/** Whether a pattern could match a name that begins with `source` and a dot. */
export function mayBelongTo(pattern: string, source: string): boolean {
  const prefix = literalPrefix(pattern);
  if (prefix.startsWith(`${source}.`)) return true;
  if (!isGlob(pattern) || !`${source}.`.startsWith(prefix)) return false;
  const choices = braceChoices(pattern, 1);
  return pattern[prefix.length] !== "{" || choices.length === 0 || choices.some((one) => mayBelongTo(one, source));
}
