import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { globSync } from "tinyglobby";
import { beforeEach, expect, test, vi } from "vitest";
import { fingerprintOf } from "../../src/features/approvals/fingerprint.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { SealedCache } from "../../src/lib/sealed-cache.ts";
import { destinationPaths } from "../../src/registry/destinations/paths.ts";
import { privatePaths } from "../../src/sources/private-paths.ts";
import { startCompany } from "../connections/company.ts";
import { startTracker, trackerDocument } from "../connections/tracker.ts";
import { discovered, routesOf } from "../support/discovered.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { bodyOf, json, object, oneOperation, openapi, recorder, text } from "./api.ts";

let workers = 0;
let userCache: string;
process.on("worker", () => workers++);
beforeEach(() => {
  userCache = folderWith();
  vi.stubEnv("XDG_CACHE_HOME", userCache);
  return () => vi.unstubAllEnvs();
});

/** Spaces after a document make it large, and change nothing else. */
const large = (document) => (typeof document === "string" ? document : JSON.stringify(document)) + " ".repeat(300_000);

function project(files, ...entries) {
  const apis = entries.map((entry) => ({ name: "shop", spec: "./spec", base_url: "http://127.0.0.1:9", ...entry }));
  const folder = folderWith({ ...files, "toolkeep.yaml": JSON.stringify({ apis }) });
  const cache = join(folder, ".toolkeep/cache");
  return {
    folder,
    cache,
    write: (name, data) => writeFileSync(join(folder, name), data),
    entries: () => readdirSync(cache).map((name) => join(cache, name)),
    /** `converted` counts the documents that a worker converted. */
    async start(options = {}) {
      const before = workers;
      const gateway = await startGateway({ config: join(folder, "toolkeep.yaml"), ...options });
      await coreOf(gateway).sources.started();
      return Object.assign(gateway, { converted: workers - before });
    },
  };
}

test("real documents give the same from the event loop, from a worker and from the cache", async () => {
  const cwd = dirname(createRequire(import.meta.url).resolve("@readme/oas-examples/package.json"));
  const names = ["3.1/json/readme.json", "2.0/json/petstore.json", "3.0/json/schema-circular.json"];
  const more = globSync("3.0/yaml/{file-uploads,server-path-level}.yaml", { cwd });
  const texts = [...names, ...more].map((name) => readFileSync(join(cwd, name), "utf8"));
  const { write, start } = project(
    Object.fromEntries(texts.map((each, index) => [`spec${index}`, each])),
    ...texts.map((_, index) => ({ name: `api${index}`, spec: `./spec${index}`, exclude: ["*_gone"] })),
  );
  const seenIn = (gateway) => ({
    logs: gateway.logs.map((line) => /api\d: .*\./.exec(line)?.[0]).sort(),
    statuses: coreOf(gateway).sources.statuses(),
    tools: Object.values(discovered(gateway)).map((tool) => ({
      ...{ ...tool, input: tool.input.advertised, origin: undefined, definition: undefined },
      fingerprint: fingerprintOf(tool, "toolkeep"),
      destinations: destinationPaths(tool),
      hasPreview: Boolean(tool.definition.preview),
    })),
  });
  const small = await start();
  for (const [index, each] of texts.entries()) write(`spec${index}`, large(each));
  const [first, second] = [await start(), await start()];
  expect([first.converted, second.converted]).toEqual([5, 0]);
  expect(small.converted).toBeLessThanOrEqual(1);
  expect(seenIn(small).tools.length).toBeGreaterThan(80);
  expect(seenIn(small).logs.join()).toContain("matches no operation");
  expect(seenIn(first)).toEqual(seenIn(small));
  expect(seenIn(second)).toEqual(seenIn(small));
});

