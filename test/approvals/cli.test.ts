import { dirname } from "node:path";
import { expect, test } from "vitest";
import { serveAdmin } from "../admin/support.ts";
import { toolkeep, toolkeepJson } from "../support/cli.ts";
import { codeOf } from "../support/tools.ts";
import { big, roles, rule } from "./company.ts";

test("the CLI casts one vote, shows the progress, and gives, lists and revokes a grant", async () => {
  const yaml = JSON.stringify({ roles, policy: { rules: [rule("two", { quorum: 2 }), big] } });
  const { gateway, config, api } = await serveAdmin({ yaml, refund: { risk: "low" } });
  const run = (...args) => toolkeep(dirname(config), args);
  const [id, large] = [await gateway.ask({ amount: 1 }), await gateway.ask({ amount: 500 })];
  const [voted, unbounded] = await Promise.all([
    run("approvals", "approve", id, "--for", "1h", "--uses", "2", "--when", "args.amount < 50"),
    run("approvals", "approve", large, "--uses", "2"),
  ]);
  expect(voted.stdout).toContain("still pending, with 1 of 2 from anyone who can approve");
  expect([unbounded.exitCode, unbounded.stderr]).toEqual([2, expect.stringContaining("need --for")]);
  const [again, listed] = await Promise.all([
    run("approvals", "approve", id, "--by", "other"),
    run("approvals", "list"),
  ]);
  expect([again.exitCode, again.stderr]).toEqual([1, expect.stringContaining("already")]);
  expect(listed.stdout).toMatch(/PROGRESS.*1 of 2 from anyone.*0 of 2 from finance/s);

  const { grant_id } = (await api(`POST approvals/${id}/approve`, { grant: { for_s: 7200 } })).body;
  expect(codeOf(await gateway.call("refund", { amount: 2 }))).toBe("ok");
  expect(await toolkeepJson(dirname(config), ["grants", "list"])).toMatchObject([
    { id: grant_id, caller: "local", uses: 2, uses_left: 1, when: "args.amount < 50" },
  ]);
  expect((await run("grants", "revoke", grant_id)).stdout).toContain(`Revoked ${grant_id}`);
  expect(codeOf(await gateway.call("refund", { amount: 3 }))).toBe("APPROVAL_PENDING");
}, 60_000);
