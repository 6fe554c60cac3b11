import { describe, expect, test } from "vitest";
import { unwrap } from "../../src/index.ts";
import { callTool } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { big, rule, serveRules } from "./company.ts";

const hour = { for_s: 3600 };
const one = { ...big, quorum: 1 };
const callRefund = async (args, ctx) => unwrap(await ctx.call("refund", args));
const codeOf = (answer) => (answer.ok ? "ok" : answer.error.code);

/** Fay approves a refund of 101, with a grant on these terms. */
async function granted(terms = {}, rules = [one], options = {}) {
  const company = await serveRules(rules, options);
  const id = await company.ask(101);
  const { body } = await company.fay.approve(id, { grant: { ...hour, ...terms } });
  expect([body.grant_id, codeOf(await company.collect(id))]).toEqual([expect.any(String), "ok"]);
  const grants = async () => (await company.api("grants")).body;
  return { ...company, id, grantId: body.grant_id, grants, code: async (args) => codeOf(await company.call(args)) };
}

test("a grant passes no more calls than it allows, even when they race, and their rows name it", async () => {
  const { grants, grantId, id, fay, ana, agentToken, core, gateway, refunds } = await granted({ uses: 3 });
  expect(await grants()).toMatchObject([
    { id: grantId, tool: "refund", person: ana.email, rules: ["big"], granted_by: [fay.email], uses_left: 3 },
  ]);
  // Over HTTP, SQLite would finish each call before it began the next.
  const caller = await core.directory.current({ id: agentToken.id, kind: "token" });
  const refund = (n) => gateway.call("refund", { amount: 200 + n }, { caller });
  const answers = await Promise.all([1, 2, 3, 4, 5, 6].map(refund));
  expect([answers.filter(({ ok }) => ok).length, refunds.length, await grants()]).toEqual([3, 4, []]);
  expect((await gateway.calls.list({ tool: "refund" })).filter((row) => row.grants)).toMatchObject(
    Array(3).fill({
      grants: [grantId],
      approval_id: id,
      rules: ["big", "grant"],
      decided_by: fay.email,
      parent_id: null,
    }),
  );
});

test("it is for that caller, that tool and that gate, and a use is taken only if all gates are passed", async () => {
  const rules = [
    { ...one, tools: ["refund", "credit"] },
    rule("huge", { when: "args.amount > 1000", approvers: ["ops"] }),
    rule("never", { when: "args.amount == 666", effect: "deny" }),
  ];
  const { code, call, ask, ana, olga, fay, grants } = await granted({ uses: 5 }, rules, {
    tools: [anyTool("credit", { input: { type: "object" } })],
  });
  expect([
    codeOf(await callTool(await ana.connect(), "refund", { amount: 200 })),
    codeOf(await call(200, "credit")),
    await code(2000),
    await code(666),
    await code(5),
  ]).toEqual(["APPROVAL_PENDING", "APPROVAL_PENDING", "APPROVAL_PENDING", "FORBIDDEN", "ok"]);
  expect(await grants()).toMatchObject([{ uses_left: 5 }]);

  const id = await ask(2000);
  await olga.approve(id, { grant: { for_s: 7200, uses: 2 } });
  await fay.approve(id);
  expect(await code(3000)).toBe("ok");
  expect(await grants()).toMatchObject([
    { rules: ["big"], uses_left: 4 },
    { rules: ["huge"], uses_left: 1 },
  ]);
});

test("with a quorum of two, both must ask for it, and the narrowest terms hold", async () => {
  const { ask, call, fay, fin, api } = await serveRules([big], { risk: "high" });
  const first = await ask(101);
  await fay.approve(first, { grant: hour });
  expect((await fin.read(first)).grants_asked).toEqual([{ by: fay.email, for_s: 3600, uses: null, when: null }]);
  expect([(await fin.approve(first)).body.grant_id, (await api("grants")).body]).toEqual([null, []]);

  const second = await ask(102);
  await fay.approve(second, { grant: { for_s: 60, when: "args.amount < 300" } });
  await fin.approve(second, { grant: { ...hour, uses: 4, when: "args.amount > 200" } });
  const [grant] = (await api("grants")).body;
  expect([grant.uses, Date.parse(grant.expires_at) - Date.parse(grant.created_at)]).toEqual([4, 60_000]);
  expect((await Promise.all([150, 250, 350].map((amount) => call(amount)))).map(({ ok }) => ok)).toEqual([
    false,
    true,
    false,
  ]);
});

