import { startPostgres } from "../../test/support/postgres.ts";
import { cpuPerRequest, type Load } from "../load.ts";
import { startOAuthGateway } from "../oauth.ts";
import { echoCall, startGuardedGateway } from "../peers.ts";
import { afterSuite } from "../processes.ts";
import { atMost, type Suite } from "../report.ts";

const setups: Suite = async ({ quick }) => {
  const call = echoCall();
  const postgres = await startPostgres();
  afterSuite(postgres.stop);
  const replica = await startGuardedGateway(1, { store: { url: `${postgres.origin}/postgres`, key: "k".repeat(32) } });
  const loads = {
    "A read": { server: await startGuardedGateway(1), ...call },
    "With an OAuth token": { server: await startOAuthGateway(), ...call },
    "Among 1,000 tools": { server: await startGuardedGateway(1000), ...call },
    "On PostgreSQL": { server: replica, ...call },
    "A write on PostgreSQL": { server: replica, ...echoCall("write") },
  } satisfies Record<string, Load>;
  const cost = await cpuPerRequest(loads, quick);
  const read = cost["A read"];
  return {
    title: "A call in other setups",
    method: "Server CPU, with the guards and the method of [A call](#a-call). PostgreSQL's own CPU is not counted.",
    rows: Object.entries(cost).map(([call, µs]) => ({ call, µs, "× a read": µs / read })),
    targets: [
      atMost("An OAuth token's read, over a static token's", cost["With an OAuth token"] / read, 1.1),
      atMost("A read among 1,000 tools, over one among 2", cost["Among 1,000 tools"] / read, 1.2),
    ],
  };
};

export default setups;
