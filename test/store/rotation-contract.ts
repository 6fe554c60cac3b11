import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { StoredLogin } from "../../src/credentials/login/stored-login.ts";
import { adapterFor } from "../../src/features/oauth-server/adapter.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { OAuthGrants } from "../../src/identity/oauth/grants.ts";
import { Sessions } from "../../src/identity/sessions.ts";
import { tool } from "../../src/index.ts";
import { copyStoreTo } from "../../src/ops/store-copies.ts";
import { Cipher } from "../../src/store/cipher.ts";
import { sealedTables } from "../../src/store/sealed-columns.ts";
import { openStore } from "../../src/store/store.ts";
import { asking, calls, mockModel, quoting } from "../agent/support.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { open, quietLog } from "../support/stores.ts";
import { ciphertextsIn } from "./ciphertexts.ts";
import { addSealedRows, expectSealedRows } from "./sealed-rows.ts";

export const [oldKey, newKey, thirdKey] = ["old", "new", "third"].map(
  (name) => `the ${name} key of a store that is rotated`,
);

export const rotateKey = (folder, key, ...flags) =>
  toolkeep(folder, ["store", "rotate-key", ...flags], { env: { TOOLKEEP_NEW_STORE_KEY: key } });

export const projectOn = (store) => folderWith({ "toolkeep.yaml": JSON.stringify({ store }) });

export const loginOn = (store) =>
  new StoredLogin({ name: "other", store, settings: { url: "https://mcp.example.com" } });

const clientsOn = (store) => adapterFor("Client", store, new OAuthGrants(store));

const resultPlace = (id) => `result ${id} of someone`;

export async function addResults({ db, cipher }, count, length = 0) {
  const row = (id) => ({
    ...{ id, owner: "someone", tool: "t", bytes: 1, sequence: id, expires_at: 9e12 },
    sealed: cipher.seal(`result ${id}`.padEnd(length), resultPlace(id)),
  });
  for (let start = 0; start < count; start += 500) {
    const rows = Array.from({ length: Math.min(500, count - start) }, (_, n) => row(`r_${start + n}`));
    await db.insertInto("results").values(rows).execute();
  }
}

export async function readableResults({ db, cipher }) {
  const rows = await db.selectFrom("results").selectAll().execute();
  return rows.filter(({ id, sealed }) => cipher.open(sealed, resultPlace(id)).trim() === `result ${id}`).length;
}

