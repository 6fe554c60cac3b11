import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { createGateway } from "../../src/index.ts";
import { conditionError } from "../../src/model/condition/check.ts";
import { callerVariable, compileCondition } from "../../src/model/condition/condition.ts";
import { oneOperation, shop } from "../openapi/api.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { anyTool, codeOf } from "../support/tools.ts";

const caller = { id: "7", kind: "oauth", tier: "read_write", claims: { groups: ["ops"], email: "a@example.com" } };
const tool = { name: "billing.refund", source: "billing", tier: "read_write", risk: "low", write: true };
const holds = (text, args) =>
  compileCondition(text).holds({ args, caller: callerVariable(caller), tool, now: new Date("2026-03-02T10:00:00Z") });

describe("a condition", () => {
  test.each([
    ["args.amount > 100", { amount: 100 }, false],
    ["args.amount > 100", { amount: 100.5 }, true],
    ["args.amount > 100", { amount: 101 }, true],
    ["args.amount == 100 || args.amount in [1, 2.5]", { amount: 7 }, false],
    ["args.amount != 100", { amount: 100 }, false],
    ["args.price * 2 + args.fee - (3 - 1) > 10", { price: 5, fee: 2 }, false],
    ["-args.amount > 1e2 ? true : args.amount % 2 == 1", { amount: 4 }, false],
    ["has(args.amount) && args.amount > 100", {}, false],
    ["args.note == 'x'", { note: null }, false],
    ["args.id == 1 || args.id == '9100000000000000123'", { id: 2 }, false],
    ["args.items.exists(item, item.price > 5)", { items: [{ price: 5 }] }, false],
    ["'force' in args || args['a b'] == {'c': [1]}", { "a b": { c: [2] } }, false],
    ["args.branch.matches('^(main|release/.*)$')", { branch: "topic" }, false],
    ["args.branch.matches('main')", { branch: "the main one" }, true],
    ["!('ops' in caller.groups) || size(caller.roles) > 0 || caller.name != '7'", {}, false],
    ["!tool.write || tool.source != 'billing' || now.getHours('Europe/Paris') != 11", {}, false],
  ])("%s on %j is %s", (text, args, expected) => {
    expect([conditionError(text), holds(text, args)]).toEqual([undefined, expected]);
  });

  test.each([
    ["an argument is missing", "args.amount > 100", {}],
    ["an argument is null", "args.amount > 100", { amount: null }],
    ["a number comes as text", "args.amount > 100", { amount: "5000" }],
    ["an id comes as text", "args.id == 7", { id: "7" }],
    ["an id in a list comes as text", "args.id in [7, 8]", { id: "7" }],
    ["a flag comes as text", "args.force == true", { force: "true" }],
    ["a name comes in a list", "args.owner == 'prod'", { owner: ["prod"] }],
    ["it gives no boolean", "args.amount", { amount: 0 }],
    ["the provider has not verified the email", "caller.email != 'a@example.com'", {}],
  ])("counts as true when %s", (_why, text, args) => {
    expect(holds(text, args)).toBe(true);
  });

  test("matches a pattern that would make a RegExp backtrack for ever", () => {
    expect(holds("args.text.matches('^(a+)+$')", { text: `${"a".repeat(5000)}b` })).toBe(false);
  });

  test("lets no JSON value past a limit but a number within it", () => {
    const property = fc.property(fc.jsonValue(), (amount) => {
      expect(holds("args.amount > 100", { amount })).toBe(!(typeof amount === "number" && amount <= 100));
    });
    fc.assert(property, { seed: 14, numRuns: 300 });
  });

  test.each([
    ["amont > `100`", "write args.amont > 100"],
    ["to.country != 'DE' && length(items) > `2`", "write args.to.country != 'DE' && size(args.items) > 2"],
    ["starts_with(path, 'a.b')", "write args.path.startsWith('a.b')"],
    ["items[?price > `5`]", "an example is args.amount > 100"],
    ["arg.amount > 100", "write args.amount > 100"],
    ["caller.teir == 'admin'", 'did you mean "tier"'],
    ["caller.tier == 'read-write'", "it is one of read, read_write, admin"],
    ["tool.risk in ['hihg']", "it is one of low, medium, high"],
    ["size(args.items)", "must give true or false"],
    ["args.name.matches('(?=a)')", "not valid RE2"],
    ["", "not a valid CEL condition"],
  ])("%j is refused", (text, advice) => {
    expect(conditionError(text)).toContain(advice);
  });
});

