import { expect, test, vi } from "vitest";
import { EmbeddingCache } from "../../src/features/catalogue/embeddings/cache.ts";
import { quantize } from "../../src/features/catalogue/embeddings/vector.ts";
import { tool } from "../../src/index.ts";
import { startGateway } from "../support/gateway.ts";
import { open } from "../support/stores.ts";
import { embeddingsServer } from "./embeddings-server.ts";
import { namesOf, shop } from "./support.ts";

export const patient = { timeout: 15_000 };
export const fillers = (count) =>
  Array.from({ length: count }, (_, n) => tool({ name: `filler.op_${n}`, description: "Pads.", run() {} }));
export const found = async (gateway, query) => namesOf((await gateway.call("search_tools", { query })).value);

/** Resolves once the store has this many vectors. */
export const filled = ({ db }, count) =>
  vi.waitFor(async () => {
    expect(await db.selectFrom("embeddings").select("id").where("sealed", "is not", null).execute()).toHaveLength(
      count,
    );
  }, patient);

/** What the cache of embeddings does on each kind of store. `fresh` gives the `store` option for an empty one. */
export function embeddingsContract(fresh) {
  test("replicas and later starts embed each text once, in batches, and another model embeds anew", async () => {
    const [server, store] = [await embeddingsServer(), await fresh()];
    const shared = await open(store);
    const start = (more = {}) =>
      startGateway({
        store,
        tools: [...fillers(95), ...shop().tools],
        embeddings: { ...server.settings, batchSize: 10, ...more },
      });
    const finds = (gateway) =>
      vi.waitFor(async () => expect(await found(gateway, "zorblat")).toEqual(["orders.refund"]), patient);
    const replicas = await Promise.all([start(), start()]);
    await filled(shared, 100);
    for (const gateway of [...replicas, await start()]) await finds(gateway);
    expect(server.toolTexts()).toHaveLength(100);
    expect(Math.max(...server.requests.map(({ input }) => input.length))).toBe(10);

    await start({ model: "large" });
    await filled(shared, 200);
  }, 60_000);

  test("a claim holds until its process is taken for dead, and a vector is never claimed", async () => {
    const store = await open(await fresh());
    const cache = new EmbeddingCache(store);
    expect((await cache.claim(["a", "b"])).sort()).toEqual(["a", "b"]);
    expect(await cache.claim(["a", "c"])).toEqual(["c"]);
    await cache.write(new Map([["a", quantize([0.5, -1])]]));
    await store.db.updateTable("embeddings").set({ used_at: 0 }).execute();
    expect(await cache.claim(["a", "b"])).toEqual(["b"]);
    expect([...(await cache.read(["a", "b"]))].map(([id, { values }]) => [id, ...values])).toEqual([["a", 64, -127]]);
  });

  test("pruning deletes what is long unused, and the least recently used past the bound", async () => {
    const store = await open(await fresh());
    const cache = new EmbeddingCache(store, 2);
    const ids = async () =>
      (await store.db.selectFrom("embeddings").select("id").orderBy("id").execute()).map(({ id }) => id);
    const add = async (id, days) => {
      await cache.write(new Map([[id, quantize([1])]]));
      const used_at = Date.now() - days * 86_400_000;
      await store.db.updateTable("embeddings").set({ used_at }).where("id", "=", id).execute();
    };
    await add("read", 40);
    await add("unused", 40);
    await cache.read(["read"]);
    await cache.prune();
    expect(await ids()).toEqual(["read"]);
    await add("older", 3);
    await add("newer", 2);
    await cache.prune();
    expect(await ids()).toEqual(["newer", "read"]);
  });
}