/** What `store rotate-key` does on each kind of store. `fresh` gives the `url` of an empty one. */
export function rotationContract(fresh) {
  test("open work, results, logins and sessions outlive two rotations and a backup, and no ciphertext does", async () => {
    const { url } = await fresh();
    const model = await mockModel([calls(["refund", { amount: 4 }]), quoting]);
    const define = (name, rest) =>
      tool({ name, description: name, input: { type: "object" }, run: (args) => args, ...rest });
    const tools = [
      define("refund", { write: true, risk: "high", preview: () => ({ before: { id: 7 } }) }),
      define("large", { run: () => Array.from({ length: 5000 }, (_, n) => n) }),
    ];
    const serve = (key) => startGateway({ store: { url, key }, tools, agent: model.agent({ tools: ["refund"] }) });
    const collect = (gateway, id) => gateway.call("approval_status", { approval_id: id, wait_s: 10 });

    const first = await serve(oldKey);
    const { id, token } = await first.tokens.create({ name: "bot", tier: "read" });
    const pending = (await first.call("refund", { amount: 1 })).error.approvalId;
    const done = (await first.call("refund", { amount: 2 })).error.approvalId;
    await first.approvals.approve(done, { arguments: { amount: 20 } });
    await collect(first, done);
    const { runId, approvalId } = (await asking(first).ask()).error;
    // The grant's condition keeps it from passing any other call here.
    const grant = { forSeconds: 3600, when: "args.amount == 9" };
    await first.approvals.approve((await first.call("refund", { amount: 3 })).error.approvalId, { grant });
    const cut = await callTool(await connect((await first.listen(0)).mcpUrl, { token }), "large");
    await loginOn(coreOf(first).store).write({ tokens: { access_token: "an upstream's token" } });
    const session = await new Sessions(coreOf(first).store).open(id, 600);
    const person = await coreOf(first).people.withEmail("dev@example.com");
    await addSealedRows(coreOf(first).store, person);
    await clientsOn(coreOf(first).store).upsert("client", { client_name: "A client" });
    const signingKey = coreOf(first).store.cipher.derive("cookies");
    await first.close();

    for (const [key, next] of [
      [oldKey, newKey],
      [newKey, thirdKey],
    ]) {
      const stale = await open({ url, key });
      const before = await ciphertextsIn(stale);
      expect(new Set(before.map((value) => value.split(".")[0]))).toEqual(
        new Set([...sealedTables.map(({ table }) => table), ...(key === oldKey ? [] : ["store_format"])]),
      );
      expect(await rotateKey(projectOn({ url, key }), next)).toMatchObject({ exitCode: 0, stderr: "" });
      expect((await ciphertextsIn(stale)).filter((value) => before.includes(value))).toEqual([]);
      await expect(openStore({ url, key }, quietLog)).rejects.toThrow("the store's key has been rotated");
    }

    const second = await serve(thirdKey);
    const { store } = coreOf(second);
    const backup = join(folderWith(), "backup.db");
    await copyStoreTo(coreOf(second), backup, "backup");
    for (const each of [store, await open({ url: backup, key: thirdKey })]) {
      expect((await loginOn(each).read()).tokens.access_token).toBe("an upstream's token");
      await expectSealedRows(each, person);
      expect(await clientsOn(each).find("client")).toEqual({ client_name: "A client" });
      expect(await new Sessions(each).find(session)).toBe(id);
    }
    expect((await second.call("refund", { amount: 9 })).value).toEqual({ amount: 9 });
    expect(store.cipher.derive("cookies")).not.toBe(signingKey);
    expect((await second.call("refund", { amount: 1 })).error.approvalId).toBe(pending);
    expect((await collect(second, done)).value).toEqual({ amount: 20 });
    for (const request of [pending, approvalId]) await second.approvals.approve(request);
    expect((await collect(second, pending)).value).toEqual({ amount: 1 });
    await expect.poll(async () => (await asking(second).status(runId)).value?.answer).toBe('{"amount":4}');
    const client = await connect((await second.listen(0)).mcpUrl, { token });
    expect((await callTool(client, "read_result", { result_id: cut.value.result_id, select: "[-1]" })).value).toBe(
      4999,
    );
  }, 60_000);

  test("a rotation that is killed half-way loses nothing, and is finished by a rerun with the same key", async () => {
    const { url } = await fresh();
    const store = await open({ url, key: oldKey });
    // On SQLite, uncommitted pages show in the log only once they outgrow the cache.
    await addResults(store, 4000, store.dialect === "sqlite" ? 10_000 : 0);
    if (store.dialect === "sqlite") await sql`pragma wal_checkpoint(truncate)`.execute(store.db);
    const folder = projectOn({ url, key: oldKey });
    const hasBegunToWrite = async () => {
      if (store.dialect === "sqlite") return statSync(`${url}-wal`).size > 200_000;
      const { rows } = await sql`
        select 1 from pg_stat_activity where datname = current_database() and query like 'update "results"%'`.execute(
        store.db,
      );
      return rows.length > 0;
    };
    const rotating = rotateKey(folder, newKey);
    await expect.poll(hasBegunToWrite, { interval: 2, timeout: 30_000 }).toBe(true);
    rotating.kill("SIGKILL");
    expect((await rotating).signal).toBe("SIGKILL");

    expect(await readableResults(await open({ url, key: oldKey }))).toBe(4000);
    expect(await toolkeep(folder, ["tokens", "create", "bot", "--tier", "read"])).toMatchObject({ exitCode: 0 });
    expect(await rotateKey(folder, thirdKey)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("--start-over"),
    });
    expect(JSON.parse((await rotateKey(folder, newKey, "--json")).stdout)).toMatchObject({
      rotated: true,
      values: 4000,
    });
    expect(JSON.parse((await rotateKey(folder, newKey, "--json")).stdout)).toMatchObject({ rotated: false, values: 0 });
    expect(await readableResults(await open({ url, key: newKey }))).toBe(4000);
    expect(existsSync(`${url}.key`)).toBe(false);
  }, 120_000);

  test("a live server refuses a rotation, and a process with the old key can store nothing after one", async () => {
    const { url } = await fresh();
    const folder = projectOn({ url, key: oldKey });
    const gateway = await startGateway({ store: { url, key: oldKey } });
    expect(await rotateKey(folder, newKey)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("1 running server"),
    });
    await gateway.close();

    const stale = await open({ url, key: oldKey });
    await addResults(stale, 1);
    await stale.db.updateTable("results").set({ sealed: "damaged" }).execute();
    await loginOn(stale).write({ tokens: { access_token: "first" } });
    await stale.db
      .updateTable("store_format")
      .set({ next_key_check: new Cipher(thirdKey).keyCheck })
      .execute();
    const { stdout } = await rotateKey(folder, newKey, "--start-over", "--json");
    expect(JSON.parse(stdout)).toMatchObject({ values: 1, damaged: 1 });
    const sealed = stale.cipher.seal("late", "anywhere");
    await expect(stale.db.updateTable("results").set({ sealed }).execute()).rejects.toThrow("key was rotated");
    await expect(loginOn(stale).write({ tokens: { access_token: "late" } })).rejects.toThrow("key was rotated");
    await stale.db.updateTable("results").set({ bytes: 2 }).execute();
    expect((await loginOn(await open({ url, key: newKey })).read()).tokens.access_token).toBe("first");
  }, 60_000);
}
