import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Backoff } from "../../src/sources/upstream/backoff.ts";
import { serveProject } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { serveGateway, toolNames } from "../support/mcp.ts";
import { liveProcesses } from "../support/processes.ts";
import { freshSqlite } from "../support/stores.ts";
import { codeOf } from "../support/tools.ts";
import { fixture, gatewayOf, healthOf, namesOf, plainServer, running, settled } from "./support.ts";

test("killing it 50 times under load gives only results and UPSTREAM_ERRORs, and leaves no process", async () => {
  const server = plainServer({ quiet: true, helper: true });
  const gateway = await settled(await startGateway({ mcpServers: [server.entry], rateLimit: { calls: 1e9 } }));
  const killed = new Set();
  const codes = new Set();
  let servedSinceKill = 0;
  const deadline = Date.now() + 100_000;
  async function load(worker) {
    for (let round = 0; killed.size < 50 && Date.now() < deadline; round++) {
      const outcome = await gateway.call(worker === 0 ? "up.pid" : "up.echo", { worker, round });
      codes.add(codeOf(outcome));
      if (!outcome.ok) continue;
      if (worker > 0) expect(outcome.value).toEqual({ worker, round });
      else if (!killed.has(outcome.value) && ++servedSinceKill >= 3) {
        process.kill(Number(outcome.value), "SIGKILL");
        killed.add(outcome.value);
        servedSinceKill = 0;
      }
    }
  }
  await Promise.all(Array.from({ length: 16 }, (_, worker) => load(worker)));

  expect(killed.size).toBe(50);
  expect(codes).toEqual(new Set(["ok", "UPSTREAM_ERROR"]));
  await expect.poll(async () => codeOf(await gateway.call("up.echo"))).toBe("ok");
  await gateway.close();
  await expect.poll(() => running(server.pids())).toEqual([]);
}, 120_000);

test("a call that it exits in fails at once and is not repeated, and the next one works", async () => {
  const server = plainServer();
  const gateway = await gatewayOf(server.entry);
  expect((await gateway.call("up.exit")).error).toMatchObject({
    code: "UPSTREAM_ERROR",
    message: expect.stringContaining("exited with status 3"),
    outcomeUnknown: true,
  });
  expect(codeOf(await gateway.call("up.echo"))).toBe("ok");
  expect(server.heard("tools/call").map(({ name }) => name)).toEqual(["exit", "echo"]);
});

test("one that exits on launch is failing, with its stderr but no secret, until it starts", async () => {
  const server = plainServer({ failUntil: "mended" }, { env: { SERVICE_TOKEN: "very-secret-token" } });
  const gateway = await gatewayOf(server.entry);
  expect(healthOf(gateway)).toMatchObject({ state: "failing", message: "it exited with status 1", tools: 0 });
  expect(gateway.logs.join()).toContain("cannot sign in with [redacted]");
  server.touch("mended");
  await expect.poll(async () => codeOf(await gateway.call("up.echo"))).toBe("ok");
  expect(healthOf(gateway).state).toBe("ready");
  expect(gateway.logs.filter((line) => line.includes("gives no tools"))).toHaveLength(1);
});

test("pauses double up to 30 s, and start again after a reset", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const backoff = new Backoff();
  const pause = async () => {
    const [since] = [Date.now(), await Promise.all([backoff.pause(), vi.runAllTimersAsync()])];
    return Date.now() - since;
  };
  const pauses = [];
  while (pauses.length < 11) pauses.push(await pause());
  expect(pauses).toEqual([100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000]);
  backoff.reset();
  expect(await pause()).toBe(100);
});

test.each([
  [{ command: "no-such-program" }, 'there is no program "no-such-program"; install it'],
  [{ command: "npx -y server" }, "put its arguments under args"],
  [{ command: process.execPath, cwd: "/no/such/folder" }, "its folder /no/such/folder does not exist"],
])("%j says why it cannot start", async (entry, why) => {
  expect(healthOf(await gatewayOf({ name: "up", ...entry })).message).toContain(why);
});

