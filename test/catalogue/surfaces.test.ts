import { describe, expect, test } from "vitest";
import { z } from "zod";
import { listedTokens } from "../../src/features/catalogue/tokens.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { sourceTool } from "../../src/model/definition.ts";
import { anyTool } from "../support/tools.ts";
import { company, personalServer } from "../upstream/personal.ts";
import { modelOf, namesOf, openGateway, shop, tokensOf } from "./support.ts";

const metaTools = ["search_tools", "describe_tool", "call_tool", "call_readonly", "run_code", "read_result"];
const shopTools = ["orders_get", "orders_list", "orders_create", "orders_refund"];

const many = (source, count, options = {}) =>
  Array.from({ length: count }, (_, n) => anyTool(`${source}.op_${n}`, options));
const listOf = async (gateway, caller = {}) => await (await modelOf(gateway, caller)).list();
const searchIn = (list) => entryOf(list, "search_tools").description;
const entryOf = ({ tools }, name) => tools.find((tool) => tool.name === name);

async function open(surface, sources = {}, options = {}) {
  const { tools, done } = shop();
  const gateway = await openGateway({ tools, mcpProvider: { surface }, ...options });
  for (const [name, offered] of Object.entries(sources)) coreOf(gateway).registry.offer({ kind: "api", name }, offered);
  return Object.assign(gateway, { done });
}

describe("flat", () => {
  test("lists every tool, with the status tools that go with them and read_result", async () => {
    const gateway = await open("flat", { big: many("big", 200, { write: true }) });
    expect((await listOf(gateway)).tools).toHaveLength(206);
    expect(await listOf(gateway, { tier: "read" }).then(namesOf)).toEqual(["orders_get", "orders_list", "read_result"]);
    expect(await listOf(gateway, { tools: [] }).then(namesOf)).toEqual([]);
  });

  test("costs about what `tools list` estimates", async () => {
    const gateway = await open("flat");
    const listed = (await listOf(gateway)).tools.filter(({ name }) => shopTools.includes(name));
    const estimate = shopTools.reduce(
      (sum, name) => sum + listedTokens(coreOf(gateway).registry.catalogue.find(name)),
      0,
    );
    expect(Math.abs(estimate / tokensOf(listed) - 1)).toBeLessThan(0.2);
  });
});

describe("auto", () => {
  test("is flat up to 80 tools, and folds the largest source at 81", async () => {
    const flat = await listOf(await open("auto", { big: many("big", 76) }));
    expect([flat.instructions, namesOf(flat).includes("big_op_75")]).toEqual([undefined, true]);
    const folded = await listOf(await open("auto", { big: many("big", 77) }));
    expect(namesOf(folded)).toEqual([...metaTools, ...shopTools, "approval_status"]);
    expect([folded.instructions, searchIn(folded)]).toEqual(["Use search_tools for big.", "Find big tools by action."]);
  });

  test("folds sources until the rest fits, and a folded tool can be called by name", async () => {
    const gateway = await open("auto", { small: many("small", 30), big: many("big", 90), mid: many("mid", 60) });
    const list = await listOf(gateway);
    expect(searchIn(list)).toBe("Find big, mid tools by action.");
    expect(namesOf(list)).toContain("small_op_0");
    expect((await (await modelOf(gateway)).call("big_op_3", { a: 1 })).data).toEqual({ a: 1 });
  });

  test("names a source that the person has yet to connect, unless it is out of their reach", async () => {
    const { person } = await company({ tools: many("big", 100), mcpServers: [personalServer({}).entry] });
    expect(searchIn(await (await person("ann")).list())).toBe("Find big, up tools by action.");
    const bob = await person("bob", { tokenOptions: { tools: ["big.*"] } });
    expect(searchIn(await bob.list())).toBe("Find big tools by action.");
  });

  test("names only what the caller may use", async () => {
    const gateway = await open("auto", { hr: many("hr", 200, { admin: true }), big: many("big", 100) });
    const list = await listOf(gateway);
    expect([searchIn(list), list.instructions]).toEqual(["Find big tools by action.", "Use search_tools for big."]);
    expect(await listOf(gateway, { tools: ["big.op_1"] }).then(namesOf)).toEqual(["big_op_1", "read_result"]);
  });
});

