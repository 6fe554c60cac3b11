import { copyFileSync, cpSync, existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { openProject } from "../../src/project.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { freshSqlite, open } from "../support/stores.ts";
import { copy, expectAskedAgain, key, leaveOpenRequests, recoveryContract, runApproved } from "./recovery.ts";

recoveryContract(freshSqlite);

const copyFolder = (from, to) => cpSync(from, to, { recursive: true, preserveTimestamps: true });

/** The SQLite binding keeps a closed file's lock until its statements are collected. A stopped server has none left. */
async function releaseClosedFiles() {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  await sleep(0);
}

test.each([
  ["a backup, copied over the file", (store, saved) => copy(store, { url: join(saved, "toolkeep.db") }, "backup")],
  ["a plain copy of the file, copied over it", ({ url }, saved) => copyFileSync(url, join(saved, "toolkeep.db"))],
  ["a copy of the folder, copied over it", ({ url }, saved) => copyFolder(dirname(url), saved)],
  ["a copy of the folder, put in its place", ({ url }, saved) => copyFolder(dirname(url), saved), true],
])("%s runs nothing twice", async (_, save, isReplaced) => {
  const [store, saved] = [{ ...(await freshSqlite()), key }, folderWith()];
  const ids = await leaveOpenRequests(store);
  await save(store, saved);
  await runApproved(store, ids);
  await releaseClosedFiles();
  if (isReplaced) rmSync(dirname(store.url), { recursive: true });
  copyFolder(saved, dirname(store.url));
  await expectAskedAgain(store, ids);
});

test("a folder that is only renamed keeps its approvals", async () => {
  const folder = folderWith();
  const ids = await leaveOpenRequests({ url: join(folder, "before", "toolkeep.db") });
  renameSync(join(folder, "before"), join(folder, "after"));
  await runApproved({ url: join(folder, "after", "toolkeep.db") }, ids);
});

test("a lost key file is named, and no new one is made", async () => {
  const store = await freshSqlite();
  await leaveOpenRequests(store);
  rmSync(`${store.url}.key`);
  await expect(open(store)).rejects.toThrow(`its key is missing. Restore ${store.url}.key`);
  expect(existsSync(`${store.url}.key`)).toBe(false);
});

test.each(["approvals list", "tokens create bot --tier read", "store backup b.db", "serve --port 0", "doctor"])(
  "under a wrong key, `%s` says so and writes nothing",
  async (command) => {
    const folder = folderWith({ "toolkeep.yaml": `store: { url: s.db, key: ${"w".repeat(32)} }` });
    const url = join(folder, "s.db");
    await (await openProject(undefined, { store: { url, key } })).store.close();
    const before = readFileSync(url);
    const { exitCode, all } = await toolkeep(folder, command.split(" "), { all: true });
    expect([exitCode, all]).toEqual([1, expect.stringContaining("store.key is wrong")]);
    expect([readFileSync(url).equals(before), existsSync(join(folder, "b.db"))]).toEqual([true, false]);
  },
);
