import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { Cipher } from "../../src/store/cipher.ts";
import { sealedTables } from "../../src/store/sealed-columns.ts";
import { openStore } from "../../src/store/store.ts";
import { serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { freshSqlite, open, quietLog } from "../support/stores.ts";
import { ciphertextsIn } from "./ciphertexts.ts";
import {
  addResults,
  loginOn,
  newKey,
  oldKey,
  projectOn,
  readableResults,
  rotateKey,
  rotationContract,
} from "./rotation-contract.ts";

rotationContract(freshSqlite);

test("a store of format 1 is migrated and rotated whole", async () => {
  const key = "the key of the stores that are kept for tests";
  const kept = () => join(folderWith({ "1.db": readFileSync(new URL("formats/1.db", import.meta.url)) }), "1.db");
  const before = await ciphertextsIn(await open({ url: kept(), key }));
  const url = kept();
  const { stdout } = await rotateKey(projectOn({ url, key }), newKey, "--json");
  expect(JSON.parse(stdout)).toMatchObject({ values: before.length, damaged: 0 });
  const store = await open({ url, key: newKey });
  expect((await ciphertextsIn(store)).filter((value) => before.includes(value))).toEqual([]);
  expect((await loginOn(store).read()).tokens.access_token).toBe("an upstream's token");
  const requests = await toolkeepJson(projectOn({ url, key: newKey }), ["approvals", "list", "--all"]);
  expect(requests.map((request) => request.arguments.amount).sort()).toEqual([1, 2, 3, 4]);
}, 30_000);

test("every column named `sealed` is one that a rotation re-encrypts", async () => {
  const tables = await (await open({ url: ":memory:" })).db.introspection.getTables();
  const holding = tables.filter(({ columns }) => columns.some(({ name }) => name === "sealed")).map(({ name }) => name);
  const listed = sealedTables.filter(({ columns }) => columns.includes("sealed")).map(({ table }) => table);
  expect(listed.sort()).toEqual(holding.sort());
});

test("whatever encrypts is known to store only in listed columns, or not to store at all", () => {
  const src = new URL("../../src/", import.meta.url);
  const encrypting = readdirSync(src, { recursive: true }).filter(
    (file) => file.endsWith(".ts") && /\.seal\(|sealJson\(/.test(readFileSync(new URL(file, src), "utf8")),
  );
  const notStored = [
    "features/oauth-server/consent.ts",
    "features/sign-in/provider-flow.ts",
    "server/mcp/calls.ts",
    "features/connections/connect-routes.ts",
  ];
  const listed = [
    ...["credentials/login/stored-login.ts", "features/catalogue/results/kept.ts", "identity/open-work.ts"],
    ...["features/agent/admission.ts", "features/agent/queue.ts", "features/approvals/queue.ts"],
    ...["features/approvals/ballots.ts", "features/approvals/claims.ts", "features/approvals/grants/store.ts"],
    ...["features/oauth-server/adapter.ts", "features/sign-in/sign-ins.ts"],
    ...["credentials/accounts/records.ts", "features/connections/authorizations.ts"],
    ...["sources/upstream/oauth/client.ts", "sources/upstream/personal/stored-lists.ts"],
    ...["features/destinations/history.ts", "features/destinations/known.ts"],
    ...["features/approvals/preview/take.ts", "features/catalogue/embeddings/cache.ts"],
    ...["store/cipher.ts", "store/rotation.ts", "store/sealed.ts"],
  ];
  const advice = "List each column that a new file encrypts in store/sealed-columns.ts, then name the file here.";
  expect(
    encrypting.filter((file) => ![...notStored, ...listed].includes(file)),
    advice,
  ).toEqual([]);
});

test("the key file is replaced, also after a kill just before that, and no file keeps an old value", async () => {
  const { url } = await freshSqlite();
  const folder = projectOn({ url });
  const store = await open({ url });
  await addResults(store, 300);
  const old = (await ciphertextsIn(store)).map((value) => value.split(" ")[1]);
  await store.db.deleteFrom("results").where("id", ">", "r_2").execute();
  const left = await readableResults(store);
  const firstKey = readFileSync(`${url}.key`, "utf8");

  writeFileSync(join(folder, ".env"), `TOOLKEEP_NEW_STORE_KEY="${newKey}"`);
  expect((await toolkeep(folder, ["store", "rotate-key"])).stdout).toContain(`The new key is in ${url}.key`);
  const files = readdirSync(dirname(url)).filter((name) => /\.db(-wal)?$/.test(name));
  // Read by another process: closing the file in this one would drop its locks.
  const { stdout: bytes } = await execa("cat", files, { cwd: dirname(url) });
  expect(old.filter((value) => bytes.includes(value))).toEqual([]);
  expect(statSync(`${url}.key`).mode & 0o777).toBe(0o600);

  writeFileSync(`${url}.key`, firstKey);
  await store.db
    .updateTable("store_format")
    .set({ next_key_check: new Cipher(newKey).keyCheck })
    .execute();
  await expect(openStore({ url }, quietLog)).rejects.toThrow("Run `toolkeep store rotate-key` again");
  expect(await toolkeep(folder, ["store", "rotate-key"])).toMatchObject({ exitCode: 0 });
  expect([await readableResults(await open({ url })), existsSync(`${url}.key.new`)]).toEqual([left, false]);
  expect(await toolkeepJson(folder, ["events", "list"])).toMatchObject([{ action: "store.rotate_key", via: "cli" }]);
}, 30_000);

test.each([
  ["", "Set TOOLKEEP_NEW_STORE_KEY"],
  ["short", "at least 32 characters"],
  [`${newKey}\n`, "white space"],
  [oldKey, "is the store's key already"],
])("the new key %j is refused", async (key, message) => {
  const { url } = await freshSqlite();
  await addResults(await open({ url, key: oldKey }), 1);
  expect(await rotateKey(projectOn({ url, key: oldKey }), key)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(message),
  });
  expect(await readableResults(await open({ url, key: oldKey }))).toBe(1);
});

test("a server that was paused throughout a rotation stops when it wakes", async () => {
  const { url } = await freshSqlite();
  const folder = projectOn({ url, key: oldKey });
  const server = await serveProject(folder);
  const store = await open({ url, key: oldKey });
  // Paused under the write lock, so that it cannot be paused while it holds that itself.
  await store.db.transaction().execute(async (db) => {
    server.kill("SIGSTOP");
    await db.updateTable("servers").set({ due_at: 0 }).execute();
  });
  expect(await rotateKey(folder, newKey)).toMatchObject({ exitCode: 0 });
  server.kill("SIGCONT");
  expect(await server.ended()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Restart it with the new key"),
  });
}, 30_000);
