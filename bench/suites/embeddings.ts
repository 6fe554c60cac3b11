import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { coreOf, createGateway } from "../../src/gateway/gateway.ts";
import { sourceTool } from "../../src/model/definition.ts";
import { afterSuite, scratch } from "../processes.ts";
import { atMost, median, type Report, type SuiteOptions } from "../report.ts";

const toolCount = 10_000;
const dimensions = 1536;

export default async function embeddings({ quick }: SuiteOptions): Promise<Report> {
  const endpoint = await startEndpoint();
  const gateway = await createGateway({
    store: { url: join(scratch({}), "toolkeep.db") },
    embeddings: { baseUrl: endpoint.url, model: "bench", timeoutSeconds: 20 },
    onLog: () => {},
  });
  afterSuite(gateway.close);
  const tools = Array.from({ length: toolCount }, (_, n) =>
    sourceTool({ name: `api.op_${n}`, description: `Get record ${n}.`, run: () => n }, {}),
  );
  coreOf(gateway).registry.offer({ kind: "api", name: "api" }, tools);
  // The first search builds the index of words, which the search suite measures.
  await gateway.call("search_tools", { query: "record" });

  const filling = await watched(async () => {
    for (let tries = 0; endpoint.texts() <= toolCount; tries++) {
      if (tries === 3000) throw new Error("The tools were not embedded in five minutes.");
      await sleep(100);
    }
  });
  const times: number[] = [];
  const searching = await watched(async () => {
    for (let round = 0; round < (quick ? 20 : 200); round++) {
      const began = performance.now();
      const outcome = await gateway.call("search_tools", { query: `zorblat ${round}x` });
      times.push(performance.now() - began);
      if (!outcome.ok || (outcome.value as { tools: unknown[] }).tools.length !== 5)
        throw new Error("A search did not give five hits.");
    }
  });

  return {
    title: "Embeddings",
    method:
      "10,000 tools with vectors of 1,536 dimensions, from a loopback endpoint in the same process, into a SQLite store. " +
      "Every query is new, so a search includes its request to the endpoint. The delay is the event loop's, at the 99th percentile.",
    rows: [
      { What: "Embedding the tools", ms: filling.ms, "Delay of other calls, ms": filling.delayMs },
      { What: "A search, median", ms: median(times), "Delay of other calls, ms": searching.delayMs },
    ],
    targets: [atMost("The delay of other calls during searches", searching.delayMs, 10, " ms")],
  };
}

async function watched(work: () => Promise<void>): Promise<{ ms: number; delayMs: number }> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  const began = performance.now();
  delays.enable();
  await work();
  delays.disable();
  return { ms: performance.now() - began, delayMs: delays.percentile(99) / 1e6 };
}

/** It gives 101 fixed vectors in turn, serialised beforehand so that its own work hardly counts. */
async function startEndpoint(): Promise<{ url: string; texts(): number }> {
  const vectors = Array.from({ length: 101 }, (_, seed) =>
    JSON.stringify(Array.from({ length: dimensions }, (_, n) => Number(Math.sin((seed + 1) * n * n).toFixed(8)))),
  );
  let texts = 0;
  const server = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] };
    const data = input.map((_, index) => `{"index":${index},"embedding":${vectors[texts++ % vectors.length]}}`);
    response.writeHead(200, { "content-type": "application/json" }).end(`{"data":[${data}]}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterSuite(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, texts: () => texts };
}
