import { describe, expect, test } from "vitest";
import { anyTool } from "../support/tools.ts";
import { big, rule, serveRules } from "./company.ts";

test("two people from finance are needed, everyone sees the progress, and each vote is in the trail", async () => {
  const { ask, collect, fay, fin, ana, gateway, refunds, api } = await serveRules([{ ...big, message: "Large." }]);
  const id = await ask(500);
  expect(await fay.read(id)).toMatchObject({ rules: ["big"], can_decide: true, progress: "0 of 2 from finance" });
  expect((await fay.approve(id)).body).toMatchObject({
    status: "pending",
    decided_by: null,
    can_decide: false,
    gates: [{ rule: "big", approvers: ["finance"], quorum: 2, approved_by: [fay.email], message: "Large." }],
  });
  expect((await collect(id, 0)).error.error).toContain("Large. It has 1 of 2 from finance.");
  expect([(await fin.read(id)).can_decide, (await ana.read(id)).can_decide, refunds]).toEqual([true, false, []]);

  const both = `${fay.email}, ${fin.email}`;
  expect((await fin.approve(id)).body).toMatchObject({ status: "approved", decided_by: both });
  expect((await collect(id)).value).toEqual({ refunded: 500 });
  expect((await gateway.calls.get((await fin.read(id)).call_id)).nested).toMatchObject([
    { tool: "approval:approved", decided_by: fay.email, rules: ["big"], progress: "1 of 2 from finance" },
    { tool: "approval:approved", decided_by: fin.email, progress: "2 of 2 from finance" },
    { tool: "refund", code: null, decided_by: both, rules: ["big"] },
  ]);
  expect((await api("audit-events")).text.match(/approval\.approve/g)).toHaveLength(2);
});

