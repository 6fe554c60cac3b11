import { describe, expect, test } from "vitest";
import { tool } from "../../src/index.ts";
import { freshSqlite } from "../support/stores.ts";
import { company, personalServer } from "./personal.ts";
import { healthOf } from "./support.ts";

const patient = { timeout: 10_000 };
const lists = {
  ann: {
    tools: { whoami: "For Ann.", payroll: "Reads salaries." },
    resources: ["salaries", "inbox"],
    prompts: ["raise"],
  },
  "*": { tools: { whoami: "For the rest.", tickets: "Reads tickets." }, resources: ["inbox"] },
};

async function annAndBob(options = {}, clientOptions = {}) {
  const server = personalServer(lists);
  const started = await company({ mcpServers: [server.entry], ...options });
  const [ann, bob] = [await started.connected("ann", clientOptions), await started.connected("bob", clientOptions)];
  return { ...started, server, ann, bob };
}

test("each person is listed their own tools, resources and prompts, and can use no other's", async () => {
  const { ann, bob, server } = await annAndBob();
  const described = async (who) => (await who.list()).tools.filter(({ name }) => name === "up_whoami")[0].description;
  expect([await ann.names(), await described(ann)]).toEqual([["up_whoami", "up_payroll"], "For Ann."]);
  expect([await bob.names(), await described(bob)]).toEqual([["up_whoami", "up_tickets"], "For the rest."]);
  expect((await bob.client.listResources()).resources.map(({ name }) => name)).toEqual(["up.inbox"]);
  expect((await bob.client.listPrompts()).prompts).toEqual([]);

  const [uri, name] = ["mcp://up/note://salaries", "up_raise"];
  expect((await ann.client.readResource({ uri })).contents[0].text).toBe("note://salaries of ann");
  expect((await ann.client.getPrompt({ name })).messages[0].content.text).toBe("raise of ann");
  await expect(bob.client.readResource({ uri })).rejects.toThrow("There is no resource");
  await expect(bob.client.getPrompt({ name })).rejects.toThrow("no prompt");
  await expect(bob.call("up_payroll")).rejects.toThrow("There is no tool");
  await expect(ann.call("up_payrol")).rejects.toThrow('did you mean "up_payroll"');
  await expect(bob.call("up_payrol")).rejects.toThrow(/no tool "up_payrol"\.$/);
  expect(server.events("call")).toEqual([]);
});

test("search, describe_tool, call_tool and run_code know the caller's own list, before any listing", async () => {
  const { ann, bob } = await annAndBob({ mcpProvider: { surface: "search" } });
  const found = async (who, query) => (await who.call("search_tools", { query })).value.tools.map(({ name }) => name);
  expect(await found(ann, "read salaries")).toEqual(["up.payroll"]);
  expect((await bob.call("describe_tool", { name: "up.whoami" })).value.description).toBe("For the rest.");
  expect(await found(bob, "read salaries")).toEqual(["up.tickets"]);
  expect(await found(bob, "connect")).toEqual([]);
  expect((await bob.call("describe_tool", { name: "up.payroll" })).error.code).toBe("NOT_FOUND");
  expect((await bob.call("call_tool", { name: "up.payroll" })).error.code).toBe("NOT_FOUND");
  const code = 'return (await call("up.payroll", {})).who';
  expect(JSON.stringify((await ann.call("run_code", { code })).value)).toContain("ann");
  expect((await bob.call("run_code", { code })).ok).toBe(false);
});

test("a dispatcher has the caller's own actions", async () => {
  const { ann, bob } = await annAndBob({ mcpProvider: { surface: "grouped" } });
  expect((await ann.call("up", { action: "payroll" })).value.who).toBe("ann");
  expect((await bob.call("up", { action: "help" })).value.actions.map(({ action }) => action)).toEqual([
    "whoami",
    "tickets",
  ]);
  expect((await bob.call("up", { action: "payroll" })).error.code).toBe("NOT_FOUND");
});

test("a hand-written tool and the agent call as the caller's person", async () => {
  const relay = tool({ name: "relay", description: "", write: true, run: (_, ctx) => ctx.call("up.payroll", {}) });
  const run = async (_prompt, ctx) =>
    JSON.stringify([ctx.tools.map(({ name }) => name), (await ctx.call("up.whoami", {})).value.who]);
  const { ann, bob } = await annAndBob({
    tools: [relay],
    agent: { name: "helper", description: "Helps.", tools: ["up.*"], run },
  });
  expect((await ann.call("relay")).value.value.who).toBe("ann");
  const answer = JSON.stringify((await bob.call("agent_helper", { prompt: "Who?" })).value);
  expect(answer).toMatch(/up_tickets.*bob/);
  expect(answer).not.toContain("payroll");
  expect((await bob.call("relay")).value.error.code).toBe("NOT_FOUND");
});

