import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { roles, tenRules } from "./guards.ts";
import { installed, root, type Server, scratch, startServer, startToolkeep } from "./processes.ts";

const packages = [
  "tmcp@1.20.1",
  "@tmcp/transport-http@0.9.1",
  "@tmcp/adapter-zod@0.1.7",
  "@remix-run/node-fetch-server@1.1.0",
  "fastmcp@4.20.16",
  "mcp-proxy@6.7.19",
  "zod@4",
];

function peersFolder(): Promise<string> {
  return installed("peers", packages);
}

/** One of `servers/`, with this many echo tools, named `echo_0` and on. */
export async function startPeer(name: "bare" | "sdk" | "tmcp" | "fastmcp", tools: number): Promise<Server> {
  let script = join(root, "bench/servers", `${name}.js`);
  if (name === "tmcp" || name === "fastmcp") {
    const beside = join(await peersFolder(), `${name}.js`);
    copyFileSync(script, beside);
    script = beside;
  }
  return startServer((port) => [script, String(port), String(tools)]);
}

/** Toolkeep with the same echo tools and one more, `write`, and every guard on. */
export function startEchoGateway(tools: number, settings: object = {}): ReturnType<typeof startToolkeep> {
  return startToolkeep(echoProject(tools, settings));
}

/** The role and the ten rules with which calls are measured. Destination control is on by default. */
export const guarded = { roles, policy: { rules: tenRules(["echo_*", "write"]) } };

/** That gateway with those guards, and a caller in that role. */
export function startGuardedGateway(tools: number, settings: object = {}): ReturnType<typeof startToolkeep> {
  return startToolkeep(echoProject(tools, { ...guarded, ...settings }), "staff");
}

/** That gateway's folder. */
export function echoProject(tools: number, settings: object): string {
  const module = `import { tool } from "toolkeep";
import { z } from "zod";
const echo = (name, write) =>
  tool({ name, description: "Gives back its text.", input: z.object({ text: z.string() }), write, run: async ({ text }) => text });
export default [echo("write", true), Array.from({ length: ${tools} }, (_, n) => echo("echo_" + n, false))];`;
  const config = {
    tools: ["echo.ts"],
    mcp_provider: { surface: "flat" },
    rate_limit: { calls: 1e9, per_s: 60 },
    ...settings,
  };
  return scratch({ "toolkeep.yaml": JSON.stringify(config), "echo.ts": module });
}

const upstream = {
  command: process.execPath,
  args: [join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")],
};

/** Toolkeep in front of server-everything on stdio, twice: `trusted_echo` is a read, and `untrusted_echo` a write. */
export function startProxyingGateway(): ReturnType<typeof startToolkeep> {
  const servers = [
    { name: "trusted", ...upstream, trust_annotations: true },
    { name: "untrusted", ...upstream },
  ];
  const rules = tenRules(["trusted.echo", "untrusted.echo"], "message");
  return startGuardedGateway(0, { mcp_servers: servers, policy: { rules } });
}

/** mcp-proxy in front of the same server. */
export async function startMcpProxy(): Promise<Server> {
  const main = join(await peersFolder(), "node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs");
  const own = ["--host", "127.0.0.1", "--server", "stream"];
  return startServer((port) => [main, ...own, "--port", String(port), "--", upstream.command, ...upstream.args]);
}

const echoed = "hello, gateway";

export function echoCall(
  name: string = "echo_0",
  argument: string = "text",
): {
  method: "tools/call";
  params: { name: string; arguments: object };
  expect: string;
} {
  return { method: "tools/call", params: { name, arguments: { [argument]: echoed } }, expect: echoed };
}
