import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { connectStdio, toolNames } from "../support/mcp.ts";
import { plainServer } from "../upstream/support.ts";

/** A project whose server `up` answers nothing until `release`. `start` connects a client over stdio. */
function project(...others) {
  const slow = plainServer({ startAfter: "go", listed: ["echo"] }, { protocol: "legacy", start_timeout_s: 600 });
  const cwd = folderWith({ "toolkeep.yaml": JSON.stringify({ mcp_servers: [slow.entry, ...others] }) });
  return {
    start: (wait, era = "1.x") => connectStdio([cli, "mcp", "serve", ...(wait ? ["--wait", wait] : [])], { cwd, era }),
    release: () => slow.touch("go"),
    holdAgain: () => slow.change({ startAfter: "again", listed: ["echo"] }),
    releaseAgain: () => slow.touch("again"),
  };
}

/** Lists while the server is still starting, and lets it start a little later. */
async function firstList(client, release) {
  const [names] = await Promise.all([toolNames(client), sleep(500).then(release)]);
  return names;
}

test.each([
  ["1.x", undefined],
  ["2026", "600"],
])("the %s client's first list waits for a slow server, and not for one that has failed", async (era, wait) => {
  const { start, release } = project({ name: "gone", command: join(folderWith(), "missing") });
  expect(await firstList(await start(wait, era), release)).toContain("up_echo");
});

test("a server that hangs delays one start, and is waited for again once it has started", async () => {
  const { start, release, holdAgain, releaseAgain } = project();
  const first = await start("1");
  expect(await toolNames(first)).not.toContain("up_echo");
  await first.close();

  const second = await start("600");
  expect(await toolNames(second)).not.toContain("up_echo");
  release();
  await expect.poll(() => toolNames(second)).toContain("up_echo");
  await second.close();

  holdAgain();
  expect(await firstList(await start("600"), releaseAgain)).toContain("up_echo");
});

test("a client that runs out of time is not kept waiting again, but one that only connects changes nothing", async () => {
  const { start } = project();
  await (await start("600")).close();

  const impatient = await start("600");
  await expect(impatient.listTools(undefined, { timeout: 5000 })).rejects.toThrow(/timed out/);
  await impatient.close();

  expect(await toolNames(await start("600"))).not.toContain("up_echo");
});
