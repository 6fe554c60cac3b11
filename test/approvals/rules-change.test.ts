import { describe, expect, test } from "vitest";
import { ApprovalService } from "../../src/features/approvals/service.ts";
import { Directory } from "../../src/identity/directory.ts";
import { openProject } from "../../src/project.ts";
import { libraryActor } from "../../src/store/events.ts";
import { freshSqlite } from "../support/stores.ts";
import { big, roles, rule, serveRules } from "./company.ts";
import { startShop } from "./shop.ts";

describe("a pending request", () => {
  test.each([
    ["is removed", []],
    ["no longer holds for it", [{ ...big, when: "args.amount > 1000" }]],
  ])("whose rule %s takes any one approval, and does not run without it", async (_name, rules) => {
    const { ask, collect, fay, olga, reload, refunds } = await serveRules([big]);
    const id = await ask(500);
    await fay.approve(id);
    await reload({ rules });
    await expect.poll(() => olga.read(id)).toMatchObject({ status: "pending", gates: [], can_decide: true });
    expect([(await olga.read(id)).warning, refunds]).toEqual([expect.stringContaining("may have made it again"), []]);
    await olga.approve(id);
    expect((await collect(id)).value).toEqual({ refunded: 500 });
  });

  test("runs when its quorum is lowered to the votes that it has", async () => {
    const { ask, collect, fay, reload } = await serveRules([big]);
    const id = await ask(500);
    await fay.approve(id);
    await reload({ rules: [{ ...big, quorum: 1 }] });
    expect((await collect(id)).value).toEqual({ refunded: 500 });
  });

  test("does not run on the requester's word alone once its tool has a gate of its own", async () => {
    const { ask, collect, ana, fay, reload, refunds } = await serveRules([rule("own", { approvers: ["requester"] })]);
    const id = await ask(500);
    await reload({ toolOverrides: { refund: { risk: "high" } } });
    await ana.approve(id);
    await expect.poll(() => fay.read(id)).toMatchObject({ status: "pending", rules: ["risk", "own"] });
    expect(refunds).toEqual([]);
    await fay.approve(id);
    expect((await collect(id)).value).toEqual({ refunded: 500 });
  });

  test("shows a new rule's gate", async () => {
    const { ask, olga, reload } = await serveRules([], { risk: "high" });
    const id = await ask(500);
    await reload({ rules: [big] });
    await expect.poll(() => olga.read(id)).toMatchObject({ rules: ["risk", "big"], can_decide: false });
  });
});

describe("an approved request that no server has run", () => {
  const one = { ...big, quorum: 1 };

  /** Fay approves while nothing serves. Then `change` is made, and a server starts with these rules. */
  async function approvedThen(rules, change = () => {}) {
    const store = await freshSqlite();
    const { ask, gateway, fay } = await serveRules([one], { store });
    const id = await ask(500);
    await gateway.tokens.revoke("ops");
    await gateway.close();
    const project = await openProject(undefined, { store, roles, policy: { rules: [one] } });
    const directory = new Directory(project);
    const as = async (parts, person) => {
      const caller = directory.callerOfOperator(await directory.operator(person.id));
      return new ApprovalService(parts, "dashboard", libraryActor, { caller });
    };
    expect((await (await as(project, fay)).approve(id)).status).toBe("approved");
    await change(project.store.db, fay);
    await project.store.close();
    const server = await serveRules(rules, { store });
    return { ...server, id };
  }

  test.each([
    ["its rule is stricter", [big], "1 of 2 from finance"],
    ["another rule gates it", [one, { ...big, name: "more" }], "1 of 1 from finance, and 1 of 2 from finance"],
  ])("opens again if %s, and keeps its votes", async (_name, rules, progress) => {
    const { id, fin, refunds } = await approvedThen(rules);
    await expect.poll(() => fin.read(id)).toMatchObject({ status: "pending", progress, decided_by: null });
    expect([(await fin.read(id)).warning, refunds]).toEqual([expect.stringContaining("has not run"), []]);
    await fin.approve(id);
    await expect.poll(() => refunds).toEqual([{ amount: 500 }]);
  });

  test("opens again if its voter was disabled", async () => {
    const disable = (db, fay) => db.updateTable("people").set({ disabled_at: 1 }).where("id", "=", fay.id).execute();
    const { id, fin, refunds } = await approvedThen([one], disable);
    await expect.poll(() => fin.read(id)).toMatchObject({ status: "pending", progress: "0 of 1 from finance" });
    expect(refunds).toEqual([]);
  });

  test("ends unrun if a rule now denies it", async () => {
    const { id, fin, refunds } = await approvedThen([rule("never", { when: "args.amount > 100", effect: "deny" })]);
    await expect.poll(() => fin.read(id)).toMatchObject({ status: "done", code: "FORBIDDEN" });
    expect(refunds).toEqual([]);
  });

  test.each([
    ["its rule is gone", []],
    ["its votes satisfy a new rule too", [one, rule("either", { approvers: ["ops", "finance"] }), rule("any")]],
  ])("runs if %s", async (_name, rules) => {
    const { refunds } = await approvedThen(rules);
    await expect.poll(() => refunds).toEqual([{ amount: 500 }]);
  });
});

test("an edit that only middleware takes past a rule's limit opens the request again, and holds no caller up", async () => {
  const shop = await startShop({ roles, policy: { rules: [big] } });
  shop.use((call, next) => {
    if (call.tool.name === "refund") call.args.amount *= 10;
    return next();
  });
  const id = await shop.ask({ amount: 1 });
  await shop.approvals.approve(id, { arguments: { amount: 50 } });
  await expect.poll(async () => (await shop.collect(id, {}, 0)).error.message).toContain("0 of 2 from finance");
  expect([(await shop.approvals.get(id)).edited_arguments, shop.refunds]).toEqual([{ amount: 50 }, []]);
});
