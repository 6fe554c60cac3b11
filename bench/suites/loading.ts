import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, clientOf, codeOf } from "../client.ts";
import { publishedDocuments } from "../documents.ts";
import { driver } from "../load.ts";
import { afterSuite, cpuMicroseconds, scratch, startToolkeep } from "../processes.ts";
import { atMost, median, type Suite } from "../report.ts";

const maxStallMs = 250;
const base = { builtins: ["current_time"], mcp_provider: { surface: "search" }, rate_limit: { calls: 1e9, per_s: 60 } };

/** An API on loopback that answers every request with `{}`. */
async function startApi(): Promise<string> {
  const server = createServer((_, response) => response.setHeader("content-type", "application/json").end("{}"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterSuite(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function expectReply(client: Client, name: string, args: object, expected: string): Promise<void> {
  const reply = await client.call(name, JSON.stringify(args));
  if (codeOf(reply) !== "ok" || !reply.includes(expected)) throw new Error(`${name} answered ${reply.slice(0, 400)}`);
}

type Start = Record<"listed" | "called" | "searched" | "cpu", number>;

/** Milliseconds from the spawn to each of three answers, and of CPU time by the last. */
async function start(folder: string, tool: string, args: object, query: string): Promise<Start> {
  const server = await startToolkeep(folder);
  const began = performance.now() - server.startMs;
  const client = clientOf(server, 1);
  await (await driver({ server, method: "tools/list", expect: "search_tools", connections: 1 }))({ calls: 1 });
  const listed = performance.now() - began;
  await expectReply(client, tool, args, "result");
  const called = performance.now() - began;
  await expectReply(client, "search_tools", { query }, tool.slice(tool.indexOf("_") + 1));
  const figures = { listed, called, searched: performance.now() - began, cpu: cpuMicroseconds(server.pid) / 1000 };
  await client.close();
  await server.stop();
  return figures;
}

type Work = (client: Client) => Promise<void>;

/** The longest that a cheap call waited while `work` ran, of calls that follow one another. */
async function longestStall(folder: string, work: Work, warmUp?: Work): Promise<number> {
  const server = await startToolkeep(folder);
  const client = clientOf(server, 2);
  const ping = (): Promise<void> => expectReply(client, "current_time", {}, "result");
  for (let warming = 0; warming < 50; warming++) await ping();
  await warmUp?.(client);
  let [longest, isDone] = [0, false];
  async function watch(): Promise<void> {
    for (let calls = 0; !isDone && calls < 100_000; calls++) {
      const sent = performance.now();
      await ping();
      longest = Math.max(longest, performance.now() - sent);
      await sleep(2);
    }
  }
  const working = work(client).finally(() => {
    isDone = true;
  });
  await Promise.all([watch(), working]);
  await client.close();
  await server.stop();
  return longest;
}

function stallOfReload(document: string, config: string): Promise<number> {
  const folder = scratch({ "github.json": document, "toolkeep.yaml": JSON.stringify(base) });
  return longestStall(folder, async (client) => {
    writeFileSync(join(folder, "toolkeep.yaml"), config);
    for (let tries = 0; tries < 1200; tries++) {
      if (codeOf(await client.call("github_repos_get", '{"owner":"a","repo":"b"}')) === "ok") return;
      await sleep(100);
    }
    throw new Error("The reload gave no tools.");
  });
}

function stallOfPatterns(baseUrl: string): Promise<number> {
  const query = (name: string, pattern: string): object => ({ name, in: "query", schema: { type: "string", pattern } });
  // RE2 decides the first. The second has a look-ahead, so its check runs until it is given up.
  const slow = `${"a*".repeat(12)}b$`;
  const parameters = [query("plain", `^${slow}`), query("ahead", `^(?=${slow})`)];
  const folder = scratch({
    "api.json": JSON.stringify({ openapi: "3.0.3", paths: { "/": { get: { operationId: "find", parameters } } } }),
    "toolkeep.yaml": JSON.stringify({ ...base, apis: [{ name: "api", spec: "./api.json", base_url: baseUrl }] }),
  });
  const work: Work = async (client) => {
    for (let call = 0; call < 22; call++) {
      const [name, expected] = call < 20 ? ["plain", "INVALID_INPUT"] : ["ahead", "UPSTREAM_ERROR"];
      const code = codeOf(await client.call("api_find", JSON.stringify({ [name]: "a".repeat(200) })));
      if (code !== expected) throw new Error(`The slow pattern gave ${code}.`);
    }
  };
  // A tool's first call loads the validator, whatever its patterns are.
  return longestStall(folder, work, (client) => expectReply(client, "api_find", {}, "result"));
}

const loading: Suite = async ({ quick }) => {
  const github = readFileSync((await publishedDocuments()).github, "utf8");
  const baseUrl = await startApi();
  const config = JSON.stringify({ ...base, apis: [{ name: "github", spec: "./github.json", base_url: baseUrl }] });
  const runs: Record<"none" | "first" | "second", Start[]> = { none: [], first: [], second: [] };
  for (let run = 0; run < (quick ? 1 : 7); run++) {
    const empty = scratch({ "toolkeep.yaml": JSON.stringify(base) });
    runs.none.push(await start(empty, "current_time", {}, "the current time"));
    const folder = scratch({ "github.json": github, "toolkeep.yaml": config });
    for (const kind of [runs.first, runs.second])
      kind.push(await start(folder, "github_repos_get", { owner: "a", repo: "b" }, "get a repository"));
  }
  const figure = (kind: keyof typeof runs, key: keyof Start): number => median(runs[kind].map((run) => run[key]));
  const ratio = (key: keyof Start): number => figure("second", key) / figure("none", key);
  const labels = { none: "No API", first: "GitHub, first start", second: "GitHub, second start" } as const;
  return {
    title: "Loading an API",
    method:
      "From spawning `toolkeep serve` to its answers to a `tools/list`, then a call, then a search, which builds the index: the median of several interleaved starts. A stall is the longest wait of a cheap call, made over and over, while a reload adds GitHub's document with nothing cached, or while another call's argument meets a pattern that backtracks.",
    rows: (["none", "first", "second"] as const).map((kind) => ({
      start: labels[kind],
      "listed, ms": figure(kind, "listed"),
      "called, ms": figure(kind, "called"),
      "searched, ms": figure(kind, "searched"),
      "CPU, ms": figure(kind, "cpu"),
    })),
    targets: [
      atMost("A second start over a start with no API, to its list", ratio("listed"), 1.5, "×"),
      atMost("The same, to the end of a first call", ratio("called"), 1.5, "×"),
      atMost("The same, to the end of a first call and a first search", ratio("searched"), 1.5, "×"),
      atMost("Longest stall while the document converts", await stallOfReload(github, config), maxStallMs, " ms"),
      atMost("Longest stall beside a pathological pattern", await stallOfPatterns(baseUrl), maxStallMs, " ms"),
    ],
  };
};

export default loading;
