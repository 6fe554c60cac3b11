import { readFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { buildClientSchema, parse, validate } from "graphql";
import { createGateway } from "../../src/index.ts";
import { Plan } from "../../src/sources/graphql/plan.ts";
import { convertSchema } from "../../src/sources/graphql/schema/convert.ts";
import { Schema } from "../../src/sources/graphql/schema/schema.ts";
import { githubSchema } from "../documents.ts";
import { memoryMegabytes, scratch, startToolkeep } from "../processes.ts";
import { atLeast, atMost, median, type Suite } from "../report.ts";

/** No operation is called. The URL is on loopback all the same. */
const entryOf = (schema: string) => ({ name: "github", url: "http://127.0.0.1:9/graphql", schema });

async function firstList(schema: string, surface: string): Promise<Record<"ms" | "mb" | "tools" | "tokens", number>> {
  const config = { graphql: [entryOf(schema)], mcp_provider: { surface } };
  const { url, headers, pid, startMs, stop } = await startToolkeep(
    scratch({ "toolkeep.yaml": JSON.stringify(config) }),
  );
  const began = performance.now();
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const { tools } = await client.listTools();
  const run = { ms: startMs + performance.now() - began, mb: memoryMegabytes(pid).peak, tools: tools.length };
  const tokens = countTokens(JSON.stringify(tools) + (client.getInstructions() ?? ""));
  await client.close();
  await stop();
  return { ...run, tokens };
}

/** The longest that the event loop waits while a gateway loads the schema, once its code is loaded. */
async function longestStallMs(schema: string): Promise<number> {
  const load = async (): Promise<void> => (await createGateway({ graphql: [entryOf(schema)], onLog() {} })).close();
  await load();
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await load();
  delay.disable();
  return delay.max / 1e6;
}

/** The share of operations whose default query graphql-js finds valid, with every argument given. */
function validShare(file: string): number {
  const bytes = readFileSync(file);
  const introspection = JSON.parse(bytes.toString());
  const reference = buildClientSchema(introspection.data ?? introspection, { assumeValid: true });
  const { tools, types } = convertSchema({ name: "github", label: file, bytes });
  const schema = new Schema(types);
  const valid = tools.filter((operation) => {
    const plan = new Plan(operation, schema);
    const names = Object.keys(Object(plan.jsonSchema().properties));
    const { query } = plan.document(Object.fromEntries(names.map((name) => [name, null])));
    return validate(reference, parse(query)).length === 0;
  });
  return (100 * valid.length) / tools.length;
}

const graphql: Suite = async ({ quick }) => {
  const { sdl, json } = await githubSchema();
  const rows = [];
  for (const [form, schema, surface] of [
    ["SDL", sdl, "auto"],
    ["JSON", json, "auto"],
    ["JSON", json, "flat"],
  ] as const) {
    const runs = [];
    for (let run = 0; run < (quick ? 1 : 5); run++) runs.push(await firstList(schema, surface));
    rows.push({
      schema: form,
      surface,
      ms: median(runs.map(({ ms }) => ms)),
      "peak resident MB": median(runs.map(({ mb }) => mb)),
      "tools listed": runs[0]?.tools ?? 0,
      tokens: runs[0]?.tokens ?? 0,
    });
  }
  return {
    title: "A large GraphQL schema",
    method:
      "From spawning `toolkeep serve` on GitHub's public schema to the end of a real client's first `tools/list`: the median of several starts. Tokens are those of that list and the instructions, counted with o200k_base.",
    rows,
    targets: [
      atLeast("Default queries that graphql-js finds valid", validShare(json), 100, "%"),
      atMost("Time", Math.max(...rows.map(({ ms }) => ms)), 3000, " ms"),
      atMost("Memory", Math.max(...rows.map((row) => row["peak resident MB"])), 300, " MB"),
      atMost("The event loop's longest wait during a load", await longestStallMs(json), 100, " ms"),
    ],
  };
};

export default graphql;
