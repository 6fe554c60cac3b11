import { builtinGroups } from "../config/builtin-names.ts";
import { ConfigError } from "../config/file.ts";
import type { Config } from "../config/load.ts";
import type { Log } from "../lib/log.ts";
import { isNamespaced } from "../model/source.ts";
import type { Overrides } from "../registry/catalogue.ts";
import type { OverrideProblem } from "../registry/override-review.ts";
import { compileOverrides } from "../registry/overrides.ts";
import type { Registry } from "../registry/registry.ts";
import { compileRules } from "../registry/rules.ts";
import { sourcesIn } from "../sources/types.ts";

/** A config's overrides and rules, with the sources and tools that they may name before those are served. */
export function overridesOf({ settings, off }: Config): Overrides {
  const offSources = off.flatMap(({ section, name }) => (section === "agent" ? section : (name ?? [])));
  return {
    entries: compileOverrides(settings.toolOverrides),
    rules: compileRules(settings.policy.rules),
    expected: {
      sources: [
        ...sourcesIn(settings)
          .filter(isNamespaced)
          .map(({ name }) => name),
        ...offSources,
      ],
      names: [...Object.values(builtinGroups).flat(), ...(settings.agent ? [`agent.${settings.agent.name}`] : [])],
    },
  };
}

/** A problem as one line that begins with its place in the config. */
export function describeProblem(config: Config, problem: OverrideProblem): string {
  const { kind, pattern, rule, message } = problem;
  const entry = rule ? ["policy", "rules", rule.index] : ["toolOverrides", pattern];
  const key =
    kind === "condition"
      ? [problem.isDestination ? "destinations" : "when"]
      : rule
        ? ["tools", rule.patterns.indexOf(pattern)]
        : [];
  return `${config.locate([...entry, ...key])}: ${message}`;
}

/**
 * Throws for the problems that keep a config from being used. Where code may still register tools, a guard that
 * matches none is not yet known to be wrong: the catalogue applies it to the tools that it may be a typo for.
 */
export function refuseProblems(config: Config, problems: readonly OverrideProblem[], mayRegisterLater: boolean): void {
  const fatal = problems.filter((problem) =>
    problem.kind === "condition" ? problem.isCertain : problem.kind === "unowned" && !mayRegisterLater,
  );
  if (fatal.length > 0) throw new ConfigError(fatal.map((problem) => describeProblem(config, problem)).join("\n"));
}

/** Returns a function that logs each problem of the overrides in force, once for as long as it lasts. */
export function problemReporter(registry: Registry, config: () => Config, log: Log): () => void {
  let reported: readonly string[] = [];
  return () => {
    const { toolOverrides, policy } = config().settings;
    if (Object.keys(toolOverrides).length + policy.rules.length === 0) return;
    const lines = registry.catalogue.overrideProblems.map((problem) => {
      const line = `${describeProblem(config(), problem)}${consequenceOf(problem)}`;
      if (!reported.includes(line)) log[problem.kind === "idle" ? "warn" : "error"](line);
      return line;
    });
    reported = lines;
  };
}

function consequenceOf(problem: OverrideProblem): string {
  if (problem.kind === "source") return ` Until that is corrected, ${problem.sources.join(" and ")} is out of service.`;
  if (problem.kind === "condition")
    return ` Until that is corrected, every matched call ${problem.rule && !problem.rule.gate ? "is denied" : "needs approval"}.`;
  return problem.kind === "unowned" && problem.meant.length > 0 ? " Until it matches, its guards apply to those." : "";
}
