import { chownSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { checkServerSandbox } from "../../src/ops/doctor/confinement.ts";
import { copyStoreTo } from "../../src/ops/store-copies.ts";
import { serveHttp } from "../support/gateway.ts";
import { hasNoSandbox, probing, secret, startProject } from "./sandbox-support.ts";
import { healthOf, realServer } from "./support.ts";

const one = { mcp_servers: [probing()] };

describe.skipIf(hasNoSandbox)("with no sandbox settings", () => {
  test("the filesystem server, given the config's folder, works there but cannot read .env or the store", async () => {
    const { gateway, folder } = await startProject({ mcp_servers: [realServer("filesystem", ".")] });
    const call = (tool, path, more = {}) => gateway.call(`filesystem.${tool}`, { path: join(folder, path), ...more });
    expect(JSON.stringify(await call("read_text_file", "notes.txt"))).toContain("jam");
    expect((await call("read_text_file", ".env")).error.message).toContain("EACCES");
    for (const name of ["toolkeep.db", "toolkeep.db-wal", "toolkeep.db.key"]) {
      expect(existsSync(join(folder, ".toolkeep", name))).toBe(true);
      expect((await call("read_text_file", `.toolkeep/${name}`)).error.message).toContain("ENOENT");
    }
    for (const name of ["new.txt", "notes.txt"]) {
      expect(await call("write_file", name, { content: "tea" })).toMatchObject({ ok: true });
      expect(readFileSync(join(folder, name), "utf8")).toBe("tea");
    }
    expect(await call("write_file", "toolkeep.yaml", { content: "{}" })).toMatchObject({ ok: false });
  });

  test("no link, rename or process leads to a secret", async () => {
    const { run, runIn, read, outer, folder } = await startProject({
      mcp_servers: [probing(), probing({ name: "other", env: { TOKEN: secret } })],
    });
    await run(() => fs.symlinkSync(".env", "soft"));
    expect(await read("soft")).toBe("EACCES");
    expect(await run(() => fs.linkSync(".env", "hard"))).toBe("EXDEV");
    for (const path of [".env", ".toolkeep", folder, outer])
      expect(await run((from) => fs.renameSync(from, `${from}.moved`), path)).toBe("EBUSY");
    for (const pid of [process.pid, await run(() => process.ppid), await runIn("other")(() => process.pid)]) {
      for (const path of ["environ", "mem", `root${folder}/.env`, "cwd/.env", "fd/1"])
        expect([path, await read(`/proc/${pid}/${path}`)]).toEqual([path, "EACCES"]);
    }
    const wrapper = await runIn("other")(() => process.ppid);
    expect(await read(`/proc/${wrapper}/cmdline`)).not.toContain(secret);
  });

  test("its folder, network, devices and moves between folders are as without a sandbox", async () => {
    const { url } = await serveHttp((_request, response) => response.end("hello"));
    const { run, outer, folder } = await startProject(one);
    expect(await run(() => process.cwd())).toBe(folder);
    expect(await run(async (to) => (await fetch(to)).text(), url)).toBe("hello");
    expect(await run(() => fs.readdirSync("/dev"))).toEqual(readdirSync("/dev"));
    await run(() => fs.renameSync("notes.txt", "../notes.txt"));
    expect(readFileSync(join(outer, "notes.txt"), "utf8")).toBe("jam");
  });

  test.runIf(process.getuid?.() === 0)("under root it can still open another user's file", async () => {
    const { read, folder } = await startProject(one);
    writeFileSync(join(folder, "theirs"), "tea", { mode: 0o600 });
    chownSync(join(folder, "theirs"), 1234, 1234);
    expect(await read("theirs")).toBe("tea");
  });

  test("a .env that is written or replaced later is not read, even by calls in flight", async () => {
    const { read, write, replace, folder, gateway } = await startProject(one, { ".env": undefined });
    expect(await write(".env")).toBe("EACCES");
    writeFileSync(join(folder, ".env"), `A=${secret}`);
    expect(await read(".env")).toBe("EACCES");
    for (let round = 0; round < 3; round++) {
      const reads = Array.from({ length: 200 }, () => read(".env"));
      await reads[0];
      replace(".env", `A=${secret}${round}`);
      expect((await Promise.all([...reads, read(".env")])).filter((text) => text.includes(secret))).toEqual([]);
      await expect.poll(() => read(".env")).toBe("EACCES");
    }
    expect(gateway.logs.join()).toContain(".env was made or replaced");
  });

  test("what a linked .env led to stays hidden when the server removes the link", async () => {
    const { run, read, folder } = await startProject(one, { "secrets/app.env": secret });
    rmSync(join(folder, ".env"));
    symlinkSync("secrets/app.env", join(folder, ".env"));
    await expect.poll(() => read("secrets/app.env")).toBe("EACCES");
    await run(() => process.exit(fs.unlinkSync(".env")));
    await expect.poll(() => read("notes.txt")).toBe("jam");
    expect(await read("secrets/app.env")).toBe("EACCES");
  });

  test("a store outside .toolkeep is hidden, with its backups old and new, and its neighbours are not", async () => {
    const { read, gateway, folder } = await startProject(
      { ...one, store: { url: "./data/main.db" } },
      { "data/main.db.bak": secret, "data/other.db": "mine", "toolkeep-2026-01-01T000000.db": secret },
    );
    await copyStoreTo(coreOf(gateway), join(folder, "data/nightly"), "backup");
    const hidden = ["main.db", "main.db-wal", "main.db-shm", "main.db.key", "main.db.bak", "nightly", "nightly.key"];
    await expect.poll(() => read("data/other.db")).toBe("mine");
    for (const name of [...hidden, "../toolkeep-2026-01-01T000000.db"])
      expect([name, await read(`data/${name}`)]).toEqual([name, "EACCES"]);
  });

  test("the config and the tool modules are read-only, also once replaced, with no restart", async () => {
    const config = { ...one, tools: ["./tools"] };
    const { run, read, write, replace } = await startProject(config, { "tools/none.js": "export {};" });
    const pid = await run(() => process.pid);
    for (const path of ["toolkeep.yaml", "tools/none.js", "tools/new.js"]) expect(await write(path)).toBe("EROFS");
    for (const edit of ["first", "second"]) {
      replace("toolkeep.yaml", `# ${edit}\n${JSON.stringify(config)}`);
      expect(await write("toolkeep.yaml")).toBe("EROFS");
      expect(await read("toolkeep.yaml")).toContain(edit);
    }
    expect(await run(() => process.pid)).toBe(pid);
  });

  test("a config that holds the store's key is hidden too", async () => {
    const { read } = await startProject({ ...one, store: { key: secret.repeat(2) } });
    expect(await read("toolkeep.yaml")).toBe("EACCES");
  });

  test("of node_modules it can write only its own package", async () => {
    const { write } = await startProject(
      { mcp_servers: [probing({ args: ["node_modules/own/main.mjs"] })] },
      { "node_modules/own/main.mjs": readFileSync(probing().args[0]), "node_modules/other/index.js": "" },
    );
    expect(await write("node_modules/own/memory.json")).toBe("written");
    expect(await write("node_modules/other/index.js")).toBe("EROFS");
  });

  test("it has time to save on SIGTERM, which it gets once", async () => {
    const { run, gateway, folder } = await startProject(one);
    await run(() => {
      setInterval(() => {}, 1000);
      process.on("SIGTERM", () => {
        fs.appendFileSync("heard", "term,");
        setTimeout(() => process.exit(fs.appendFileSync("heard", "saved")), 50);
      });
    });
    await gateway.close();
    expect(readFileSync(join(folder, "heard"), "utf8")).toBe("term,saved");
  });

  test("a signal that ends it is named", async () => {
    const { run } = await startProject(one);
    expect(await run(() => process.kill(process.pid, "SIGKILL"))).toContain("was ended by SIGKILL");
  });

  test("a NUL in its env is refused", async () => {
    const { gateway } = await startProject({ mcp_servers: [probing({ env: { A: "x\0--unshare-net" } })] });
    expect(healthOf(gateway).message).toContain("NUL");
  });
});

test.each([
  ["no sandbox works", { ...one, sandbox: { bubblewrap: "no-such-bwrap" } }, "No sandbox can start"],
  ["sandbox is false", { mcp_servers: [probing({ sandbox: false })] }, "sandbox: false"],
])("where %s it starts unconfined, and doctor says so", async (_, config, words) => {
  const { run, gateway } = await startProject(config);
  expect(await run(() => fs.readFileSync(".env").length)).toBeGreaterThan(0);
  expect(await checkServerSandbox(coreOf(gateway))).toMatchObject([
    { level: "warn", message: expect.stringContaining(words) },
  ]);
});