test("cached tools check, send and preview, with today's credentials, none of which is in the cache", async () => {
  const server = await recorder(json({ name: "old", echo: "sesame-one-4711" }));
  const parameters = [{ name: "X-Pin", in: "header" }];
  const item = { parameters, get: { operationId: "get" }, delete: { operationId: "drop" } };
  const post = { operationId: "add", ...bodyOf(object({ name: text })) };
  const components = { securitySchemes: { pin: { type: "apiKey", in: "header", name: "X-Pin" } } };
  const paths = { "/items/{id}": item, "/items/all": { get: { summary: "sesame-one-4711" } }, "/items": { post } };
  const { start, write, entries } = project({ spec: large(openapi(paths, { components })) });
  const configure = (pin) =>
    write(
      "toolkeep.yaml",
      JSON.stringify({ apis: [{ name: "shop", spec: "./spec", base_url: server.url, headers: { "X-Pin": pin } }] }),
    );
  configure("sesame-zero-4711");
  await start();
  configure("sesame-one-4711");
  const gateway = await start();
  expect(gateway.converted).toBe(0);
  expect(readFileSync(entries()[0], "latin1")).not.toContain("sesame");

  expect(JSON.stringify(await gateway.call("shop.get", { id: 7 }))).not.toContain("sesame");
  expect(server.last).toMatchObject({ url: "/items/7", headers: { "x-pin": "sesame-one-4711" } });
  expect((await gateway.call("shop.get", { id: "all" })).error.code).toBe("INVALID_INPUT");
  expect((await gateway.call("shop.add", { name: 1 })).error.code).toBe("INVALID_INPUT");
  const { error } = await gateway.call("shop.drop", { id: 7 });
  expect((await gateway.approvals.get(error.approvalId)).preview).toMatchObject({ before: { name: "old" } });
});

test("people's own accounts are used and tested by cached tools", async () => {
  const tracker = await startTracker();
  const spec = join(folderWith({ spec: large(trackerDocument()) }), "spec");
  const apis = [tracker.withFields({ spec, baseUrl: tracker.url })];
  const { store } = await startCompany({ apis });
  const before = workers;
  const { person } = await startCompany({ apis, store });
  expect(workers).toBe(before);
  const [ann, bob] = [await person("ann"), await person("bob")];
  await ann.paste(tracker.keyOf("ann"));
  expect((await ann.call("tracker_whoami")).value.user).toBe("ann");
  expect((await bob.call("tracker_whoami")).error.connect_url).toBe(bob.link);
  expect((await ann.api("POST me/connections/tracker/test")).body.ok).toBe(true);
});

test("a change to a referenced file or to the settings is converted again", async () => {
  const spec = large(openapi({ "/a": { $ref: "./part" }, "/b": { get: { operationId: "b" } } }));
  const { start, write } = project({ spec }, {});
  expect(routesOf(await start())).toEqual({ "shop.b": "GET /b" });
  for (const method of ["get", "put"]) {
    write("part", JSON.stringify({ [method]: { operationId: "a" } }));
    expect(routesOf(await start())["shop.a"]).toBe(`${method.toUpperCase()} /a`);
  }
  expect((await start()).converted).toBe(0);
  const apis = [{ name: "shop", spec: "./spec", base_url: "http://127.0.0.1:9", exclude: ["b"] }];
  write("toolkeep.yaml", JSON.stringify({ apis }));
  expect(routesOf(await start())).toEqual({ "shop.a": "PUT /a" });
});

test.each([
  ["a strong ETag", (method) => `"${method}"`, [200, 304, 200]],
  ["a weak ETag that never changes", () => 'W/"1"', [200, 200, 200]],
])("a URL with %s is fetched at each start, and converted if it has changed", async (_, etagOf, expected) => {
  let method = "GET";
  const statuses = [];
  const { url } = await serveHttp((request, response) => {
    const etag = etagOf(method);
    statuses.push(request.headers["if-none-match"] === etag ? 304 : 200);
    response.writeHead(statuses.at(-1), { etag }).end(large(oneOperation(`${method} /a`)));
  });
  const { start } = project({}, { spec: `${url}/spec` });
  expect([(await start()).converted, (await start()).converted]).toEqual([1, 0]);
  method = "DELETE";
  expect(routesOf(await start())).toEqual({ "shop.op": "DELETE /a" });
  expect(statuses).toEqual(expected);
});

