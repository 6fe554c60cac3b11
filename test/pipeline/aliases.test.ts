import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { aiSdkTools } from "../../src/adapters/ai-sdk.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { checkCall } from "../../src/ops/policy/check.ts";
import { loaders } from "../../src/sources/builtins/loaders.ts";
import { calls, quoting, startAgent } from "../agent/support.ts";
import { bodyOf, object, oneOperation, shop, text } from "../openapi/api.ts";
import { folderWith } from "../support/gateway.ts";
import { callTool, serveGateway } from "../support/mcp.ts";
import { providerRefusals } from "../support/provider-rules.ts";
import { anyTool } from "../support/tools.ts";
import { company, personalServer } from "../upstream/personal.ts";
import { plainServer, settled } from "../upstream/support.ts";

const input = z.object({ $top: z.int(), where: z.object({ "filter[name]": z.string() }).optional() });
const list = anyTool("list", { input });
const [aliased, original] = [
  { top: 5, where: { filter_name: "a" } },
  { $top: 5, where: { "filter[name]": "a" } },
];

async function clientOf(options) {
  const { gateway, connect } = await serveGateway(options);
  await settled(gateway);
  const client = await connect();
  return { gateway, client, call: (name, args) => callTool(client, name, args) };
}

test("every provider takes every built-in", async () => {
  const gateway = (await serveGateway({ builtins: "all", mcpProvider: { surface: "flat" } })).gateway;
  const tools = aiSdkTools(gateway, { caller: { id: "root", tier: "admin" } });
  expect(Object.keys(tools)).toEqual(expect.arrayContaining(Object.keys(loaders)));
  for (const [name, { inputSchema }] of Object.entries(tools))
    expect(providerRefusals(inputSchema.jsonSchema), name).toEqual([]);
});

test("an MCP client is listed aliases, may use either name, and is told of errors by alias", async () => {
  const { client, call, gateway } = await clientOf({ tools: [list] });
  const { inputSchema } = (await client.listTools()).tools.find(({ name }) => name === "list");
  expect([providerRefusals(inputSchema), inputSchema.required]).toEqual([[], ["top"]]);
  expect([(await call("list", aliased)).value, (await call("list", original)).value]).toEqual([original, original]);
  expect((await call("list", { where: { filter_name: 1 } })).error.detail).toEqual({
    top: ["is required"],
    "where.filter_name": ["must be a string"],
  });
  expect((await gateway.call("list", {})).error.message).toBe("$top is required");
});

test("a name beside its alias is refused, even by an open schema, and a write lists the aliases", async () => {
  const open = object({ rows: { type: "array", items: object({ $top: text }) } });
  const tools = [list, anyTool("save", { input, write: true }), anyTool("open", { input: open, write: true })];
  const { call } = await clientOf({ tools });
  const twice = ["is another name for $top; send only that one"];
  for (const name of ["list", "save"])
    expect((await call(name, { top: 1, $top: 2 })).error.detail).toEqual({ top: twice });
  const rows = [{ top: "1", $top: "2" }];
  for (const sent of [rows, JSON.stringify(rows)])
    expect((await call("open", { rows: sent })).error.detail).toEqual({ "rows.0.top": twice });
  expect((await call("save", { top: 1, tpo: 2 })).error.detail).toEqual({
    tpo: ["is not accepted; the accepted names are top, where"],
  });
});

test("conditions, destinations, approvals and redaction see the original names", async () => {
  const pay = anyTool("pay", {
    input: z.object({ $amount: z.int(), "@to": z.string(), $pin: z.string().optional() }),
    write: true,
    destinations: ["@to"],
    redact: ["$pin"],
  });
  const { call, gateway } = await clientOf({
    tools: [pay],
    toolOverrides: { pay: { when: 'args["$amount"] > 100' } },
    policy: { destinations: { known: ["*@example.com"] } },
  });
  const to = "finance@example.com";
  expect((await call("pay", { amount: 1, to, pin: "4711-0815" })).ok).toBe(true);
  const audited = JSON.stringify(await gateway.calls.list({ tool: "pay" }));
  expect([audited.includes("$pin"), audited.includes("4711-0815")]).toEqual([true, false]);
  expect((await call("pay", { amount: 1, to: "stranger@example.org" })).error.code).toBe("APPROVAL_PENDING");

  const { approval_id } = (await call("pay", { amount: 500, to })).error;
  expect((await call("pay", { $amount: 500, "@to": to })).error.approval_id).toBe(approval_id);
  expect((await gateway.approvals.get(approval_id)).arguments).toEqual({ $amount: 500, "@to": to });
  await gateway.approvals.approve(approval_id);
  expect((await call("approval_status", { approval_id, wait_s: 20 })).value).toEqual({ $amount: 500, "@to": to });
});

