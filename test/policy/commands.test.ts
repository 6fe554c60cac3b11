import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCases } from "../../src/ops/policy/cases.ts";
import { cli, serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { callTool, connect, connectStdio, toolNames } from "../support/mcp.ts";

const tools = `import { tool } from "toolkeep";
  const input = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
  export const pay = tool({ name: "pay", description: "Pays.", input, when: ({ amount }) => amount > 100, run: () => "paid" });`;
const plain = "tools: [./tools.mjs]\n";
const withRule = (more = "") =>
  `${plain}policy:\n  rules:\n    - { name: no-pay, tools: [pay], effect: deny${more} }\n`;
const project = (files = {}) => folderWith({ "toolkeep.yaml": plain, "tools.mjs": tools, ...files });

test("the example's policy passes its own tests, and fails them once a rule is loosened", async () => {
  const cwd = folderWith();
  const filter = (path) => !/\.(toolkeep|env)$/.test(path);
  cpSync(new URL("../../examples/acme", import.meta.url), cwd, { recursive: true, filter });
  const run = () => toolkeep(cwd, ["policy", "test", "policy.test.yaml"]);
  expect(await run()).toMatchObject({ exitCode: 0, stdout: "6 passed, 0 failed." });
  const config = join(cwd, "toolkeep.yaml");
  writeFileSync(config, readFileSync(config, "utf8").replace("> 10000", "> 100000"));
  expect(await run()).toMatchObject({
    exitCode: 1,
    stdout: `FAIL policy.test.yaml:8:3 a refund over 10,000 needs finance
  Expected approve by risk, big-refunds, but got approve by risk.
5 passed, 1 failed.`,
  });
});

test("check runs nothing, and replay says what another config would change", async () => {
  const cwd = project({ "next.yaml": withRule(", when: args.amount > 5") });
  const check = (amount, ...more) => toolkeepJson(cwd, ["policy", "check", "pay", `{"amount":${amount}}`, ...more]);
  expect(await check(7)).toEqual({ effect: "allow", rules: [] });
  expect(await check(500)).toEqual({ effect: "approve", rules: ["when"] });
  expect(await check(7, "--config", "next.yaml")).toEqual({ effect: "deny", rules: ["no-pay"] });
  for (const amount of [7, 8]) await toolkeep(cwd, ["call", "pay", `{"amount":${amount}}`]);
  const change = { tool: "pay", was: "allow", now: "deny" };
  expect(await toolkeepJson(cwd, ["policy", "replay", "--since", "7d", "--config", "next.yaml"])).toMatchObject({
    calls: 2,
    undecidable: 0,
    changed: [change, change],
  });
});

test.each([
  [
    "serve",
    async (cwd) => {
      const { token } = await toolkeepJson(cwd, ["tokens", "create", "a", "--tier", "read"]);
      const { mcpUrl, pid } = await serveProject(cwd);
      return { pid, client: await connect(mcpUrl, { token, era: "2025" }) };
    },
  ],
  [
    "mcp serve",
    async (cwd) => {
      const client = await connectStdio([cli, "mcp", "serve"], { cwd, era: "2025" });
      return { pid: client.transport.pid, client };
    },
  ],
])("%s outlives SIGHUP, puts new rules in force and tells its client", async (_, start) => {
  const cwd = project();
  const { pid, client } = await start(cwd);
  const heard = [];
  client.fallbackNotificationHandler = async ({ method }) => heard.push(method);
  expect(await toolNames(client)).toContain("pay");
  writeFileSync(join(cwd, "toolkeep.yaml"), withRule());
  process.kill(pid, "SIGHUP");
  await expect.poll(() => heard).toContain("notifications/tools/list_changed");
  expect(await toolNames(client)).not.toContain("pay");
  process.kill(pid, "SIGHUP");
  expect((await callTool(client, "pay", { amount: 1 })).error).toMatchObject({ code: "FORBIDDEN", rule: "no-pay" });
});

const casesIn = (data) => readCases(join(folderWith({ "cases.yaml": data }), "cases.yaml"));

test("cases are read as people write and save them", async () => {
  const text = "---\r\n- tool: pay\r\n  args: { amount: 5 }\r\n  role: ops\r\n  tier: Read-Write\r\n  expect: Deny\r\n";
  const grouped =
    "- { tool: pay, args: { amount: 5 }, caller: { role: ops, tier: read_write }, expect: { effect: deny } }";
  for (const data of [text, grouped, Buffer.from(`\uFEFF${text}`, "utf16le")]) {
    expect(await casesIn(data)).toMatchObject([
      { call: { tool: "pay", arguments: { amount: 5 }, roles: ["ops"], tier: "read_write" }, effect: "deny" },
    ]);
  }
});

test.each([
  ["", /must be a list of cases/],
  ["- { tool: pay }", /:1:3 effect: is required/],
  ["- { tool: pay, effect: denied }", /:1:16 effect: must be one of allow, deny, approve/],
  ["- tool: pay\n  rolez: [ops]\n  effect: deny", /:2:3 unknown key "rolez"; did you mean "roles"/],
  ["- { tool: pay, effect: deny, expect: allow }", /effect is given twice/],
  ["- { tool: pay, effect: deny, now: 2026-01-31 }", /now: must be a time with its zone/],
  ["- pay", /:1:3 a case must be a map/],
])("the cases %j are refused", async (text, message) => {
  await expect(casesIn(text)).rejects.toThrow(message);
});
