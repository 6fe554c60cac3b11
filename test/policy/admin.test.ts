import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { serveCompany } from "../admin/company.ts";
import { serveAdmin } from "../admin/support.ts";
import { toolNames } from "../support/mcp.ts";
import { codeOf } from "../support/tools.ts";
import { business } from "./support.ts";

const rules = `# Finance asked for this.
- name: big-refunds
  tools: [billing.refund] # Only refunds.
  when: args.amount > 10000
  effect: approve
  approvers: [finance]
  quorum: 2
  message: \${NOTE:-Call finance.}
`;
const indented = rules.replace(/^(?=.)/gm, "    ");
const yaml = `roles: { finance: { can: [approve] } } # Who.\npolicy:\n  rules:\n${indented}name: shop # Last.\n`;
const frozen = "- { name: frozen, tools: [billing.refund], effect: deny }\n";
const serve = (options = { yaml }) => serveAdmin({ tools: business().tools, ...options });

test("an edit is in force when it is answered, keeps the comments, and is recorded", async () => {
  const { api, gateway, configText } = await serve();
  const { body } = await api("policy");
  expect(body).toMatchObject({
    rules: [{ name: "big-refunds", quorum: 2 }],
    yaml: rules,
    editable: true,
    problem: null,
  });
  expect((await api("PUT policy", { yaml: rules + frozen, expected: rules })).body.rules).toHaveLength(2);
  expect((await gateway.call("billing.refund", { amount: 1 })).error.rule).toBe("frozen");
  expect((await api("PUT policy", { yaml: rules, expected: rules })).status).toBe(409);
  await api("PUT policy", { yaml: rules });
  expect(configText()).toBe(yaml);
  expect((await api("PUT policy", { yaml: "" })).body).toMatchObject({ rules: [], yaml: "" });
  expect(codeOf(await gateway.call("billing.refund", { amount: 20000 }))).toBe("ok");
  expect((await api("audit-events?action=policy.set")).body.events.at(0)).toMatchObject({
    actor: "ops",
    details: { set: [], removed: ["big-refunds"] },
  });
});

test("the first rule can be added to a file that has none", async () => {
  const { api, configText } = await serve({ yaml: "name: shop\n" });
  expect((await api("PUT policy", { yaml: frozen })).status).toBe(200);
  expect(configText()).toMatch(/^name: shop\npolicy:\n {2}rules:\n +- \{ ?name: frozen/);
});

test.each([
  [rules.replace("amount", "amont"), /^rules:4:3 .*did you mean "amount"/],
  [rules.replace("[finance]", "[finanse]"), /^rules:6:15 .*did you mean "finance"/],
  [rules.replace("billing.refund", "billing.refnd"), /^rules:3:11 .*did you mean "billing.refund"/],
  [rules.replace("NOTE", "HOME"), /^rules:8:1 reads the variable HOME/],
  [`${rules}- [`, /^rules:9:/],
  ["name: x", /must be a list/],
])("a bad draft is refused whole, by its own lines: %#", async (draft, message) => {
  const { api, configText } = await serve();
  for (const line of ["PUT policy", "POST policy/replay"])
    expect(await api(line, { yaml: draft })).toMatchObject({
      status: 400,
      body: { error: expect.stringMatching(message) },
    });
  expect(configText()).toBe(yaml);
});

test("a bad file leaves the old rules in force, and says so until it is corrected", async () => {
  const { api, gateway, config } = await serve();
  writeFileSync(config, yaml.replace("args.amount", "args.amont"));
  const problem = async () => (await api("policy")).body.problem;
  await expect.poll(problem).toMatch(/The last good config stays in force.*:7:7 .*"amount"/);
  expect(gateway.logs.join()).toContain("The last good config stays in force");
  expect(codeOf(await gateway.call("billing.refund", { amount: 20000 }))).toBe("APPROVAL_PENDING");
  expect(codeOf(await gateway.call("billing.refund", { amount: 1 }))).toBe("ok");
  writeFileSync(config, yaml);
  await expect.poll(problem).toBeNull();
});

test("rules that code gives are shown and tried, and not edited", async () => {
  const policy = { rules: [{ name: "coded", tools: ["repo.push"], effect: "deny" }] };
  for (const options of [{ policy }, { policy, yaml }]) {
    const { api } = await serve(options);
    expect((await api("policy")).body).toMatchObject({ editable: false, yaml: expect.stringContaining("name: coded") });
    expect((await api("PUT policy", { yaml: frozen })).status).toBe(400);
    expect((await api("POST policy/check", { tool: "repo.push", yaml: frozen })).body.effect).toBe("allow");
  }
});

test("a call is tried, and the trail replayed under a draft, with nothing run or changed", async () => {
  const { ran, tools } = business();
  const { api, gateway } = await serve({ yaml, tools });
  expect((await api("POST policy/check", { tool: "billing_refund", arguments: { amount: 20000 } })).body).toMatchObject(
    {
      effect: "approve",
      rules: ["big-refunds"],
      gates: [{ rule: "big-refunds", approvers: ["finance"], quorum: 2, message: "Call finance." }],
    },
  );
  expect((await api("POST policy/check", { tool: "billing.refund", tier: "read" })).body.rules).toEqual(["tier"]);
  expect((await api("POST policy/check", { tool: "billing.refund", arguments: { amont: 1 } })).status).toBe(400);
  expect((await api("POST policy/check", { tool: "billing.refnd" })).status).toBe(404);
  expect(ran).toEqual([]);

  await gateway.call("billing.refund", { amount: 1 });
  const [{ id }] = await gateway.calls.list();
  expect((await api("POST policy/replay", { since: "7d", yaml: frozen })).body).toMatchObject({
    calls: 1,
    undecidable: 0,
    changed: [{ id, tool: "billing.refund", was: "allow", now: "deny", rules: ["frozen"] }],
  });
  expect((await api("POST policy/replay", {})).body.changed).toEqual([]);
  expect((await api("POST policy/replay", { since: "7" })).status).toBe(400);
  expect(codeOf(await gateway.call("billing.refund", { amount: 2 }))).toBe("ok");
});

test("a person whose groups change is told that their tools have, and only a manager sees a tool's rules", async () => {
  const rule = { name: "finance-only", tools: ["lookup"], when: '!("finance" in caller.roles)', effect: "deny" };
  const { signedIn, api } = await serveCompany({ policy: { rules: [rule] } });
  const ana = await signedIn("ana", "support");
  const client = await ana.connect({ era: "2025" });
  let listed = await toolNames(client);
  expect(listed).not.toContain("lookup");
  client.fallbackNotificationHandler = async () => {
    listed = await toolNames(client);
  };
  await ana.moveTo("support", "finance");
  await expect.poll(() => listed).toContain("lookup");
  expect((await ana.api("tools/lookup")).body).not.toHaveProperty("rules");
  expect((await api("tools/lookup")).body.rules).toEqual([{ name: rule.name, effect: "deny", when: rule.when }]);
});
