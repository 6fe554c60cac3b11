import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdioTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttpTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";
import type { GatewayOptions } from "../../src/index.ts";
import { startGateway } from "./gateway.ts";

/** The official v2 client in each era, and the 1.x client. */
export const eras = ["2026", "2025", "1.x"] as const;
export type Era = (typeof eras)[number];

interface ClientOptions {
  era?: Era;
  capabilities?: object;
  extensions?: object[];
  /** Sets handlers before the client connects. */
  prepare?: (client) => void;
}

async function connected(transport, { era = "2026", capabilities = {}, prepare, extensions }: ClientOptions) {
  const info = { name: "test", version: "1.0.0" };
  const negotiation = era === "2026" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = new (era === "1.x" ? OldClient : Client)(info, { capabilities, extensions, ...negotiation });
  prepare?.(client);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

/** A real client over HTTP, which closes with the test. */
export function connect(mcpUrl: string, options: ClientOptions & { token?: string; headers?: object; fetch? } = {}) {
  const { era, token, fetch } = options;
  const headers = { ...(token && { authorization: `Bearer ${token}` }), ...options.headers };
  const Transport = era === "1.x" ? OldHttpTransport : StreamableHTTPClientTransport;
  return connected(new Transport(new URL(mcpUrl), { requestInit: { headers }, fetch }), options);
}

/** A real client of `node ...args`, such as `[cli, "mcp", "serve"]`, which closes with the test. */
export function connectStdio(args: string[], options: ClientOptions & { cwd?: string; env?: object } = {}) {
  const { era, cwd, env } = options;
  const Transport = era === "1.x" ? OldStdioTransport : StdioClientTransport;
  return connected(new Transport({ command: process.execPath, args, cwd, env, stderr: "ignore" }), options);
}

/** A gateway on a free port, with a `read_write` token. `connect` gives a client with that token unless told another. */
export async function serveGateway(options: GatewayOptions = {}) {
  const gateway = await startGateway(options);
  const { url, mcpUrl } = await gateway.listen({ port: 0 });
  const { token } = await gateway.tokens.create({ name: "tester", tier: "read_write" });
  return { gateway, url, mcpUrl, token, connect: (more = {}) => connect(mcpUrl, { token, ...more }) };
}

/** Calls a tool. Gives `{ ok, value }` or `{ ok, error }`: the first text block, parsed if it is JSON. `result` is all of it. */
export async function callTool(client, name: string, args: object = {}) {
  const result = await client.callTool({ name, arguments: args });
  let value = result.content[0]?.text;
  try {
    value = JSON.parse(value);
  } catch {
    // Plain text.
  }
  return result.isError ? { ok: false, error: value, result } : { ok: true, value, result };
}

export async function toolNames(client) {
  return (await client.listTools()).tools.map(({ name }) => name);
}
