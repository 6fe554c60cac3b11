import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { libraryActor } from "../../src/store/events.ts";
import { startCompany } from "./company.ts";
import { startTracker } from "./tracker.ts";

/** What accounts promise across replicas, on each kind of store. */
export function accountsContract(freshStore) {
  async function setUp(expiresIn = 3600) {
    const tracker = Object.assign(await startTracker(), { expiresIn });
    const company = await startCompany({ apis: [tracker.withOAuth()], store: await freshStore() });
    const [ann, second] = [await company.person("ann"), await company.replica()];
    await ann.browser.open(ann.link);
    tracker.expiresIn = 3600;
    return { tracker, ...company, ann, second };
  }

  test("many calls on two replicas refresh an expired token once, and a refused one once", async () => {
    const { tracker, ann, second } = await setUp(0.001);
    tracker.onToken = (grant) => sleep(200, grant());
    for (const refreshes of [1, 2]) {
      const calls = Array.from({ length: 20 }, (_, at) => ann.call("tracker_whoami", {}, at % 2 ? second : undefined));
      expect((await Promise.all(calls)).map(({ value }) => value?.user)).toEqual(Array(20).fill("ann"));
      expect([tracker.refreshes, tracker.reuses]).toEqual([refreshes, 0]);
      tracker.users.clear();
    }
  });

  test("a disconnect reaches another replica with no notice", async () => {
    const { ann, second, core } = await setUp();
    expect((await ann.call("tracker_whoami", {}, second)).ok).toBe(true);
    vi.spyOn(core.store.changes, "publish").mockResolvedValue();
    await ann.api("DELETE me/connections/tracker");
    await sleep(1000);
    expect((await ann.call("tracker_whoami", {}, second)).error.code).toBe("FORBIDDEN");
  });

  test("a refresh that ends after a disconnect brings no account back", async () => {
    const { tracker, ann, second } = await setUp(0.001);
    tracker.onToken = async (grant) => (await ann.api("DELETE me/connections/tracker", undefined, second)) && grant();
    expect((await ann.call("tracker_whoami")).error.code).toBe("FORBIDDEN");
    expect([await ann.state(), tracker.revoked.length, tracker.requests]).toEqual(["missing", 4, []]);
  });

  test("a rotated token is kept through a failure of the store", async () => {
    const { tracker, ann, core, second } = await setUp(0.001);
    tracker.onToken = (grant) => {
      vi.spyOn(core.store.cipher, "seal").mockImplementationOnce(() => expect.unreachable("The store is down."));
      return grant();
    };
    for (const at of [undefined, second]) expect((await ann.call("tracker_whoami", {}, at)).ok).toBe(true);
    expect(tracker.refreshes).toBe(1);
  });

  test("a credential that is copied to another person's row does not open", async () => {
    const { tracker, person, ann, core, second } = await setUp();
    const bob = await person("bob");
    const { db } = core.store;
    const row = await db.selectFrom("accounts").selectAll().executeTakeFirstOrThrow();
    await db
      .insertInto("accounts")
      .values({ ...row, person_id: bob.id })
      .execute();
    expect([(await bob.call("tracker_whoami")).error.connect_url, tracker.requests]).toEqual([bob.link, []]);
    expect((await ann.call("tracker_whoami", {}, second)).ok).toBe(true);
  });

  test("a watcher on another replica hears that the person is disabled, whose account is then not given out", async () => {
    const { ann, core, second } = await setUp();
    const source = second.core.accounts.require("tracker");
    await source.get(ann.id);
    await Promise.all([
      new Promise((resolve) => source.watch(ann.id, resolve)),
      core.people.disable(ann.id, libraryActor),
    ]);
    await expect(source.get(ann.id)).rejects.toThrow("disabled");
  });
}
