import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cli, toolkeep } from "../support/cli.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { callTool, connect, connectStdio, toolNames } from "../support/mcp.ts";

const toolFile = (name, value, more = "", imports = "") =>
  `import { tool } from "toolkeep";\n${imports}\nexport default tool({ name: "${name}", description: "A tool.", ${more} run: (_args, ctx) => ${value} });`;

function project(files) {
  const folder = folderWith({ "toolkeep.yaml": "tools: [./tools]\n", ...files });
  const at = (name) => join(folder, name);
  /** As editors save: a new file takes the old one's name. */
  const save = (name, text) => {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(`${name}~`), text);
    renameSync(at(`${name}~`), at(name));
  };
  return { folder, at, save };
}

async function watching(files) {
  const made = project(files);
  const gateway = await startGateway({ config: made.at("toolkeep.yaml"), watch: true });
  const answer = (name, args = {}) =>
    gateway.call(name, args).then(({ ok, value, error }) => (ok ? value : error.code));
  const logged = (text) => expect.poll(() => gateway.logs.join("\n")).toMatch(text);
  return { ...made, gateway, answer, logged };
}

const ownTools = async (client) => (await toolNames(client)).filter((name) => name !== "read_result");

function listening(heard) {
  return (client) => {
    client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  };
}

test("serve --watch keeps a client through new, changed, renamed, broken and deleted modules", async () => {
  const config = "tools: [./tools]\nskills: ./skills\nauth: { unauthenticated_tier: read }\n";
  const { folder, at, save } = project({ "toolkeep.yaml": config, "tools/a.ts": toolFile("a", 1), "skills/.keep": "" });
  const server = toolkeep(folder, ["serve", "--watch", "--port", "0"]);
  onTestFinished(() => void server.kill("SIGKILL"));
  let printed = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (printed += chunk));
  await expect.poll(() => printed, { timeout: 40_000 }).toContain("/mcp");
  const heard = [];
  const client = await connect(/http:\S+\/mcp/.exec(printed)[0], { era: "1.x", prepare: listening(heard) });
  const value = async (name) => (await callTool(client, name)).value;
  expect(await value("a")).toBe(1);

  heard.length = 0;
  save("tools/more/b.mjs", toolFile("b", 1));
  await expect.poll(() => heard).toContain("notifications/tools/list_changed");
  expect(await ownTools(client)).toEqual(["a", "b"]);

  for (let version = 2; version <= 20; version++) save("tools/more/b.mjs", toolFile("b", version));
  await expect.poll(() => value("b")).toBe(20);

  save("tools/a.ts", "\nexport const = ;");
  await expect
    .poll(() => printed)
    .toMatch(/last good tools and config stay in force. Cannot load tools\/a.ts: .*a.ts:2:/);
  expect(await value("a")).toBe(1);
  save("tools/a.ts", toolFile("a", 2));
  renameSync(at("tools/a.ts"), at("tools/renamed.ts"));
  await expect.poll(() => value("a")).toBe(2);

  rmSync(at("tools/more"), { recursive: true });
  await expect.poll(() => ownTools(client)).toEqual(["a"]);

  save("skills/greet/SKILL.md", "---\nname: greet\ndescription: Greet.\n---\nSay hello.");
  await expect.poll(async () => (await client.listPrompts()).prompts.map(({ name }) => name)).toEqual(["greet"]);

  save("toolkeep.yaml", `${config}log: { level: debug }\n`);
  await expect.poll(() => printed).toContain("The change to log takes effect at the next start.");
  server.kill("SIGTERM");
  expect((await server).exitCode).toBe(0);
}, 120_000);

test("mcp serve --watch tells its client", async () => {
  const { folder, save } = project({ "tools/a.ts": toolFile("a", 1) });
  const heard = [];
  const client = await connectStdio([cli, "mcp", "serve", "--watch"], {
    cwd: folder,
    era: "1.x",
    prepare: listening(heard),
  });
  expect(await ownTools(client)).toEqual(["a"]);
  heard.length = 0;
  save("tools/a.ts", toolFile("b", 1));
  await expect.poll(() => heard).toContain("notifications/tools/list_changed");
  expect(await ownTools(client)).toEqual(["b"]);
});

