import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Readable } from "node:stream";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import type { OutputTail } from "./output-tail.ts";
import { ProcessGroup, type Program } from "./process-group.ts";
import { noSuchProgram } from "./program.ts";
import type { Confinement } from "./sandbox/confinement.ts";
import { sandboxProblem } from "./sandbox/probe.ts";
import { startSandboxed } from "./sandbox/start.ts";

/** Inherited in addition to the SDK's defaults. None holds a secret. */
const inherited = ["TMPDIR", "LANG", "LC_ALL", "TZ", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"];
const maxNestedGateways = 3;

/**
 * Starts a stdio server's process in a minimal environment and, where one works, a sandbox. Collects its stderr. Throws
 * if it cannot start.
 */
export async function launch(given: Program, confinement: Confinement, tail: OutputTail): Promise<ProcessGroup> {
  const { command, args, cwd, env } = given;
  if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
  const program = { command, args, cwd, env: { ...baseEnvironment(args), ...env } };
  const { lists, bubblewrap } = confinement;
  const problem = lists === false ? "it is turned off" : await sandboxProblem(bubblewrap);
  if (problem && lists) throw new Error(`it has \`sandbox\` settings, but no sandbox can start: ${problem}`);
  const group = await (problem ? startPlain(program) : startSandboxed(program, confinement));
  const { stderr } = group.leader;
  stderr.setEncoding("utf8").on("data", (text: string) => {
    tail.add(text);
    if (text.length > 8192) throttle(stderr, 2);
  });
  return group;
}

async function startPlain(program: Program): Promise<ProcessGroup> {
  const group = new ProcessGroup(program);
  await once(group.leader, "spawn").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? noSuchProgram(program.command) : error;
  });
  return group;
}

/** Stops reading for a while. The pipe then fills, and a process that floods it has to wait. */
export function throttle(stream: Readable, ms: number): void {
  stream.pause();
  setTimeout(() => stream.resume(), ms);
}

function baseEnvironment(args: readonly string[]): Record<string, string> {
  const base = getDefaultEnvironment();
  for (const name of inherited) if (process.env[name]) base[name] = process.env[name];
  // A gateway that names its own config as a server would otherwise start itself without end.
  const depth = Number(process.env.TOOLKEEP_DEPTH ?? 0);
  if (depth === 0 && !args.includes("serve")) return base;
  if (depth >= maxNestedGateways) throw new Error("gateways nest too deep; does a config name itself?");
  return { ...base, TOOLKEEP_DEPTH: String(depth + 1) };
}
