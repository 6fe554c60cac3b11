import { join } from "node:path";
import { cpuPerRequest, type Load } from "../load.ts";
import { startGuardedGateway, startPeer } from "../peers.ts";
import { root, type Server, scratch, startServer } from "../processes.ts";
import { atMost, type Suite } from "../report.ts";

/** A server that only sends the bytes of another's list. */
async function startCopyOf({ url, headers }: Load["server"]): Promise<Server> {
  const reply = await fetch(url, {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  const folder = scratch({ "list.json": await reply.text() });
  return startServer((port) => [join(root, "bench/servers/static.js"), String(port), join(folder, "list.json")]);
}

const lists: Suite = async ({ quick }) => {
  const list = { method: "tools/list", expect: "echo_999", connections: 4, takesGzip: true } as const;
  const toolkeep = await startGuardedGateway(1000);
  const loads = {
    "Toolkeep, gzip": { server: toolkeep, ...list },
    "bare node:http": { server: await startCopyOf(toolkeep), ...list },
    "Toolkeep, uncompressed": { server: toolkeep, ...list, takesGzip: false },
    tmcp: { server: await startPeer("tmcp", 1000), ...list },
    fastmcp: { server: await startPeer("fastmcp", 1000), ...list, era: "2025" },
    "SDK v2": { server: await startPeer("sdk", 1000), ...list },
  } satisfies Record<string, Load>;
  const cost = await cpuPerRequest(loads, quick);
  const bestPeer = Math.min(cost.tmcp, cost.fastmcp, cost["SDK v2"]);
  return {
    title: "A list of 1,000 tools",
    method:
      "Server CPU for one `tools/list`, all in one page, with Toolkeep's surface set to `flat`, for a caller with a role, and ten rules on every tool. The client accepts gzip, as the official SDK's does, and no peer compresses. These tools are alike, and so compress better than real ones; the client's work is not counted. The bare server only sends Toolkeep's uncompressed list from a buffer.",
    rows: Object.entries(cost).map(([server, µs]) => ({ server, µs, "× best peer": µs / bestPeer })),
    targets: [
      atMost("Toolkeep with gzip, over the best peer", cost["Toolkeep, gzip"] / bestPeer, 0.05),
      atMost("Toolkeep uncompressed, over the best peer", cost["Toolkeep, uncompressed"] / bestPeer, 0.05),
    ],
  };
};

export default lists;