test("it follows every kind of local import, and the .env", async () => {
  const imports = `import { ts } from "../lib/ts.js"; import cjs from "../lib/cjs.cjs"; import json from "../lib/data.json";
    import { esm } from "../lib/esm.js"; const env = process.env.WORD;`;
  const parts = (n) => ({
    "lib/ts.ts": `import "./cycle.ts"; export const ts: number = ${n};`,
    "lib/deep.mjs": `export const esm = await Promise.resolve(${n});`,
    "lib/deep.cjs": `module.exports = ${n};`,
    "lib/data.json": `{ "n": ${n} }`,
    "lib/lazy.js": `export default ${n};`,
    ".env": `WORD=${n}`,
  });
  const value = 'import("../lib/lazy.js").then((lazy) => [ts, esm, cjs.n, json.n, lazy.default, env].join(""))';
  const { answer, save } = await watching({
    "package.json": '{ "type": "module" }',
    "tools/a.js": toolFile("a", value, "", imports),
    "lib/cycle.ts": 'import "./ts.ts";',
    "lib/esm.js": 'export { esm } from "./deep.mjs";',
    "lib/cjs.cjs": 'exports.n = require("./deep.cjs");',
    ...parts(1),
  });
  expect(await answer("a")).toBe("111111");
  for (const [index, [name, text]] of Object.entries(parts(2)).entries()) {
    save(name, text);
    await expect.poll(() => answer("a")).toBe("2".repeat(index + 1).padEnd(6, "1"));
  }
});

test("it recovers when a missing import is created", async () => {
  const { answer, save, logged } = await watching({ "tools/a.ts": toolFile("a", 1) });
  save("tools/a.ts", toolFile("a", "n", "", 'import { n } from "../lib/new.ts";'));
  await logged(/Cannot load tools\/a.ts: .*new.ts/);
  save("lib/new.ts", "export const n = 2;");
  await expect.poll(() => answer("a")).toBe(2);
});

test("a running call ends with its own service and middleware, and only then is the service closed", async () => {
  const module = (n, more = "") => `import { appendFileSync, existsSync } from "node:fs";
    import { service, tool } from "toolkeep";
    const file = (name) => new URL("../" + name, import.meta.url);
    export const db = service("db", () => ({ n: ${n}, close: () => appendFileSync(file("closed"), "${n}") }));
    export const version = tool({ name: "version", description: "Version.", run: (_args, ctx) => ctx.service("db").n });
    export const slow = tool({ name: "slow", description: "Wait.", async run(_args, ctx) {
      while (!existsSync(file("go"))) await new Promise((resolve) => setTimeout(resolve, 20));
      return ctx.service("db").n;
    } }); ${more}`;
  const { answer, save, at, gateway, logged } = await watching({
    "toolkeep.yaml": "tools: [./tools]\nmiddleware: [./guard.ts]",
    "guard.ts": "export default (call, next) => next();",
    "tools/a.ts": module(1),
  });
  const closed = () => (existsSync(at("closed")) ? readFileSync(at("closed"), "utf8") : "");
  const running = answer("slow");
  save("tools/a.ts", module(2));
  await expect.poll(() => answer("version")).toBe(2);
  expect(closed()).toBe("");
  save("go", "");
  expect(await running).toBe(1);
  await expect.poll(closed).toBe("1");

  save("tools/a.ts", module(3, 'export const queue = service("queue", () => { throw new Error("No route."); });'));
  await logged(/failed to start: No route/);
  expect([await answer("version"), closed()]).toEqual([2, "13"]);

  save("tools/a.ts", module(4));
  save("guard.ts", 'export default () => ({ ok: false, error: { code: "FORBIDDEN", message: "No." } });');
  await expect.poll(() => answer("version")).toBe("FORBIDDEN");
  await gateway.close();
  expect(closed()).toMatch(/^13+24$/);
});

