import { describe, expect, test } from "vitest";
import { ToolError, tool } from "../../src/index.ts";
import { modelOf, namesOf, openGateway, shop } from "./support.ts";

async function open(options = {}, caller = {}) {
  const { tools, done } = shop();
  const gateway = await openGateway({ tools, mcpProvider: { surface: "search" }, ...options });
  return { gateway, done, model: await modelOf(gateway, caller) };
}

describe("search_tools", () => {
  test("gives names, summaries and signatures, best first", async () => {
    const { model } = await open();
    expect((await model.call("search_tools", { query: "place a new order", limit: 1 })).data).toEqual({
      tools: [{ name: "orders.create", description: "Place an order", signature: "(sku, card?, speed?:slow|fast)" }],
    });
    const { tools } = (await model.call("search_tools", { query: "refund" })).data;
    expect(tools[0].signature).toBe("(order_id:int) needs approval");
  });

  test("gives a model less of the lower hits, unless it sets a limit, and gives a program all", async () => {
    const { gateway, model } = await open();
    await gateway.register(tool({ name: "erp.op_17", description: "Archive old orders.", write: true, run() {} }));
    const query = "refund an order";
    const brief = (await model.call("search_tools", { query })).data.tools;
    expect(brief[0]).toEqual({
      name: "orders.refund",
      description: "Refund an order",
      signature: "(order_id:int) needs approval",
    });
    expect(brief.slice(1).toSorted((a, b) => a.name.localeCompare(b.name))).toEqual([
      { name: "erp.op_17", description: "Archive old orders" },
      { name: "orders.create" },
      { name: "orders.get", readonly: true },
      { name: "orders.list", readonly: true },
    ]);
    const whole = (await gateway.call("search_tools", { query })).value.tools;
    expect(whole).toEqual(
      brief.map((hit) => ({ description: expect.any(String), signature: expect.any(String), ...hit })),
    );
    expect((await model.call("search_tools", { query, limit: 5 })).data.tools).toEqual(whole);
  });

  test("gives the signature of a second hit that is as good as the first", async () => {
    const twins = ["north", "south"].map((at) =>
      tool({ name: `${at}.weather`, description: "Get the weather.", run() {} }),
    );
    const { model } = await open({ tools: twins });
    const { tools } = (await model.call("search_tools", { query: "weather" })).data;
    expect(tools.map(({ signature }) => signature)).toEqual(["()", "()"]);
  });

  test("finds only what the caller may use", async () => {
    const { gateway } = await open();
    const found = async (caller, query) =>
      namesOf((await (await modelOf(gateway, caller)).call("search_tools", { query })).data).sort();
    expect(await found({ tier: "read" }, "orders payroll")).toEqual(["orders.get", "orders.list"]);
    expect(await found({ tier: "admin", tools: ["payroll.*"] }, "orders payroll")).toEqual(["payroll.export"]);
    for (const own of ["call_tool", "approval_status"]) expect(await found({}, own)).not.toContain(own);
  });

  test("follows the catalogue as it changes", async () => {
    const { gateway, model } = await open();
    const search = () => model.call("search_tools", { query: "weather" });
    expect(await search()).toMatchObject({ data: { tools: [] }, notes: [expect.stringContaining("No tool matches")] });
    await gateway.register(tool({ name: "weather.get", description: "Get the forecast.", run: () => "rain" }));
    expect(namesOf((await search()).data)).toEqual(["weather.get"]);
  });
});

describe("describe_tool", () => {
  test("gives the whole schema, by either spelling", async () => {
    const { model } = await open();
    expect((await model.call("describe_tool", { name: "orders_refund" })).data).toMatchObject({
      name: "orders.refund",
      writes: true,
      approval: "for every call",
      input_schema: { properties: { order_id: { type: "integer" } }, required: ["order_id"] },
    });
  });

  test.each(["describe_tool", "call_tool"])("%s gives away nothing that is out of reach", async (meta) => {
    const { model } = await open({}, { tools: ["orders.get"] });
    const refused = await model.call(meta, { name: "orders.create" });
    expect(refused.data.code).toBe("FORBIDDEN");
    expect(refused.text).not.toContain("sku");
    expect((await model.call(meta, { name: "payroll.exprt" })).text).not.toContain("payroll.export");
    expect((await model.call(meta, { name: "orders.gte" })).data).toMatchObject({
      code: "NOT_FOUND",
      error: expect.stringContaining('"orders.get"'),
    });
  });
});

describe("call_tool", () => {
  test("gives the result and its notes, and takes arguments as JSON text", async () => {
    const { model } = await open();
    expect(await model.call("call_tool", { name: "orders_get", arguments: '{"order_id":7}' })).toMatchObject({
      data: { order_id: 7 },
      notes: ["Prices are in cents."],
    });
  });

  test("passes on every fact of a failure", async () => {
    const { gateway, model } = await open();
    const run = () => new ToolError("TIMEOUT", "No answer.", { outcomeUnknown: true });
    await gateway.register(tool({ name: "mail.send", description: "Send.", write: true, run }));
    expect((await model.call("call_tool", { name: "mail.send" })).data).toMatchObject({
      code: "TIMEOUT",
      error: "No answer.",
      outcome_unknown: true,
    });
    const invalid = await model.call("call_tool", { name: "orders.get", arguments: { order_id: "x" } });
    expect(Object.keys(invalid.data.detail)).toEqual(["order_id"]);
  });

  test("refuses arguments in the wrong place, where they would be dropped", async () => {
    const { model } = await open();
    const { data } = await model.call("call_tool", { name: "orders.list", args: { state: "open" } });
    expect(data).toMatchObject({ code: "INVALID_INPUT", error: expect.stringContaining("arguments") });
  });

  test("meets the inner tool's own rate limit", async () => {
    const { model } = await open({ toolOverrides: { "orders.get": { rateLimit: { calls: 1 } } } });
    const get = () => model.call("call_tool", { name: "orders.get", arguments: { order_id: 7 } });
    expect((await get()).isError).toBe(false);
    expect((await get()).data).toMatchObject({ code: "RATE_LIMITED", retry_after_s: expect.any(Number) });
  });

  test("meets the approval gate", async () => {
    const { gateway, model, done } = await open();
    const { data } = await model.call("call_tool", { name: "orders.refund", arguments: { order_id: 7 } });
    expect([data.code, done]).toEqual(["APPROVAL_PENDING", []]);
    await gateway.approvals.approve(data.approval_id);
    expect((await model.call("approval_status", { approval_id: data.approval_id, wait_s: 20 })).data.order_id).toBe(7);
    expect(done).toEqual([["refund", { order_id: 7 }]]);
  });

  test("is audited under the inner name, with nothing redacted showing", async () => {
    const { gateway, model } = await open();
    await model.call("call_tool", { name: "orders.create", card: "4242-4242" });
    await model.call("call_tool", { name: "orders.create", arguments: { sku: "a", card: "4242-4242" } });
    const [inner, outer] = await gateway.calls.list();
    expect(inner).toMatchObject({ tool: "orders.create", parent_id: outer.id, arguments: { sku: "a" } });
    expect(outer).toMatchObject({ tool: "call_tool", arguments: { name: "orders.create" } });
    expect(JSON.stringify(await gateway.calls.list())).not.toContain("4242-4242");
  });
});
