import { cpuPerRequest, type Load } from "../load.ts";
import { startGuardedGateway, startPeer } from "../peers.ts";
import { atMost, type Suite } from "../report.ts";

const lists: Suite = async ({ quick }) => {
  const list = { method: "tools/list", expect: "echo_999", connections: 4 } as const;
  const loads = {
    Toolkeep: { server: await startGuardedGateway(1000), ...list },
    tmcp: { server: await startPeer("tmcp", 1000), ...list },
    fastmcp: { server: await startPeer("fastmcp", 1000), ...list, era: "2025" },
    "SDK v2": { server: await startPeer("sdk", 1000), ...list },
  } satisfies Record<string, Load>;
  const { Toolkeep: own, ...peers } = await cpuPerRequest(loads, quick);
  return {
    title: "A list of 1,000 tools",
    method:
      "Server CPU for one `tools/list`, all in one page, with Toolkeep's surface set to `flat`, for a caller with a role, and ten rules on every tool.",
    rows: Object.entries({ Toolkeep: own, ...peers }).map(([server, µs]) => ({ server, µs, "× Toolkeep": µs / own })),
    targets: [atMost("Toolkeep, over the best peer", own / Math.min(...Object.values(peers)), 0.05)],
  };
};

export default lists;