test("someone who has not connected finds the source, gets its link for any name, and their tools on connecting", async () => {
  const { ann, person, server } = await annAndBob();
  await ann.names();
  const cy = await person("cy");
  expect(await cy.names()).toEqual(["up_connect"]);
  expect((await cy.call("search_tools", { query: "connect, to read salaries" })).value.tools).toMatchObject([
    { name: "up.connect" },
  ]);
  for (const name of ["up_connect", "up_payroll", "up.no_such_tool"]) {
    const { error } = await cy.call(name, { any: 1 });
    expect(error).toMatchObject({ code: "FORBIDDEN", connect_url: expect.stringContaining("/connect/up") });
  }
  await expect(cy.call("down_payroll")).rejects.toThrow("There is no tool");
  expect(server.started("cy")).toEqual([]);

  await cy.connect();
  expect(await cy.names()).toEqual(["up_whoami", "up_tickets"]);
  expect((await cy.call("up_connect")).value).toContain("You are connected");
});

test("the source shows only to those whose roles or allow-list could reach one of its tools", async () => {
  const roles = {
    support: { members: ["ann@example.com"], tier: "read_write", tools: ["up.tickets"] },
    sales: { members: ["bob@example.com"], tier: "read_write", tools: ["crm.*"] },
  };
  const { person } = await company({ mcpServers: [personalServer(lists).entry], roles });
  const [ann, bob] = [
    await person("ann", { tokenOptions: { tier: undefined } }),
    await person("bob", { tokenOptions: { tier: undefined } }),
  ];
  expect([await ann.names(), await bob.names()]).toEqual([["up_connect"], []]);
  expect((await ann.call("up_tickets")).error.connect_url).toBeDefined();
  await expect(bob.call("up_tickets")).rejects.toThrow("There is no tool");
  // The name was a guess when the call began, and its role is still checked.
  await ann.connect();
  expect((await ann.call("up_payroll")).error).toMatchObject({
    code: "FORBIDDEN",
    error: expect.stringContaining("No role"),
  });
});

test("people with equal lists share one catalogue and one stored list, and each call is still their own", async () => {
  const { core, ann, bob, connected } = await annAndBob();
  const cy = await connected("cy");
  expect((await Promise.all([bob, cy, ann].map((who) => who.call("up_whoami")))).map(({ value }) => value.who)).toEqual(
    ["bob", "cy", "ann"],
  );
  const [anns, bobs, cys] = [ann, bob, cy].map(({ id }) => core.registry.catalogueFor(id));
  expect([bobs === cys, anns === bobs, anns.find("search_tools") === bobs.find("search_tools")]).toEqual([
    true,
    false,
    true,
  ]);
  const rows = await core.store.db.selectFrom("upstream_lists").selectAll().execute();
  // A list and its pins, for Ann and for the rest.
  expect(rows).toHaveLength(4);
  expect(JSON.stringify(rows.map(({ sealed }) => atob(sealed)))).not.toContain("salaries");
});

describe.each(["2026", "2025"])("a %s client", (era) => {
  test("is told of changes to its own person's lists and resources, and of no other's", async () => {
    const server = personalServer(lists, { pin: false });
    const { person } = await company({ mcpServers: [server.entry] });
    const uri = "mcp://up/note://inbox";
    async function listening(name) {
      const who = await (await person(name, { era })).connect();
      const heard = [];
      await who.client.readResource({ uri });
      who.client.setNotificationHandler("notifications/tools/list_changed", () => void heard.push("tools"));
      who.client.setNotificationHandler("notifications/resources/updated", () => void heard.push("inbox"));
      if (era === "2026") await who.client.listen({ toolsListChanged: true, resourceSubscriptions: [uri] });
      else await who.client.subscribeResource({ uri });
      return { ...who, heard };
    }
    const [ann, bob] = [await listening("ann"), await listening("bob")];
    for (const { heard } of [ann, bob]) heard.length = 0;

    server.change({ ...lists, ann: { ...lists.ann, tools: { whoami: "For Ann.", bonus: "" } } });
    await ann.call("up_whoami", { notify: true, touch: "note://inbox" });
    await expect.poll(() => new Set(ann.heard), patient).toEqual(new Set(["tools", "inbox"]));
    expect(await ann.names()).toEqual(["up_whoami", "up_bonus"]);
    // Notices come in order, so Bob's own shows that none of Ann's is still on its way to him.
    await bob.call("up_whoami", { touch: "note://inbox" });
    await expect.poll(() => bob.heard, patient).toEqual(["inbox"]);
    await bob.disconnect();
    await expect.poll(() => bob.heard, patient).toContain("tools");
  });
});

