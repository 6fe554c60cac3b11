import { ConfigError } from "../../config/file.ts";
import type { Config } from "../../config/load.ts";
import type { Host } from "../../features/feature.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import type { Registry } from "../../registry/registry.ts";
import { describeProblem, overridesOf } from "../overrides.ts";

/** Throws if a config's rules name a tool or an argument that does not exist, even where `serve` would go on without a source. */
export function refuseBadRules(config: Config, registry: Registry): void {
  const problems = registry.review(overridesOf(config)).filter(({ rule, kind }) => rule && kind !== "idle");
  if (problems.length > 0) throw new ConfigError(problems.map((one) => describeProblem(config, one)).join("\n"));
}

/** Every tool under a config's rules, once each source has tried to start. The gateway's own rules stay as they are. */
export async function catalogueUnder(config: Config, host: Host): Promise<Catalogue> {
  const { registry, sources } = host;
  await sources.started();
  refuseBadRules(config, registry);
  return registry.everyonesCatalogue(config === host.config ? undefined : overridesOf(config));
}
