import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { expect, test } from "vitest";
import { signedIn as anyone, undeclaredRoutes } from "../../src/features/needs.ts";
import { api as apiOf, operatorRoutes } from "../../src/server/admin/api.ts";
import { serveHttp } from "../support/gateway.ts";
import { callTool } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { askRefund, reading, serveCompany } from "./company.ts";
import { bearer } from "./support.ts";

/** Who may use each route. One that is not listed here must need `manage`. */
const open = {
  anyone: [
    "GET status",
    "GET events",
    "GET tools",
    "GET tools/:name",
    "POST tools/:name/call",
    "GET tokens",
    "GET tokens/:id/view",
    "GET approvals",
    "GET approvals/summary",
    "GET approvals/:id",
    // These check each vote themselves, once its body is valid: see test/approvals/quorum.test.ts.
    "POST approvals/:id/reject",
    "POST approvals/decide",
    "GET grants",
    "DELETE grants/:id",
    "GET calls",
    "GET calls/export",
    "GET calls/:id",
  ],
  approve: ["POST approvals/:id/approve"],
  auditOrManage: ["GET overview", "GET audit-events", "GET policy", "POST policy/check", "GET destinations"],
  audit: ["POST policy/replay"],
};

function mayUse(line, can) {
  if (open.anyone.includes(line) || line.includes(" me/")) return true;
  if (open.audit.includes(line)) return can.includes("audit");
  if (open.approve.includes(line)) return can.includes("approve");
  return can.includes("manage") || (open.auditOrManage.includes(line) && can.includes("audit"));
}

test("every route lets in exactly those who have its ability", async () => {
  const { core, gateway, url, token, signedIn } = await serveCompany();
  const routes = await operatorRoutes({ ...core, closing: new AbortController().signal });
  expect(undeclaredRoutes(routes)).toEqual([]);
  const lines = new Set(routes.routes.map(({ method, path }) => `${method} ${path.slice(1)}`));
  expect([...lines]).toEqual(expect.arrayContaining([...Object.values(open).flat(), "GET people"]));
  const tokenWith = async (name, more) =>
    bearer((await gateway.tokens.create({ name, operator: true, ...more })).token);
  const operators = [
    [[], (await signedIn("nobody")).headers],
    [[], (await signedIn("ana", "support")).headers],
    [["approve"], (await signedIn("fin", "finance")).headers],
    [["audit"], (await signedIn("sec", "security")).headers],
    [["manage"], (await signedIn("pla", "platform")).headers],
    [[], await tokenWith("a", { roles: ["support"] })],
    [["audit"], await tokenWith("b", { roles: ["security"], owner: "pla@example.com" })],
    [["approve"], await tokenWith("c", { owner: "fin@example.com" })],
    [["approve", "audit", "manage"], bearer(token)],
  ];
  for (const [can, headers] of operators) {
    expect(await (await fetch(`${url}/api/status`, { headers })).json()).toMatchObject({ can });
    for (const line of lines) {
      const [method, path] = line.split(" ");
      const response = await fetch(`${url}/api/${path}`, { method, headers });
      const isRefused = response.status === 403 && /needs a role/.test(await response.text());
      if (!response.bodyUsed) await response.body?.cancel();
      expect([can, line, !isRefused && response.status !== 401]).toEqual([can, line, mayUse(line, can)]);
    }
  }
});

