import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { afterSuite, cpuMicroseconds, type Server } from "./processes.ts";
import { median } from "./report.ts";

/** One kind of request, sent over and over. */
export interface Load {
  server: Pick<Server, "pid" | "url"> & { headers?: Record<string, string> };
  method: "tools/call" | "tools/list";
  params?: { name: string; arguments?: object };
  /** `2025` opens a session first, as those clients do. Default: 2026-07-28. */
  era?: "2025" | "2026";
  /** Every reply must hold this, so that a fast error is never counted as a call. */
  expect: string;
  /** Default 16. */
  connections?: number;
}

const clientInfo = { name: "bench", version: "1" };

/** Gives a function that sends requests until a count or a time is reached, and says how many it sent. */
export async function driver(load: Load): Promise<(until: { calls?: number; seconds?: number }) => Promise<number>> {
  const { server, method, era = "2026", expect, connections = 16 } = load;
  const { origin, pathname: path } = new URL(server.url);
  const pool = new Pool(origin, { connections, keepAliveTimeout: 1000, keepAliveMaxTimeout: 1000 });
  afterSuite(() => pool.destroy());
  const headers: Record<string, string> = {
    ...server.headers,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": era === "2026" ? "2026-07-28" : "2025-11-25",
  };
  const post = (message: object): ReturnType<Pool["request"]> =>
    pool.request({ path, method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });

  let params: object = load.params ?? {};
  if (era === "2026") {
    Object.assign(headers, { "mcp-method": method }, load.params && { "mcp-name": load.params.name });
    const meta = { protocolVersion: "2026-07-28", clientInfo, clientCapabilities: {} };
    params = {
      ...params,
      _meta: Object.fromEntries(Object.entries(meta).map(([key, value]) => [`io.modelcontextprotocol/${key}`, value])),
    };
  } else {
    const reply = await post({
      id: 0,
      method: "initialize",
      params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo },
    });
    await reply.body.text();
    if (reply.headers["mcp-session-id"]) headers["mcp-session-id"] = String(reply.headers["mcp-session-id"]);
    await (await post({ method: "notifications/initialized" })).body.dump();
  }

  let id = 0;
  return async ({ calls = Number.POSITIVE_INFINITY, seconds = 600 }) => {
    const [first, deadline] = [id, performance.now() + seconds * 1000];
    const work = async (): Promise<void> => {
      while (id - first < calls && performance.now() < deadline) {
        const text = await (await post({ id: ++id, method, params })).body.text();
        if (!text.includes(expect) || text.includes('"isError":true'))
          throw new Error(`${server.url} answered ${text.slice(0, 400)}`);
      }
    };
    await Promise.all(Array.from({ length: connections }, work));
    return id - first;
  };
}

/**
 * The server's CPU for one request, in microseconds: the median of several rounds.
 * The loads take turns within each round, so a slow spell of the machine falls on all of them.
 */
export async function cpuPerRequest<Name extends string>(
  loads: Record<Name, Load>,
  quick: boolean,
): Promise<Record<Name, number>> {
  const [rounds, seconds] = quick ? [3, 0.7] : [5, 1.5];
  const entries = Object.entries<Load>(loads);
  const runs = await Promise.all(
    entries.map(async ([name, load]) => ({ name, load, send: await driver(load), costs: [] as number[] })),
  );
  for (const { send } of runs) await send({ seconds: 2 * seconds });
  for (let round = 0; round < rounds; round++) {
    for (const { load, send, costs } of runs) {
      // V8 drops the compiled code of a server that has sat idle through the others' turns.
      await send({ seconds: seconds / 2 });
      const before = cpuMicroseconds(load.server.pid);
      const count = await send({ seconds });
      // What a server put off, such as its batched audit rows, is part of the cost.
      await sleep(250);
      costs.push((cpuMicroseconds(load.server.pid) - before) / count);
    }
  }
  return Object.fromEntries(runs.map(({ name, costs }) => [name, median(costs)])) as Record<Name, number>;
}
