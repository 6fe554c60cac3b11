import fc from "fast-check";
import { expect, test } from "vitest";
import { conditionError } from "../../src/model/condition/check.ts";
import { compileCondition } from "../../src/model/condition/condition.ts";
import { decide } from "../../src/policy/decide.ts";
import { conditionInput } from "../../src/policy/rules.ts";
import { viewOf } from "../../src/policy/view.ts";
import { Catalogue } from "../../src/registry/catalogue.ts";
import { compileRules } from "../../src/registry/rules.ts";
import { anyTool } from "../support/tools.ts";

const seeded = { seed: 20261230, numRuns: 400 };
const definitions = [
  anyTool("a.read"),
  anyTool("a.write", { write: true }),
  anyTool("b.gated", { write: true, risk: "high" }),
  anyTool("outer", { uses: ["a.*", "b.*"] }),
];

const atom = fc.constantFrom(
  "args.amount > 100",
  'args.owner == "prod"',
  "has(args.owner)",
  "args.flag",
  "tool.write",
  '"ops" in caller.roles',
  'caller.email == "a@example.com"',
  "now.getHours() > 12",
  "true",
  "false",
);
const { condition } = fc.letrec((tie) => ({
  condition: fc.oneof(
    { maxDepth: 3 },
    atom,
    tie("condition").map((one) => `!(${one})`),
    fc.tuple(tie("condition"), fc.constantFrom("&&", "||"), tie("condition")).map((parts) => `(${parts.join(" ")})`),
    fc.tuple(tie("condition"), tie("condition"), tie("condition")).map(([a, b, c]) => `(${a} ? ${b} : ${c})`),
  ),
}));
const validCondition = condition.filter((text) => !conditionError(text));
const approvers = fc.option(fc.subarray(["finance", "legal", "requester"], { minLength: 1 }), { nil: undefined });
const quorum = fc.integer({ min: 1, max: 3 });
const rule = fc.record({
  tools: fc.subarray(["*", "a.*", "a.write", "b.gated"], { minLength: 1 }),
  when: fc.option(validCondition, { nil: undefined }),
  effect: fc.constantFrom("approve", "approve", "deny"),
  approvers,
  quorum,
});
const rules = fc
  .array(rule, { minLength: 1, maxLength: 5 })
  .map((all) => all.map((one, n) => ({ ...one, name: `r${n}` })));
const args = fc.record(
  {
    amount: fc.constantFrom(5, 100.5, "500", null),
    owner: fc.constantFrom("prod", "dev", ["prod"]),
    flag: fc.constantFrom(true, false, 0),
  },
  { requiredKeys: [] },
);
const now = fc.constantFrom(new Date("2026-12-01T08:00:00Z"), new Date("2026-12-01T20:00:00Z"));
const caller = fc.record({
  id: fc.constant("c"),
  kind: fc.constantFrom("token", "token", "anonymous"),
  tier: fc.constant("read_write"),
  roles: fc.subarray(["ops"]),
  email: fc.constantFrom(undefined, "a@example.com", "b@example.com"),
});
const call = fc.record({
  tool: fc.constantFrom("a.read", "a.write", "b.gated"),
  way: fc.constantFrom("direct", "direct", "auto_approve", "nested", "approved"),
  met: fc.array(fc.record({ kind: fc.constantFrom("rule", "tool"), rule: fc.constant("met"), approvers, quorum })),
  args,
  now,
  caller,
});

function catalogueOf(list) {
  const offer = { origin: { kind: "code", name: "test" }, rank: 0, definitions };
  const overrides = { entries: [], rules: compileRules(list), expected: { sources: [], names: [] } };
  return new Catalogue([offer], overrides, new Map(), () => undefined);
}

function decided(list, { tool, way, met, ...facts }) {
  const catalogue = catalogueOf(list);
  const approval = { id: "ap_1", gates: met };
  return decide({ tier: "read_write" }, catalogue.find(tool), {
    ...facts,
    isAutoApproved: way === "auto_approve",
    approval: way === "approved" ? approval : undefined,
    parent: way === "nested" ? { tool: catalogue.find("outer"), approval } : undefined,
  });
}

function expectNoLooser(after, before) {
  const strictness = ({ effect }) => ["allow", "approve", "deny"].indexOf(effect);
  expect(strictness(after)).toBeGreaterThanOrEqual(strictness(before));
  if (after.effect === "approve") expect(after.gates).toEqual(expect.arrayContaining(before.gates ?? []));
}

test("adding a rule never allows more", () => {
  const property = fc.property(rules, call, (list, one) => {
    expectNoLooser(decided(list, one), decided(list.slice(1), one));
    expectNoLooser(decided(list, one), decided([], one));
  });
  fc.assert(property, seeded);
});

test("reordering rules changes nothing", () => {
  const twoOrders = rules.chain((list) =>
    fc.tuple(fc.constant(list), fc.shuffledSubarray(list, { minLength: list.length })),
  );
  const property = fc.property(twoOrders, call, ([list, shuffled], one) => {
    expect(decided(shuffled, one)).toEqual(decided(list, one));
  });
  fc.assert(property, seeded);
});

test("breaking a condition never allows more", () => {
  const broken = fc.constantFrom(
    "args.absent > 1",
    "args.amount.size() > 3",
    "1 / 0 == 1",
    "args.amount",
    'tool.name == "typo"',
  );
  const property = fc.property(rules, broken, call, ([first, ...others], when, one) => {
    fc.pre(one.args.amount !== "500");
    expectNoLooser(decided([{ ...first, when }, ...others], one), decided([first, ...others], one));
  });
  fc.assert(property, seeded);
});

test("a tool is hidden from a caller only if the call would be denied", () => {
  const property = fc.property(rules, call, (list, one) => {
    const catalogue = catalogueOf(list);
    const isListed = viewOf(catalogue, { tier: "read_write" }, one.caller).allows(catalogue.find(one.tool));
    expect(isListed || decided(list, one).effect === "deny").toBe(true);
  });
  fc.assert(property, seeded);
});

test("what a condition gives despite unknown arguments, it gives for any arguments", () => {
  const tool = catalogueOf([]).find("a.write");
  const unknown = fc.subarray(["amount", "owner", "flag"]);
  const property = fc.property(validCondition, call, args, unknown, (text, one, others, names) => {
    const { holds, holdsDespite } = compileCondition(text);
    const input = conditionInput(tool, one);
    const known = Object.entries(one.args).filter(([name]) => !names.includes(name));
    const swapped = Object.fromEntries([...known, ...Object.entries(others).filter(([name]) => names.includes(name))]);
    const answer = holdsDespite(
      { ...input, args: swapped },
      ({ path }) => path[0] === "args" && names.includes(path[1]),
    );
    expect([undefined, holds(input)]).toContain(answer);
  });
  fc.assert(property, { ...seeded, numRuns: 2000 });
});
