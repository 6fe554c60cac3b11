import { dirname } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { toolkeep, toolkeepJson } from "../support/cli.ts";
import { callTool } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { askRefund, serveCompany } from "./company.ts";
import { serveAdmin } from "./support.ts";

const query = (route: string, parameters) => `${route}?${new URLSearchParams(parameters)}`;

test("a search of the calls finds no redacted value, and none of another person's calls", async () => {
  const pay = anyTool("pay", { redact: ["card"] });
  const { signedIn, api, core } = await serveCompany({ tools: [pay] });
  const [ana, bo] = [await signedIn("ana", "support"), await signedIn("bo", "support")];
  await callTool(await ana.connect(), "pay", { card: "4111-1111", password: "hunter2", note: "kettle later-secret" });
  const found = async (as, q) => (await as(query("calls", { q }))).body.calls.length;
  expect([await found(api, "kettle"), await found(ana.api, "kettle"), await found(bo.api, "kettle")]).toEqual([
    1, 1, 0,
  ]);
  expect([await found(api, "4111"), await found(api, "hunter2"), await found(api, "later-s")]).toEqual([0, 0, 1]);
  core.secrets.add("later-secret");
  expect(await found(api, "later-s")).toBe(0);
  expect((await bo.api("calls/export?q=kettle")).text).toBe("");
  expect((await api(query("calls", { q: "x".repeat(201) }))).status).toBe(400);
});

test("a call's arguments are described, unless that would reveal a tool which its caller cannot reach", async () => {
  const input = z.object({ grams: z.int().describe("Net weight.") });
  const tools = [anyTool("weigh", { input }), anyTool("melt", { input, admin: true })];
  const { signedIn, api } = await serveCompany({ tools });
  const ana = await signedIn("ana", "support");
  const client = await ana.connect();
  for (const name of ["weigh", "melt"]) await callTool(client, name, { grams: 1 }).catch(() => undefined);
  const [melt, weigh] = (await ana.api("calls")).body.calls;
  const described = async (as, { id }) => (await as(`calls/${id}`)).body.descriptions;
  expect([await described(ana.api, weigh), await described(ana.api, melt)]).toEqual([{ grams: "Net weight." }, {}]);
  expect(await described(api, weigh)).toEqual({ grams: "Net weight." });
});

test("requests are filtered and counted, each person's among those that they may see", async () => {
  const rules = [
    { name: "big", tools: ["refund"], when: "args.amount > 100", effect: "approve", approvers: ["finance"] },
  ];
  const { signedIn, api } = await serveCompany({ policy: { rules }, refund: { redact: ["card"] } });
  const [ana, bo, fin] = await Promise.all([
    signedIn("ana", "support"),
    signedIn("bo", "support"),
    signedIn("fin", "finance"),
  ]);
  const client = await ana.connect();
  const small = (await callTool(client, "refund", { amount: 5, card: "4111-1111" })).error.approval_id;
  const big = await askRefund(client, 500);
  const other = await askRefund(await bo.connect(), 700);
  const { caller } = (await api(`approvals/${small}`)).body;

  const found = async (as, filter) => (await as(query("approvals", filter))).body.map(({ id }) => id);
  expect(await found(api, { caller })).toEqual([small, big]);
  expect(await found(api, { rule: "big" })).toEqual([big, other]);
  expect(await found(api, { tool: "lookup" })).toEqual([]);
  expect([await found(api, { mine: true }), await found(fin.api, { mine: true })]).toEqual([
    [small],
    [small, big, other],
  ]);
  expect(await found(api, { q: other.slice(0, 12) })).toEqual([other]);
  expect([await found(api, { q: "BO@example amount" }), await found(ana.api, { q: "bo@example" })]).toEqual([
    [other],
    [],
  ]);
  for (const q of ["4111-1111", "%", '"']) expect(await found(api, { q })).toEqual([]);
  expect((await ana.api(`approvals?after=${other}`)).status).toBe(404);
  expect((await api("approvals?status=pending,lost")).status).toBe(400);

  expect((await api("approvals/summary?rule=big")).body).toMatchObject({
    total: 3,
    matching: 2,
    tools: [{ name: "refund", count: 3 }],
    rules: expect.arrayContaining([{ name: "big", count: 2 }]),
  });
  expect((await ana.api("approvals/summary")).body).toMatchObject({ total: 2, callers: [{ name: caller, count: 2 }] });

  await api(`POST approvals/${small}/reject`, { reason: "Twice the kettle" });
  expect([await found(api, { which: "ended", q: "kettle" }), await found(api, { which: "ended", q: "4111-" })]).toEqual(
    [[small], []],
  );
});

test("the CLI's lists take the same search and times", async () => {
  const { gateway, config } = await serveAdmin({ yaml: "" });
  const [kettle, pan] = [
    await gateway.ask({ amount: 1, card: "kettle" }),
    await gateway.ask({ amount: 2, card: "pan" }),
  ];
  await gateway.approvals.reject(pan, { reason: "No." });
  await gateway.calls.list();
  const list = (...args) => toolkeepJson(dirname(config), args);
  expect(await list("approvals", "list", "--all", "--search", "KETTLE", "--mine")).toMatchObject([{ id: kettle }]);
  expect(await list("approvals", "list", "--ended", "--since", "2001-01-01")).toMatchObject([{ id: pan }]);
  expect(await list("calls", "list", "--search", "kettle")).toMatchObject([{ approval_id: kettle }]);
  expect(await list("calls", "list", "--until", "1h")).toEqual([]);
  const refused = await toolkeep(dirname(config), ["calls", "list", "--until", "2026-02-30"]);
  expect(refused.stderr).toContain("Give a date or a time with its zone");
});