test("a person's session and tokens are one vote, even when they race", async () => {
  const { ask, fay, gateway, bearing, refunds } = await serveRules([big]);
  const id = await ask(500);
  const tokens = await Promise.all(
    ["a", "b"].map((name) => gateway.tokens.create({ name, operator: true, owner: fay.email })),
  );
  const answers = await Promise.all([fay, ...tokens.map(({ token }) => bearing(token))].map((as) => as.approve(id)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  expect([await fay.read(id), refunds]).toMatchObject([{ status: "pending", progress: "1 of 2 from finance" }, []]);
});

test("one verified email at another provider is neither a second voter nor a stranger to its own request", async () => {
  const { ask, ana, fay, core, gateway, bearing } = await serveRules([big]);
  const id = await ask(500);
  await fay.approve(id);
  const statuses = [];
  for (const [name, { email }] of Object.entries({ fay, ana })) {
    await core.people.update(
      { issuer: "https://other.example.com", subject: name, email, name, groups: ["finance"] },
      true,
    );
    const { token } = await gateway.tokens.create({ name, operator: true, owner: email });
    statuses.push((await bearing(token).approve(id)).status);
  }
  expect([statuses, (await fay.read(id)).progress]).toEqual([[409, 403], "1 of 2 from finance"]);
});

test("the CLI and the library are one voter, whatever name they give", async () => {
  const { ask, gateway, root } = await serveRules([rule("two", { quorum: 2 })]);
  const id = await ask(5);
  await gateway.approvals.approve(id, { by: "one" });
  await expect(gateway.approvals.approve(id, { by: "other" })).rejects.toThrow("1 of 2 from anyone who can approve");
  expect((await root.approve(id)).body.status).toBe("approved");
});

test.each(["low", "high"])("nobody else may approve or refuse a call of risk %s, and is told who may", async (risk) => {
  const { ask, ana, olga, root, person, gateway, fay } = await serveRules([big], { risk });
  const id = await ask(500);
  await ana.moveTo("support", "finance");
  for (const voter of [ana, olga, root, await person("ben", "support")]) {
    for (const { status, text } of [await voter.approve(id), await voter.reject(id)])
      expect([status, text]).toEqual([403, expect.stringContaining("big needs 2 from finance")]);
  }
  await expect(gateway.approvals.approve(id)).rejects.toThrow("member of no role");
  await expect(gateway.approvals.reject(id, { reason: "No." })).rejects.toMatchObject({ code: "FORBIDDEN" });
  expect(await fay.read(id)).toMatchObject({ status: "pending", progress: "0 of 2 from finance" });
});

test("a rule with no approvers takes anyone but the requester, who may still meet the tool's own gate", async () => {
  const { ask, ana, olga } = await serveRules([rule("any", { when: "args.amount > 100" })], { risk: "high" });
  await ana.moveTo("support", "ops");
  const id = await ask(500);
  expect([(await ana.approve(id)).status, (await olga.approve(id)).body.status]).toEqual([403, "approved"]);
  expect((await ana.approve(await ask(5))).body.status).toBe("approved");
});

test("every gate must be satisfied, and one refusal ends the request", async () => {
  const { ask, collect, fay, fin, olga, person, refunds } = await serveRules([
    big,
    rule("ops", { approvers: ["ops"] }),
  ]);
  const [passed, refused] = [await ask(500), await ask(600)];
  for (const id of [passed, refused]) for (const voter of [fay, fin]) await voter.approve(id);
  const spare = await person("flo", "finance");
  expect(await spare.read(passed)).toMatchObject({
    status: "pending",
    can_decide: false,
    progress: "2 of 2 from finance, and 0 of 1 from ops",
  });
  await spare.reject(refused);
  expect([(await olga.approve(passed)).status, (await olga.approve(refused)).status]).toEqual([200, 409]);
  expect([(await collect(passed)).ok, (await collect(refused)).error.code]).toEqual([true, "APPROVAL_REJECTED"]);
  expect(refunds).toEqual([{ amount: 500 }]);
});

describe("a requester whom the rule names", () => {
  const confirm = rule("confirm", { approvers: ["requester"] });

  test("decides without the ability to approve, but not through their agent's token", async () => {
    const { ask, collect, ana, fay, person, bearing, agentToken } = await serveRules([confirm]);
    const id = await ask(5);
    expect((await bearing(agentToken.token).approve(id)).status).toBeOneOf([401, 403]);
    for (const other of [fay, await person("ben", "support")]) expect((await other.approve(id)).status).toBe(403);
    expect((await ana.read(id)).can_decide).toBe(true);
    await ana.approve(id);
    expect((await collect(id)).value).toEqual({ refunded: 5 });
  });

  test("does not meet a destination's gate by writing the address into an edit", async () => {
    const input = { type: "object", properties: { to: { type: "string" } } };
    const tools = [anyTool("send", { input, write: true, destinations: ["to"] })];
    const { call, ana, fay } = await serveRules([rule("own", { tools: ["send"], approvers: ["requester"] })], {
      tools,
    });
    const id = (await call({}, "send")).error.approval_id;
    const edit = async (args) => (await ana.approve(id, { arguments: args })).body;
    const shows = (value) => ({ status: "pending", rules: ["destination", "own"], destinations: [{ value }] });
    expect(await edit({ to: "one@example.net" })).toMatchObject(shows("one@example.net"));
    expect(await edit({ to: "two@example.net" })).toMatchObject(shows("two@example.net"));
    expect((await fay.approve(id)).body).toMatchObject({
      status: "approved",
      destinations: [{ value: "two@example.net" }],
    });
  });

  test.each([
    ["own gate", { risk: "high" }],
    ["destination gate", { write: true, destinations: ["to"] }],
  ])("does not meet the %s of a tool that theirs calls, as an approver does", async (_name, gate) => {
    const input = { type: "object", properties: { to: { type: "string" } } };
    const run = async (args, ctx) => ({ inner: (await ctx.call("inner", args)).error?.code ?? "ok" });
    const tools = [anyTool("inner", { input, ...gate }), anyTool("outer", { input, uses: ["inner"], run })];
    const rules = [
      rule("confirm", { tools: ["outer"], approvers: ["requester"] }),
      rule("other", { tools: ["outer"], when: 'args.to == "two@example.net"' }),
    ];
    const { call, collect, ana, fay } = await serveRules(rules, { tools });
    const [alone, both] = [
      await call({ to: "one@example.net" }, "outer"),
      await call({ to: "two@example.net" }, "outer"),
    ].map(({ error }) => error.approval_id);
    await Promise.all([ana.approve(alone), ana.approve(both), fay.approve(both)]);
    expect([(await collect(alone)).value, (await collect(both)).value]).toEqual([
      { inner: "FORBIDDEN" },
      { inner: "ok" },
    ]);
  });

  test("does not meet the tool's own gate, not even by an edit", async () => {
    const toolOverrides = { refund: { when: "args.amount > 100" } };
    const { ask, collect, ana, olga } = await serveRules([confirm], { toolOverrides });
    const id = await ask(5);
    expect((await ana.approve(id, { arguments: { amount: 500 } })).body).toMatchObject({
      status: "pending",
      progress: "0 of 1 from anyone who can approve, and 1 of 1 from the requester",
    });
    await olga.approve(id);
    expect((await collect(id)).value).toEqual({ refunded: 500 });
  });
});

describe("an edit", () => {
  test("clears the other votes, and a vote for the earlier arguments does not count", async () => {
    const { ask, collect, fay, fin, refunds } = await serveRules([big]);
    const id = await ask(500);
    await fay.approve(id);
    expect((await fin.approve(id, { arguments: { amount: 900 } })).body).toMatchObject({
      status: "pending",
      revision: 1,
      edited_arguments: { amount: 900 },
      gates: [{ approved_by: [fin.email] }],
    });
    expect((await fay.approve(id, { revision: 0 })).status).toBe(409);
    await fay.approve(id, { revision: 1, arguments: { amount: 900 } });
    expect([(await collect(id)).ok, refunds]).toEqual([true, [{ amount: 900 }]]);
  });

  test("that lands while another vote is being counted keeps that vote out", async () => {
    const { ask, gateway, root, core } = await serveRules([rule("two", { quorum: 2 })]);
    const id = await ask(5);
    const { db } = core.store;
    const transaction = db.transaction.bind(db);
    db.transaction = () => {
      db.transaction = transaction;
      const edit = () => root.approve(id, { arguments: { amount: 900 } });
      return { execute: (work) => edit().then(() => transaction().execute(work)) };
    };
    await expect(gateway.approvals.approve(id)).rejects.toThrow("have changed");
    expect(await root.read(id)).toMatchObject({ status: "pending", gates: [{ approved_by: ["ops"] }] });
  });

  test("is decided afresh: it may be denied, need more, or need less", async () => {
    const never = rule("never", { when: "args.amount > 1000", effect: "deny", message: "Too much." });
    const { ask, collect, fay, olga, refunds } = await serveRules([big, never], { risk: "high" });
    const id = await ask(5);
    const denied = await olga.approve(id, { arguments: { amount: 5000 } });
    expect([denied.status, denied.text]).toEqual([403, expect.stringContaining("Too much.")]);
    expect(await olga.read(id)).toMatchObject({ status: "pending", edited_arguments: null, revision: 0 });
    expect((await olga.approve(id, { arguments: { amount: 500 } })).body).toMatchObject({
      rules: ["risk", "big"],
      progress: "0 of 2 from finance",
    });
    expect((await fay.approve(id, { arguments: { amount: 50 } })).body.rules).toEqual(["risk"]);
    expect([(await collect(id)).ok, refunds]).toEqual([true, [{ amount: 50 }]]);
  });
});

test.each([
  ["is disabled", ({ api, fay }) => api(`POST people/${fay.id}/disable`)],
  ["leaves the role", ({ fay }) => fay.moveTo("ops")],
])("a voter who %s no longer counts", async (_name, change) => {
  const company = await serveRules([big]);
  const id = await company.ask(500);
  await company.fay.approve(id);
  await change(company);
  expect((await company.fin.approve(id)).body).toMatchObject({
    status: "pending",
    gates: [{ approved_by: [company.fin.email] }],
  });
});

test("several requests are decided together, each on its own terms", async () => {
  const { ask, fay, olga, ana, root } = await serveRules([big], { risk: "high" });
  const [small, large, edited] = [await ask(1), await ask(500), await ask(600)];
  const decide = async (voter, body) => (await voter.api("POST approvals/decide", body)).body.results;
  await fay.approve(edited, { arguments: { amount: 700 } });
  expect(await decide(ana, { ids: [small], action: "approve" })).toMatchObject([{ ok: false }]);
  expect(await decide(olga, { ids: [small, large, "ap_none", small], action: "approve" })).toEqual([
    { id: small, ok: true, status: "approved" },
    { id: large, ok: false, error: expect.stringContaining("finance") },
    { id: "ap_none", ok: false, error: expect.stringContaining("no approval request") },
  ]);
  expect(await decide(fay, { ids: [large, edited], action: "approve", revisions: { [edited]: 0 } })).toMatchObject([
    { ok: true, status: "pending" },
    { ok: false, error: expect.stringContaining("have changed") },
  ]);
  expect((await root.api("POST approvals/decide", { ids: [large], action: "reject" })).status).toBe(400);
  expect(await decide(fay, { ids: [large, edited], action: "reject", reason: "No." })).toMatchObject([
    { status: "rejected" },
    { status: "rejected" },
  ]);
});