test("a condition that fails on a call does not pass it", async () => {
  const { code } = await granted({ when: 'args.card != "stolen" // only with a card' });
  expect([await code({ amount: 200, card: "a" }), await code(200)]).toEqual(["ok", "APPROVAL_PENDING"]);
});

test("a condition may have loops whose cost is in step with the arguments", async () => {
  const when = '["a", "b"].exists(p, args.card.startsWith(p)) && args.card.split("-").all(s, s.matches("^[a-z]+$"))';
  const { code } = await granted({ when });
  expect([await code({ amount: 200, card: "b-c" }), await code({ amount: 200, card: "b-1" })]).toEqual([
    "ok",
    "APPROVAL_PENDING",
  ]);
});

test("asking for a grant does not count at a gate that came or changed after the vote", async () => {
  const { ask, fay, fin, reload, api } = await serveRules([big, { ...big, name: "changed" }]);
  const id = await ask(101);
  await fay.approve(id, { grant: hour });
  await reload({ rules: [big, { ...big, name: "changed", when: "args.amount > 50" }, { ...big, name: "new" }] });
  await expect.poll(async () => (await fin.read(id)).rules).toContain("new");
  await fin.approve(id, { grant: hour });
  expect((await api("grants")).body).toMatchObject([{ rules: ["big"] }]);
});

test("bad terms are refused, and the vote with them", async () => {
  const { ask, fay } = await serveRules([one]);
  const id = await ask(101);
  for (const [terms, problem] of [
    [{ when: "args.amuont < 5" }, /args.amuont.*did you mean.*amount/],
    [{ when: "true) || (true" }, /not a valid CEL condition/],
    [{ when: "" }, /condition/],
    [{ when: "[1, 2].all(a, [1, 2].all(b, a != b))" }, /inside another loop/],
    [{ when: 'args.card.split("").all(a, args.card.contains(a))' }, /reads args inside all/],
    [{ when: "[[1]].map(a, a + a).size() > 0" }, /map\(\).*too costly/],
    [{ when: "cel.bind(a, args.card, a + a) == args.card" }, /bind\(\).*too costly/],
    [{ when: "args.card.matches(args.card)" }, /pattern in quotes/],
    [{ uses: 0 }, /whole number/],
    [{ for_s: 0 }, /must last/],
    [{ for_s: 1e12 }, /30 days/],
  ]) {
    const { status, text } = await fay.approve(id, { grant: { ...hour, ...terms } });
    expect([status, text]).toEqual([400, expect.stringMatching(problem)]);
  }
  expect((await fay.read(id)).gates[0].approved_by).toEqual([]);
});

test("no grant passes a destination that is not known", async () => {
  const toolOverrides = { refund: { destinations: ["card"] } };
  const { ask, call, collect, fay, api } = await serveRules([one], { toolOverrides });
  expect((await fay.approve(await ask({ amount: 5, card: "card-a" }), { grant: hour })).text).toContain("destination");
  const id = await ask({ amount: 101, card: "card-b" });
  await fay.approve(id, { grant: { ...hour, uses: 5 } });
  await collect(id);
  const codes = [await call({ amount: 200, card: "card-b" }), await call({ amount: 200, card: "card-c" })].map(codeOf);
  expect([codes, (await api("grants")).body]).toMatchObject([
    ["ok", "APPROVAL_PENDING"],
    [{ rules: ["big"], uses_left: 4 }],
  ]);
});

test("no grant answers a question", async () => {
  const { call, fay } = await serveRules([], { builtins: ["ask_human"] });
  const { error } = await call({ question: "Which?" }, "ask_human");
  expect((await fay.approve(error.approval_id, { answer: "This.", grant: hour })).text).toContain("no grant can");
});