test("no half-made edit opens a gate", async () => {
  const config = "tools: [./tools]\nmiddleware: [./guard.ts]\ntool_overrides:\n  pay: { risk: high }\n";
  const wipe = (name) =>
    toolFile("wipe", '"ran"', `write: true, risk: ${name},`, `import { ${name} } from "../risk.ts";`);
  const good = {
    "toolkeep.yaml": config,
    "guard.ts": "export default (call, next) => next();",
    "risk.ts": 'export const RISK = "high";',
    "tools/pay.ts": toolFile("pay", '"ran"', "write: true,"),
    "tools/wipe.ts": wipe("RISK"),
  };
  const { answer, save, logged } = await watching(good);
  const edits = [
    [{ "tools/pay.ts": toolFile("pay2", '"ran"', "write: true,") }, /stay in force.*tool_overrides.pay/],
    [{ "risk.ts": 'export const LEVEL = "high";' }, /risk.ts no longer exports RISK/],
    [{ "guard.ts": "" }, /guard.ts has no default export/],
    [{ "toolkeep.yaml": `${config}  pay2: { risk: hihg }`, "tools/pay2.ts": toolFile("pay2", '"ran"') }, /hihg/],
  ];
  for (const [files, message] of edits) {
    for (const [name, text] of Object.entries({ ...good, ...files })) save(name, text);
    await logged(message);
    expect(await Promise.all(["pay", "wipe", "pay2"].map((name) => answer(name)))).toEqual([
      "APPROVAL_PENDING",
      "APPROVAL_PENDING",
      "NOT_FOUND",
    ]);
  }
  for (const [name, text] of Object.entries({ ...good, "risk.ts": 'export const RISK = "low";' })) save(name, text);
  await logged(/wipe no longer needs approval/);
});

test("an open request runs after an edit to the code, but not against another system", async () => {
  const pay = (n) =>
    toolFile("pay", `${n} + process.env.LEDGER`, 'write: true, risk: "high",') +
    toolFile("peek", `${n} + process.env.LEDGER`)
      .replace(/^import.*/, "")
      .replace("export default", "export const peek =");
  const { gateway, answer, save } = await watching({ "tools/pay.ts": pay(1), ".env": "LEDGER=test" });
  const request = async () => (await gateway.call("pay")).error.approvalId;
  const first = await request();
  save("tools/pay.ts", pay(2));
  await expect.poll(() => answer("peek")).toBe("2test");
  await gateway.approvals.approve(first);
  expect(await answer("approval_status", { approval_id: first, wait_s: 20 })).toBe("2test");

  const other = { caller: { id: "other", tier: "read_write" } };
  const second = (await gateway.call("pay", {}, other)).error.approvalId;
  save(".env", "LEDGER=live");
  await expect.poll(() => answer("peek")).toBe("2live");
  await gateway.approvals.approve(second);
  await expect
    .poll(async () => JSON.stringify(await gateway.approvals.get(second)))
    .toMatch(/reloaded since.*the variable LEDGER/);
  expect((await gateway.approvals.get(second)).status).toBe("approved");
});

test("it follows an API's document and the files that it refers to, and keeps the last good tools", async () => {
  const { url } = await serveHttp((request, response) => response.end(request.url));
  const spec = (path) =>
    JSON.stringify({ openapi: "3.1.0", info: { title: "", version: "" }, paths: { [path]: { $ref: "./item.json" } } });
  const item = (operationId) => JSON.stringify({ get: { operationId, responses: {} } });
  const { answer, save, logged } = await watching({
    "toolkeep.yaml": `apis: [{ name: shop, spec: ./api.json, base_url: "${url}" }]`,
    "api.json": spec("/one"),
    "item.json": item("first"),
  });
  expect(await answer("shop.first")).toBe("/one");
  save("item.json", item("second"));
  await expect.poll(() => answer("shop.second")).toBe("/one");
  save("api.json", "{ broken");
  await logged(/shop keeps its last good tools: .*api.json/);
  expect(await answer("shop.second")).toBe("/one");
  save("api.json", spec("/two"));
  await expect.poll(() => answer("shop.second")).toBe("/two");
});

test("it follows a GraphQL schema's file, and keeps the last good tools", async () => {
  const { url } = await serveHttp((_request, response) => response.end('{"data":{"first":1,"second":2}}'));
  const { answer, save, logged } = await watching({
    "toolkeep.yaml": `graphql: [{ name: shop, url: "${url}", schema: ./shop.graphql }]`,
    "shop.graphql": "type Query { first: Int }",
  });
  expect(await answer("shop.first")).toBe(1);
  save("shop.graphql", "type Query { second: Int }");
  await expect.poll(() => answer("shop.second")).toBe(2);
  save("shop.graphql", "type Query {");
  await logged(/shop keeps its last good tools: .*shop.graphql/);
  expect([await answer("shop.first"), await answer("shop.second")]).toEqual(["NOT_FOUND", 2]);
});
