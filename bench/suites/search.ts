import { readFileSync } from "node:fs";
import MiniSearch from "minisearch";
import { parse } from "yaml";
import { coreOf, createGateway, type Gateway } from "../../src/gateway/gateway.ts";
import { isManaged } from "../../src/registry/records.ts";
import { publishedDocuments, suiteGitea } from "../documents.ts";
import { afterSuite } from "../processes.ts";
import { atLeast, atMost, median, percentile, type Report } from "../report.ts";

interface Trial {
  api: string;
  /** The place of the first right answer, from 1. Infinity when it is not in the top five. */
  ours: number;
  plain: number;
}

const requests: Record<string, Record<string, string>> = parse(
  readFileSync(new URL("../data/search-requests.yaml", import.meta.url), "utf8"),
);
const manyTools = 10_000;

export default async function search({ quick }: { quick: boolean }): Promise<Report> {
  const gitea = await suiteGitea();
  const documents = { gitea: gitea.spec, ...(await publishedDocuments()) };
  // No operation is ever called, but every API still points at this run's own server.
  const apis = Object.entries(documents).map(([name, spec]) => ({ name, spec, baseUrl: gitea.baseUrl }));
  const open = async (some: typeof apis): Promise<Gateway> => {
    const gateway = await createGateway({ apis: some, onLog: () => {} });
    afterSuite(gateway.close);
    await coreOf(gateway).sources.started();
    return gateway;
  };

  const trials: Trial[] = [];
  const gateways: Gateway[] = [];
  for (const api of apis) {
    gateways.push(await open([api]));
    trials.push(...(await trialsOn(gateways.at(-1) as Gateway, api.name)));
  }
  const times = await timesOver(await open([]), gateways, quick ? 1 : 5);

  return {
    title: "Search on our own requests",
    method:
      "Everyday requests, model-labelled, each against its own API. They were in view while the ranking was built, " +
      "so the shares catch regressions and do not carry over to other requests. " +
      "Plain MiniSearch has its default options and the same names and descriptions. " +
      `The time is of a whole search_tools call over ${manyTools.toLocaleString("en-US")} tools, copied from these APIs: ` +
      `${median(times.later).toFixed(1)} ms at the median, after a first search of ${times.first.toFixed(0)} ms that builds the index.`,
    rows: [
      ...apis.map(({ name }) =>
        rowOf(
          name,
          trials.filter(({ api }) => api === name),
        ),
      ),
      rowOf("all", trials),
    ],
    targets: [
      atLeast("The right tool is in the top five", share(trials, "ours", 5), 85, "%"),
      atMost("A search over 10,000 tools, 95th percentile", percentile(times.later, 95), 10, " ms"),
    ],
  };
}

async function namesFound(gateway: Gateway, query: string): Promise<string[]> {
  const outcome = await gateway.call("search_tools", { query });
  if (!outcome.ok) throw new Error(outcome.error.message);
  return (outcome.value as { tools: { name: string }[] }).tools.map(({ name }) => name);
}

async function trialsOn(gateway: Gateway, api: string): Promise<Trial[]> {
  const { catalogue } = coreOf(gateway).registry;
  const plain = new MiniSearch({ idField: "name", fields: ["name", "description"] });
  plain.addAll(catalogue.tools.filter(isManaged));
  const trials: Trial[] = [];
  for (const [query, operations] of Object.entries(requests[api] ?? {})) {
    const answers = operations.split(" ").map((operation) => `${api}.${operation}`);
    const missing = answers.find((name) => !catalogue.find(name));
    if (missing) throw new Error(`"${query}" is labelled with ${missing}, which is no tool.`);
    const place = (names: string[]): number =>
      names.slice(0, 5).findIndex((name) => answers.includes(name)) + 1 || Number.POSITIVE_INFINITY;
    trials.push({
      api,
      ours: place(await namesFound(gateway, query)),
      plain: place(plain.search(query).map(({ id }) => id)),
    });
  }
  return trials;
}

/** Fills a gateway with copies of the others' tools, and times every request on it. */
async function timesOver(
  gateway: Gateway,
  others: Gateway[],
  rounds: number,
): Promise<{ first: number; later: number[] }> {
  const tools = others.flatMap((other) => coreOf(other).registry.catalogue.tools.filter(isManaged));
  for (let copy = 0; copy * tools.length < manyTools; copy++) {
    const name = `copy${copy}`;
    const definitions = tools
      .slice(0, manyTools - copy * tools.length)
      .map(({ definition }) => ({ ...definition, name: `${name}.${definition.name}`.slice(0, 128) }));
    coreOf(gateway).registry.offer({ kind: "api", name }, definitions);
  }
  const count = coreOf(gateway).registry.catalogue.tools.filter(isManaged).length;
  if (count !== manyTools) throw new Error(`The catalogue has ${count} tools.`);
  const times: number[] = [];
  for (const query of Array(rounds).fill(Object.values(requests).flatMap(Object.keys)).flat()) {
    const began = performance.now();
    await namesFound(gateway, query);
    times.push(performance.now() - began);
  }
  return { first: times[0] ?? 0, later: times.slice(1) };
}

function share(trials: Trial[], who: "ours" | "plain", top: number): number {
  return (100 * trials.filter((trial) => trial[who] <= top).length) / trials.length;
}

function rowOf(name: string, trials: Trial[]): Report["rows"][number] {
  return {
    Requests: name,
    Count: trials.length,
    "Top five, %": share(trials, "ours", 5),
    "First, %": share(trials, "ours", 1),
    "MiniSearch top five, %": share(trials, "plain", 5),
    "MiniSearch first, %": share(trials, "plain", 1),
  };
}
