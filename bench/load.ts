import { setTimeout as sleep } from "node:timers/promises";
import { unzipSync } from "node:zlib";
import { type Dispatcher, Pool } from "undici";
import { afterSuite, cpuMicroseconds, type Server } from "./processes.ts";

/** One kind of request, sent over and over. */
export interface Load {
  server: Pick<Server, "pid" | "url"> & { headers?: Record<string, string> };
  method: "tools/call" | "tools/list";
  params?: { name: string; arguments?: object };
  /** `2025` opens a session first, as those clients do. Default: 2026-07-28. */
  era?: "2025" | "2026";
  /** Every reply must hold this, so that a fast error is never counted as a call. */
  expect: string;
  /** Accepts a compressed reply, as clients built on `fetch` or httpx do. */
  takesGzip?: boolean;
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
    ...(load.takesGzip && { "accept-encoding": "gzip, deflate" }),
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
        const text = await textOf(await post({ id: ++id, method, params }));
        if (!text.includes(expect) || text.includes('"isError":true'))
          throw new Error(`${server.url} answered ${text.slice(0, 400)}`);
      }
    };
    await Promise.all(Array.from({ length: connections }, work));
    return id - first;
  };
}

async function textOf({ headers, body }: Dispatcher.ResponseData): Promise<string> {
  return headers["content-encoding"] ? unzipSync(await body.bytes()).toString() : body.text();
}

/** What a server puts off, such as its batched audit rows, is part of the cost. */
const settleMs = 250;

/** A server that idled for 6 s costs a fifth more in its next turn, which would favour one with several loads. */
const maxRoundSeconds = 3;

/**
 * The server's CPU for one request, in microseconds: what it spent in many short turns and just after each.
 * The loads alternate, so a slow spell of the machine falls on all of them.
 * Work that a server does every few seconds is counted only if `turnSeconds` is longer than that.
 */
export async function cpuPerRequest<Name extends string>(
  loads: Record<Name, Load>,
  quick: boolean,
  turnSeconds: number = Math.min(0.4, maxRoundSeconds / Object.keys(loads).length),
): Promise<Record<Name, number>> {
  const [warmUpRounds, rounds] = quick ? [3, 6] : [Math.ceil(4 / turnSeconds), Math.max(10, 10 / turnSeconds)];
  const runs = await Promise.all(
    Object.entries<Load>(loads).map(async ([name, load]) => {
      return { name, pid: load.server.pid, send: await driver(load), cpu: 0, count: 0 };
    }),
  );
  const settling = new Map<number, Promise<void>>();
  for (let round = -warmUpRounds; round < rounds; round++) {
    for (const run of runs) {
      await settling.get(run.pid);
      const before = cpuMicroseconds(run.pid);
      const count = await run.send({ seconds: turnSeconds });
      const settled = sleep(settleMs).then(() => {
        if (round < 0) return;
        run.cpu += cpuMicroseconds(run.pid) - before;
        run.count += count;
      });
      settling.set(run.pid, settled);
    }
  }
  await Promise.all(settling.values());
  return Object.fromEntries(runs.map(({ name, cpu, count }) => [name, cpu / count])) as Record<Name, number>;
}
