import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { openCore } from "../../src/gateway/core.ts";
import { libraryActor } from "../../src/store/events.ts";
import { callHeaders } from "../client.ts";
import { afterSuite, cli, cpuMicroseconds, memoryMegabytes, type Server, scratch, startServer } from "../processes.ts";
import { atMost, median, type Suite } from "../report.ts";

const connections = 16;
const document = JSON.stringify({
  openapi: "3.0.0",
  info: { title: "API", version: "1" },
  paths: { "/user": { get: { operationId: "whoami", responses: { 200: { description: "The caller" } } } } },
});
const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

/** An API that names the user whose key it is sent. */
async function startApi(): Promise<string> {
  const server = createServer(({ headers }, response) => {
    const user = headers.authorization?.split("-").at(-1);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ user: `<${user}>` }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  afterSuite(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The same API twice, as `shared` and as `own`, and people who each have a token and an account. */
async function project(url: string, people: number): Promise<{ folder: string; tokens: string[] }> {
  const api = { spec: "./api.json", base_url: url };
  const apis = [
    { ...api, name: "shared", headers: { Authorization: "Bearer the-one-key-of-all" } },
    { ...api, name: "own", per_user: { fields: { token: {} } } },
  ];
  const config = { apis, rate_limit: { calls: 1e9 }, roles: { staff: { members: ["*@example.com"], tier: "read" } } };
  const folder = scratch({ "api.json": document, "toolkeep.yaml": JSON.stringify(config) });
  const core = await openCore({ config: join(folder, "toolkeep.yaml") });
  const tokens: string[] = [];
  for (let index = 0; index < people; index++) {
    const owner = `person${index}@example.com`;
    tokens.push((await core.tokens.create({ name: `agent${index}`, owner })).token);
    const values = { token: `a-personal-access-token-of-${index}` };
    await core.accounts.require("own").connect(await core.people.withEmail(owner), libraryActor, { values });
  }
  await core.close();
  return { folder, tokens };
}

/** Makes calls by each of `tokens` in turn, and checks whom the API took each caller for. */
async function callInTurn({ url }: Server, source: string, tokens: readonly string[], calls: number): Promise<void> {
  const pool = new Pool(new URL(url).origin, { connections });
  const name = `${source}_whoami`;
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, _meta } });
  let sent = 0;
  const work = async (): Promise<void> => {
    while (sent < calls) {
      const index = sent++ % tokens.length;
      const headers = callHeaders({ url, headers: { authorization: `Bearer ${tokens[index]}` } }, name);
      const text = await (await pool.request({ path: "/mcp", method: "POST", headers, body })).body.text();
      if (!text.includes(`<${source === "own" ? index : "all"}>`))
        throw new Error(`${url} answered ${text.slice(0, 400)}`);
    }
  };
  await Promise.all(Array.from({ length: connections }, work)).finally(() => pool.destroy());
}

const accounts: Suite = async ({ quick }) => {
  const [people, few, rounds] = quick ? [1000, 50, 3] : [5000, 50, 7];
  const url = await startApi();
  const [large, small] = [await project(url, people), await project(url, few)];
  const serve = (folder: string): Promise<Server> =>
    startServer((port) => [cli, "serve", "--port", String(port)], folder);

  async function megabytes({ folder, tokens }: typeof large, active: number): Promise<number> {
    const server = await serve(folder);
    await callInTurn(server, "own", tokens.slice(0, active), people);
    const { now } = memoryMegabytes(server.pid);
    await server.stop();
    return now;
  }
  const fewStored = await megabytes(small, few);
  const rows = [];
  for (const active of [few, people]) {
    const memory = await megabytes(large, active);
    const server = await serve(large.folder);
    const costs = { shared: [] as number[], own: [] as number[] };
    for (let round = -1; round < rounds; round++) {
      for (const source of ["shared", "own"] as const) {
        const before = cpuMicroseconds(server.pid);
        await callInTurn(server, source, large.tokens.slice(0, active), people);
        // What the server put off, such as noting when each account was used, is part of the cost.
        await sleep(1100);
        if (round >= 0) costs[source].push((cpuMicroseconds(server.pid) - before) / people);
      }
    }
    await server.stop();
    rows.push({ active, shared: median(costs.shared), own: median(costs.own), memory });
  }
  return {
    title: "Each person's own account",
    method:
      "The gateway's CPU for one REST call, with the same callers taking turns at one API under a shared key and under their own: the median of interleaved rounds. Memory is resident, in a new process, after one round.",
    rows: [
      { stored: few, active: few, MB: fewStored },
      ...rows.map(({ active, shared, own, memory }) => ({
        stored: people,
        active,
        MB: memory,
        "shared, µs": shared,
        "own, µs": own,
      })),
    ],
    targets: [
      ...rows.map(({ active, shared, own }) =>
        atMost(
          `A call with ${people} people connected and ${active} active, over one with a shared key`,
          own / shared,
          1.2,
          "×",
        ),
      ),
      atMost(
        `Memory with ${people} accounts stored, over ${few}, with ${few} active`,
        (rows[0]?.memory ?? 0) / fewStored,
        1.1,
        "×",
      ),
    ],
  };
};

export default accounts;
