import { cpuPerRequest, type Load } from "../load.ts";
import { echoCall, startMcpProxy, startProxyingGateway } from "../peers.ts";
import { atMost, type Suite } from "../report.ts";

function proxied(server: Load["server"], name: string): Load {
  return { server, ...echoCall(name, "message"), era: "2025" };
}

const proxy: Suite = async ({ quick }) => {
  const toolkeep = await startProxyingGateway();
  const loads = {
    "Toolkeep, a read": proxied(toolkeep, "trusted_echo"),
    "Toolkeep, a write": proxied(toolkeep, "untrusted_echo"),
    "mcp-proxy": proxied(await startMcpProxy(), "echo"),
  };
  const cost = await cpuPerRequest(loads, quick);
  const peer = cost["mcp-proxy"];
  return {
    title: "A hop to a stdio server",
    method:
      "The gateway's CPU for one call from a 2025 client to server-everything on stdio, with the guards and the method of [A call](#a-call). That server's own CPU is not counted.",
    rows: Object.entries(cost).map(([server, µs]) => ({ server, µs, "× mcp-proxy": µs / peer })),
    targets: [
      atMost("A read, over mcp-proxy's call", cost["Toolkeep, a read"] / peer, 1 / 6),
      atMost("A write, over mcp-proxy's call", cost["Toolkeep, a write"] / peer, 1 / 3),
    ],
  };
};

export default proxy;