test("a slow server and one that never starts hold up nobody, and late tools are announced", async () => {
  const [instant, late, never] = [
    plainServer(),
    plainServer({ startAfter: "go" }),
    plainServer({ startAfter: "never" }),
  ];
  const served = await serveGateway({
    mcpServers: [{ ...never.entry, name: "never" }, { ...late.entry, name: "late" }, instant.entry],
  });
  const notices = [];
  const client = await served.connect({
    era: "2025",
    prepare: (client) =>
      client.setNotificationHandler("notifications/tools/list_changed", (notice) => notices.push(notice)),
  });
  await expect.poll(() => toolNames(client)).toContain("up_echo");
  expect(await toolNames(client)).not.toContain("late_echo");
  notices.length = 0;
  late.touch("go");
  await expect.poll(() => notices).not.toEqual([]);
  expect(await toolNames(client)).toContain("late_echo");
  expect(healthOf(served.gateway, "never").state).toBe("starting");
  await served.gateway.close();
  expect(running([instant, late, never].flatMap(({ pids }) => pids()))).toEqual([]);
});

test("one that hangs is started again once a call has timed out", async () => {
  const server = plainServer({}, { timeoutSeconds: 0.5, startTimeoutSeconds: 1.5, protocol: "legacy" });
  const gateway = await gatewayOf(server.entry);
  await expect.poll(() => namesOf(gateway)).toContain("up.pid");
  const pid = server.pids().at(-1);
  process.kill(pid, "SIGSTOP");
  expect((await gateway.call("up.pid")).error).toMatchObject({ code: "TIMEOUT", outcomeUnknown: true });
  await expect.poll(() => running([pid])).toEqual([]);
  await expect.poll(async () => codeOf(await gateway.call("up.pid"))).toBe("ok");
});

const wrapped = (server) => ({
  ...server.entry,
  command: "sh",
  args: ["-c", '"$0" "$1"; echo ended', process.execPath, fixture("plain-server.js")],
});

test("a wrapper's child that ignores the end of stdin and SIGTERM is gone after close, and so is the watchdog", async () => {
  const server = plainServer({ stubborn: true, helper: true });
  const gateway = await gatewayOf(wrapped(server));
  const shells = () =>
    liveProcesses().filter(({ parent, command }) => parent === process.pid && /^\S*(sh|bwrap) /.test(command));
  expect(running(server.pids())).toHaveLength(2);
  expect(shells()).toHaveLength(2);
  await gateway.close();
  await expect.poll(() => running(server.pids())).toEqual([]);
  expect(shells()).toEqual([]);
});

test("no process outlives a gateway that is killed", async () => {
  const server = plainServer({ stubborn: true, helper: true });
  const project = await serveProject(
    folderWith({ "toolkeep.yaml": JSON.stringify({ mcp_servers: [wrapped(server)] }) }),
  );
  await expect.poll(() => server.heard("tools/list")).not.toEqual([]);
  expect(running(server.pids())).toHaveLength(2);
  project.kill("SIGKILL");
  await expect.poll(() => running(server.pids())).toEqual([]);
});

test("env adds to a small base, and our other variables are not inherited", async () => {
  vi.stubEnv("OUR_DATABASE_PASSWORD", "hunter2hunter2");
  onTestFinished(() => vi.unstubAllEnvs());
  const { value } = await (await gatewayOf(plainServer({}, { env: { MODE: "x" } }).entry)).call("up.env");
  expect(value).toMatchObject({ MODE: "x", PATH: process.env.PATH });
  expect(value).not.toHaveProperty("OUR_DATABASE_PASSWORD");
});

test("a gateway that is nested too deep starts no program", async () => {
  vi.stubEnv("TOOLKEEP_DEPTH", "3");
  onTestFinished(() => vi.unstubAllEnvs());
  expect(healthOf(await gatewayOf(plainServer().entry)).message).toContain("does a config name itself?");
});

test.each(["exit", "stall"])(
  "one that would %s on the 2026 probe is started again as 2025, and that is remembered",
  async (probe) => {
    const server = plainServer({ probe });
    const options = { mcpServers: [server.entry], store: await freshSqlite() };
    for (const starts of [2, 3]) {
      const gateway = await settled(await startGateway(options));
      expect(codeOf(await gateway.call("up.echo"))).toBe("ok");
      expect(server.pids()).toHaveLength(starts);
      expect(running(server.pids())).toHaveLength(1);
      await gateway.close();
    }
    expect(server.heard("server/discover")).toHaveLength(1);
  },
);

test("a server that speaks only 2026, and is too slow for the probe, is still reached", async () => {
  const folder = folderWith();
  const slowOnce = `[ -e "$2" ] || { touch "$2"; sleep 30; }; exec "$0" "$1" reject`;
  const args = ["-c", slowOnce, process.execPath, fixture("modern-stdio.js"), join(folder, "started")];
  expect(await (await gatewayOf({ name: "up", command: "sh", args })).call("up.era")).toMatchObject({
    value: "modern",
  });
});
