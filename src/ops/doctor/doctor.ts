import { fileKey } from "../../config/settings.ts";
import type { Host } from "../../features/feature.ts";
import { commandLine } from "../../lib/command-line.ts";
import { messageOf } from "../../lib/errors.ts";
import { describeProblem } from "../overrides.ts";
import { checkAgent } from "./agent.ts";
import { checkProxy, checkServerSandbox } from "./confinement.ts";
import { checkConnections } from "./connections.ts";
import { checkEmbeddings } from "./embeddings.ts";
import { counted, type Finding, fail, ok, warn } from "./finding.ts";
import { checkDatabases, checkKnowledge, checkSandbox, checkSkills, checkStore } from "./resources.ts";
import { risksIn } from "./risks.ts";
import { checkSignIn } from "./sign-in.ts";
import { checkSlack } from "./slack.ts";

type OpenGateway = (options: {
  config: string;
  log: { level: "silent" };
}) => Promise<Host & { close(): Promise<void> }>;

/** Starts everything that a config names, calls no tool, and says what it found. */
export async function examine(config: string, open: OpenGateway): Promise<Finding[]> {
  let host: Awaited<ReturnType<OpenGateway>>;
  try {
    host = await open({ config, log: { level: "silent" } });
  } catch (error) {
    return messageOf(error)
      .split("\n")
      .map((line) => fail("start-up", line));
  }
  try {
    const checks = [
      checkStore,
      checkSources,
      checkDatabases,
      checkKnowledge,
      checkSandbox,
      checkServerSandbox,
      checkProxy,
      checkSkills,
      checkAgent,
      checkEmbeddings,
      checkSignIn,
      checkSlack,
      checkConnections,
    ];
    const findings = [
      ok("config", `${config} is valid.`),
      ...(await Promise.all(checks.map((check) => check(host)))).flat(),
      ...risksIn(host.config),
    ];
    return findings.map((finding) => ({ ...finding, message: host.secrets.scrub(finding.message) }));
  } finally {
    await host.close();
  }
}

async function checkSources({ sources, registry, config }: Host): Promise<Finding[]> {
  await sources.started();
  const isUnset = (name: string): boolean => config.off.some((part) => part.name === name);
  const { tools, clashes, overrideProblems, outages } = registry.catalogue;
  const statuses = sources.statuses().filter(({ name }) => !isUnset(name) && !outages.has(name));
  const { rules } = config.settings.policy;
  const handWritten = tools.filter(({ origin }) => origin.kind === "code").length;
  return [
    ...(config.settings.tools.length > 0 ? [ok("tools", `The modules give ${counted(handWritten, "tool")}.`)] : []),
    ...statuses.map(({ kind, name, state, message, summary, tools: count }) => {
      if (state === "off") return ok(name, "It is turned off.");
      if (state === "ready")
        return (message ? warn : ok)(
          name,
          `${summary ? `It has per_user: ${summary}` : `It gives ${counted(count, "tool")}`}. ${message ?? ""}`.trim(),
        );
      const remedy =
        kind === "upstream" ? `\`${commandLine(`mcp test ${name}`)}\` shows more.` : "Correct its entry in the config.";
      return fail(name, `${message?.replace(/\.?$/, ".") ?? "It has not started."} ${remedy}`);
    }),
    ...config.off.map(({ section, name, message }) =>
      fail(name ?? fileKey(section), `It is off, as ${message}. Set that.`),
    ),
    ...(await registry.unseenGuards()).map((problem) =>
      (problem.kind === "source" && problem.meant.length > 0 ? fail : warn)(
        problem.rule ? "policy" : "overrides",
        `${describeProblem(config, problem)} That is by what people have been listed so far.`,
      ),
    ),
    ...clashes.map((clash) => warn("names", clash)),
    ...overrideProblems.map((problem) =>
      (problem.kind === "idle" ? warn : fail)(problem.rule ? "policy" : "overrides", describeProblem(config, problem)),
    ),
    ...(rules.length > 0 && !overrideProblems.some(({ rule }) => rule)
      ? [
          ok(
            "policy",
            `It has ${counted(rules.length, "rule")}, on ${counted(tools.filter((tool) => tool.rules).length, "tool")}.`,
          ),
        ]
      : []),
  ];
}
