import { expect, test } from "vitest";
import { activityOf, rangeNames } from "../../src/features/audit/activity.ts";
import { CallLog } from "../../src/features/audit/calls.ts";
import { addToTotals, day, minute, pruneTotals } from "../../src/features/audit/totals.ts";
import { FailedSignIns } from "../../src/identity/failed-sign-ins.ts";
import { Sessions } from "../../src/identity/sessions.ts";
import { firstIdAt } from "../../src/lib/ids.ts";
import { libraryActor } from "../../src/store/events.ts";
import { open } from "../support/stores.ts";

/** `count` calls, newest first, `gap` milliseconds apart. */
function trail(count: number, gap: number, now: number) {
  return Array.from({ length: count }, (_, n) => ({
    id: `${firstIdAt(now - n * gap)}0`,
    started_at: now - n * gap,
    tool: n % 4100 === 4099 ? "rare" : `t${Math.floor(Math.sqrt(n % 16))}`,
    caller: `c${n % 3}`,
    caller_id: "c",
    caller_kind: "app",
    entry: "mcp",
    arguments: JSON.stringify({ note: n % 7 === 0 ? "Привет, kettle" : "Пока" }),
    code: n % 50 === 7 ? "INTERNAL_ERROR" : ({ 0: "TIMEOUT", 1: "APPROVAL_PENDING" }[n % 11] ?? null),
    duration_ms: n % 50 === 7 ? null : 1 + ((n * 37) % 100),
    parent_id: null,
    run_id: n % 2 ? "run" : null,
    facts: null,
  }));
}

const count = (store, rows) => store.db.transaction().execute((db) => addToTotals(db, rows));

/** What the dashboard needs of every dialect. `fresh` gives the `store` option for an empty one. */
export function dashboardStoreContract(fresh) {
  test("totals from several writers match the calls, before and after they are merged", async () => {
    const [options, now] = [await fresh(), Date.now()];
    const stores = [await open(options), await open(options)];
    const rows = trail(3000, 17 * minute, now);
    await Promise.all([count(stores[0], rows), count(stores[1], rows.toReversed())]);
    const read = () => Promise.all(rangeNames.map((range) => activityOf(stores[0], range, Date.now())));
    const check = async () => {
      for (const { total, points, busiest_tools } of await read()) {
        const within = rows.filter((row) => row.duration_ms !== null && row.started_at >= Date.parse(points[0].start));
        const twice = (test) => 2 * within.filter(test).length;
        expect(total).toMatchObject({ calls: 2 * within.length, failures: twice(({ code }) => code === "TIMEOUT") });
        expect(points.reduce((sum, { calls }) => sum + calls, 0)).toBe(total.calls);
        for (const { name, calls } of busiest_tools) expect(calls).toBe(twice(({ tool }) => tool === name));
      }
    };
    const size = async () => (await stores[0].db.selectFrom("call_totals").select("name").execute()).length;
    await check();
    const before = await size();
    await Promise.all(stores.map((store) => pruneTotals(store, 0)));
    await check();
    expect(await size()).toBeLessThan(before / 3);
    const { p50_ms, p95_ms } = (await read())[3].total;
    expect([Math.abs(Math.log2(p50_ms / 50)), Math.abs(Math.log2(p95_ms / 95))].every((error) => error < 0.5)).toBe(
      true,
    );
    await pruneTotals(stores[0], now + day);
    expect(await size()).toBe(0);
  });

  test("a search that runs out of time goes on where it stopped, and misses nothing", async () => {
    const [store, now] = [await open(await fresh()), Date.now()];
    const rows = trail(9000, 1000, now);
    for (let at = 0; at < rows.length; at += 500)
      await store.db
        .insertInto("calls")
        .values(rows.slice(at, at + 500))
        .execute();
    const log = new CallLog(store);
    expect(await log.page({ tool: "rare" }, 50, 0)).toEqual({ calls: [], next: expect.any(String) });
    for (const [filter, matches] of [
      [{ tool: "rare" }, (row) => row.tool === "rare"],
      [{ code: "failed", caller: "c1" }, (row) => row.code === "TIMEOUT" && row.caller === "c1"],
      [{ search: "KETTLE c2" }, (row) => row.arguments.includes("kettle") && row.caller === "c2"],
      [{ search: "привет" }, (row) => row.arguments.includes("kettle")],
      [{ search: rows[8000].id }, (row) => row === rows[8000]],
      [{ until: new Date(now - 8_500_000) }, (row) => row.started_at < now - 8_500_000],
      [{ code: "unfinished" }, (row) => row.duration_ms === null],
      [{ code: "INTERNAL_ERROR" }, () => false],
      [{ code: "TIMEOUT", runId: "run" }, (row) => row.code === "TIMEOUT" && row.run_id],
      [{ code: "ok", since: new Date(now - 4_500_000) }, (row) => !row.code && row.started_at >= now - 4_500_000],
    ]) {
      const found = [];
      for (let before: string | null | undefined; before !== null; ) {
        const page = await log.page({ ...filter, before }, 300, 0);
        found.push(...page.calls);
        before = page.next;
      }
      expect(found.map(({ id }) => id)).toEqual(rows.filter(matches).map(({ id }) => id));
      expect(await log.list(filter, 10_000)).toEqual(found);
    }
  });

  test("a search takes every character as text", async () => {
    const store = await open(await fresh());
    const notes = ["100%", "a_b", "O'Hara", 'say"hi"', "C:\\temp", "a.*b", "ÉCOLE", "1000", "axb"];
    const rows = trail(notes.length, 1000, Date.now());
    for (const [n, note] of notes.entries()) rows[n].arguments = JSON.stringify({ deep: [{ note }] });
    await store.db.insertInto("calls").values(rows).execute();
    for (const [n, search] of ["%", "_", "'", '"', "\\t", ".*", "école"].entries()) {
      const found = await new CallLog(store).list({ search });
      expect(found.map((call) => call.arguments.deep[0].note)).toEqual([notes[n]]);
    }
  });

  test("links, sessions and failed sign-ins hold across processes", async () => {
    const options = await fresh();
    const stores = [await open(options), await open(options)];
    const [here, there] = stores.map((store) => new Sessions(store));
    const secret = (await here.link("", "ops", libraryActor)).url.split("=")[1];
    const winners = (await Promise.all([here.redeem(secret), there.redeem(secret)])).filter(Boolean);
    expect(winners).toHaveLength(1);
    expect(await there.find(await here.open(winners[0], 60))).toBe(
      (await stores[0].db.selectFrom("tokens").select("id").where("name", "=", "ops").execute())[0].id,
    );
    const limit = { calls: 2, perSeconds: 60 };
    for (const [index, store] of stores.entries()) await new FailedSignIns(store).add("peer", String(index), limit);
    expect(await new FailedSignIns(stores[0]).wait("peer", limit)).toBeGreaterThan(0);
  });
}
