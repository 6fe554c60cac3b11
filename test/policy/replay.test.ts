import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { coreOf } from "../../src/gateway/gateway.ts";
import { Replay } from "../../src/ops/policy/replay.ts";
import { calls, quoting, startAgent } from "../agent/support.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, serveGateway } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { bigRefunds, business, noProduction, roles, tokenCaller } from "./support.ts";

const deny = (when, tools = ["billing.refund"]) => ({ name: "no", tools, when, effect: "deny" });

/** A gateway on a store of its own. `under` replays its trail in another gateway, with some options changed. */
async function recording(more = {}, start = startGateway) {
  const { ran, tools } = business();
  const store = { url: join(folderWith(), "store.db") };
  const options = { store, roles, ...more, tools: [...tools, ...(more.tools ?? [])] };
  const started = await start(options);
  const gateway = started.gateway ?? started;
  async function under(changes = {}, since = undefined) {
    await gateway.calls.list();
    const core = coreOf(await startGateway({ ...(started.settings ?? options), ...changes }));
    const before = ran.length;
    const lines = [];
    for await (const call of new Replay({
      ...core,
      catalogue: core.registry.catalogue,
      settings: core.settings(),
    }).since(since))
      lines.push(call.reason ?? (call.was === call.now ? call.now : `${call.was} -> ${call.now}`));
    expect(ran).toHaveLength(before);
    return lines;
  }
  return { ...started, gateway, under, underRules: (...rules) => under({ policy: { rules } }) };
}

test("the same config changes nothing, and calls that the policy never saw are left out", async () => {
  const refusing = anyTool("private", { permissions: [() => false] });
  const failing = anyTool("failing", { run: () => Promise.reject(new Error("Down.")) });
  const options = { policy: { rules: [bigRefunds, noProduction] }, tools: [refusing, failing] };
  const { connect, under, underRules } = await recording(options, serveGateway);
  const client = await connect();
  for (const [name, args] of [
    ["billing.refund", { amount: 5 }],
    ["billing.refund", { amount: 20000 }],
    ["repo.push", {}],
    ["failing", {}],
    ["billing.refund", { amount: "many" }],
    ["private", {}],
    ["absent", {}],
  ])
    await callTool(client, "call_tool", { name, arguments: args });
  expect(await under()).toEqual(["allow", "approve", "deny", "allow"]);
  expect(await underRules(deny("args.amount < 10"))).toEqual([
    "allow -> deny",
    "approve -> allow",
    "deny -> allow",
    "allow",
  ]);
  expect(await under({}, new Date(Date.now() + 1000))).toEqual([]);
  expect(await under({ policy: {}, toolOverrides: { "repo.push": { enabled: false } } })).toContain("tool_gone");
});

test("arguments are the validated ones, even if the handler then changed them", async () => {
  const input = z.object({ owner: z.string().toLowerCase(), pin: z.int().optional(), env: z.string().default("prod") });
  const tools = [
    anyTool("deploy", { input, redact: ["pin"], run: (args) => Object.assign(args, { env: "x", owner: "x" }) }),
  ];
  const { gateway, underRules } = await recording({ tools });
  await gateway.call("deploy", { owner: "ACME" });
  await gateway.call("deploy", { owner: "ACME", pin: 123456 });
  expect(await underRules(deny('args.env == "prod"', ["deploy"]))).toEqual(["allow -> deny", "allow -> deny"]);
  expect(await underRules(deny('args.owner == "acme"', ["deploy"]))).toEqual(["allow -> deny", "cut"]);
});

test("what a schema or middleware does with a secret does not reach the row", async () => {
  const input = z.object({ pin: z.string() }).transform(({ pin }) => ({ code: pin }));
  const { gateway, underRules } = await recording({ tools: [anyTool("unlock", { input, redact: ["pin"] })] });
  gateway.use((call, next) => {
    if (call.tool.name === "billing.refund") call.args.note = "tenant-credential";
    return next();
  });
  await gateway.call("unlock", { pin: "pin-of-the-safe" });
  await gateway.call("billing.refund", { amount: 5 });
  expect(JSON.stringify(await gateway.calls.list())).not.toMatch(/pin-of-the-safe|tenant-credential/);
  expect(await underRules(deny("has(args.note)"))).toEqual(["allow", "cut"]);
  expect(await underRules(deny("args.amount == 5"))).toEqual(["allow", "allow -> deny"]);
});