test("no spelling of a redacted argument reaches the audit trail", async () => {
  const input = object({ $pin: text, "card[number]": text, $token: text });
  const { call, gateway } = await clientOf({ tools: [anyTool("pay", { input, redact: ["$pin", "card[number]"] })] });
  const args = { pin: "hidden-1", card_number: "hidden-2", token: "hidden-3" };
  await call("pay", args);
  await call("pay", { ...args, $pin: "hidden-4", "card[number]": "hidden-5" });
  await gateway.call("pya", args);
  const audited = JSON.stringify(await gateway.calls.list());
  expect([audited.match(/\[redacted\]/g).length, audited.match(/hidden-\d/g)]).toEqual([11, null]);
});

test("a dispatcher takes aliases, a marker is refused under one, and so is an approver's edit", async () => {
  const save = anyTool("notes.save", { input: object({ note: object({ $text: text }) }), write: true, risk: "high" });
  const { call, gateway } = await clientOf({ tools: [save], mcpProvider: { surface: "grouped" } });
  const saving = async (text) => (await call("notes", { action: "save", params: { note: { text } } })).error;
  expect((await saving("[masked]")).code).toBe("INVALID_INPUT");
  const { approval_id } = await saving("a");
  expect((await gateway.approvals.get(approval_id)).arguments).toEqual({ note: { $text: "a" } });
  await expect(gateway.approvals.approve(approval_id, { arguments: { note: { text: "b" } } })).rejects.toThrow(
    "another name for $text",
  );
});

test("search, describe_tool, call_tool and run_code agree on the aliases", async () => {
  const { call } = await clientOf({ tools: [list], mcpProvider: { surface: "search" } });
  expect(JSON.stringify((await call("search_tools", { query: "list" })).value)).toContain(
    "top:int, where?:{filter_name}",
  );
  expect((await call("describe_tool", { name: "list" })).value.input_schema.required).toEqual(["top"]);
  expect((await call("call_tool", { name: "list", arguments: aliased })).value).toEqual(original);
  const code = `return await call("list", ${JSON.stringify(aliased)})`;
  expect(JSON.stringify((await call("run_code", { code })).value)).toContain(JSON.stringify(original));
});

test("another MCP server and a REST API get their own names", async () => {
  const inputSchema = object({ $top: { type: "integer" }, where: object({ "filter[name]": text }) });
  const { call } = await clientOf({ mcpServers: [plainServer({ listed: [{ name: "echo", inputSchema }] }).entry] });
  expect((await call("up_echo", aliased)).value).toEqual(original);

  const api = await shop(oneOperation("POST /items", bodyOf(object({ item: object({ "@odata.type": text }) }))));
  expect(providerRefusals(api.tool().input.advertised)).toEqual([]);
  await api.call({ item: { "odata.type": "book" } });
  expect(api.server.last.body).toBe('{"item":{"@odata.type":"book"}}');
});

test("the agent and the AI SDK's tools offer aliases and take them", async () => {
  const { ask, requests, gateway } = await startAgent([calls(["list", aliased]), quoting], { tools: [list] });
  expect(JSON.parse((await ask()).value.answer)).toEqual(original);
  expect(requests[0].tools.flatMap((tool) => providerRefusals(tool.function.parameters))).toEqual([]);
  expect((await aiSdkTools(gateway).list.execute(aliased, {})).value).toEqual(original);
});

test("a tool of a person's own list takes aliases on the first call after a restart", async () => {
  const server = personalServer({ "*": { tools: { whoami: "Says who you are." }, properties: { $top: {} } } });
  const options = { mcpServers: [server.entry], store: { url: join(folderWith(), "toolkeep.db") } };
  const before = await company(options);
  await (await before.connected("support")).list();
  await before.gateway.close();
  const { core } = await company(options);
  const { id } = await core.people.withEmail("support@example.com");
  // An MCP request loads the person's lists before its call begins. A call from code does not.
  const caller = { id: "support", name: "support", kind: "token", tier: "read_write", personId: id };
  await core.pipeline.call({ tool: "up.whoami", args: { top: 5 }, caller, entry: "library" });
  expect(server.events("call")).toMatchObject([{ args: { $top: 5 } }]);
});

test("policy check decides a call with aliases as the pipeline would", async () => {
  const { gateway } = await serveGateway({ tools: [list], toolOverrides: { list: { when: 'args["$top"] > 100' } } });
  const { registry, settings } = coreOf(gateway);
  const effectOf = async (top) =>
    (await checkCall({ tool: "list", arguments: { top }, tier: "read_write" }, registry.catalogue, settings())).effect;
  expect([await effectOf(1), await effectOf(101)]).toEqual(["allow", "approve"]);
});

test("a form for a person keeps its names", async () => {
  const asks = anyTool("asks", { run: (_args, ctx) => ctx.ask("Who?", z.object({ "full name": z.string() })) });
  const client = await (await serveGateway({ tools: [asks] })).connect({
    capabilities: { elicitation: { form: {} } },
    prepare: (one) =>
      one.setRequestHandler("elicitation/create", ({ params }) => ({
        action: "accept",
        content: { [params.requestedSchema.required[0]]: "Support" },
      })),
  });
  expect((await callTool(client, "asks")).value).toEqual({ "full name": "Support" });
});
