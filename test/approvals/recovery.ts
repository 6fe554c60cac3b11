import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { Claims } from "../../src/features/approvals/claims.ts";
import { ApprovalService } from "../../src/features/approvals/service.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { ToolError } from "../../src/index.ts";
import { Result } from "../../src/model/result.ts";
import { copyStoreTo } from "../../src/ops/store-copies.ts";
import { openProject } from "../../src/project.ts";
import { asking, calls, quoting, startAgent } from "../agent/support.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { open } from "../support/stores.ts";
import { codeOf } from "../support/tools.ts";
import { serviceOn } from "./service.ts";
import { startShop } from "./shop.ts";

export const key = "k".repeat(32);
const newFile = () => ({ url: join(folderWith(), "copy.db"), key });

export async function copy(from, to, purpose) {
  const base = await openProject(undefined, { store: from }, () => {});
  return copyStoreTo(base, to.url, purpose).finally(() => base.store.close());
}

/** Leaves a pending and an approved request in a store that nothing serves. */
export async function leaveOpenRequests(store) {
  const shop = await startShop({ store });
  const [pending, approved] = [await shop.ask({ amount: 1 }), await shop.ask({ amount: 2 })];
  await shop.close();
  const base = await openProject(undefined, { store });
  await new ApprovalService(base, "cli").approve(approved);
  await base.store.close();
  return { pending, approved };
}

export async function runApproved(store, { approved }) {
  const shop = await startShop({ store });
  expect(await shop.collect(approved)).toEqual({ ok: true, value: { refunded: 2 } });
  await shop.close();
}

export async function expectAskedAgain(store, { pending, approved }) {
  const shop = await startShop({ store });
  expect((await shop.collect(approved, {}, 0.3)).error).toMatchObject({ status: "pending", outcomeUnknown: true });
  const warned = { status: "pending", decided_by: null, warning: expect.stringContaining("may have run") };
  expect(await shop.approvals.list()).toMatchObject([
    { id: pending, ...warned },
    { id: approved, ...warned },
  ]);
  expect(shop.refunds).toEqual([]);
  await shop.approvals.approve(approved);
  expect([codeOf(await shop.collect(approved)), shop.refunds]).toEqual(["ok", [{ amount: 2 }]]);
}

