import { missingKey } from "../../config/sections/agent.ts";
import { toolNameOf } from "../../features/agent/tools.ts";
import type { Host } from "../../features/feature.ts";
import { mayBelongTo, nameMatcher } from "../../lib/glob.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

/** Checks the agent's settings, without calling the model. */
export async function checkAgent({ settings, sources, registry, pipeline }: Host): Promise<Finding[]> {
  const { agent, auth } = settings();
  if (!agent) return [];
  await sources.started();
  const catalogue = await registry.everyonesCatalogue();
  const name = toolNameOf(agent);
  const problem = missingKey(agent);
  const findings = [
    problem ? fail("agent", problem) : ok("agent", `${name} is set up for ${agent.model}, which was not asked.`),
  ];
  const mayMatch = (pattern: string): boolean =>
    catalogue.names.some(nameMatcher([pattern])) ||
    [...catalogue.standIns.keys()].some((source) => mayBelongTo(pattern, source));
  for (const pattern of agent.tools.filter((each) => !mayMatch(each))) {
    findings.push(
      warn("agent", `"${pattern}" in agent.tools matches no tool${didYouMean(pattern, catalogue.names) || "."}`),
    );
  }
  const tool = catalogue.find(name);
  const tier = auth.unauthenticatedTier;
  if (tool && tier !== "none" && pipeline.view({ id: "", kind: "anonymous", tier }, "mcp").allows(tool)) {
    const remedy = `Give ${name} a higher tier in tool_overrides, or set auth.unauthenticated_tier to none.`;
    findings.push(warn("agent", `Callers without a token can run it, on your model's account. ${remedy}`));
  }
  return findings;
}