describe("search", () => {
  test("is what a model reads, within its token budget", async () => {
    const list = await listOf(await open("search"));
    expect(list).toMatchSnapshot();
    expect(tokensOf({ tools: list.tools }) + tokensOf(list.instructions)).toBeLessThanOrEqual(400);
  });

  test("says of call_tool and run_code what is true for the caller", async () => {
    const gateway = await open("search", {
      pad: [anyTool("pad.add", { input: z.strictObject({}), write: true, annotations: { destructiveHint: false } })],
    });
    const hints = async (caller) => {
      const list = await listOf(gateway, caller);
      expect(entryOf(list, "run_code").annotations).toEqual(entryOf(list, "call_tool").annotations);
      return { ...entryOf(list, "call_tool").annotations, hasStatus: namesOf(list).includes("approval_status") };
    };
    expect(await hints({ tier: "read" })).toEqual({ readOnlyHint: true, hasStatus: false });
    expect(await hints({ tools: ["pad.*"] })).toEqual({
      readOnlyHint: false,
      destructiveHint: false,
      hasStatus: false,
    });
    expect(await hints({})).toEqual({ readOnlyHint: false, destructiveHint: true, hasStatus: true });
  });

  test.each(["search", "grouped"])("and %s never fold the agent", async (surface) => {
    const gateway = await open(surface);
    const agent = sourceTool({ name: "agent.desk", description: "Ask the desk.", run: () => "" }, { role: "agent" });
    coreOf(gateway).registry.offer({ kind: "system", name: "desk" }, [agent]);
    expect(await listOf(gateway).then(namesOf)).toContain("agent_desk");
  });

  test("lists nothing when tools are not exposed", async () => {
    const gateway = await open("search", {}, { mcpProvider: { surface: "search", exposeTools: false } });
    expect((await listOf(gateway)).tools).toEqual([]);
  });
});

describe("grouped", () => {
  test("lists a dispatcher for each group that the caller may use", async () => {
    const gateway = await open("grouped");
    expect(await listOf(gateway)).toMatchSnapshot();
    expect(entryOf(await listOf(gateway, { tier: "read" }), "orders")).toMatchObject({
      description: expect.stringMatching(/get, list\.$/),
      annotations: { readOnlyHint: true },
    });
    expect(await listOf(gateway, { tier: "admin" }).then(namesOf)).toContain("payroll");
  });

  test("gives help with real signatures, a search, or one action's schema", async () => {
    const model = await modelOf(await open("grouped"), { tools: ["orders.get", "orders.create"] });
    const help = async (params) => (await model.call("orders", { action: "help", params })).data;
    expect(await help()).toEqual({
      group: "orders",
      actions: [
        { action: "get", description: "Get an order", signature: "(order_id:int)", readonly: true },
        { action: "create", description: "Place an order", signature: "(sku, card?, speed?:slow|fast)" },
      ],
    });
    expect((await help({ query: "new order" })).actions[0].action).toBe("create");
    expect((await help({ action: "get" })).input_schema.required).toEqual(["order_id"]);
    expect((await help({ action: "refund" })).code).toBe("FORBIDDEN");
    expect((await help({ name: "get" })).code).toBe("INVALID_INPUT");
    expect((await model.call("payroll", { action: "help" })).data.code).toBe("NOT_FOUND");
  });

  test("runs an action by any of its names, gated and audited as itself", async () => {
    const gateway = await open("grouped");
    const model = await modelOf(gateway);
    const run = async (action, params, select) => (await model.call("orders", { action, params, select })).data;
    for (const action of ["get", "orders.get", "orders_get"])
      expect(await run(action, { order_id: 7 }, "total")).toBe(1200);
    expect(await run("gett")).toMatchObject({
      code: "NOT_FOUND",
      error: expect.stringContaining('did you mean "get"'),
    });
    expect((await run("payroll.export")).code).toBe("NOT_FOUND");
    expect([(await run("refund", { order_id: 7 })).code, gateway.done]).toEqual(["APPROVAL_PENDING", []]);
    await run("create", { sku: "a", card: "4242-4242" });
    const calls = await gateway.calls.list();
    expect(calls.slice(0, 2).map(({ tool }) => tool)).toEqual(["orders.create", "orders"]);
    expect(JSON.stringify(calls)).not.toContain("4242-4242");
  });

  test("takes declared groups, which may cross sources", async () => {
    const groups = { money: { description: "Moves money.", tools: ["orders.refund", "bank.*"] } };
    const model = await modelOf(await open("grouped", { bank: many("bank", 1) }, { groups }));
    const list = await model.list();
    expect(entryOf(list, "money").description).toMatch(/^Moves money\..* orders\.refund, bank\.op_0\.$/);
    expect(entryOf(list, "orders").description).not.toContain("refund");
    expect((await model.call("money", { action: "bank.op_0", params: { a: 1 } })).data).toEqual({ a: 1 });
  });

  test("never takes a tool's name, for a dispatcher or for help, and has a new group at once", async () => {
    const gateway = await open("grouped");
    void gateway.register(anyTool("desk"), anyTool("desk.help", { run: () => "the tool" }));
    expect((await gateway.call("desk_tools", { action: "desk.help" })).value).toBe("the tool");
    expect((await gateway.call("general", { action: "desk", params: { a: 1 } })).value).toEqual({ a: 1 });
    expect((await gateway.call("desk", { a: 1 })).value).toEqual({ a: 1 });
  });

  test("keeps a large group's entry short, and cuts its help", async () => {
    const model = await modelOf(await open("grouped", { big: many("big", 1000) }));
    expect(tokensOf(entryOf(await model.list(), "big"))).toBeLessThan(450);
    expect((await model.call("big", { action: "help" })).data).toMatchObject({
      total: 1000,
      result_id: expect.any(String),
    });
  });
});
