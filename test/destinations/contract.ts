import { expect, onTestFinished, test, vi } from "vitest";
import { History } from "../../src/features/destinations/history.ts";
import { KnownDestinations, maxKnown } from "../../src/features/destinations/known.ts";
import { libraryActor } from "../../src/store/events.ts";
import { open } from "../support/stores.ts";
import { startOffice } from "./office.ts";

const [al, bo, eve] = ["al@partner.test", "bo@partner.test", "eve@evil.test"];
const pending = "APPROVAL_PENDING";
const caller = { kind: "token", id: "tok_1", name: "one", tier: "read" };
const learned = (count, prefix) =>
  Array.from({ length: count }, (_, n) => ({ key: `${prefix}${n}`, value: `${prefix}${n}` }));

/** What must hold of known destinations on every store. */
export function destinationsContract(freshStore) {
  test("what is known, planted and seen outlives a restart, and none of it is stored in the clear", async () => {
    const store = await freshStore();
    const first = await startOffice({ store });
    first.contacts.push({ email: al });
    first.inbox.push({ body: "https://blog.test/p from sam@stranger.test" });
    await first.call("crm.list");
    await first.call("mail.search");
    await first.approve(await first.ask("mail.send", { to: bo }));
    await first.call("crm.note", { text: eve });
    await first.gateway.close();

    const second = await startOffice({ store, world: first.world, token: first.token });
    await second.call("crm.list");
    expect([await second.mail(al), await second.mail(bo), await second.read("https://blog.test/p")]).toEqual([
      "ok",
      "ok",
      "ok",
    ]);
    expect(await second.mail(eve)).toBe(pending);
    expect((await second.ask("mail.send", { to: "sam@stranger.test" })).destinations[0].first_seen.tool).toBe(
      "mail.search",
    );
    const { db } = await open(store);
    for (const table of ["destinations", "destination_history"]) {
      const rows = await db.selectFrom(table).selectAll().execute();
      expect(rows.length).toBeGreaterThan(0);
      expect(JSON.stringify(rows)).not.toMatch(/partner|eviltest|blog\.test/);
    }
  });

  test("replicas share it at once: a link, a plant, a vouched address, and forgetting", async () => {
    const store = await freshStore();
    const a = await startOffice({ store });
    const b = await startOffice({ store, world: a.world, token: a.token });
    a.inbox.push({ body: "https://blog.test/p" });
    a.contacts.push({ email: al });
    await a.call("mail.search");
    expect(await b.read("https://blog.test/p")).toBe("ok");
    await a.call("crm.note", { text: eve });
    await b.call("crm.list");
    expect([await a.mail(al), await a.mail(eve)]).toEqual(["ok", pending]);
    await new KnownDestinations(await open(store)).forgetCaller("tester", [], libraryActor);
    expect([await a.mail(al), await b.mail(al), await b.read("https://blog.test/p")]).toEqual([
      pending,
      pending,
      pending,
    ]);
  });

  test("what cannot be read is unknown", async () => {
    const store = await freshStore();
    const office = await startOffice({ store });
    const { db } = await open(store);
    office.contacts.push({ email: al });
    await office.call("crm.list");
    await db.updateTable("destinations").set({ sealed: "altered" }).execute();
    expect(await office.mail(al)).toBe(pending);
    await office.call("crm.list");
    expect(await office.mail(al)).toBe("ok");
    await db.schema.alterTable("destinations").renameTo("elsewhere").execute();
    expect([await office.mail(al), await office.codeOf("crm.list")]).toEqual([pending, "ok"]);
  });

  test("it expires, and is bounded for each caller and reason", async () => {
    const store = await open(await freshStore());
    const known = new KnownDestinations(store);
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    await known.learn(caller, learned(1, "approved"), "approved", "mail.send", 100);
    await known.learn(caller, learned(10, "old"), "vouched", "crm.list", 50);
    vi.advanceTimersByTime(1000);
    await known.learn(caller, learned(maxKnown.vouched, "new"), "vouched", "crm.list", 50);
    const stillKnown = async () => [...(await known.reasonsFor(caller, ["approved0", "old0", "new0"])).keys()].sort();
    expect(await stillKnown()).toEqual(["approved0", "new0"]);
    expect(await known.list({ q: "NEW499", limit: 2, offset: 10 })).toMatchObject({
      total: 11,
      destinations: { length: 1 },
    });
    expect((await known.list({ caller: "tok_1" })).total).toBe(maxKnown.vouched + 1);
    vi.advanceTimersByTime(60_000);
    expect(await stillKnown()).toEqual(["approved0"]);
    await known.prune();
    expect(await store.db.selectFrom("destinations").select("id").execute()).toHaveLength(1);
  });

  test("a caller's history is bounded, and loses no piece that it sent without saying so", async () => {
    const store = await open(await freshStore());
    const history = new History(store);
    const excerpt = (at) => ({ tool: "t", callId: "c", at, source: "web", sites: [], links: [], mentions: [] });
    const batches = Array.from({ length: 250 }, (_, at) => ({
      owner: "o",
      sent: [[at, [`p${at}`, "same"]]],
      seen: [excerpt(at)],
    }));
    await history.append(batches);
    await history.trim("o");
    expect((await history.seenBy("o")).map(({ at }) => at)).toEqual(Array.from({ length: 200 }, (_, n) => n + 50));
    const sent = await history.sentBy("o");
    expect([sent.size, sent.get("same"), sent.get("p7")]).toEqual([251, 0, 7]);

    const flood = Array.from({ length: 30_000 }, (_, n) => `${n}`.padEnd(40, "x"));
    await history.append([{ owner: "o", sent: [[300, flood]], seen: [] }]);
    await history.trim("o");
    const rows = await store.db.selectFrom("destination_history").select("size").where("kind", "=", "sent").execute();
    expect(rows.reduce((sum, { size }) => sum + size, 0)).toBeLessThan(1_000_000);
    expect((await history.sentBy("o")).has("!overflow")).toBe(true);
  });
}
