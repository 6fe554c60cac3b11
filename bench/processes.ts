import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const root: string = fileURLToPath(new URL("..", import.meta.url));

/** The built CLI. `npm run bench` builds it first. */
export const cli: string = join(root, "dist/cli/main.js");

const steps: (() => unknown)[] = [];

/** Runs a step when the suite ends, however it does. */
export function afterSuite(step: () => unknown): void {
  steps.push(step);
}

export async function cleanUp(): Promise<void> {
  for (const step of steps.splice(0).reverse()) await step();
}

/** A folder with these files, which lasts as long as the suite. */
export function scratch(files: Record<string, string> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "toolkeep-bench-"));
  afterSuite(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Installs packages that only a benchmark needs, once, into a cache. Gives the folder that holds their `node_modules`. */
export async function installed(name: string, packages: readonly string[]): Promise<string> {
  const folder = join(root, "node_modules/.cache/bench", name);
  const mark = join(folder, "installed");
  if (existsSync(mark) && readFileSync(mark, "utf8") === packages.join(" ")) return folder;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  await execa("npm", ["install", "--ignore-scripts", "--legacy-peer-deps", ...packages], { cwd: folder });
  writeFileSync(mark, packages.join(" "));
  return folder;
}

export interface Server {
  pid: number;
  /** Its MCP endpoint. */
  url: string;
  /** From spawning it to its accepting a request. */
  startMs: number;
  stop(): Promise<void>;
}

/** Starts `node` with the arguments for a free loopback port, and waits until that port answers. */
export async function startServer(argsFor: (port: number) => string[], cwd: string = root): Promise<Server> {
  const port = await freePort();
  const began = performance.now();
  const child = execa(process.execPath, argsFor(port), { cwd, reject: false, stdout: "ignore" });
  const stop = async (): Promise<void> => {
    child.kill();
    await child;
  };
  afterSuite(stop);
  const origin = `http://127.0.0.1:${port}`;
  while (
    !(await fetch(`${origin}/healthz`).then(
      (response) => response.arrayBuffer(),
      () => undefined,
    ))
  ) {
    if (child.exitCode !== null || performance.now() - began > 120_000) {
      await stop();
      throw new Error(`node ${argsFor(port).join(" ")} did not start: ${(await child).stderr}`);
    }
    await sleep(10);
  }
  return { pid: Number(child.pid), url: `${origin}/mcp`, startMs: performance.now() - began, stop };
}

/** `toolkeep serve` on a project folder, with the headers of a new caller. */
export async function startToolkeep(
  folder: string,
  role?: string,
): Promise<Server & { headers: Record<string, string> }> {
  const headers = await newCaller(folder, role);
  return { ...(await startServer((port) => [cli, "serve", "--port", String(port)], folder)), headers };
}

/** The headers of a new caller with a role, or else of tier `read_write`. */
export async function newCaller(folder: string, role?: string): Promise<Record<string, string>> {
  const args = [
    cli,
    "tokens",
    "create",
    `bench-${Date.now()}`,
    ...(role ? ["--role", role] : ["--tier", "read_write"]),
  ];
  return { authorization: `Bearer ${(await execa(process.execPath, args, { cwd: folder })).stdout}` };
}

/** The CPU time of all a process's threads, user and system, without its children's. Linux only. */
export function cpuMicroseconds(pid: number): number {
  const nanoseconds = (task: string): number =>
    Number(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8").split(" ")[0]);
  if (existsSync(`/proc/${pid}/schedstat`))
    return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanoseconds(task), 0) / 1000;
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11, 13) ?? [];
  return (Number(user) + Number(system)) * 10_000;
}

/** Resident memory in MB, now and at its peak. */
export function memoryMegabytes(pid: number): { now: number; peak: number } {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const field = (name: string): number => (Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
  return { now: field("VmRSS"), peak: field("VmHWM") };
}

async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return port;
}
