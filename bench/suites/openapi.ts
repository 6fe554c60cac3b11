import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { publishedDocuments } from "../documents.ts";
import { driver } from "../load.ts";
import { memoryMegabytes, scratch, startToolkeep } from "../processes.ts";
import { atLeast, atMost, median, type Suite } from "../report.ts";

type Paths = Record<string, Record<string, { operationId?: string }>>;

/** No operation is called. The base URL is on loopback all the same. */
function project(document: string, surface: string): string {
  const apis = [{ name: "github", spec: "./github.json", base_url: "http://127.0.0.1:9" }];
  return scratch({ "github.json": document, "toolkeep.yaml": JSON.stringify({ apis, mcp_provider: { surface } }) });
}

function tenfold(document: string): string {
  const root: { paths: Paths } = JSON.parse(document);
  const copies = Array.from({ length: 10 }, (_, copy) =>
    Object.entries(root.paths).map(([path, item]) => {
      const operations = Object.entries(item).map(([method, one]) => [
        method,
        one.operationId ? { ...one, operationId: `${one.operationId}/${copy}` } : one,
      ]);
      return [`/${copy}${path}`, Object.fromEntries(operations)];
    }),
  );
  return JSON.stringify({ ...root, paths: Object.fromEntries(copies.flat()) }, null, 1);
}

async function firstAnswer(folder: string, expect: string): Promise<{ ms: number; mb: number }> {
  rmSync(join(folder, ".toolkeep/cache"), { recursive: true, force: true });
  const server = await startToolkeep(folder);
  const began = performance.now();
  await (await driver({ server, method: "tools/list", expect, connections: 1 }))({ calls: 1 });
  const run = { ms: server.startMs + performance.now() - began, mb: memoryMegabytes(server.pid).peak };
  await server.stop();
  return run;
}

/** How many operations the official clients accept in a flat list: the fewest of v2 in each era and 1.x. */
async function accepted(folder: string): Promise<number> {
  const { url, headers, stop } = await startToolkeep(folder);
  const [info, address, options] = [{ name: "bench", version: "1" }, new URL(url), { requestInit: { headers } }];
  const [modern, legacy] = [
    new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    new Client(info),
  ];
  const old = new OldClient(info);
  for (const client of [modern, legacy]) await client.connect(new StreamableHTTPClientTransport(address, options));
  await old.connect(new OldTransport(address, options));
  const counts: number[] = [];
  for (const client of [modern, legacy, old]) {
    counts.push((await client.listTools()).tools.filter(({ name }) => name.startsWith("github_")).length);
    await client.close();
  }
  await stop();
  return Math.min(...counts);
}

const openapi: Suite = async ({ quick }) => {
  const github = readFileSync((await publishedDocuments()).github, "utf8");
  const larger = tenfold(github);
  const cases = [
    { document: "GitHub", surface: "auto", folder: project(github, "auto"), expect: "search_tools" },
    { document: "GitHub", surface: "flat", folder: project(github, "flat"), expect: "github_repos_get" },
    { document: "GitHub × 10", surface: "flat", folder: project(larger, "flat"), expect: "github_repos_get_9" },
  ].map((one) => ({ ...one, runs: [] as { ms: number; mb: number }[] }));
  for (let run = 0; run < (quick ? 1 : 5); run++) {
    for (const { folder, expect, runs } of cases) runs.push(await firstAnswer(folder, expect));
  }
  const figures = cases.map(({ runs }) => ({
    ms: median(runs.map(({ ms }) => ms)),
    mb: median(runs.map(({ mb }) => mb)),
  }));
  const [auto, flat, large] = figures;
  if (!auto || !flat || !large) throw new Error("A case was not measured.");
  return {
    title: "A large API",
    method:
      "From spawning `toolkeep serve` on GitHub's document to the end of its first `tools/list`: the median of several interleaved starts, with nothing cached. The larger document has each of its paths ten times.",
    rows: cases.map(({ document, surface }, at) => ({
      document,
      surface,
      ms: figures[at]?.ms ?? 0,
      "peak resident MB": figures[at]?.mb ?? 0,
    })),
    targets: [
      atLeast("Operations that every official client accepts", await accepted(project(github, "flat")), 1234),
      atMost("Time, on either surface", Math.max(auto.ms, flat.ms), 3000, " ms"),
      atMost("Memory, on either surface", Math.max(auto.mb, flat.mb), 300, " MB"),
      atMost("Time for ten times the operations", large.ms / flat.ms, 10, "×"),
      atMost("Memory for ten times the operations", large.mb / flat.mb, 10, "×"),
    ],
  };
};

export default openapi;
