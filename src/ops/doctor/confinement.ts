import type { Host } from "../../features/feature.ts";
import { sandboxProblem } from "../../isolation/launcher/sandbox/probe.ts";
import { type Finding, ok, warn } from "./finding.ts";

const exposure = "can read .env, the store and its key, and change the config";

/** A server that has `sandbox:` lists and no sandbox does not start, which the check of the sources reports. */
export async function checkServerSandbox({ settings }: Host): Promise<Finding[]> {
  const programs = settings().mcpServers.filter(({ enabled, command }) => enabled && command !== undefined);
  const unconfined = programs
    .filter(({ sandbox }) => sandbox === false)
    .map(({ name }) => warn(name, `It has sandbox: false, so it ${exposure}.`));
  const names = programs.filter(({ sandbox }) => sandbox === undefined).map(({ name }) => name);
  if (names.length === 0) return unconfined;
  const problem = await sandboxProblem(settings().sandbox.bubblewrap);
  const finding = problem
    ? warn("sandbox", `No sandbox can start (${problem}), so ${names.join(", ")} ${exposure}. See docs/sandbox.md.`)
    : ok("sandbox", `The gateway's own files are hidden from ${names.join(", ")}.`);
  return [finding, ...unconfined];
}

export async function checkProxy({ config: { proxy } }: Host): Promise<Finding[]> {
  if (!proxy) return [];
  const plain = proxy.http ? `HTTP through ${new URL(proxy.http).host}` : "HTTP directly";
  return [ok("proxy", `HTTPS goes through ${new URL(proxy.https).host}, and ${plain}.`)];
}
