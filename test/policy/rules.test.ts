import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { describe, expect, test } from "vitest";
import { mount } from "../../src/adapters/hono.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { prompt, resource } from "../../src/index.ts";
import { decide } from "../../src/policy/decide.ts";
import { calls, quoting, startAgent } from "../agent/support.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, serveGateway, toolNames } from "../support/mcp.ts";
import { anyTool, codeOf } from "../support/tools.ts";
import { bigRefunds, business, noProduction, roles, tokenCaller } from "./support.ts";

const policy = { rules: [bigRefunds, noProduction] };
const denial = { code: "FORBIDDEN", rule: "no-production", error: "Only ops may change production." };
const opsOnly = { name: "ops-only", tools: ["repo.*"], when: 'tool.write && !("ops" in caller.roles)', effect: "deny" };

async function serveBusiness(options = {}) {
  const { ran, tools } = business();
  const served = await serveGateway({ roles, policy, ...options, tools: [...tools, ...(options.tools ?? [])] });
  const as = async (role) =>
    served.connect({ token: (await served.gateway.tokens.create({ name: crypto.randomUUID(), roles: [role] })).token });
  return { ...served, ran, as };
}

describe("a rule holds through", () => {
  const script = (name) =>
    `try { await call("${name}", ARGS) } catch (error) { return { ...error, error: error.message } }`;
  test.each([
    ["a direct call", "flat", (name, args) => [name.replace(".", "_"), args]],
    ["call_tool", "search", (name, args) => ["call_tool", { name, arguments: args }]],
    ["a dispatcher", "grouped", (name, params) => [name.split(".")[0], { action: name.split(".")[1], params }]],
    ["run_code", "search", (name, args) => ["run_code", { code: script(name).replace("ARGS", JSON.stringify(args)) }]],
  ])("%s, and auto_approve does not lift it", async (_, surface, request) => {
    const { as, ran, gateway } = await serveBusiness({ mcpProvider: { surface, autoApprove: true } });
    const [staff, ops] = [await as("staff"), await as("ops")];
    const answer = async (client, name, args) =>
      JSON.stringify((await callTool(client, ...request(name, args))).result);
    const denied = await answer(staff, "repo.push", {});
    for (const [key, value] of Object.entries(denial)) expect(denied).toContain(`\\"${key}\\":\\"${value}`);
    expect(await answer(staff, "billing.refund", { amount: 10001 })).toContain("APPROVAL_PENDING");
    expect(ran).toEqual([]);
    await answer(ops, "repo.push", {});
    await answer(staff, "billing.refund", { amount: 10000 });
    expect(ran).toEqual(["repo.push", "billing.refund"]);
    const rows = (await gateway.calls.list()).filter(({ tool }) => tool.includes(".")).reverse();
    expect(rows.map(({ rules }) => rules)).toEqual([["no-production"], ["big-refunds"], undefined, undefined]);
  });

  test("the library, whatever hitl_mode says", async () => {
    const { gateway, ran } = await serveBusiness({ toolOverrides: { "billing.refund": { hitlMode: "none" } } });
    expect((await gateway.call("repo_push", {})).error).toMatchObject({ code: "FORBIDDEN", rule: "no-production" });
    expect(codeOf(await gateway.call("billing.refund", { amount: 10000.5 }))).toBe("APPROVAL_PENDING");
    expect(ran).toEqual([]);
  });

  test("the agent", async () => {
    const { ran, tools } = business();
    const agent = { tools: ["repo.*"] };
    const { gateway } = await startAgent([calls(["repo_push"]), quoting], { tools, agent, roles, policy });
    expect((await gateway.call("agent.support", { prompt: "Push." })).value.answer).toContain('"rule":"no-production"');
    expect(ran).toEqual([]);
  });

  test("an app's mounted routes", async () => {
    const app = new Hono().get("/orders/:id", (c) => c.json({ id: c.req.param("id") }));
    const rules = [{ name: "secret-order", tools: ["orders.*"], when: 'args.id == "7"', effect: "deny" }];
    const gateway = await startGateway({ policy: { rules } });
    await mount(app, gateway);
    expect((await gateway.call("orders.retrieve", { id: 7 })).error.rule).toBe("secret-order");
    expect((await gateway.call("orders.retrieve", { id: "8" })).value).toEqual({ id: "8" });
  });

  test("the run of a call that was approved before the rule was written", async () => {
    const { ran, tools } = business();
    const gated = "tool_overrides: { billing.refund: { risk: high } }\n";
    const config = join(folderWith({ "toolkeep.yaml": gated }), "toolkeep.yaml");
    const gateway = await startGateway({ config, tools });
    const { approvalId } = (await gateway.call("billing.refund", { amount: 5 })).error;
    writeFileSync(
      config,
      `${gated}policy: { rules: [{ name: odd, tools: [billing.refund], when: args.amount == 5, effect: deny }] }`,
    );
    await coreOf(gateway).configWatch.reload();
    await gateway.approvals.approve(approvalId, { by: "operator" });
    const { error } = await gateway.call("approval_status", { approval_id: approvalId, wait_s: 30 });
    expect([error, ran]).toMatchObject([{ code: "FORBIDDEN", rule: "odd" }, []]);
  });

  test("a name that the tool lost, in the pattern and in the condition", async () => {
    const tool = { ...anyTool("api.wipe_2"), traits: { lostNames: ["api.wipe"] } };
    for (const rule of [{ tools: ["api.wipe"] }, { tools: ["api.*"], when: 'tool.name == "api.wipe"' }]) {
      const gateway = await startGateway({
        tools: [tool],
        policy: { rules: [{ name: "no", effect: "deny", ...rule }] },
      });
      expect((await gateway.call("api.wipe_2")).error.rule).toBe("no");
    }
  });

  test("resources, prompts and skills, which cannot wait for a human", async () => {
    const skill = "---\nname: payroll\ndescription: Pay.\n---\nPay them.";
    const { as } = await serveBusiness({
      tools: [
        resource({ name: "hr.salaries", uri: "hr://salaries", description: "Pay.", read: () => "much" }),
        prompt({ name: "hr.review", description: "A review.", get: () => "Review." }),
      ],
      builtins: ["skill_read"],
      skills: folderWith({ "payroll/SKILL.md": skill }),
      policy: {
        rules: [{ name: "hr", tools: ["hr.*", "payroll"], when: '!("ops" in caller.roles)', effect: "approve" }],
      },
    });
    const [staff, ops] = [await as("staff"), await as("ops")];
    expect([(await staff.listResources()).resources, (await staff.listPrompts()).prompts]).toEqual([[], []]);
    await expect(staff.readResource({ uri: "hr://salaries" })).rejects.toThrow();
    expect((await callTool(staff, "skill_read", { name: "payroll" })).error.code).toBe("NOT_FOUND");
    expect((await ops.readResource({ uri: "hr://salaries" })).contents[0].text).toBe("much");
    expect((await callTool(ops, "skill_read", { name: "payroll" })).value).toBe("Pay them.");
  });
});