describe("a grant ends", () => {
  const restore = ({ reload }) => reload({ rules: [one] });
  test.each([
    [
      "at its time",
      ({ core }) => core.store.db.updateTable("approval_grants").set({ expires_at: Date.now() }).execute(),
    ],
    ["when an approver revokes it", ({ olga, grantId }) => olga.api(`DELETE grants/${grantId}`)],
    ["when its caller's person revokes it", ({ ana, grantId }) => ana.api(`DELETE grants/${grantId}`)],
    ["when its granter leaves the role", ({ fay }) => fay.moveTo("ops")],
    [
      "when its granter is disabled, for good",
      ({ api, fay }) => api(`POST people/${fay.id}/disable`).then(() => api(`POST people/${fay.id}/enable`)),
    ],
    [
      "when its gate changes, for good",
      async (company) => {
        await company.reload({ rules: [{ ...one, when: "args.amount > 50" }] });
        await expect.poll(async () => (await company.api("audit-events")).text).toContain("big has changed");
        await restore(company);
      },
    ],
  ])("%s", async (_name, end) => {
    const company = await granted();
    expect(await company.code(200)).toBe("ok");
    await end(company);
    expect([await company.grants(), await company.code(201)]).toEqual([[], "APPROVAL_PENDING"]);
  });

  test.each([
    ["token is revoked", ({ ana, agentToken }) => ana.api(`DELETE me/tokens/${agentToken.id}`)],
    ["roles no longer reach the tool", ({ ana }) => ana.moveTo()],
  ])("when its caller's %s", async (_name, end) => {
    const company = await granted();
    await end(company);
    expect(await company.grants()).toEqual([]);
  });

  test("when the tool's own gate changes", async () => {
    const { code, reload, grants } = await granted({}, [], { risk: "high" });
    expect(await code(200)).toBe("ok");
    await reload({ toolOverrides: { refund: { when: "args.amount > 1" } } });
    expect([await code(201), await grants()]).toEqual(["APPROVAL_PENDING", []]);
  });
});

test("someone who cannot approve neither sees nor revokes another's grant", async () => {
  const { person, grantId, grants } = await granted();
  const ben = await person("ben", "support");
  expect([(await ben.api("grants")).body, (await ben.api(`DELETE grants/${grantId}`)).status]).toEqual([[], 404]);
  expect(await grants()).toHaveLength(1);
});

test("it works through call_tool, a dispatcher, run_code and nested calls, and never runs a queued call", async () => {
  const tools = [anyTool("outer", { write: true, input: { type: "object" }, run: callRefund })];
  const company = await serveRules([one], {
    tools,
    mcpProvider: { surface: "grouped" },
    groups: { shop: { tools: ["refund"] } },
  });
  const { ask, call, collect, fay, refunds, api } = company;
  const [queued, id] = [await ask(300), await ask(101)];
  expect(codeOf(await call(201, "outer"))).toBe("FORBIDDEN");
  await fay.approve(id, { grant: { ...hour, uses: 9 } });
  await collect(id);
  const ways = [
    (amount) => call({ amount }, "outer"),
    (amount) => call({ name: "refund", arguments: { amount } }, "call_tool"),
    (amount) => call({ action: "refund", params: { amount } }, "shop"),
    (amount) => call({ code: `return await call("refund", { amount: ${amount} })` }, "run_code"),
  ];
  for (const [index, way] of ways.entries()) {
    expect((await way(201 + index)).error).toBeUndefined();
    expect((await way(300)).ok).toBe(false);
  }
  await fay.approve(queued);
  await collect(queued);
  expect(codeOf(await call(300))).toBe("ok");
  expect(refunds.map(({ amount }) => amount)).toEqual([101, 201, 202, 203, 204, 300]);
  expect((await api("grants")).body).toMatchObject([{ uses_left: 5 }]);
});

test("a granted tool may call the gated tools in its uses, as an approved one may", async () => {
  const tools = [
    anyTool("outer", { write: true, risk: "high", uses: ["refund"], input: { type: "object" }, run: callRefund }),
  ];
  const { call, fay } = await serveRules([big], { tools, risk: "high" });
  await fay.approve((await call(1, "outer")).error.approval_id, { grant: hour });
  expect([codeOf(await call(2, "outer")), codeOf(await call(200, "outer"))]).toEqual(["ok", "FORBIDDEN"]);
});
