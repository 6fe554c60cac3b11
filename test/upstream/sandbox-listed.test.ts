import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith, startGateway } from "../support/gateway.ts";
import { liveProcesses } from "../support/processes.ts";
import { hasNoSandbox, probing, secret, startProject } from "./sandbox-support.ts";
import { gatewayOf, healthOf, realServer } from "./support.ts";

const confined = (sandbox, files = {}) => startProject({ mcp_servers: [probing({ sandbox })] }, files);

describe.skipIf(hasNoSandbox)("with sandbox lists", () => {
  test("it sees what is listed and no more, and a write elsewhere fails", async () => {
    const { run, read, write, folder } = await confined(
      { read: ["./docs"], write: ["./out"] },
      { "docs/a.txt": "tea" },
    );
    expect(await run(() => fs.readdirSync("."))).toEqual(["docs", "out"]);
    expect(await read("docs/a.txt")).toBe("tea");
    expect(await read(join(folderWith({ "b.txt": "jam" }), "b.txt"))).toBe("ENOENT");
    expect(await read(`/proc/${process.pid}/cmdline`)).toBe("ENOENT");
    for (const path of ["docs/a.txt", "new.txt", "../new.txt", "/new.txt"]) expect(await write(path)).toBe("EROFS");
    for (const path of ["out/a.txt", "/tmp/scratch.txt"]) expect(await write(path)).toBe("written");
    expect(readFileSync(join(folder, "out/a.txt"), "utf8")).toBe("changed");
  });

  test.each([
    [{ read: [".", ".env", ".toolkeep/toolkeep.db.key"] }],
    [{ write: [".."] }],
    [{ read: ["/"], write: ["."] }],
  ])("%j still leaves out the gateway's own files", async (sandbox) => {
    const { run, read, write, replace, folder } = await confined(sandbox);
    expect(await read("notes.txt")).toBe("jam");
    expect(await read(".env")).toBe("EACCES");
    expect(await read(".toolkeep/toolkeep.db.key")).toBe("ENOENT");
    expect(await run((from) => fs.renameSync(from, `${from}.moved`), folder)).toMatch(/EBUSY|EROFS/);
    replace("toolkeep.yaml", readFileSync(join(folder, "toolkeep.yaml")));
    expect(await write("toolkeep.yaml")).toBe("EROFS");
    replace(".env", `A=${secret}`);
    expect(await read(".env")).not.toContain(secret);
    await expect.poll(() => read(".env")).toBe("EACCES");
  });

  test("the filesystem server runs from node_modules, directly and through npx", async () => {
    const docs = folderWith({ "a.txt": "tea" });
    const sandbox = { read: [docs] };
    const npx = { name: "npx", command: "npx", args: ["--offline", "mcp-server-filesystem", docs], sandbox };
    const gateway = await gatewayOf({ ...realServer("filesystem", docs), sandbox }, npx);
    for (const name of ["filesystem", "npx"])
      expect(JSON.stringify(await gateway.call(`${name}.read_text_file`, { path: join(docs, "a.txt") }))).toContain(
        "tea",
      );
  });

  test("a process that leaves its group still ends with it", async () => {
    const { run, gateway, folder } = await confined({});
    const strays = () => liveProcesses().filter(({ command }) => command.endsWith(` ${folder} `));
    await run(
      (mark) => void require("node:child_process").spawn("sh", ["-c", "sleep 30; :", mark], { detached: true }),
      folder,
    );
    await expect.poll(strays).toHaveLength(1);
    await gateway.close();
    await expect.poll(strays).toEqual([]);
  });

  test("a missing path, and a link that the server could redirect, are refused", async () => {
    const folder = folderWith();
    mkdirSync(join(folder, "out"));
    symlinkSync(folderWith(), join(folder, "out/link"));
    const messageFor = async (sandbox) => healthOf(await gatewayOf(probing({ sandbox }))).message;
    expect(await messageFor({ read: [join(folder, "none")] })).toContain("under `sandbox.read`, does not exist");
    expect(await messageFor({ read: [join(folder, "out/link")], write: [join(folder, "out")] })).toContain("is a link");
  });
});

test("it does not start without a working sandbox", async () => {
  const { gateway } = await startProject({ mcp_servers: [probing({ sandbox: {} })], sandbox: { bubblewrap: "false" } });
  expect(healthOf(gateway)).toMatchObject({
    state: "failing",
    message: expect.stringContaining("no sandbox can start"),
  });
});

test.each([
  [{ name: "up", url: "http://127.0.0.1:1", sandbox: {} }, "has no use on a server with a url"],
  [probing({ sandbox: { netwrok: [] } }), 'did you mean "network"'],
  [probing({ sandbox: { network: ["not a host"] } }), '"not a host" is not a host'],
  [probing({ sandbox: true }), "must be a map of read, write and network, or false"],
])("bad settings are refused at load (%#)", async (entry, message) => {
  await expect(startGateway({ mcpServers: [entry] })).rejects.toThrow(message);
});