describe("a decision", () => {
  const gate = (approvers, quorum = 1) => ({ kind: "rule", rule: "other", approvers, quorum });
  const call = { caller: { id: "a", kind: "app", tier: "read_write" }, args: { amount: 20000 }, now: new Date() };
  const reach = { tier: "read_write" };
  async function toolsUnder(rule) {
    const tools = [...business().tools, anyTool("close", { uses: ["billing.*"] })];
    const { catalogue } = coreOf(await startGateway({ tools, roles, policy: { rules: [rule].flat() } })).registry;
    return { refund: catalogue.find("billing.refund"), close: catalogue.find("close") };
  }

  test.each([
    [["finance"], [gate(["finance"], 2)], true],
    [["finance"], [gate(["finance"], 3)], true],
    [["finance", "legal"], [gate(["legal"], 2)], true],
    [undefined, [gate(["legal"], 2)], true],
    [["finance"], [gate(["finance"], 1), gate(["legal"], 2)], false],
    [["finance"], [gate(["finance", "legal"], 2)], false],
    [["finance"], [gate(["finance", "requester"], 2)], false],
    [["finance"], [gate(undefined, 2)], false],
    [undefined, [gate(["finance", "requester"], 2)], false],
    [undefined, [{ kind: "tool", rule: "risk", quorum: 2 }], false],
    [["finance"], undefined, false],
  ])("for two of %j, after votes that met %j, lets the call run: %s", async (approvers, gates, runs) => {
    const { refund, close } = await toolsUnder({ ...bigRefunds, approvers });
    const approval = { id: "ap_1", gates };
    expect(decide(reach, refund, { ...call, approval }).effect).toBe(runs ? "allow" : "approve");
    expect(decide(reach, refund, { ...call, parent: { tool: close, approval } })).toMatchObject(
      runs ? { effect: "allow", rules: ["big-refunds", "uses"] } : { effect: "deny", rule: "big-refunds" },
    );
  });

  test("names every matching rule, and a denial wins even over an approval already given", async () => {
    const legal = { name: "also-legal", tools: ["billing.*"], effect: "approve", approvers: ["legal"] };
    const { gates } = decide(reach, (await toolsUnder([bigRefunds, legal])).refund, call);
    expect(gates).toEqual([
      { kind: "rule", rule: "also-legal", approvers: ["legal"], quorum: 1 },
      { kind: "rule", rule: "big-refunds", approvers: ["finance"], quorum: 2 },
    ]);
    const { refund } = await toolsUnder([bigRefunds, { name: "frozen", tools: ["billing.*"], effect: "deny" }]);
    expect(decide(reach, refund, { ...call, approval: { gates } })).toMatchObject({
      effect: "deny",
      rules: ["frozen"],
    });
  });
});

