import { expect, test } from "vitest";
import { ApprovalListing } from "../../src/features/approvals/listing.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { sealJson } from "../../src/store/sealed.ts";
import { startShop } from "./shop.ts";

/** Stores copies of a real request, each with the changes that `vary` gives for its row and its call. */
export async function copyRequest(gateway, id: string, count: number, vary) {
  const core = coreOf(gateway);
  const { row, call } = await new ApprovalListing(core).find(id);
  const rows = Array.from({ length: count }, (_, n) => {
    const { caller = "bot", args = { amount: n }, ...columns } = vary(n);
    const id = `ap_${n.toString(16).padStart(16, "0")}`;
    const request = { ...call, args, caller: { ...call.caller, name: caller } };
    const sealed = { request: sealJson(core.store.cipher, id, "request", request), deployment: null };
    return { ...row, id, identity: id, ...sealed, ...columns };
  });
  for (let at = 0; at < count; at += 200)
    await core.store.db
      .insertInto("approvals")
      .values(rows.slice(at, at + 200))
      .execute();
  await core.store.db.deleteFrom("approvals").where("id", "=", id).execute();
  return rows;
}

const idsOf = (requests) => requests.map(({ id }) => id);

/** What listing must do on every store. `fresh` gives the `store` option for an empty one. */
export function listingContract(fresh) {
  test("ended requests are ordered by their decision, and paging through equal times misses none", async () => {
    const shop = await startShop({ store: await fresh() });
    const start = Date.now() - 10_000;
    const rows = await copyRequest(shop, await shop.ask(), 1300, (n) => ({
      caller: `c${n % 3}`,
      created_at: start - 5000 + n,
      ...(n % 10 > 0 && { status: "rejected", decided_at: start + ((n * 7) % 3), updated_at: start + 900 }),
      ...(n % 10 === 1 && { status: "expired", decided_at: null, updated_at: start + 1 }),
    }));
    const timeOf = (row) => row.decided_at ?? row.updated_at;
    const ended = rows
      .filter(({ status }) => status !== "pending")
      .sort((a, b) => timeOf(b) - timeOf(a) || (a.id < b.id ? 1 : -1));
    const { approvals } = shop;
    expect(idsOf(await approvals.list({ which: "ended" }))).toEqual(idsOf(ended));
    for (const from of [0, 499, 777]) {
      const page = idsOf(ended.slice(from + 1, from + 4));
      expect(idsOf(await approvals.list({ which: "ended", after: ended[from].id, limit: 3 }))).toEqual(page);
      expect(idsOf(await approvals.list({ which: "ended", offset: from + 1, limit: 3 }))).toEqual(page);
    }
    const range = { since: new Date(start + 1), until: new Date(start + 2) };
    expect(idsOf(await approvals.list({ which: "ended", ...range }))).toEqual(
      idsOf(ended.filter((row) => timeOf(row) === start + 1)),
    );
    expect(await approvals.list({ statuses: ["expired"], caller: "c1" })).toHaveLength(44);
    expect(idsOf(await approvals.list({ after: rows[10].id, limit: 2 }))).toEqual([rows[20].id, rows[30].id]);
    expect(idsOf(await approvals.list({ which: "all", search: "1299" }))).toEqual([rows[1299].id]);
    await expect(approvals.list({ after: "ap_none" })).rejects.toThrow('There is no approval request "ap_none"');
  });
}