/** What must hold, on every store, when processes die, stores are copied and many callers wait. */
export function recoveryContract(freshStore) {
  const fresh = async () => ({ ...(await freshStore()), key });

  test.each(["pointed at", "copied into a new store"])("a backup that is %s runs nothing twice", async (way) => {
    const [store, backup] = [await fresh(), newFile()];
    const ids = await leaveOpenRequests(store);
    await copy(store, backup, "backup");
    await runApproved(store, ids);
    const restored = way === "pointed at" ? backup : await fresh();
    if (restored !== backup) await copy(backup, restored, "move");
    await expectAskedAgain(restored, ids);
  });

  test("a backup keeps no vote and no grant, either of which may have been used since", async () => {
    const [store, backup] = [await fresh(), newFile()];
    const policy = {
      rules: [{ name: "two", tools: ["refund"], when: "args.amount > 9", effect: "approve", quorum: 2 }],
    };
    const shop = await startShop({ store, policy });
    const [granted, voted] = [await shop.ask({ amount: 1 }), await shop.ask({ amount: 10 })];
    await shop.approvals.approve(granted, { grant: { forSeconds: 600, uses: 1 } });
    await shop.approvals.approve(voted);
    await copy(store, backup, "backup");
    const restored = await startShop({ store: backup, policy });
    const state = async (at) => [(await at.grants.list()).length, (await at.approvals.get(voted)).gates[1].approved_by];
    expect([await state(shop), await state(restored)]).toEqual([
      [1, ["operator"]],
      [0, []],
    ]);
  });

  test("after a move the copy runs what was approved, and the original does not", async () => {
    const [store, moved] = [await fresh(), await fresh()];
    const ids = await leaveOpenRequests(store);
    await copy(store, moved, "move");
    expect((await (await serviceOn(moved)).get(ids.pending)).warning).toBeNull();
    await runApproved(moved, ids);
    await expectAskedAgain(store, ids);
  });

  test("a copy of a store that a server goes on using counts as a backup", async () => {
    const [store, moved] = [await fresh(), await fresh()];
    const id = await (await startShop({ store })).ask();
    expect((await copy(store, moved, "move")).note).toContain("A server is using the original");
    expect((await (await serviceOn(moved)).get(id)).warning).toContain("may have run");
    expect((await (await serviceOn(store)).get(id)).warning).toBeNull();
  });

  test.each(["approve", "reject"])("a restored run goes on only after a new yes: %s", async (decision) => {
    const [store, backup] = [await fresh(), newFile()];
    const { gateway, ask, settings, ran } = await startAgent([calls(["refund"]), calls(["note"]), quoting], { store });
    const { runId, approvalId } = (await ask()).error;
    await gateway.close();
    await copy(store, backup, "backup");
    const restored = await startGateway({ ...settings, store: backup });
    await restored.approvals[decision](approvalId, { reason: "It has run already." });
    const outcome = await asking(restored).status(runId);
    if (decision === "approve") expect([outcome.value.status, ran.length]).toEqual(["completed", 2]);
    else
      expect([outcome.error, ran]).toMatchObject([
        { message: expect.stringContaining("backup"), outcomeUnknown: true },
        [],
      ]);
  });

  test("while the server that took a request lives, no other runs it", async () => {
    const store = await fresh();
    const [asked, other] = [await startShop({ store }), await startShop({ store })];
    for (let amount = 0; amount < 5; amount++) {
      const id = await asked.ask({ amount });
      await other.approvals.approve(id);
      expect(codeOf(await other.collect(id))).toBe("ok");
    }
    expect([asked.refunds.length, other.refunds]).toEqual([5, []]);
  });

  test("after a restart, an approved call waits for the middleware that it had passed", async () => {
    const store = await fresh();
    const first = await startShop({ store });
    first.use((_call, next) => next());
    const id = await first.ask();
    await first.close();
    await (await serviceOn(store)).approve(id);
    const second = await startShop({ store });
    expect((await second.collect(id, {}, 0.2)).error.message).toContain("less middleware");
    const seen = [];
    second.use((call, next) => seen.push(call.tool.name) && next());
    await expect.poll(() => second.refunds).toHaveLength(1);
    expect(seen).toEqual(["refund"]);
  });

  test("a run goes on only in its own deployment, and says why not in another", async () => {
    const store = await fresh();
    vi.stubEnv("BILLING_BASE_URL", "https://staging.example.com");
    const { gateway, ask, settings, ran } = await startAgent([calls(["refund"]), calls(["note"]), quoting], { store });
    const { runId, approvalId } = (await ask()).error;
    await gateway.close();
    vi.stubEnv("BILLING_BASE_URL", "https://production.example.com");
    const other = await startGateway(settings);
    await other.approvals.reject(approvalId, { reason: "No." });
    const notes = async () => (await asking(other).status(runId, {})).notes;
    await expect.poll(notes).toEqual([expect.stringContaining("the variable BILLING_BASE_URL")]);
    expect([(await asking(other).ask()).error.runId === runId, ran]).toEqual([false, []]);
    vi.stubEnv("BILLING_BASE_URL", "https://staging.example.com");
    const own = await startGateway(settings);
    vi.unstubAllEnvs();
    expect([(await asking(own).status(runId)).value.status, ran]).toEqual(["completed", [["note", {}]]]);
  });

  test("a call that was claimed and never started runs after a restart, and the old claim cannot start it", async () => {
    const store = await fresh();
    const { approved } = await leaveOpenRequests(store);
    const opened = await open(store);
    const claims = new Claims(opened);
    const stale = await claims.claim(approved);
    await opened.db.updateTable("approvals").set({ due_at: 1 }).where("id", "=", approved).execute();
    const shop = await startShop({ store });
    expect(codeOf(await shop.collect(approved))).toBe("ok");
    expect(await claims.start(stale)).toBe(false);
    await claims.finish(stale, new Result({ ok: true, value: "stale" }), "call");
    expect([(await shop.collect(approved)).value, shop.refunds]).toEqual([{ refunded: 2 }, [{ amount: 2 }]]);
  });

  test("a server that stalls before the handler, and loses its claim, does not run the call too", async () => {
    const shop = await startShop({ store: await fresh() });
    const stalled = [];
    shop.use(async (call, next) => {
      if (call.tool.name === "refund" && stalled.push(0) === 2) await new Promise((resolve) => stalled.push(resolve));
      return next();
    });
    const id = await shop.ask();
    await shop.approvals.approve(id);
    await expect.poll(() => stalled).toHaveLength(3);
    await coreOf(shop).store.db.updateTable("approvals").set({ due_at: 1 }).execute();
    expect(codeOf(await shop.collect(id))).toBe("ok");
    stalled[2]();
    await shop.close();
    expect(shop.refunds).toHaveLength(1);
  });

  const refined = { input: z.object({ amount: z.int() }).refine(({ amount }) => amount !== 13, "13 is not allowed") };

  test("an edit that fails a refinement is refused, and the request stays pending", async () => {
    const shop = await startShop({ store: await fresh(), refund: refined });
    const id = await shop.ask();
    await expect(shop.approvals.approve(id, { arguments: { amount: 13 } })).rejects.toThrow("13 is not allowed");
    expect((await shop.approvals.get(id)).status).toBe("pending");
  });

  test("such an edit from a process without the tool does not use the request up", async () => {
    const store = await fresh();
    const shop = await startShop({ store, refund: refined });
    const [id, desk] = [await shop.ask(), await serviceOn(store)];
    await desk.approve(id, { arguments: { amount: 13 } });
    await expect
      .poll(() => desk.get(id))
      .toMatchObject({ status: "pending", edited_arguments: null, warning: expect.stringContaining("13 is not") });
    await desk.approve(id, { arguments: { amount: 12 } });
    expect([codeOf(await shop.collect(id)), shop.refunds]).toEqual(["ok", [{ amount: 12 }]]);
  });

  test.each([
    [
      "was edited",
      { arguments: { amount: 1 } },
      {},
      /^An identical request was approved with other arguments, and ran/,
    ],
    ["failed", {}, { run: () => new ToolError("NOT_FOUND", "No order.") }, /^An identical call failed with NOT_FOUND/],
  ])("the operator is told when the earlier identical request %s", async (_, decision, refund, warning) => {
    const shop = await startShop({ store: await fresh(), refund });
    const id = await shop.ask();
    await shop.approvals.approve(id, decision);
    await shop.collect(id);
    await coreOf(shop).store.db.updateTable("approvals").set({ collected_at: 1 }).execute();
    expect((await shop.approvals.get(await shop.ask())).warning).toMatch(warning);
  });

  test("one caller's endless approved calls leave room for another's", async () => {
    const { promise: released, resolve: release } = withResolvers();
    const started = [];
    const run = ({ amount }) => started.push(amount) && (amount < 0 || released);
    const shop = await startShop({ store: await fresh(), refund: { run } });
    for (let amount = 0; amount < 70; amount++) await shop.approvals.approve(await shop.ask({ amount }));
    await shop.approvals.approve(await shop.ask({ amount: -1 }, { caller: { id: "other", tier: "admin" } }));
    await expect.poll(() => started).toContain(-1);
    expect(started).toHaveLength(33);
    release(true);
    await expect.poll(() => started, { timeout: 15_000 }).toHaveLength(71);
  });

  test("a change wakes only the listeners to its key, in other processes too", async () => {
    const store = await fresh();
    const [here, there] = [await open(store), await open(store)];
    const woken = new Set();
    for (let n = 0; n < 1000; n++) here.changes.subscribe("topic", () => woken.add(n), `key${n}`);
    await there.changes.publish("topic", ["key999"]);
    await there.changes.publish("topic", ["key998", "key997"]);
    await expect.poll(() => [997, 998, 999].every((n) => woken.has(n))).toBe(true);
    // Rechecks begin with the first keys, ten a second.
    expect([...woken].filter((n) => n >= 500).sort()).toEqual([997, 998, 999]);
    await there.changes.publish("topic", Array(2000).fill("other"));
    await expect.poll(() => woken.size).toBe(1000);
  });

  test("a waiter whose notice was lost still learns of the decision", async () => {
    const shop = await startShop({ store: await fresh() });
    const id = await shop.ask();
    const { store } = coreOf(shop);
    const subscribe = vi.spyOn(store.changes, "subscribe");
    const waiting = shop.collect(id, {}, 45);
    await expect.poll(() => subscribe.mock.calls.length).toBe(1);
    await store.db.updateTable("approvals").set({ status: "rejected" }).execute();
    expect(codeOf(await waiting)).toBe("APPROVAL_REJECTED");
  });
}

function withResolvers() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}
