import type { OperationRule } from "../../config/sections/apis.ts";
import { nameMatcher } from "../../lib/glob.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { textIn } from "./document/fields.ts";
import type { Operation } from "./document/operations.ts";
import type { Converted } from "./tools.ts";

export interface Rules {
  /** Only the operations that match one of these: a name or a glob, or `{ name, tag, method, path }`. */
  readonly include?: readonly OperationRule[];
  /** None of the operations that match one of these. */
  readonly exclude?: readonly OperationRule[];
}

type Test = (operation: Operation, names: readonly string[]) => boolean;

const standardMethod = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|QUERY|TRACE|\*.*)$/i;

/** Decides which operations become tools, and notices the rules that never matched. */
export class Selection {
  readonly #include?: Test[];
  readonly #exclude: Test[];
  /** The warning for each rule that has not matched yet. */
  readonly #unmatched = new Map<Test, string>();
  /** The parts of `exclude` that must match, and have not yet. */
  readonly #unmatchedExcludes = new Map<Test, OperationRule>();
  readonly #seen: { operation: Operation; names: readonly string[] }[] = [];

  constructor({ include, exclude = [] }: Rules) {
    this.#include = include?.map((rule) => this.#watch(rule, "include"));
    this.#exclude = exclude.map((rule) => this.#watch(rule, "exclude"));
    for (const guard of exclude.flatMap(guardsIn)) this.#unmatchedExcludes.set(testOf(guard), guard);
  }

  keeps(operation: Operation, names: readonly string[]): boolean {
    this.#seen.push({ operation, names });
    const spellings = [...names, textIn(operation.node.operationId)];
    for (const unmatched of [this.#unmatched, this.#unmatchedExcludes]) {
      for (const test of unmatched.keys()) if (test(operation, spellings)) unmatched.delete(test);
    }
    const matches = (test: Test): boolean => test(operation, spellings);
    return (this.#include?.some(matches) ?? true) && !this.#exclude.some(matches);
  }

  /**
   * Completes a conversion. It has no tools if there is `otherError`, or an `exclude` matches nothing, since a typo
   * would expose its target. `names` are those of all operations.
   */
  finish<Tool extends { name: string }>(
    converted: Converted<Tool>,
    names: readonly string[],
    otherError?: string,
  ): Converted<Tool> {
    const problem = this.#excludeError() ?? otherError;
    const tools = problem ? [] : converted.tools;
    const served = new Set(tools.map(({ name }) => name));
    const warnings = [...this.#unmatched.values(), ...converted.warnings];
    return { tools, skipped: converted.skipped, warnings, omitted: names.filter((name) => !served.has(name)), problem };
  }

  #excludeError(): string | undefined {
    const [guard] = this.#unmatchedExcludes.values();
    if (guard === undefined) return undefined;
    const { name, tag, path } = typeof guard === "string" ? { name: guard } : guard;
    const known = this.#seen.flatMap(({ operation, names }) => (name ? names : path ? operation.path : operation.tags));
    const written = String(name ?? path ?? tag ?? "");
    // A glob is compared with the beginnings of names.
    const stem = written.replace(/\*+$/, "");
    const candidates =
      stem === written
        ? known
        : known.map((one) => one.replace(new RegExp(`(?<=^.{${stem.length}}[^._/]*[._/]).+`), "*"));
    const hint = didYouMean(written, new Set(candidates.filter((one) => one !== written)), 3) || ".";
    return `exclude: ${JSON.stringify(guard)} matches no operation${hint} Correct or remove it.`;
  }

  #watch(rule: OperationRule, key: string): Test {
    const test = testOf(rule);
    this.#unmatched.set(test, `${key}: ${JSON.stringify(rule)} matches no operation`);
    return test;
  }
}

/** Splits a rule into the parts that must each match. A method alone, or a leading `*`, need not. */
function guardsIn(rule: OperationRule): OperationRule[] {
  if (typeof rule === "string") return rule.startsWith("*") ? [] : [rule];
  const parts = (["name", "tag", "path"] as const).flatMap((key) =>
    [rule[key] ?? []].flat().flatMap((pattern) => (pattern.startsWith("*") ? [] : [{ [key]: pattern }])),
  );
  const hasUnknownMethod = [rule.method ?? []].flat().some((method) => !standardMethod.test(method));
  return parts.length > 0 || hasUnknownMethod ? [...parts, rule] : [];
}

function testOf(rule: OperationRule): Test {
  const { name, tag, method, path } = typeof rule === "string" ? { name: rule } : rule;
  const [named, tagged, sent, placed] = [name, tag, method, path].map(matcher);
  return (operation, names) =>
    Boolean(named?.(names) && tagged?.(operation.tags) && sent?.([operation.method]) && placed?.([operation.path]));
}

/** Matches globs, ignoring case. `*` crosses slashes, and a path's braces are literal. */
function matcher(patterns: string | readonly string[] | undefined): (values: readonly string[]) => boolean {
  if (patterns === undefined) return () => true;
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replace(/\{([^{},]*)\}/g, ":$1")
      .replaceAll("/", "%");
  const matches = nameMatcher([patterns].flat().map(plain));
  return (values) => values.some((value) => value !== "" && matches(plain(value)));
}
