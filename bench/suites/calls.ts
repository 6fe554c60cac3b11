import { startPostgres } from "../../test/support/postgres.ts";
import { cpuPerRequest, type Load } from "../load.ts";
import { startOAuthGateway } from "../oauth.ts";
import { echoCall, startGuardedGateway, startMcpProxy, startPeer, startProxyingGateway } from "../peers.ts";
import { afterSuite } from "../processes.ts";
import { atMost, type Suite } from "../report.ts";

const calls: Suite = async ({ quick }) => {
  const call = echoCall();
  const [toolkeep, tmcp] = [await startGuardedGateway(1), await startPeer("tmcp", 1)];
  const postgres = await startPostgres();
  afterSuite(postgres.stop);
  const replica = await startGuardedGateway(1, { store: { url: `${postgres.origin}/postgres`, key: "k".repeat(32) } });
  const proxying = await startProxyingGateway();
  const proxied = (server: Load["server"], name: string): Load => ({
    server,
    ...echoCall(name, "message"),
    era: "2025",
  });
  const loads = {
    "bare node:http": { server: await startPeer("bare", 1), ...call },
    "Toolkeep, a read": { server: toolkeep, ...call },
    "Toolkeep, a read, 2025 client": { server: toolkeep, ...call, era: "2025" },
    "Toolkeep, a read with an OAuth token": { server: await startOAuthGateway(), ...call },
    "Toolkeep, a read among 1,000 tools": { server: await startGuardedGateway(1000), ...call },
    "Toolkeep, a write": { server: toolkeep, ...echoCall("write") },
    "Toolkeep on PostgreSQL, a read": { server: replica, ...call },
    "Toolkeep on PostgreSQL, a write": { server: replica, ...echoCall("write") },
    tmcp: { server: tmcp, ...call },
    "tmcp, 2025 client": { server: tmcp, ...call, era: "2025" },
    "fastmcp, 2025 client": { server: await startPeer("fastmcp", 1), ...call, era: "2025" },
    "SDK v2": { server: await startPeer("sdk", 1), ...call },
    "Toolkeep, a proxied read": proxied(proxying, "trusted_echo"),
    "Toolkeep, a proxied write": proxied(proxying, "untrusted_echo"),
    "mcp-proxy": proxied(await startMcpProxy(), "echo"),
  } satisfies Record<string, Load>;
  const cost = await cpuPerRequest(loads, quick);
  const [bare, read] = [cost["bare node:http"], cost["Toolkeep, a read"]];
  const bestPeer = Math.min(cost.tmcp, cost["tmcp, 2025 client"], cost["fastmcp, 2025 client"], cost["SDK v2"]);
  return {
    title: "A call",
    method:
      "Server CPU for one call of an echo tool, at 16 connections: the mean over many short turns, which alternate between the servers. Toolkeep checks a token and its role, counts a rate limit, validates, evaluates ten rules, has destination control on and audits to SQLite; a write's row is synced before it runs. The peers have no guard. A proxied call goes from a 2025 client to server-everything on stdio. The CPU of that server, and of PostgreSQL, is not counted.",
    rows: Object.entries(cost).map(([server, µs]) => ({ server, µs, "× bare": µs / bare })),
    targets: [
      atMost("A read, over the SDK's call", read / cost["SDK v2"], 0.25),
      atMost("A read among 1,000 tools, over one among 2", cost["Toolkeep, a read among 1,000 tools"] / read, 1.2),
      atMost("An OAuth token's read, over a static token's", cost["Toolkeep, a read with an OAuth token"] / read, 1.1),
      atMost("A read, over bare node:http", read / bare, 2),
      atMost("A write, over bare node:http", cost["Toolkeep, a write"] / bare, 3.5),
      atMost("A read, over the fastest peer's call", read / bestPeer, 0.5),
      atMost("A write, over the fastest peer's call", cost["Toolkeep, a write"] / bestPeer, 1),
      atMost("A proxied read, over mcp-proxy's call", cost["Toolkeep, a proxied read"] / cost["mcp-proxy"], 1 / 6),
      atMost("A proxied write, over mcp-proxy's call", cost["Toolkeep, a proxied write"] / cost["mcp-proxy"], 1 / 3),
    ],
  };
};

export default calls;