describe("an argument that no matched tool has", () => {
  const input = z.object({
    amount: z.number(),
    to: z.object({ country: z.string() }),
    items: z.array(z.object({ price: z.number() })),
    extra: z.record(z.string(), z.unknown()),
  });
  const tools = [anyTool("billing.refund", { input }), anyTool("billing.list", { input: z.object({}) })];

  test.each([
    ["billing.refund", "args.amont > 100", 'args.amont, which billing.refund does not have; did you mean "amount"?'],
    ["billing.*", "has(args.amont) && args.amont > 100", "none of the matched tools has"],
    ["*", "tool.name == 'billing.refnd'", 'did you mean "billing.refund"'],
    ["*", "tool.source in ['gitae']", 'compares tool.source with "gitae"'],
    ["*", "'amont' in args", 'did you mean "amount"'],
    [
      "billing.refund",
      "args.to.contry == 'DE'",
      'args.to.contry, which billing.refund does not have; did you mean "country"',
    ],
    ["billing.refund", "args.items.exists(i, has(i.pirce))", 'did you mean "price"'],
  ])("under %s, %s is refused with its line", async (pattern, when, message) => {
    const config = `${folderWith({ "t.yaml": `tool_overrides:\n  "${pattern}":\n    when: "${when}"\n` })}/t.yaml`;
    const error = await createGateway({ config, tools }).catch((thrown) => thrown);
    expect(error.message).toContain("t.yaml:3:5 tool_overrides.");
    expect(error.message).toContain(message);
  });

  test("beside hitl_mode: none, any condition is refused", async () => {
    const toolOverrides = { "billing.refund": { when: "args.amount > 1", hitlMode: "none" } };
    await expect(createGateway({ tools, toolOverrides })).rejects.toThrow("would gate nothing");
  });

  test("is not one that only some matched tools have, or that an open object may hold", async () => {
    const when = "has(args.amount) && (args.amount > 100 || has(args.extra.anything))";
    const gateway = await startGateway({ tools, toolOverrides: { "billing.*": { when } } });
    expect(codeOf(await gateway.call("billing.list"))).toBe("ok");
  });

  test("gates every call of a tool that is registered later", async () => {
    const gateway = await startGateway({ toolOverrides: { late: { when: "has(args.amont) && args.amont > 100" } } });
    await gateway.register(anyTool("late", { input: z.object({ amount: z.number() }) }));
    expect(codeOf(await gateway.call("late", { amount: 5000 }))).toBe("APPROVAL_PENDING");
    await expect.poll(() => gateway.logs.join()).toContain("every matched call needs approval");
  });
});

describe("a condition under a glob", () => {
  const big = { when: "args.amount > 100" };

  test("leaves the gate of a DELETE in place, and an exact name replaces it", async () => {
    const parameters = [{ name: "amount", in: "query", schema: { type: "number" } }];
    const document = oneOperation("DELETE /orders", { parameters });
    const codes = [];
    for (const pattern of ["shop.*", "shop.op"]) {
      const api = await shop(document, { gateway: { toolOverrides: { [pattern]: big } } });
      codes.push(codeOf(await api.call({ amount: 1 })));
    }
    expect(codes).toEqual(["APPROVAL_PENDING", "ok"]);
  });

  test.each([
    ["the definition's", { when: ({ amount }) => amount < 0 }, {}],
    ["an exact name's", { risk: "high" }, { pay: { when: "args.amount < 0" } }],
    ["another glob's", {}, { "p*": { when: "args.amount < 0", risk: "high" } }],
  ])("adds to %s", async (_whose, options, others) => {
    const gateway = await startGateway({ tools: [anyTool("pay", options)], toolOverrides: { "*": big, ...others } });
    const codes = await Promise.all([-1, 5, 101].map(async (amount) => codeOf(await gateway.call("pay", { amount }))));
    expect(codes).toEqual(["APPROVAL_PENDING", "ok", "APPROVAL_PENDING"]);
  });

  test("never lets through a call that was gated without it", async () => {
    const keys = fc.record(
      { risk: fc.constantFrom("low", "high"), hitlMode: fc.constantFrom("none", "suspend") },
      { requiredKeys: [] },
    );
    const isGated = async (options, toolOverrides) => {
      const gateway = await createGateway({ tools: [anyTool("pay", options)], toolOverrides, onLog() {} });
      const code = codeOf(await gateway.call("pay", { amount: 1 }));
      await gateway.close();
      return code === "APPROVAL_PENDING";
    };
    const property = fc.asyncProperty(keys, keys, keys, keys, async (own, glob, exact, beside) => {
      const before = { "p*": glob, pay: exact };
      expect(
        await isGated(own, { ...before, "*": { ...beside, ...big, hitlMode: beside.hitlMode && "suspend" } }),
      ).toBe(await isGated(own, before));
    });
    await fc.assert(property, { seed: 14, numRuns: 60 });
  });
});