test.each([
  ["args.pin == 1234", "redacted"],
  ['args.note.endsWith("z")', "cut"],
  ["size(args) > 1", "redacted"],
  ["args.amount == 5 && args.pin == 1234", "redacted"],
  ["args.amount == 5", "allow -> deny"],
  ["has(args.pin)", "allow -> deny"],
  ["args.pin == 1234 && args.amount > 5", "allow"],
  ["args.pin == 1234 || args.amount == 5", "allow -> deny"],
])("with a redacted and a cut argument, %s gives %s", async (when, expected) => {
  const { gateway, underRules } = await recording();
  await gateway.call("billing.refund", { amount: 5, pin: 1234, note: "z".repeat(9000) });
  expect(await underRules(deny(when))).toEqual([expected]);
});

test("a rule that cannot be decided does not matter beside one that denies, or a gate that is there anyway", async () => {
  const { gateway, underRules } = await recording();
  await gateway.call("billing.refund", { amount: 20000, pin: 1 });
  const unknown = { ...deny("args.pin == 1"), name: "unknown" };
  expect(await underRules(unknown, deny("args.amount > 1"))).toEqual(["allow -> deny"]);
  expect(await underRules({ ...unknown, effect: "approve" }, bigRefunds)).toEqual(["allow -> approve"]);
  expect(await underRules(unknown, bigRefunds)).toEqual(["redacted"]);
});

test("now is the time of the call", async () => {
  const { gateway, underRules } = await recording();
  await gateway.call("billing.refund", { amount: 5 });
  const [{ started_at }] = await gateway.calls.list();
  expect(await underRules(deny(`now == timestamp("${started_at}")`))).toEqual(["allow -> deny"]);
});

test("changed roles show, for the groups that a person had at the time", async () => {
  const { gateway, under } = await recording({ policy: { rules: [noProduction] } });
  const { people, directory } = coreOf(gateway);
  const profile = {
    issuer: "https://id.example.com",
    subject: "a",
    email: "a@example.com",
    name: "A",
    groups: ["sre"],
  };
  const person = await people.update(profile, true);
  const callers = [
    directory.callerOfPerson(await people.find(person.id)),
    await tokenCaller(gateway, { owner: profile.email }),
    await tokenCaller(gateway, { roles: ["ops"] }),
    await tokenCaller(gateway, { tier: "read_write" }),
  ];
  for (const caller of callers) await gateway.call("repo.push", {}, { caller });
  await people.update({ ...profile, groups: [] }, true);
  await gateway.tokens.revoke(callers[1].id);
  expect(await under()).toEqual(["deny", "deny", "allow", "deny"]);
  const withOps = (ops) => under({ roles: { ...roles, ops } });
  expect(await withOps({ members: ["group:sre"], tier: "read" })).toEqual([
    "deny -> allow",
    "deny -> allow",
    "allow -> deny",
    "deny",
  ]);
});

test("a when function is not run: its recorded answer counts while its code is the same", async () => {
  const toolWith = (when) => anyTool("pay", { when });
  const { gateway, under } = await recording({ tools: [toolWith(({ n }) => n > 1)] });
  for (const n of [1, 2]) await gateway.call("pay", { n });
  expect(await under()).toEqual(["allow", "approve"]);
  const tools = [toolWith(() => expect.unreachable())];
  expect(await under({ tools })).toEqual(["when_function", "when_function"]);
  const rules = [{ name: "all", tools: ["pay"], effect: "approve" }];
  expect(await under({ tools, policy: { rules } })).toEqual(["allow -> approve", "approve"]);
});