test("a project that cannot hold the cache uses the user's, which is private too, and two may start at once", async () => {
  const { start, folder, cache } = project({ spec: large(oneOperation("GET /a")) }, {});
  mkdirSync(dirname(cache));
  writeFileSync(cache, "");
  for (const gateway of await Promise.all([start(), start()])) expect(routesOf(gateway)).toHaveProperty(["shop.op"]);
  const gateway = await start();
  expect(gateway.converted).toBe(0);
  expect(readdirSync(join(userCache, "toolkeep"))).toHaveLength(1);
  const hidden = privatePaths(coreOf(gateway).config, ":memory:", []);
  expect(hidden).toEqual(expect.arrayContaining([join(folder, ".toolkeep"), join(userCache, "toolkeep")]));

  rmSync(join(userCache, "toolkeep"), { recursive: true });
  writeFileSync(join(userCache, "toolkeep"), "");
  expect(routesOf(await start())).toEqual({ "shop.op": "GET /a" });
});

test("a program that Node is given as text can use the worker too", async () => {
  const { folder, entries } = project({ spec: large(oneOperation("GET /a")) }, {});
  const library = JSON.stringify(new URL("../../.test-build/index.js", import.meta.url));
  const program = `import { createGateway } from ${library};
    await (await createGateway({ config: "toolkeep.yaml" })).close();`;
  await execa(process.execPath, ["--input-type=module", "-e", program], { cwd: folder });
  expect(entries()).toHaveLength(1);
});

test("an entry that is damaged, cut short, another key's or another secret's is a miss", async () => {
  const folder = folderWith();
  const limits = { maxEntries: 9, maxBytes: 1e6, maxAgeMs: 1e6 };
  const cache = new SealedCache([folder], "secret", limits);
  const written = async (from, key) => {
    const before = readdirSync(folder);
    await from.set(key, { key });
    return join(
      folder,
      readdirSync(folder).find((name) => !before.includes(name)),
    );
  };
  const found = async () => (await cache.find("a").next()).value;
  const path = await written(cache, "a");
  const good = readFileSync(path);
  expect(await found()).toEqual({ key: "a" });
  const others = [await written(cache, "b"), await written(new SealedCache([folder], "guess", limits), "a")];
  const flipped = good.map((byte, at) => (at === 20 ? byte ^ 1 : byte));
  for (const bad of [flipped, good.subarray(0, -1), "", ...others.map((other) => readFileSync(other))]) {
    writeFileSync(path, bad);
    expect(await found()).toBeUndefined();
  }
});

test("the least recently used entries go past each limit, and no other file does", async () => {
  const folder = folderWith({ "notes.txt": "mine" });
  const cache = new SealedCache([folder], "secret", { maxEntries: 3, maxBytes: 2000, maxAgeMs: 100_000 });
  const age = (ms) => {
    for (const path of readdirSync(folder).map((name) => join(folder, name)))
      utimesSync(path, new Date(), new Date(statSync(path).mtimeMs - ms));
  };
  const has = async (key) => !(await cache.find(key).next()).done;
  for (const key of "abc") await cache.set(key, key).then(() => age(1000));
  await has("a");
  await cache.set("d", "d".repeat(1500));
  expect([await has("a"), await has("b")]).toEqual([true, false]);
  age(1000);
  await cache.set("e", "e".repeat(1500));
  expect([await has("d"), await has("e")]).toEqual([false, true]);
  age(200_000);
  await cache.set("f", "f");
  expect(readdirSync(folder)).toHaveLength(2);
  expect(readdirSync(folder)).toContain("notes.txt");
});
