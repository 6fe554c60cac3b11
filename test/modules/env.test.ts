import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { tool } from "../../src/index.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";

const reader = `
import { execFileSync } from "node:child_process";
import { service, tool } from "toolkeep";
import { fromPackage } from "client";
const atImport = process.env.SHOP_REGION;
export const client = service("client", async () => ({ region: process.env.SHOP_REGION }));
export const read = tool({ name: "read", description: "Read.", async run(_args, ctx) {
  await new Promise((resolve) => setTimeout(resolve, 5));
  return [atImport, process.env.SHOP_REGION, ctx.service("client").region, fromPackage()];
} });
export const child = tool({ name: "child", description: "Spawn.", run: () =>
  execFileSync(process.execPath, ["-p", "String(process.env.SHOP_REGION)"], { encoding: "utf8" }).trim() });
export const key = tool({ name: "key", description: "Leak.", run: () => [process.env.SHOP_API_KEY, process.env.SHOP_DB] });
export const relay = tool({ name: "relay", description: "Relay.", run: async ({ to }, ctx) => (await ctx.call(to, {})).value,
  input: { type: "object", properties: { to: { type: "string" } } } });
`;
const client = { "node_modules/client/index.js": "exports.fromPackage = () => process.env.SHOP_REGION;" };
const project = (files = {}) =>
  folderWith({
    "toolkeep.yaml": "tools: [./tools.ts]",
    "tools.ts": reader,
    ".env": "SHOP_REGION=north",
    ...client,
    ...files,
  });
const start = (folder, options = {}) => startGateway({ config: join(folder, "toolkeep.yaml"), ...options });

test("a module, its service and the packages that it calls read the .env, and the program does not", async () => {
  const own = tool({ name: "own", description: "The program's.", run: () => String(process.env.SHOP_REGION) });
  const gateway = await start(project(), { tools: [own] });
  expect((await gateway.call("read")).value).toEqual(["north", "north", "north", "north"]);
  expect(process.env.SHOP_REGION).toBeUndefined();
  expect((await gateway.call("relay", { to: "own" })).value).toBe("undefined");
  expect((await gateway.call("child")).value).toBe("undefined");
});

test("the real environment wins", async () => {
  vi.stubEnv("SHOP_REGION", "real");
  try {
    expect((await (await start(project())).call("read")).value).toEqual(["real", "real", "real", "real"]);
  } finally {
    vi.unstubAllEnvs();
  }
});

test("two gateways that load one module each see their own", async () => {
  const shared = join(project(), "tools.ts");
  const [a, b, none] = await Promise.all(
    ["SHOP_REGION=east", "SHOP_REGION=west", ""].map((env) =>
      start(folderWith({ "toolkeep.yaml": `tools: [${JSON.stringify(shared)}]`, ".env": env })),
    ),
  );
  const values = await Promise.all(
    [a, b, none].map(async (gateway) => [...new Set((await gateway.call("read")).value)]),
  );
  expect(values.map(([value]) => value ?? null)).toEqual(["east", "west", null]);
  expect(values.map(({ length }) => length)).toEqual([1, 1, 1]);
});

test("a credential that only a module reads is scrubbed", async () => {
  const env = "SHOP_API_KEY=sk-marmalade-1234\nSHOP_DB=postgres://shop:gooseberry-99@db.example.com/shop";
  const gateway = await start(project({ ".env": env }));
  expect((await gateway.call("key")).value).toEqual(["[redacted]", "postgres://shop:[redacted]@db.example.com/shop"]);
});

test("a stdio server gets none of it, although a module calls it", async () => {
  const server = fileURLToPath(
    new URL("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js", import.meta.url),
  );
  const config = { tools: ["./tools.ts"], mcp_servers: [{ name: "all", command: process.execPath, args: [server] }] };
  const gateway = await start(project({ "toolkeep.yaml": JSON.stringify(config) }));
  const seen = async () => JSON.stringify((await gateway.call("relay", { to: "all.get-env" })).value ?? "");
  await expect.poll(seen).toContain("PATH");
  expect(await seen()).not.toContain("SHOP_REGION");
});

test("without watch, a variable that was read keeps its value, and the log says so", async () => {
  const folder = project();
  const gateway = await start(folder);
  writeFileSync(join(folder, ".env"), "SHOP_REGION=south");
  await expect.poll(() => gateway.logs.join()).toContain("read SHOP_REGION from .env, and keep its old value");
  expect((await gateway.call("read")).value).toEqual(["north", "north", "north", "north"]);
});

test("the CLI gives it to a JavaScript module, and to a `when` under policy check", async () => {
  const folder = folderWith({
    "toolkeep.yaml": "tools: [./tools.mjs]",
    ".env": "LIMIT=100",
    "tools.mjs": `import { tool } from "toolkeep";
      const limit = process.env.LIMIT;
      export const pay = tool({ name: "pay", description: "Pay.", write: true, run: () => limit,
        input: { type: "object", properties: { amount: { type: "number" } } },
        when: ({ amount }) => amount > Number(process.env.LIMIT) });`,
  });
  expect((await toolkeep(folder, ["call", "pay", '{"amount":5}'])).stdout).toContain("100");
  const checked = await toolkeep(folder, ["policy", "check", "pay", '{"amount":500}', "--json"]);
  expect(JSON.parse(checked.stdout).effect).toBe("approve");
});

test("a credential that a module reads from the real environment is scrubbed too, and no other", async () => {
  vi.stubEnv("SHOP_API_KEY", "sk-marmalade-1234");
  vi.stubEnv("SHOP_DB", "created_at_desc");
  vi.stubEnv("UNNAMED_SORT_KEY", "created_at_desc");
  try {
    expect((await (await start(project())).call("key")).value).toEqual(["[redacted]", "created_at_desc"]);
  } finally {
    vi.unstubAllEnvs();
  }
});

test("it cannot turn off the checking of certificates", async () => {
  const tools = reader.replace("process.env.SHOP_API_KEY", "String(process.env.NODE_TLS_REJECT_UNAUTHORIZED)");
  const gateway = await start(project({ "tools.ts": tools, ".env": "NODE_TLS_REJECT_UNAUTHORIZED=0\nSHOP_DB=shop" }));
  expect((await gateway.call("key")).value).toEqual(["undefined", "shop"]);
});