test("a nested call is decided under what its outer call would now get, and an approved call counts once", async () => {
  const run = (_, ctx) => ctx.call("billing.refund", { amount: 20000 });
  const { gateway, under, underRules } = await recording({
    tools: [anyTool("close", { uses: ["billing.*"], risk: "high", run })],
  });
  const caller = { id: "app", tier: "read_write", tools: ["close"] };
  const { approvalId } = (await gateway.call("close", {}, { caller })).error;
  await gateway.approvals.approve(approvalId, { by: "operator" });
  await gateway.call("approval_status", { approval_id: approvalId, wait_s: 30 }, { caller });
  expect(await under()).toEqual(["approve", "allow"]);
  expect(await underRules(bigRefunds)).toEqual(["approve", "allow -> deny"]);
  expect(await underRules(bigRefunds, { ...bigRefunds, name: "outer", tools: ["close"], when: undefined })).toEqual([
    "approve",
    "allow",
  ]);
});

test("the agent's calls are decided within its tools", async () => {
  const start = (options) => startAgent([calls(["repo_read"]), quoting], { ...options, agent: { tools: ["repo.*"] } });
  const { gateway, under, agent } = await recording({}, start);
  await gateway.call("agent.support", { prompt: "Read." });
  expect(await under()).toEqual(["allow", "allow"]);
  expect(await under({ agent: agent({ tools: ["lookup"] }) })).toEqual(["allow", "allow -> deny"]);
});

test("a row of store format 1 is decided only where the caller's facts cannot matter", async () => {
  const { gateway, underRules } = await recording();
  await gateway.call("repo.read", {});
  await gateway.call("repo.push", {});
  await gateway.call("repo.push", {}, { caller: await tokenCaller(gateway, { tier: "read_write" }) });
  await gateway.calls.list();
  await coreOf(gateway).store.db.updateTable("calls").set({ facts: null }).execute();
  const onRepo = (when) => underRules(deny(when, ["repo.*"]));
  expect(await onRepo('args.owner == "prod"')).toEqual(["allow -> deny", "allow -> deny", "allow -> deny"]);
  expect(await onRepo('args.owner == "dev"')).toEqual(["allow", "old_row", "allow"]);
  expect(await onRepo(noProduction.when)).toEqual(["allow", "old_row", "old_row"]);
});

test("a destination is known if this config lists it, or the caller had learned it by then", async () => {
  const input = z.object({ to: z.string(), pin: z.int().optional() });
  const relay = (_, ctx) => ctx.call("send", { to: "fixed@example.org" });
  const tools = [
    anyTool("send", { write: true, input, destinations: ["to"], redact: ["pin"] }),
    anyTool("relay", { run: relay }),
  ];
  const policy = { destinations: { known: ["*@example.com"] } };
  const { gateway, connect, under } = await recording({ tools, policy }, serveGateway);
  const client = await connect();
  const { approval_id } = (await callTool(client, "send", { to: "a@example.net" })).error;
  await gateway.approvals.approve(approval_id, { by: "operator" });
  await callTool(client, "approval_status", { approval_id, wait_s: 30 });
  await callTool(client, "send", { to: "a@example.net", pin: 1 });
  await callTool(client, "send", { to: "b@example.com", pin: 1 });
  await gateway.call("send", { to: "c@example.org" });
  await callTool(client, "relay");
  const rest = ["allow", "allow", "allow"];
  const withDestinations = (destinations) => under({ policy: { destinations } });
  expect(await under()).toEqual(["approve", "allow", "allow", ...rest]);
  expect(await withDestinations({ known: ["*@example.net"] })).toEqual([
    "approve -> allow",
    "allow",
    "destination",
    ...rest,
  ]);
  expect(await withDestinations({ ...policy.destinations, unknown: "deny" })).toEqual([
    "approve -> deny",
    "allow",
    "allow",
    ...rest,
  ]);
});

test("a call that a grant let through needed approval", async () => {
  const rules = [{ name: "ask", tools: ["billing.refund"], effect: "approve" }];
  const { gateway, under, underRules } = await recording({ policy: { rules } });
  const { approvalId } = (await gateway.call("billing.refund", { amount: 1 })).error;
  await gateway.approvals.approve(approvalId, { by: "operator", grant: { forSeconds: 3600 } });
  expect((await gateway.call("billing.refund", { amount: 2 })).ok).toBe(true);
  expect(await under()).toEqual(["approve", "approve"]);
  expect(await underRules()).toEqual(["approve -> allow", "approve -> allow"]);
});