describe("guards", () => {
  const policy = {
    rules: [
      { name: "no-secrets", tools: ["up.*"], when: "has(args.secret)", effect: "deny" },
      { name: "no-tickets", tools: ["up.tickets"], when: 'caller.email == "bob@example.com"', effect: "deny" },
    ],
  };

  test("apply to every person's form of a tool, and one that a list lacks puts nothing out of service", async () => {
    const toolOverrides = { "up.payroll": { risk: "high" }, "up.unlisted": { enabled: false } };
    const { gateway, core, ann, bob, connected, server } = await annAndBob({ toolOverrides, policy });
    expect([await bob.names(), await (await connected("cy")).names()]).toEqual([
      ["up_whoami"],
      ["up_whoami", "up_tickets"],
    ]);
    for (const who of [ann, bob]) {
      expect((await who.call("up_whoami", { secret: 1 })).error.rule).toBe("no-secrets");
      expect((await who.call("up_whoami")).ok).toBe(true);
    }
    expect((await ann.call("up_payroll")).error.code).toBe("APPROVAL_PENDING");
    expect([healthOf(gateway).state, server.events("call").length]).toEqual(["ready", 2]);
    expect((await core.registry.unseenGuards()).map(({ pattern }) => pattern)).toEqual(["up.unlisted"]);
  });

  test("gate every call of a person whose form of the tool lacks the argument that its condition reads", async () => {
    const tools = { pay: "" };
    const server = personalServer({
      ann: { tools, properties: { amount: {} } },
      bob: { tools, properties: { sum: {} } },
    });
    const toolOverrides = { "up.pay": { when: "has(args.amount) && args.amount > 100" } };
    const { connected } = await company({ mcpServers: [server.entry], toolOverrides });
    expect((await (await connected("ann")).call("up_pay", { amount: 5 })).ok).toBe(true);
    expect((await (await connected("bob")).call("up_pay", { sum: 500 })).error.code).toBe("APPROVAL_PENDING");
  });

  test("hold for a tool whose name clashes in one person's list only", async () => {
    const server = personalServer({ ann: { tools: { "drop.all": "", drop_all: "" } } });
    const { connected } = await company({
      mcpServers: [server.entry],
      toolOverrides: { "up.drop.all": { enabled: false } },
    });
    expect(await (await connected("ann")).names()).toEqual(["up_drop_all"]);
  });
});

describe("an approved call", () => {
  async function requested() {
    const server = personalServer(lists);
    const options = {
      mcpServers: [server.entry],
      toolOverrides: { "up.*": { risk: "high" } },
      store: await freshSqlite(),
    };
    const first = await company(options);
    const ann = await first.connected("ann");
    const { error } = await ann.call("up_payroll");
    expect(error.code).toBe("APPROVAL_PENDING");
    const statusOn = ({ gateway }) =>
      expect.poll(async () => (await gateway.approvals.get(error.approval_id)).status, patient);
    return { server, options, first, ann, id: error.approval_id, statusOn };
  }

  test("runs as its requester in a gateway that has listed nothing yet", async () => {
    const { server, options, first, id, statusOn } = await requested();
    await first.gateway.close();
    const second = await company(options);
    await second.gateway.approvals.approve(id, { by: "bob" });
    await statusOn(second).toBe("done");
    expect(server.events("call")).toMatchObject([{ who: "ann", tool: "payroll" }]);
  });

  test("fails if its requester has disconnected, and is never asked for by someone who has not connected", async () => {
    const { server, first, ann, id, statusOn } = await requested();
    await ann.disconnect();
    expect((await ann.call("up_whoami")).error).toMatchObject({ code: "FORBIDDEN", connect_url: expect.any(String) });
    await first.gateway.approvals.approve(id, { by: "bob" });
    await statusOn(first).toBe("done");
    expect((await ann.call("approval_status", { approval_id: id })).error).toMatchObject({
      code: "FORBIDDEN",
      connect_url: expect.any(String),
    });
    expect(server.events("call")).toEqual([]);
  });
});
