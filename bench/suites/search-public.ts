import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import { coreOf, createGateway, type GatewayOptions } from "../../src/gateway/gateway.ts";
import { tool } from "../../src/index.ts";
import type { Tool } from "../../src/model/tool.ts";
import { isManaged } from "../../src/registry/records.ts";
import { stopWords } from "../../src/registry/search/vocabulary.ts";
import { wordsOf } from "../../src/registry/search/words.ts";
import { afterSuite } from "../processes.ts";
import { atLeast, type Report, type SuiteOptions } from "../report.ts";

interface PublicSet {
  name: string;
  options: GatewayOptions;
  /** What the set calls a tool. */
  labelOf: (tool: Tool) => string;
  requests: { query: string; labels: string[] }[];
}

const title = "Search on other people's requests";

export default async function searchPublic({ data }: SuiteOptions): Promise<Report> {
  if (!data) return { title, method: "Skipped: give the public sets' folder with --data.", rows: [], targets: [] };
  const results = [];
  for (const set of setsIn(data)) results.push({ set, ...(await recallOn(set)) });
  return {
    title,
    method:
      "Recall is the share of a request's right tools that search_tools gives in its top five, averaged over requests. " +
      "MiniSearch has the same names and descriptions, with Porter's stemmer and stop words. " +
      "The sets are parts of RestBench (Song and others, 2023) and of ToolE (Huang and others, 2023), both under the MIT licence.",
    rows: results.map(({ set, ours, plain }) => ({
      Set: set.name,
      Requests: set.requests.length,
      "Toolkeep, %": ours,
      "MiniSearch, %": plain,
    })),
    targets: results.map(({ set, ours, plain }) =>
      atLeast(`${set.name}, above MiniSearch`, ours - plain, 5, " points"),
    ),
  };
}

function setsIn(folder: string): PublicSet[] {
  const [restBench, toolE] = ["restbench.json", "toole.json"].map((file) =>
    JSON.parse(readFileSync(join(folder, file), "utf8")),
  );
  const nameOf = (label: string): string => label.replace(/[^\w.-]/g, "_");
  const tools = Object.entries<string>(toolE.tools).map(([label, description]) =>
    tool({ name: nameOf(label), description, run: () => null }),
  );
  const toolESet = (name: string, requests): PublicSet => ({
    name: `ToolE, ${name}`,
    options: { tools },
    labelOf: ({ name }) => name,
    requests: requests.map(({ query, tool, tools = [tool] }) => ({ query, labels: tools.map(nameOf) })),
  });
  return [
    ...Object.entries(restBench.sets).map(([name, { spec, queries }]) => ({
      name: `RestBench, ${name.toUpperCase()}`,
      // No operation is ever called.
      options: { apis: [{ name, spec: saved(spec), baseUrl: "http://127.0.0.1" }] },
      labelOf: ({ traits: { route } }: Tool) => `${route?.method} ${route?.path}`,
      requests: queries.map(({ query, solution }) => ({ query, labels: solution.map((step) => step.trim()) })),
    })),
    toolESet("one tool", toolE.single),
    toolESet("two tools", toolE.multi),
  ];
}

function saved(document: object): string {
  const folder = mkdtempSync(join(tmpdir(), "toolkeep-bench-"));
  afterSuite(() => rm(folder, { recursive: true }));
  writeFileSync(join(folder, "openapi.json"), JSON.stringify(document));
  return join(folder, "openapi.json");
}

async function recallOn({ options, labelOf, requests }: PublicSet): Promise<{ ours: number; plain: number }> {
  const gateway = await createGateway({ ...options, onLog: () => {} });
  afterSuite(gateway.close);
  await coreOf(gateway).sources.started();
  const { catalogue } = coreOf(gateway).registry;
  const miniSearch = new MiniSearch({
    idField: "name",
    fields: ["name", "description"],
    tokenize: wordsOf,
    processTerm: (word) => (stopWords.has(word) ? null : stemmer(word)),
  });
  miniSearch.addAll(catalogue.tools.filter(isManaged));
  const recall = { ours: 0, plain: 0 };
  for (const { query, labels } of requests) {
    const right = new Set(labels);
    const shareIn = (names: string[]): number =>
      (100 * names.slice(0, 5).filter((name) => right.has(labelOf(catalogue.find(name)))).length) / right.size;
    const outcome = await gateway.call("search_tools", { query });
    if (!outcome.ok) throw new Error(outcome.error.message);
    recall.ours += shareIn(outcome.value.tools.map(({ name }) => name)) / requests.length;
    recall.plain += shareIn(miniSearch.search(query).map(({ id }) => id)) / requests.length;
  }
  return recall;
}
