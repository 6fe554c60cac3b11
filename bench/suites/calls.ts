import { cpuPerRequest, type Load } from "../load.ts";
import { echoCall, startGuardedGateway, startPeer } from "../peers.ts";
import { atMost, type Suite } from "../report.ts";

const calls: Suite = async ({ quick }) => {
  const call = echoCall();
  const [toolkeep, tmcp] = [await startGuardedGateway(1), await startPeer("tmcp", 1)];
  const loads = {
    "bare node:http": { server: await startPeer("bare", 1), ...call },
    "Toolkeep, a read": { server: toolkeep, ...call },
    "Toolkeep, a read, 2025 client": { server: toolkeep, ...call, era: "2025" },
    "Toolkeep, a write": { server: toolkeep, ...echoCall("write") },
    tmcp: { server: tmcp, ...call },
    "tmcp, 2025 client": { server: tmcp, ...call, era: "2025" },
    "fastmcp, 2025 client": { server: await startPeer("fastmcp", 1), ...call, era: "2025" },
    "SDK v2": { server: await startPeer("sdk", 1), ...call },
  } satisfies Record<string, Load>;
  const cost = await cpuPerRequest(loads, quick);
  const [bare, read, write] = [cost["bare node:http"], cost["Toolkeep, a read"], cost["Toolkeep, a write"]];
  const bestPeer = Math.min(cost.tmcp, cost["tmcp, 2025 client"], cost["fastmcp, 2025 client"], cost["SDK v2"]);
  return {
    title: "A call",
    method:
      "Server CPU for one call of an echo tool, at 16 connections: the mean over many short turns, which alternate between the servers. Toolkeep checks a token and its role, counts a rate limit, validates, evaluates ten rules, has destination control on and audits to SQLite; a write's row is synced before it runs. The peers have no guard.",
    rows: Object.entries(cost).map(([server, µs]) => ({ server, µs, "× bare": µs / bare })),
    targets: [
      atMost("A read, over bare node:http", read / bare, 2),
      atMost("A write, over bare node:http", write / bare, 3.5),
      atMost("A read, over the SDK's call", read / cost["SDK v2"], 0.25),
      atMost("A read, over the fastest peer's call", read / bestPeer, 0.5),
      atMost("A write, over the fastest peer's call", write / bestPeer, 1),
    ],
  };
};

export default calls;
