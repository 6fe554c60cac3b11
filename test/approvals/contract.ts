import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Ballots } from "../../src/features/approvals/ballots.ts";
import { Claims } from "../../src/features/approvals/claims.ts";
import { ApprovalQueue } from "../../src/features/approvals/queue.ts";
import { Tally } from "../../src/features/approvals/quorum.ts";
import { localVoter } from "../../src/features/approvals/voter.ts";
import { markCollected } from "../../src/features/durable/collect.ts";
import { content, ToolError } from "../../src/index.ts";
import { Result } from "../../src/model/result.ts";
import { open } from "../support/stores.ts";
import { codeOf } from "../support/tools.ts";
import { serviceOn } from "./service.ts";
import { startShop } from "./shop.ts";

/** What approvals must do on every store. `fresh` gives the `store` option for an empty one. */
export function approvalsContract(fresh) {
  test("a gated call waits, runs after a yes, and answers any number of times", async () => {
    const shop = await startShop({ store: await fresh() });
    const { error } = await shop.call("refund", { amount: 5 });
    expect(error).toMatchObject({
      code: "APPROVAL_PENDING",
      status: "pending",
      message: expect.stringContaining("approval_status"),
    });
    expect(await shop.approvals.list()).toMatchObject([
      { id: error.approvalId, tool: "refund", arguments: { amount: 5 }, caller: "local", status: "pending" },
    ]);
    expect([codeOf(await shop.collect(error.approvalId, {}, 0)), shop.refunds]).toEqual(["APPROVAL_PENDING", []]);

    await shop.approvals.approve(error.approvalId, { by: "operator-1" });
    for (const _ of [1, 2]) expect(await shop.collect(error.approvalId)).toEqual({ ok: true, value: { refunded: 5 } });
    expect((await shop.call("refund", { amount: 5 })).value).toEqual({ refunded: 5 });
    expect(shop.refunds).toEqual([{ amount: 5 }]);
    expect(await shop.approvals.list()).toEqual([]);
    expect((await shop.calls.get(error.callId)).nested).toMatchObject([
      { tool: "approval:approved", caller: "operator-1" },
      { tool: "refund", code: null, decided_by: "operator-1", approval_id: error.approvalId },
    ]);
  });

  test("approved twice at once, and seen by two servers, it runs once", async () => {
    const [store, refunds] = [await fresh(), []];
    const shops = [await startShop({ store, refunds }), await startShop({ store, refunds })];
    for (let amount = 0; amount < 10; amount++) {
      const ids = await Promise.all(shops.map((shop) => shop.ask({ amount })));
      expect(ids[0]).toBe(ids[1]);
      const decisions = await Promise.allSettled(shops.map((shop) => shop.approvals.approve(ids[0])));
      expect(decisions.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
      expect((await Promise.all(shops.map((shop) => shop.collect(ids[0])))).map(codeOf)).toEqual(["ok", "ok"]);
    }
    expect(refunds.map(({ amount }) => amount)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  });

  test("approved while nothing serves, it runs once a server is up", async () => {
    const store = await fresh();
    const first = await startShop({ store });
    const id = await first.ask();
    await first.close();
    await (await serviceOn(store)).approve(id);
    const second = await startShop({ store });
    await expect.poll(() => second.refunds).toEqual([{ amount: 5 }]);
  });

  test("other arguments, or another caller, make a new request; another order of keys does not", async () => {
    const shop = await startShop({ store: await fresh() });
    const id = await shop.ask({ amount: 5, card: "a" });
    expect(await shop.ask({ card: "a", amount: 5 })).toBe(id);
    await shop.approvals.approve(id);
    await shop.collect(id);
    const stranger = { caller: { id: "local", kind: "app", tier: "admin" } };
    expect(
      new Set([id, await shop.ask({ amount: 500, card: "a" }), await shop.ask({ amount: 5, card: "a" }, stranger)])
        .size,
    ).toBe(3);
    expect(codeOf(await shop.collect(id, stranger))).toBe("NOT_FOUND");
    expect(shop.refunds).toHaveLength(1);
  });

  test("a request that cannot be decrypted does not keep the operator from the rest", async () => {
    const store = await fresh();
    const shop = await startShop({ store });
    const old = await shop.ask({ amount: 1 });
    await (await open(store)).db.updateTable("approvals").set({ request: "altered" }).execute();
    const id = await shop.ask();
    expect(await shop.approvals.list()).toMatchObject([{ id }]);
    await expect(shop.approvals.approve(old)).rejects.toThrow("was altered");
  });

  test("a rejection carries the human's reason", async () => {
    const shop = await startShop({ store: await fresh() });
    const id = await shop.ask();
    await shop.approvals.reject(id, { reason: "too large" });
    for (const outcome of [await shop.collect(id), await shop.call("refund", { amount: 5 })]) {
      expect(outcome.error).toMatchObject({ code: "APPROVAL_REJECTED", reason: "too large" });
    }
    await expect(shop.approvals.approve(id)).rejects.toThrow("is rejected, decided by operator");
  });

  test("an edit is validated again, and the caller is told what ran", async () => {
    const shop = await startShop({ store: await fresh() });
    const id = await shop.ask({ amount: 9 });
    await expect(shop.approvals.approve(id, { arguments: { amount: "two" } })).rejects.toThrow(
      "amount must be an integer",
    );
    await shop.approvals.approve(id, { arguments: { amount: 2 } });
    expect(await shop.collect(id)).toEqual({
      ok: true,
      value: { refunded: 2 },
      notes: ['The approver changed the arguments to {"amount":2}.'],
    });
  });

  test("a gated read refuses an argument that it lacks, from the caller and in an edit", async () => {
    const shop = await startShop({ store: await fresh(), refund: { write: false } });
    expect((await shop.call("refund", { amount: 9, dry_run: true })).error).toMatchObject({
      code: "INVALID_INPUT",
      detail: { dry_run: expect.anything() },
    });
    expect(await shop.approvals.list()).toEqual([]);
    const id = await shop.ask({ amount: 9 });
    await expect(shop.approvals.approve(id, { arguments: { amount: 9, crad: "a" } })).rejects.toThrow("crad");
    await shop.approvals.approve(id, { arguments: { amount: 2 } });
    expect((await shop.collect(id)).value).toEqual({ refunded: 2 });
  });

  test("a repeat of a call that failed, or a late cancel, is told that nothing changed", async () => {
    const shop = await startShop({
      store: await fresh(),
      refund: { run: () => new ToolError("UPSTREAM_ERROR", "Down.") },
    });
    const id = await shop.ask();
    await shop.approvals.approve(id);
    expect((await shop.collect(id)).error.message).toBe("Down.");
    expect((await shop.call("refund", { amount: 5 })).error.message).toContain("did not run again");
    expect((await shop.call("approval_status", { approval_id: id, cancel: true })).error.message).toContain(
      "not withdrawn",
    );
  });

  test("a request whose token is revoked before the yes does not run, even under a new token of that name", async () => {
    const shop = await startShop({ store: await fresh() });
    const token = await shop.tokens.create({ name: "bot", tier: "read_write" });
    const id = await shop.ask({ amount: 5 }, { caller: { id: token.id, kind: "token", tier: "read_write" } });
    await shop.tokens.revoke("bot");
    await shop.tokens.create({ name: "bot", tier: "read_write" });
    await shop.approvals.approve(id);
    await expect
      .poll(() => shop.approvals.get(id))
      .toMatchObject({ status: "cancelled", reason: expect.stringContaining("revoked") });
    expect(shop.refunds).toEqual([]);
  });

  test("an approved call runs under today's max_tier", async () => {
    const store = await fresh();
    const before = await startShop({ store });
    const id = await before.ask();
    await before.close();
    const after = await startShop({ store, auth: { maxTier: "read" } });
    await after.approvals.approve(id);
    expect([codeOf(await after.collect(id)), after.refunds]).toEqual(["FORBIDDEN", []]);
  });

  test("of a staging and a production config on one store, only the one that was asked runs it", async () => {
    const store = await fresh();
    const [staging, production] = [
      await startShop({ store, name: "staging" }),
      await startShop({ store, name: "production" }),
    ];
    const id = await staging.ask();
    expect(await production.ask()).not.toBe(id);
    await staging.close();
    await production.approvals.approve(id);
    expect((await production.collect(id, {}, 0.5)).error).toMatchObject({
      code: "APPROVAL_PENDING",
      status: "approved",
    });
    await (await open(store)).db
      .updateTable("approvals")
      .set({ updated_at: Date.now() - 6000 })
      .execute();
    expect((await production.collect(id, {}, 0)).error.message).toContain("no running server has refund");
    expect((await production.approvals.get(id)).warning).toContain("no running server has refund");
    expect(codeOf(await (await startShop({ store, name: "staging" })).collect(id))).toBe("ok");
    expect(production.refunds).toEqual([]);
  });

  test("a request expires, can be withdrawn, and one caller may have only so many open", async () => {
    const store = await fresh();
    const brief = await startShop({ store, approvals: { expireAfterSeconds: 0.05 } });
    const expired = await brief.ask({ amount: 0 });
    expect((await brief.collect(expired)).error).toMatchObject({ code: "APPROVAL_REJECTED", status: "expired" });
    await expect(brief.approvals.approve(expired)).rejects.toThrow("is expired");

    const shop = await startShop({ store, approvals: { maxOpen: 2 } });
    const outcomes = await Promise.all([1, 2, 3, 4].map((amount) => shop.call("refund", { amount })));
    expect(outcomes.map(codeOf).sort()).toEqual([
      "APPROVAL_PENDING",
      "APPROVAL_PENDING",
      "RATE_LIMITED",
      "RATE_LIMITED",
    ]);
    const [{ id, arguments: args }] = await shop.approvals.list();
    expect((await shop.call("approval_status", { approval_id: id, cancel: true })).error).toMatchObject({
      code: "APPROVAL_REJECTED",
      status: "cancelled",
    });
    expect(await shop.ask(args)).not.toBe(id);
  });

  test("arguments and outcomes are stored encrypted, and redacted ones are shown only while deciding", async () => {
    const store = await fresh();
    const image = { type: "image", data: "cmVjZWlwdA==", mimeType: "image/png" };
    const shop = await startShop({ store, refund: { redact: ["card"], run: () => content(image) } });
    const id = await shop.ask({ amount: 5, card: "card-4111" });
    expect((await shop.approvals.get(id)).arguments.card).toBe("card-4111");
    expect((await shop.approvals.approve(id)).arguments).toEqual({ amount: 5, card: "[redacted]" });
    expect((await shop.collect(id)).value).toEqual(content(image));
    await shop.close();
    const { db } = await open(store);
    const stored = await Promise.all(["approvals", "calls"].map((table) => db.selectFrom(table).selectAll().execute()));
    expect(JSON.stringify(stored)).not.toMatch(/card-4111|cmVjZWlwdA/);
  });

  test("an identical call a minute after collection is a new request, and the operator is told that one ran", async () => {
    const store = await fresh();
    const shop = await startShop({ store });
    const id = await shop.ask();
    await shop.approvals.approve(id);
    await shop.collect(id);
    await (await open(store)).db
      .updateTable("approvals")
      .set({ collected_at: Date.now() - 61_000 })
      .execute();
    expect((await shop.approvals.get(await shop.ask())).warning).toMatch(
      new RegExp(`An identical call ran at .*${id}`),
    );
  });

  describe("the state machine", () => {
    const [hour, lifetime] = [3_600_000, 7_200_000];
    const step = fc.record({
      act: fc.constantFrom(
        "ask",
        "ask",
        "approve",
        "approve",
        "reject",
        "cancel",
        "claim",
        "claim",
        "start",
        "start",
        "renew",
        "finish",
        "collect",
        "wait",
      ),
      pick: fc.nat(1),
      ms: fc.constantFrom(1000, 29_000, 31_000, 61_000, hour + 1, lifetime + 1),
    });

    /** The design's rules, written with no store. Each gives whether the step took effect. */
    const move = (from, status, more) => (request, now) =>
      from.includes(request.status) &&
      Boolean(Object.assign(request, { status, changedAt: now }, more?.(request, now)));
    const model = {
      approve: move(["pending"], "approved", ({ due }, now) => ({ due: Math.max(due, now + hour) })),
      reject: move(["pending"], "rejected"),
      cancel: move(["pending", "approved"], "cancelled"),
      claim: move(["approved"], "running", ({ due }, now) => ({ due: now + 30_000, expires: due })),
      start: move(["running"], "running", () => ({ isStarted: true })),
      finish: move(["running", "interrupted"], "done"),
    };
    const isOpen = ({ status }) => ["pending", "approved", "running"].includes(status);
    const isJoinable = (request, now) =>
      isOpen(request) ||
      (request.status !== "cancelled" &&
        (request.collectedAt ? now - request.collectedAt < 60_000 : now - request.changedAt < hour));

    test("agrees with a model on any run of steps, and nothing is claimed unapproved, or again once it has started", async () => {
      const store = await open(await fresh());
      const reached = new Set();
      let run = 0;
      await fc.assert(
        fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
          let now = 1_000_000;
          const queue = new ApprovalQueue(store, () => now);
          const owner = `run ${run++}`;
          const requests = [];
          for (const { act, pick, ms } of steps) {
            const identity = `${owner} ${pick}`;
            const request = requests.findLast((earlier) => earlier.identity === identity);
            if (act === "wait") now += ms;
            else if (act === "ask") {
              const asked = await queue.request({
                owner,
                tool: "t",
                fingerprint: "f",
                identity,
                call: { caller: {} },
                deployment: {},
                isOwn: () => true,
                lifetimeMs: lifetime,
                maxOpen: 9,
                channels: [],
                needsRequest: false,
              });
              expect(asked.isNew).toBe(!(request && isJoinable(request, now)));
              if (asked.isNew)
                requests.push({ id: asked.approval.id, identity, status: "pending", due: now + lifetime, claims: 0 });
              else expect(asked.approval.id).toBe(request.id);
            } else if (request) await perform(store, queue, act, request, now);
            for (const known of requests) {
              if (known.status === "running" && !known.isStarted && known.due <= now)
                Object.assign(known, { status: "approved", due: known.expires, claims: 0 });
              if (isOpen(known) && known.due <= now)
                Object.assign(known, {
                  status: known.status === "running" ? "interrupted" : "expired",
                  changedAt: now,
                });
              expect((await queue.get(known.id)).status).toBe(known.status);
              reached.add(known.status);
            }
            now++;
          }
          await store.db.deleteFrom("approvals").execute();
        }),
        { seed: 5, numRuns: 60 },
      );
      expect(reached.size).toBe(8);
    });

    async function perform(store, queue, act, request, now) {
      const claims = new Claims(store, queue.now);
      if (act === "renew") {
        if (request.status === "running" && request.due > now) request.due = now + 30_000;
        return claims.renew([request.id]);
      }
      if (act === "collect") {
        if (isOpen(request)) return undefined;
        request.collectedAt ??= now;
        return markCollected(
          store,
          {},
          "approvals",
          { isOpen: false, row: { id: request.id, collected_at: null } },
          now,
        );
      }
      if (isOpen(request) && request.due <= now) return undefined;
      const expected = model[act](request, now);
      if (act === "finish")
        return request.claim && claims.finish(request.claim, new Result({ ok: true, value: 1 }), "call");
      if (act === "start") return request.claim && expect(await claims.start(request.claim)).toBe(expected);
      const read = await queue.get(request.id);
      const tally = new Tally({ gates: read.tally.gates, votes: [localVoter()] }, {});
      const vote = (more) => new Ballots({ store }, queue.now).save(read, { tally, decision: {}, ...more });
      const tried = {
        approve: () => vote(),
        reject: () => vote({ rejectedBy: "b" }),
        cancel: () => queue.cancel(request.id, "why"),
        claim: () => claims.claim(request.id),
      }[act];
      const winners = (await Promise.all([tried(), tried()])).filter(Boolean);
      expect(winners).toHaveLength(Number(expected));
      if (act === "claim" && expected) Object.assign(request, { claims: request.claims + 1, claim: winners[0] });
      return expect(request.claims).toBeLessThanOrEqual(1);
    }
  });
}
