import { chosenBuiltins } from "../config/builtin-names.ts";
import type { Config } from "../config/load.ts";
import { mayBelongTo, nameMatcher } from "../lib/glob.ts";
import { didYouMean } from "../lib/suggest.ts";
import { overridesOf } from "./overrides.ts";

/**
 * A sentence for each entry of an allow-list that can match no tool of the config. No source is started and no module
 * is run, so a source may have any name under its own, and a module or a skill any name at all.
 */
export function idleEntries(config: Config, patterns: readonly string[]): string[] {
  const { builtins, agent, tools, skills } = config.settings;
  const { sources } = overridesOf(config).expected;
  const names = [...chosenBuiltins(builtins).map(({ name }) => name), ...(agent ? [`agent.${agent.name}`] : [])];
  const hasOtherNames = tools.length > 0 || skills !== undefined;
  return patterns.flatMap((pattern) => {
    if (names.some(nameMatcher([pattern])) || sources.some((source) => mayBelongTo(pattern, source))) return [];
    // Clients show `gitea.org_get` as `gitea_org_get`.
    const source = sources.find((each) => `${pattern}_`.startsWith(`${each}_`));
    if (!source && hasOtherNames) return [];
    const tail = source ? pattern.slice(source.length + 1) : pattern.replace(/^[^.]*\.?/, "");
    const underEach = (source ? [source] : sources).map((each) => `${each}.${tail || "*"}`);
    const hint = didYouMean(pattern, [...underEach, ...names]) || ".";
    return `${JSON.stringify(pattern)} in the allow-list matches no tool of the config's sources${hint}`;
  });
}
