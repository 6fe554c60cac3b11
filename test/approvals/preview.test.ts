import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { openSqlHelpdesk, ToolError } from "../../src/index.ts";
import { askRefund, serveCompany } from "../admin/company.ts";
import { bodyOf, json, object, openapi, recorder, shop, text } from "../openapi/api.ts";
import { frameworks } from "../routes/frameworks.ts";
import { toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { anyTool, never } from "../support/tools.ts";
import { startShop } from "./shop.ts";

async function previewOf(gateway, tool, args) {
  const { error } = await gateway.call(tool, args);
  expect(error?.code).toBe("APPROVAL_PENDING");
  return (await gateway.approvals.get(error.approvalId)).preview;
}

async function previewBy(preview, { refund = {}, args = { amount: 5 }, ...options } = {}) {
  return previewOf(await startShop({ refund: { preview, ...refund }, ...options }), "refund", args);
}

describe("a definition's preview", () => {
  test.each([
    [
      { before: 1, after: 2 },
      { kind: "update", before: 1, after: 2 },
    ],
    [{ before: { id: 7 } }, { kind: "delete", before: { id: 7 } }],
    [{ diff: "-a\n+b" }, { kind: "diff", diff: "-a\n+b" }],
    [
      { before: 1, rows: 3n },
      { kind: "value", value: { before: 1, rows: 3 } },
    ],
    ["Three rows.", { kind: "value", value: "Three rows." }],
  ])("%o is shown by its shape, with its time", async (given, shown) => {
    expect(await previewBy(() => given)).toEqual({ ...shown, taken_at: expect.stringMatching(/^\d{4}-.*Z$/) });
  });

  test("is null where there is none", async () => {
    expect([await previewBy(undefined), await previewBy(() => undefined)]).toEqual([null, null]);
  });

  test("is taken once for a request, as its caller, is stored encrypted, and never reaches the caller", async () => {
    const callers = [];
    const preview = ({ amount }, ctx) => {
      callers.push(ctx.caller.name);
      ctx.tell("classified");
      ctx.note("classified");
      return `classified ${amount}`;
    };
    const { gateway, signedIn, core } = await serveCompany({ refund: { preview } });
    const [asker, approver] = [await signedIn("asker", "support"), await signedIn("approver", "finance")];
    const heard = [];
    const client = await asker.connect({
      era: "2025",
      prepare: (each) => Object.assign(each, { fallbackNotificationHandler: (notice) => heard.push(notice) }),
    });
    const id = await askRefund(client);
    heard.push(await callTool(client, "refund", { amount: 5 }));
    expect((await approver.api(`approvals/${id}`)).body.preview.value).toBe("classified 5");
    await gateway.approvals.approve(id);
    heard.push(await callTool(client, "approval_status", { approval_id: id, wait_s: 10 }));
    for (const route of [`approvals/${id}`, "approvals?which=all", "calls"]) heard.push((await asker.api(route)).body);
    heard.push(await core.store.db.selectFrom("approvals").selectAll().execute());
    expect(JSON.stringify(heard)).toContain("refunded");
    expect(JSON.stringify(heard)).not.toContain("classified");
    expect(callers).toHaveLength(1);
  });

  test("one that fails, is not JSON or hangs leaves a request that says why, and that can run", async () => {
    const cycle = {};
    cycle.self = cycle;
    const failures = [
      () => Promise.reject(new Error("No ledger.")),
      () => new ToolError("NOT_FOUND", "No order."),
      () => cycle,
      never,
    ];
    const gateway = await startShop({ refund: { preview: ({ amount }) => failures[amount]() } });
    const ids = await Promise.all(failures.map((_, amount) => gateway.ask({ amount })));
    const requests = await Promise.all(ids.map((id) => gateway.approvals.get(id)));
    expect(requests.map(({ preview }) => preview.error)).toEqual([
      "No ledger.",
      "No order.",
      "It holds a circular structure.",
      "The preview did not finish within 3 s.",
    ]);
    await gateway.approvals.approve(ids[3]);
    expect(await gateway.collect(ids[3])).toMatchObject({ value: { refunded: 3 } });
  });

  test("its calls reach no write and no gate, at any depth, with `uses` and `auto_approve` too", async () => {
    const ran = [];
    const noting = (name, options) => anyTool(name, { run: () => ran.push(name), ...options });
    const tools = [
      noting("read"),
      noting("write", { write: true }),
      noting("gated", { risk: "high" }),
      anyTool("relay", { run: async (_, ctx) => (await ctx.call("write")).error.code }),
    ];
    const preview = async (_, ctx) => {
      const outcomes = [];
      for (const name of ["read", "write", "gated", "relay"]) outcomes.push(await ctx.call(name));
      return outcomes.map(({ value, error }) => value ?? error.message);
    };
    const gateway = await startShop({
      refund: { preview, uses: ["write", "gated"] },
      tools,
      mcpProvider: { autoApprove: true },
      policy: { rules: [{ name: "refunds", tools: ["refund"], effect: "approve" }] },
    });
    const { token } = await gateway.tokens.create({ name: "agent", tier: "read_write" });
    await askRefund(await connect((await gateway.listen({ port: 0 })).mcpUrl, { token }));
    const requests = await gateway.approvals.list();
    expect(requests.map((request) => request.preview.value)).toEqual([
      [
        1,
        "A preview only reads, and write may change something.",
        "gated needs a human's approval, so a preview cannot call it.",
        "FORBIDDEN",
      ],
    ]);
    expect(ran).toEqual(["read"]);
  });

  test("its fetch only reads", async () => {
    const server = await recorder();
    const preview = async (_, ctx) => {
      const tries = [ctx.fetch, fetch].flatMap((send) => [
        send(server.url),
        send(server.url, { method: "post" }),
        send(new Request(server.url, { method: "DELETE" })),
      ]);
      return (await Promise.allSettled(tries)).map(({ value, reason }) => value?.status ?? reason.code);
    };
    const { value } = await previewBy(preview, { egress: { allow: [new URL(server.url).host] } });
    expect(value).toEqual([200, "FORBIDDEN", "FORBIDDEN", 200, "FORBIDDEN", "FORBIDDEN"]);
    expect(server.requests.map(({ method }) => method)).toEqual(["GET", "GET"]);
  });

  test("is bounded, and says where it was cut", async () => {
    const long = await previewBy(() => ({
      before: { id: 7, notes: "x".repeat(100_000), rows: Array(5000).fill("row") },
    }));
    expect(long).toMatchObject({
      cut: true,
      before: { id: 7, notes: expect.stringMatching(/… \(100000 characters\)$/) },
    });
    expect(long.before.rows.at(-1)).toBe("… (5000 items)");
    expect(JSON.stringify(long).length).toBeLessThan(33_000);
    const wide = Object.fromEntries(Array.from({ length: 20_000 }, (_, key) => [key, key]));
    for (const given of [wide, "x".repeat(3_000_000)])
      expect((await previewBy(() => given)).error).toMatch(/too large/);
  });

  test("holds no secret of the gateway's, and no field named like a credential", async () => {
    const secret = "a-secret-of-the-gateway";
    const gateway = await startShop({
      refund: { preview: ({ amount }) => (amount ? { note: `is ${secret}`, api_key: "k" } : new Error(secret)) },
    });
    coreOf(gateway).secrets.add(secret);
    expect((await previewOf(gateway, "refund", { amount: 1 })).value).toEqual({
      note: "is [redacted]",
      api_key: "[redacted]",
    });
    expect((await previewOf(gateway, "refund", { amount: 0 })).error).toBe("[redacted]");
  });

  test("shows what `redact` hides only while the request is pending", async () => {
    const preview = ({ card, amount }) =>
      amount ? { before: { card: "5500", id: 7 }, after: { card, label: `card ${card}` } } : { diff: `+${card}` };
    const gateway = await startShop({ refund: { preview, redact: ["card"] } });
    const ids = [await gateway.ask({ amount: 1, card: "4111" }), await gateway.ask({ amount: 0, card: "4111" })];
    const previews = () => Promise.all(ids.map(async (id) => (await gateway.approvals.get(id)).preview));
    expect(await previews()).toMatchObject([{ after: { card: "4111" } }, { diff: "+4111" }]);
    for (const id of ids) await gateway.approvals.reject(id, { reason: "No." });
    expect(await previews()).toMatchObject([
      { before: { card: "[redacted]", id: 7 }, after: { card: "[redacted]", label: "[redacted]" } },
      { diff: "[redacted]" },
    ]);
  });

  test("is taken again after an edit that leaves the request pending, and is stale after one that does not", async () => {
    const { gateway, signedIn } = await serveCompany({
      refund: { preview: ({ amount }) => `Refunds ${amount}.` },
      policy: { rules: [{ name: "two", tools: ["refund"], when: "args.amount > 100", effect: "approve", quorum: 2 }] },
    });
    const approver = await signedIn("approver", "finance");
    const [large, small] = [await gateway.ask({ amount: 500 }), await gateway.ask({ amount: 5 })];
    const edit = async (id, amount) =>
      (await approver.api(`POST approvals/${id}/approve`, { arguments: { amount } })).body;
    expect((await edit(large, 400)).preview.value).not.toBe("Refunds 500.");
    await edit(small, 4);
    await expect.poll(async () => (await gateway.approvals.get(large)).preview.value).toBe("Refunds 400.");
    const { preview } = await gateway.approvals.get(small);
    expect(preview).toEqual({
      kind: "value",
      stale: true,
      error: expect.stringMatching(/edited/),
      taken_at: expect.any(String),
    });
  });
});

describe("an API's preview", () => {
  const item = { id: 7, name: "Mug", note: "Blue", size: { w: 1, h: 2 } };
  const parameters = [{ name: "id", in: "path", required: true, schema: { type: "integer" } }];
  const fields = object({ name: text, note: text, size: { type: "object" } });
  const document = openapi({
    "/items/{id}": {
      parameters,
      delete: { operationId: "remove", parameters: [{ name: "force", in: "query", schema: { type: "boolean" } }] },
      get: { operationId: "read" },
      put: { operationId: "replace", ...bodyOf(fields) },
      patch: { operationId: "change", ...bodyOf(fields, "application/merge-patch+json") },
    },
    "/carts/{id}": { parameters, delete: { operationId: "empty" } },
  });

  async function openShop({ toolOverrides, ...options } = {}) {
    const gated = { "shop.replace": { risk: "high" }, "shop.change": { risk: "high" } };
    const { gateway, server } = await shop(document, {
      headers: { authorization: "Bearer the-shop-token" },
      gateway: { toolOverrides: { ...gated, ...toolOverrides }, ...options },
    });
    server.answer = json(item);
    return { gateway, server, preview: (name, args) => previewOf(gateway, `shop.${name}`, { id: 7, ...args }) };
  }

  test("is the same path's GET, with the API's credential", async () => {
    const { preview, server } = await openShop();
    expect(await preview("remove", { force: true })).toMatchObject({ kind: "delete", before: item });
    expect(await preview("empty")).toBeNull();
    expect(server.requests).toMatchObject([
      { method: "GET", url: "/items/7", headers: { authorization: "Bearer the-shop-token" } },
    ]);
  });

  test("a PATCH merges, and a PUT replaces what its body can hold", async () => {
    const { preview, server } = await openShop();
    const patched = await preview("change", { note: null, size: { h: 3 } });
    expect([patched.kind, patched.before, patched.after]).toEqual([
      "update",
      item,
      { id: 7, name: "Mug", size: { w: 1, h: 3 } },
    ]);
    expect((await preview("replace", { name: "Cup" })).after).toEqual({ id: 7, name: "Cup" });
    server.answer = json({ message: "No such item." }, 404);
    expect(await preview("replace", { name: "New" })).toMatchObject({ before: null, after: { name: "New" } });
    expect((await preview("remove")).error).toBe("shop.read failed: HTTP 404: No such item.");
  });

  test("a list is not said to be deleted whole when the call may pick from it", async () => {
    const { preview, server } = await openShop();
    server.answer = json([item]);
    expect(await preview("remove", { force: true })).toMatchObject({ kind: "value", value: { current: [item] } });
  });

  const rule = (effect) => ({ policy: { rules: [{ name: "r", tools: ["shop.read"], when: "args.id == 7", effect }] } });
  test.each([
    ["disabled", { toolOverrides: { "shop.read": { enabled: false } } }, /is disabled/],
    ["gated", { toolOverrides: { "shop.read": { risk: "high" } } }, /needs a human's approval/],
    ["a write", { toolOverrides: { "shop.read": { tier: "read_write" } } }, /only reads/],
    ["gated by a rule", rule("approve"), /needs a human's approval/],
    ["denied by a rule", rule("deny"), /^shop.read failed/],
  ])("a GET that is %s is not made", async (_, options, reason) => {
    const { preview, server, gateway } = await openShop(options);
    expect((await preview("replace", { name: "Cup" })).error).toMatch(reason);
    expect(server.requests).toEqual([]);
    expect(await gateway.approvals.list()).toHaveLength(1);
  });

  test("is masked as the GET and the write are, whatever the requester's roles", async () => {
    const { gateway } = await openShop({
      roles: { finance: { tier: "read_write" } },
      toolOverrides: {
        "shop.read": { mask: { fields: ["note"], exceptRoles: ["finance"] } },
        "shop.remove": { mask: { fields: ["name"], exceptRoles: ["finance"] } },
      },
    });
    const { token } = await gateway.tokens.create({ name: "books", roles: ["finance"] });
    await callTool(await connect((await gateway.listen({ port: 0 })).mcpUrl, { token }), "shop_remove", { id: 7 });
    const [{ preview }] = await gateway.approvals.list();
    expect(preview.before.id).toBe(7);
    expect(JSON.stringify(preview)).not.toMatch(/Mug|Blue/);
  });

  test("a mounted route has one too", async () => {
    const app = frameworks[1].create();
    app.route("GET", "/orders/:id", ({ params }) => [200, { order: params.id }]);
    app.route("DELETE", "/orders/:id", () => [200, {}]);
    const gateway = await startGateway();
    await app.mount(gateway);
    await app.listen();
    expect(await previewOf(gateway, "orders.destroy", { id: "7" })).toMatchObject({ before: { order: "7" } });
  });
});

test("`approvals show` gives a file tool's diff, and the file is left as it was", async () => {
  const folder = folderWith({
    "toolkeep.yaml":
      "builtins: [file_write, file_edit]\nworkspace: ./work\ntool_overrides: { 'file_*': { risk: high, mask: { fields: [ssn] } } }",
    "work/c.txt": "ssn: 12345\n",
    "work/a.txt": "one\ntwo\n",
  });
  const edit = { path: "a.txt", old_text: "two", new_text: "2\u001b[2J" };
  const id = JSON.parse((await toolkeep(folder, ["call", "file_edit", JSON.stringify(edit)])).stdout).approval_id;
  const { preview } = await toolkeepJson(folder, ["approvals", "show", id]);
  expect(preview.diff).toBe("--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\u001b[2J\n");
  const { stdout } = await toolkeep(folder, ["approvals", "show", id]);
  expect(stdout).toContain(`Preview, taken at ${preview.taken_at}\n--- a/a.txt`);
  expect(stdout).toContain("\n-two\n+2\\u001b[2J");

  const gateway = await startGateway({ config: join(folder, "toolkeep.yaml") });
  const write = (path, content) => previewOf(gateway, "file_write", { path, content });
  expect((await write("a.txt", "one\n")).diff).toContain("\n-two\n");
  expect((await write("new/b.txt", "b\n")).diff).toBe("--- /dev/null\n+++ b/new/b.txt\n@@ -0,0 +1,1 @@\n+b\n");
  expect((await write("c.txt", "ssn: 67890\n")).value).toBe("Only masked text in c.txt would change.");
  expect((await write("../toolkeep.yaml", "")).error).toMatch(/outside the workspace/);
  expect(readFileSync(join(folder, "work/a.txt"), "utf8")).toBe("one\ntwo\n");
});

test("a diff does not quote a file that a rule keeps the requester from reading", async () => {
  const folder = folderWith({
    "toolkeep.yaml": `builtins: [file_read, file_write]
workspace: ./work
tool_overrides: { 'file_*': { risk: high } }
policy: { rules: [{ name: private, tools: [file_read], when: args.path == "pay.txt", effect: deny }] }`,
    "work/pay.txt": "salaries\n",
    "work/a.txt": "one\n",
  });
  const gateway = await startGateway({ config: join(folder, "toolkeep.yaml") });
  const write = (path) => previewOf(gateway, "file_write", { path, content: "" });
  expect((await write("pay.txt")).error).toBe("The rule private denies reading pay.txt.");
  expect((await write("a.txt")).diff).toContain("-one");
});

test("the support tools show the record that they would change", async () => {
  const url = join(folderWith(), "helpdesk.db");
  const helpdesk = await openSqlHelpdesk(url);
  const order = { customer_id: "1", currency: "EUR", paid_minor: 1000, placed_at: "2026-01-01", items: [] };
  await helpdesk.importRecords({
    customers: [{ id: "1", name: "Customer 1", email: "one@example.com", currency: "EUR", credit_minor: 50 }],
    orders: [
      { ...order, id: "11", status: "paid" },
      { ...order, id: "12", status: "shipped" },
    ],
    tickets: [{ id: "21", subject: "Late", body: "Where is it?" }],
  });
  await helpdesk.close();
  const gateway = await startGateway({
    builtins: ["support"],
    helpdesk: { url },
    toolOverrides: { ticket_update: { risk: "high" } },
  });
  const reason = "Late";
  const cases = [
    [
      "refund_issue",
      { order_id: 11, amount_minor: 300, reason },
      { before: { refunded_minor: 0 }, after: { refunded_minor: 300 } },
    ],
    [
      "refund_issue",
      { order_id: 11, amount_minor: 1001, reason },
      { value: { warning: expect.stringMatching(/At most 1000/) } },
    ],
    ["refund_issue", { order_id: 99, amount_minor: 1, reason }, { error: "There is no order 99." }],
    [
      "credit_issue",
      { customer_id: 1, amount_minor: 25, reason },
      { before: { credit_minor: 50 }, after: { credit_minor: 75 } },
    ],
    ["order_cancel", { order_id: 11, reason }, { before: { status: "paid" }, after: { status: "cancelled" } }],
    ["order_cancel", { order_id: 12, reason }, { value: { warning: expect.stringMatching(/shipped already/) } }],
    [
      "ticket_update",
      { ticket_id: 21, status: "closed" },
      { before: { status: "open" }, after: { status: "closed", subject: "Late" } },
    ],
  ];
  for (const [tool, args, shown] of cases) expect(await previewOf(gateway, tool, args)).toMatchObject(shown);
});