test("a route that does not declare who may use it is refused", async () => {
  const { core, token } = await serveCompany();
  const adminRoutes = async () =>
    new Hono().get("/forgotten", (c) => c.text("open")).get("/declared", anyone, (c) => c.text("open"));
  const app = await apiOf({ ...core, features: { all: [{ adminRoutes }] }, closing: new AbortController().signal });
  const { url } = await serveHttp(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  const statusOf = async (path) => (await fetch(url + path, { headers: bearer(token) })).status;
  expect([await statusOf("/forgotten"), await statusOf("/declared")]).toEqual([403, 200]);
});

test("a person reads their own requests and calls, and no other's", async () => {
  const nesting = anyTool("outer", { run: (args, ctx) => ctx.call("lookup", args) });
  const { gateway, signedIn } = await serveCompany({ tools: [nesting] });
  const [ana, ben] = [await signedIn("ana", "support"), await signedIn("ben", "support")];
  const [fin, sec] = [await signedIn("fin", "finance"), await signedIn("sec", "security")];
  const client = await ana.connect();
  await callTool(client, "outer", { note: "of ana" });
  const id = await askRefund(client);
  await gateway.ask();

  const { calls } = (await ana.api("calls")).body;
  expect(calls.map(({ tool }) => tool)).toEqual(["refund", "lookup", "outer"]);
  const outer = calls[2].id;
  expect((await ana.api(`calls/${outer}`)).body.nested).toMatchObject([{ tool: "lookup" }]);
  expect((await ana.api("approvals")).body).toMatchObject([{ id, person: ana.email }]);
  expect((await ana.api("status")).body).toMatchObject({ pending_approvals: 1, has_calls: true, roles: ["support"] });
  expect((await ana.api("calls/export")).text).toContain("of ana");
  expect((await ana.api(`POST approvals/${id}/approve`)).status).toBe(403);

  for (const other of [ben, fin]) {
    for (const query of [
      "",
      `person=${ana.email}`,
      `person=${ana.id}`,
      `parent_id=${outer}`,
      "code=APPROVAL_PENDING",
    ]) {
      expect((await other.api(`calls?${query}`)).body).toEqual({ calls: [], next: null });
      expect((await other.api(`calls/export?${query}`)).text).toBe("");
    }
    expect((await other.api(`calls/${outer}`)).status).toBe(404);
    expect((await other.api("status")).body.has_calls).toBe(false);
  }
  for (const other of [ben, sec]) {
    expect((await other.api("approvals?which=all")).body).toEqual([]);
    expect((await other.api(`approvals/${id}`)).status).toBe(404);
    expect((await other.api("status")).body.pending_approvals).toBe(0);
  }
  expect((await fin.api("status")).body.pending_approvals).toBe(2);
  expect((await sec.api("calls")).body.calls).toHaveLength(4);
  expect((await sec.api("calls?person=ANA@example.com")).body.calls).toEqual(calls);
  expect((await sec.api("overview")).body).toMatchObject({ total: { calls: 4 }, sources: [] });
});

test("an operator's token with a role and no owner owns nothing", async () => {
  const { gateway, api } = await serveCompany();
  await gateway.ask();
  const headers = bearer((await gateway.tokens.create({ name: "bot", operator: true, roles: ["staff"] })).token);
  const get = async (line) => (await api(line, undefined, headers)).body;
  expect([await get("approvals"), (await get("calls")).calls, await get("tokens")]).toEqual([[], [], []]);
});

test("a decision names the person, and only the requester is shown the result", async () => {
  const { gateway, api, signedIn } = await serveCompany();
  const [ana, fin] = [await signedIn("ana", "support"), await signedIn("fin", "finance")];
  const client = await ana.connect();
  const [id, second] = [await askRefund(client), await askRefund(client, 6)];
  expect((await fin.api(`POST approvals/${id}/approve`)).body.decided_by).toBe(fin.email);
  await expect.poll(async () => (await ana.api(`approvals/${id}`)).body.outcome?.value).toEqual({ refunded: 5 });
  const { body: request } = await fin.api(`approvals/${id}`);
  expect(request).toMatchObject({ status: "done", code: null, outcome: null });

  const from = { address: "127.0.0.1" };
  expect((await api(`calls/${request.call_id}`)).body.nested).toMatchObject([
    { tool: "approval:approved", person: fin.email, roles: ["finance"], client: null, ...from },
    { tool: "refund", person: ana.email, roles: ["support"], client: "test", decided_by: fin.email, ...from },
  ]);
  expect((await ana.api(`calls/${request.call_id}`)).body.nested).toMatchObject([{ tool: "refund" }]);

  const { token } = await gateway.tokens.create({ name: "script", operator: true, owner: fin.email });
  const { body } = await api(`POST approvals/${second}/reject`, { reason: "No." }, bearer(token));
  expect(body.decided_by).toBe(fin.email);
  expect((await fin.api("calls")).body.calls[0]).toMatchObject({ tool: "approval:rejected", caller: "script" });
});

test("a person sees and tries only the tools that their roles grant", async () => {
  const { api, signedIn } = await serveCompany({ toolOverrides: { lookup: { when: "has(args.vip)" } } });
  const [sam, pla] = [await signedIn("sam", "staff"), await signedIn("pla", "platform", "staff")];
  expect((await sam.api("tools")).body).toMatchObject([{ name: "lookup", in_reach: true, conditional: true }]);
  expect((await sam.api("tools/lookup")).text).not.toContain("vip");
  expect((await sam.api("tools/refund")).status).toBe(404);
  expect((await sam.api("tools/refnd")).text).not.toContain("refund");
  expect((await pla.api("tools")).body.filter((tool) => !tool.in_reach)).toHaveLength(2);
  expect((await pla.api("tools/lookup")).body.when).toEqual(["has(args.vip)"]);
  for (const person of [sam, pla]) {
    expect((await person.api("POST tools/lookup/call", { arguments: { n: 1 } })).body.value).toEqual({ n: 1 });
    expect((await person.api("POST tools/wipe/call")).body.error.code).toBe("FORBIDDEN");
    expect((await person.api("POST tools/wipe/call", { tier: "admin" })).status).toBe(403);
  }
  expect((await sam.api("calls")).body.calls[1]).toMatchObject({ caller_kind: "person", entry: "dashboard" });
  expect((await api("POST tools/wipe/call", { tier: "admin" })).body.ok).toBe(true);
});

test("the dashboard gives a person no tool that is kept from MCP", async () => {
  const { signedIn } = await serveCompany({ mcpProvider: { exposeTools: false } });
  const ana = await signedIn("ana", "support");
  expect((await ana.api("tools")).body).toEqual([]);
  expect((await ana.api("POST tools/lookup/call")).body.error.code).toBe("FORBIDDEN");
});

test("a gated trial call by an operator's token runs with its owner's rights at that time", async () => {
  const { gateway, api, signedIn } = await serveCompany();
  const ana = await signedIn("ana", "support");
  const headers = bearer((await gateway.tokens.create({ name: "t", operator: true, owner: ana.email })).token);
  const ask = async (amount) =>
    (await api("POST tools/refund/call", { arguments: { amount } }, headers)).body.error.approval_id;
  const endOf = async (id) => {
    await api(`POST approvals/${id}/approve`);
    await expect.poll(async () => (await gateway.approvals.get(id)).status).toBe("done");
    return (await gateway.approvals.get(id)).code;
  };
  const [first, second] = [await ask(1), await ask(2)];
  expect(await endOf(first)).toBeNull();
  await ana.moveTo("staff");
  expect(await endOf(second)).toBe("FORBIDDEN");
});

test("the event stream tells a person of their own requests, and follows their rights", async () => {
  const { gateway, url, api, signedIn } = await serveCompany();
  const [ana, ben] = [await signedIn("ana", "support"), await signedIn("ben", "support")];
  const [ofAna, ofBen] = await Promise.all(
    [ana, ben].map(async ({ headers }) => reading(await fetch(`${url}/api/events`, { headers }))),
  );
  await askRefund(await ana.connect());
  await expect.poll(() => ofAna.text).toContain("data: approvals");
  await ben.moveTo("finance");
  await expect.poll(() => ofBen.text).toContain("data: rights");
  expect(ofBen.text).not.toContain("approvals");
  await gateway.ask();
  await expect.poll(() => ofBen.text).toContain("data: approvals");
  await api(`POST people/${ben.id}/disable`);
  await expect.poll(() => ofBen.hasEnded).toBe(true);
  expect(ofAna.hasEnded).toBe(false);
});

test("a person's event streams are bounded", async () => {
  const { url, signedIn } = await serveCompany();
  const { headers } = await signedIn("ana");
  const open = () => fetch(`${url}/api/events`, { headers });
  const streams = await Promise.all(Array.from({ length: 33 }, open));
  expect(streams.filter(({ ok }) => !ok)).toMatchObject([{ status: 429 }]);
  await streams.find(({ ok }) => ok).body.cancel();
  await expect.poll(async () => (await open()).status).toBe(200);
});
