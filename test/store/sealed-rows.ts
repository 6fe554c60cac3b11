import { expect } from "vitest";
import { AccountRecords } from "../../src/credentials/accounts/records.ts";
import { EmbeddingCache } from "../../src/features/catalogue/embeddings/cache.ts";
import { quantize } from "../../src/features/catalogue/embeddings/vector.ts";
import { History } from "../../src/features/destinations/history.ts";
import { KnownDestinations } from "../../src/features/destinations/known.ts";
import { SignIns } from "../../src/features/sign-in/sign-ins.ts";
import { StoredLists } from "../../src/sources/upstream/personal/stored-lists.ts";
import { libraryActor } from "../../src/store/events.ts";
import { accountFlowPlace } from "../../src/store/tables/accounts.ts";
import { historyPlace } from "../../src/store/tables/destinations.ts";
import { clientPlace } from "../../src/store/tables/upstream-people.ts";

const access = { token: "an access token" };
const credential = { values: { token: "a person's token" } };
const caller = { kind: "token", id: "someone", tier: "read" } as const;
const destination = { key: "email:books@example.org", value: "books@example.org" };

/** Stores one value of each kind that people's accounts, destinations and embeddings encrypt. */
export async function addSealedRows(store, person) {
  const { db, cipher } = store;
  await new SignIns(store).save(person.id, "provider", "a provider's refresh token", access);
  await new AccountRecords(store, "git").connect(person, "binding", credential, libraryActor);
  const flow = { hash: "h", person_id: person.id, expires_at: 9e12, sealed: cipher.seal("{}", accountFlowPlace("h")) };
  await db.insertInto("account_flows").values(flow).execute();
  const listed = { server: "up", person_id: person.id, account: "", target: "", offered: "d", accepted: "d" };
  await new StoredLists(store, "up").write({ ...listed, has_changes: 0, listed_at: Date.now() }, undefined, {
    d: '["a list"]',
  });
  const client = { server: "up", target: "t", leased_until: 0, sealed: cipher.seal("ours", clientPlace("up", "t")) };
  await db.insertInto("upstream_clients").values(client).execute();
  await new KnownDestinations(store).learn(caller, [destination], "approved", "mail.send", 1e9);
  await new History(store).append([{ owner: "token:someone", sent: [[Date.now(), ["word"]]], seen: [] }]);
  await new EmbeddingCache(store).write(new Map([["text", quantize([1])]]));
}

export async function expectSealedRows(store, person) {
  const { db, cipher } = store;
  const signIns = new SignIns(store);
  const signIn = await signIns.find(person.id);
  expect([signIns.refreshTokenOf(signIn), signIns.accessTokenOf(signIn)]).toEqual([
    "a provider's refresh token",
    access,
  ]);
  const accounts = new AccountRecords(store, "git");
  expect(accounts.open((await accounts.find(person.id)).row)).toEqual(credential);
  expect(await new StoredLists(store, "up").contents("d")).toEqual(["a list"]);
  const first = (table) => db.selectFrom(table).selectAll().executeTakeFirstOrThrow();
  expect(cipher.open((await first("upstream_clients")).sealed, clientPlace("up", "t"))).toBe("ours");
  expect((await new KnownDestinations(store).reasonsFor(caller, [destination.key])).size).toBe(1);
  const history = await db.selectFrom("destination_history").selectAll().execute();
  expect(history.map((row) => cipher.open(row.sealed, historyPlace(row))).join()).toContain("word");
  expect((await new EmbeddingCache(store).read(["text"])).size).toBe(1);
}