describe("a tool that a rule always denies to a caller", () => {
  test.each([
    [undefined, false],
    [opsOnly.when, false],
    ['args.owner == "x" || !("ops" in caller.roles)', false],
    ['"staff" in caller.roles ? true : args.owner == "x"', false],
    ['caller.claims.team != "ops"', false],
    ['args.owner == "prod" && !("ops" in caller.roles)', true],
    ['now > timestamp("2000-01-01T00:00:00Z")', true],
  ])("under %s is listed: %s", async (when, isListed) => {
    const { as } = await serveBusiness({ policy: { rules: [{ ...opsOnly, tools: ["repo.push"], when }] } });
    expect((await toolNames(await as("staff"))).includes("repo_push")).toBe(isListed);
  });

  test("is not found, described or suggested, and is refused before its arguments are looked at", async () => {
    const { as } = await serveBusiness({ policy: { rules: [opsOnly] }, mcpProvider: { surface: "search" } });
    for (const [role, isShown] of Object.entries({ staff: false, ops: true })) {
      const client = await as(role);
      const shows = async (name, args) =>
        /repo[._]push/.test((await callTool(client, name, args)).result.content[0].text);
      expect(await shows("search_tools", { query: "push" })).toBe(isShown);
      expect(await shows("call_tool", { name: "repo.pusj" })).toBe(isShown);
      expect((await callTool(client, "describe_tool", { name: "repo.push" })).ok).toBe(isShown);
      expect((await callTool(client, "repo_push", { owner: 7 })).error.code).toBe(
        isShown ? "INVALID_INPUT" : "FORBIDDEN",
      );
    }
  });

  test("leaves a view shared by all callers whom the rules cannot tell apart", async () => {
    const { gateway } = await serveBusiness({ policy: { rules: [opsOnly] } });
    const viewOf = async (role) => coreOf(gateway).pipeline.view(await tokenCaller(gateway, { roles: [role] }), "mcp");
    expect(await viewOf("staff")).toBe(await viewOf("staff"));
    expect(await viewOf("staff")).not.toBe(await viewOf("ops"));
  });
});

test("a rule that can never hold for a tool does not make it a gated one", async () => {
  const { gateway } = await serveBusiness({ policy: { rules: [{ ...opsOnly, effect: "approve" }] } });
  const { catalogue } = coreOf(gateway).registry;
  expect(["repo.read", "repo.push"].map((name) => catalogue.find(name).hitlMode)).toEqual(["none", "suspend"]);
});

test("a tool that only a rule gates is listed beside approval_status", async () => {
  const { as } = await serveBusiness();
  expect(await toolNames(await as("staff"))).toContain("approval_status");
});
