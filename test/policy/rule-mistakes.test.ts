import { join } from "node:path";
import { expect, test } from "vitest";
import { coreOf, openGateway } from "../../src/gateway/gateway.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { codeOf } from "../support/tools.ts";
import { business } from "./support.ts";

const head = "roles: { ops: {}, finance: { can: [approve] } }\npolicy:\n  rules:\n    - name: first\n";
const fileWith = (lines) =>
  join(folderWith({ "toolkeep.yaml": head + lines.map((line) => `      ${line}\n`).join("") }), "toolkeep.yaml");
const [tools, approve, deny] = ["tools: [billing.refund]", "effect: approve", "effect: deny"];

test.each([
  [[tools, deny, "when: args.amount >"], /:7:\d+ policy.rules\[0\].when: is not a valid CEL/],
  [[tools, deny, "when: arg.amount > 1"], /:7:.* write args.amount > 1/],
  [[tools, deny, "when: args.amont > 1"], /:7:7 policy.rules\[0\].when: .*args.amont.*did you mean "amount"/],
  [[tools, deny, `when: '"opz" in caller.roles'`], /:7:.*"opz", which is not a role; did you mean "ops"/],
  [[tools, deny, 'when: caller.roles.exists(r, r == "opz")'], /:7:.*"opz", which is not a role/],
  [[tools, deny, `when: '["ops", "opz"].exists(r, r in caller.roles)'`], /:7:.*"opz", which is not a role/],
  [[tools, deny, "when: ! has(args.note)"], /:7:7 when: YAML does not read a leading ! as text; put single quotes/],
  [[tools, deny, "when: !tool.write && args.amount > 1"], /:7:7 .*put single quotes/],
  [[tools, deny, 'when: "ops" in caller.roles'], /:7:.*put single quotes/],
  [[tools, approve, "approvers: [finanse]"], /:7:19 .*not a role; did you mean "finance"/],
  [[tools, approve, "approvers: [requestor]"], /did you mean "requester"/],
  [[tools, approve, "approvers: [ops]"], /:7:19 .*"ops", which cannot approve; add `can: \[approve\]`/],
  [[tools, approve, "approvers: []"], /:7:.*approvers/],
  [[tools, approve, "approvers: [requester]", "quorum: 2"], /:8:.*quorum: can never be met/],
  [[tools, approve, "approvers: # finance"], /:7:7 approvers: has no value/],
  [[tools, approve, "quorum: 0"], /:7:.*quorum/],
  [[tools, deny, "approvers: [finance]"], /:7:.*approvers: means nothing beside effect: deny/],
  [[tools, deny, "quorum: 2"], /:7:.*quorum: means nothing/],
  [[tools, "effect: allow"], /:6:.*"allow" is not one of approve, deny/],
  [[tools, approve, "approver: [finance]"], /:7:7 .*did you mean "approvers"/],
  [["tools: [repo.push, billing.refnd]", deny], /:5:26 policy.rules\[0\].tools\[1\]: .*did you mean "billing.refund"/],
  [["tools: [billing_refund]", deny], /matches no tool, so it guards nothing; did you mean "billing.refund"/],
  [["tools: [run_code]", deny], /those take no rule/],
])("%j is refused at load", async (lines, message) => {
  await expect(openGateway({ config: fileWith(lines), tools: business().tools }, false)).rejects.toThrow(message);
});

test("so is a name that another rule has, or that the audit trail uses", async () => {
  const rule = (name) => ({ name, tools: ["*"], effect: "deny" });
  await expect(startGateway({ policy: { rules: [rule("a"), rule("a")] } })).rejects.toThrow(/rules\[1\].name: "a" is/);
  await expect(startGateway({ policy: { rules: [rule("uses")] } })).rejects.toThrow(/is taken/);
});

test("in a library that may still register tools, a slip guards what it may have meant", async () => {
  const gateway = await startGateway({ config: fileWith(["tools: [billing_refund]", deny]), tools: business().tools });
  expect((await gateway.call("billing.refund", { amount: 1 })).error.rule).toBe("first");
});

test("a condition that turns out to read no argument of a late tool holds for every call", async () => {
  const gateway = await startGateway({ config: fileWith(['tools: ["*.refund"]', deny, "when: has(args.amont)"]) });
  await gateway.register(...business().tools);
  expect((await gateway.call("billing.refund", { amount: 1 })).error.rule).toBe("first");
  await expect.poll(() => gateway.logs.join()).toContain("every matched call is denied");
});

test("a pattern that matches no tool of a loaded source puts that source out of service, and the rest serves", async () => {
  const { url } = await serveHttp((_, response) => response.end("{}"));
  const spec = { openapi: "3.1.0", paths: { "/wipe": { post: { operationId: "wipe", responses: {} } } } };
  const gateway = await startGateway({
    tools: business().tools,
    apis: [{ name: "shop", spec: join(folderWith({ "api.json": JSON.stringify(spec) }), "api.json"), baseUrl: url }],
    policy: { rules: [{ name: "no-wipe", tools: ["shop.wype"], effect: "deny" }] },
  });
  expect((await gateway.call("shop.wipe")).error.message).toContain("out of service");
  expect(
    coreOf(gateway)
      .sources.statuses()
      .find(({ name }) => name === "shop").message,
  ).toMatch(/no-wipe.*"shop.wipe"/);
  expect(codeOf(await gateway.call("repo.read"))).toBe("ok");
});
