import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createMCPClient } from "@ai-sdk/mcp";
import { execa } from "execa";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { folderWith } from "../support/gateway.ts";
import { startGitea } from "../support/gitea.ts";
import { callTool, connect } from "../support/mcp.ts";
import { pack } from "../support/package.ts";
import { answering, freePort } from "../support/ports.ts";
import { press, useBrowser } from "./dashboard-browser.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const timeout = 1_200_000;
const readme = (language) =>
  new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "s").exec(readFileSync(join(root, "README.md"), "utf8"))[1];
const ours = (program, args, options) => execa(program, args, { cwd: root, preferLocal: true, ...options });

/** A new project outside the checkout, with these packages. Gives its folder and a way to run its `toolkeep`. */
async function install(files, ...packages) {
  const folder = folderWith({ "package.json": '{ "type": "module" }', ...files });
  await execa("npm", ["install", "--prefer-offline", ...packages], { cwd: folder });
  const toolkeep = (args, options) =>
    execa(join(folder, "node_modules/.bin/toolkeep"), args, { cwd: folder, ...options });
  return { folder, toolkeep, json: async (...args) => JSON.parse((await toolkeep([...args, "--json"])).stdout) };
}

const { openPage } = useBrowser();

let tarball;
beforeAll(async () => {
  const packed = await pack();
  tarball = packed.tarball;
  return packed.remove;
});

test("publint and attw find nothing wrong with the package", { timeout }, async () => {
  expect(await ours("publint", ["--strict", tarball], { reject: false })).toMatchObject({ exitCode: 0 });
  expect(await ours("attw", [tarball, "--profile", "esm-only"], { reject: false })).toMatchObject({ exitCode: 0 });
});

test("from the tarball, the README leads to a typed tool, Gitea, two servers and a delete that is approved across a crash", {
  timeout,
}, async () => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  const servers = ["memory", "filesystem"].map((name) => `@modelcontextprotocol/server-${name}`);
  const { folder, toolkeep, json } = await install({}, tarball, ...servers, "@types/node@20");
  await toolkeep(["init"]);
  expect(readFileSync(join(folder, "toolkeep.yaml"), "utf8")).toContain(
    "$schema=node_modules/toolkeep/toolkeep.schema.json",
  );
  expect(readme("yaml").split("\n").length).toBeLessThanOrEqual(30);
  writeFileSync(join(folder, "toolkeep.yaml"), readme("yaml"));
  writeFileSync(join(folder, "tools/orders.ts"), readme("ts"));
  writeFileSync(join(folder, ".env"), `GITEA_URL=${gitea.url}\nGITEA_TOKEN=${gitea.token}\n`, { mode: 0o600 });
  writeFileSync(join(folder, "wrong.ts"), readme("ts").replace("order_id !== 7", 'order_id !== "7"'));
  mkdirSync(join(folder, "shared"));

  const typeCheck = (file) =>
    execa(join(root, "node_modules/.bin/tsc"), ["--noEmit", "--strict", "--module", "nodenext", file], {
      cwd: folder,
      reject: false,
    });
  expect((await typeCheck("tools/orders.ts")).stdout).toBe("");
  expect((await typeCheck("wrong.ts")).stdout).toContain("'number' and 'string' have no overlap");
  expect((await json("doctor")).filter(({ level }) => level !== "ok")).toEqual([]);
  const [reader, writer] = [
    await json("tokens", "create", "reader", "--tier", "read"),
    await json("tokens", "create", "writer", "--tier", "read_write"),
  ];

  const url = `http://127.0.0.1:${await freePort()}`;
  async function serve() {
    const server = toolkeep(["serve", "--port", new URL(url).port], { reject: false });
    const end = (signal) => server.kill(signal) && server;
    onTestFinished(() => end("SIGTERM"));
    await answering(`${url}/readyz`, server);
    return { end };
  }
  const first = await serve();

  // The Inspector finds its own package.json only from this folder.
  const inspectorFolder = join(root, "node_modules/@modelcontextprotocol/inspector-cli/build");
  const inspect = async (...args) =>
    JSON.parse(
      (
        await ours(
          "mcp-inspector-cli",
          ["--cli", `${url}/mcp`, "--transport", "http", "--header", `Authorization: Bearer ${reader.token}`, ...args],
          { cwd: inspectorFolder },
        )
      ).stdout,
    );
  const listed = (await inspect("--method", "tools/list")).tools.map(({ name }) => name);
  expect(listed).toEqual(expect.arrayContaining(["orders_status", "search_tools"]));
  expect(listed).not.toContain("files_write_file");
  expect(
    (await inspect("--method", "tools/call", "--tool-name", "orders_status", "--tool-arg", "order_id=7")).content[0]
      .text,
  ).toContain("shipped");

  async function call(name, args) {
    const client = await createMCPClient({
      transport: { type: "http", url: `${url}/mcp`, headers: { Authorization: `Bearer ${writer.token}` } },
    });
    const result = await (await client.tools())[name]?.execute(args, { toolCallId: "1", messages: [] });
    await client.close();
    return result?.content[0].text;
  }
  await expect.poll(() => call("files_list_allowed_directories", {}), { timeout: 60_000 }).toContain("shared");
  await expect.poll(() => call("memory_read_graph", {}), { timeout: 60_000 }).toContain("entities");
  await call("call_tool", { name: "gitea.create_current_user_repo", arguments: { name: "doomed" } });
  const asked = JSON.parse(
    await call("call_tool", { name: "gitea.repo_delete", arguments: { owner: gitea.user, repo: "doomed" } }),
  );
  expect(asked.code).toBe("APPROVAL_PENDING");

  await first.end("SIGKILL");
  await serve();
  const repositoryStatus = async () => (await fetch(`${gitea.baseUrl}/repos/${gitea.user}/doomed`)).status;
  expect(await repositoryStatus()).toBe(200);
  const page = await openPage(`${url}/approvals/${asked.approval_id}`);
  await page.getByLabel("Token").fill((await json("tokens", "create", "on-call", "--operator")).token);
  await press(page, "Sign in");
  await press(page, "Approve");
  expect(await call("approval_status", { approval_id: asked.approval_id, wait_s: 30 })).not.toContain('"code"');
  expect(await repositoryStatus()).toBe(404);
  await expect
    .poll(() => json("calls", "list", "--tool", "gitea.repo_delete", "--code", "ok"))
    .toMatchObject([{ caller: "writer", decided_by: "on-call" }]);
});

test("from a git URL, the package builds itself, serves Gitea and the dashboard, and runs its workers", {
  timeout,
}, async () => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  const headers = { Authorization: `token ${gitea.token}` };
  const apis = [{ name: "gitea", spec: `${gitea.url}/swagger.v1.json`, base_url: gitea.baseUrl, headers }];
  const files = {
    "toolkeep.yaml": JSON.stringify({ builtins: "all", workspace: "box", apis }),
    "box/a.csv": "n\n1\n2",
  };
  const { toolkeep, json } = await install(files, `git+${pathToFileURL(root)}`);
  expect(await json("call", "run_javascript", '{"code":"console.log(6 * 7)"}')).toContain("42");
  expect((await json("call", "csv_query", '{"path":"a.csv","sql":"select sum(n) from data"}')).rows).toEqual([[3]]);

  const { token } = await json("tokens", "create", "reader", "--tier", "read");
  const url = `http://127.0.0.1:${await freePort()}`;
  const server = toolkeep(["serve", "--port", new URL(url).port], { reject: false });
  onTestFinished(() => server.kill() && server);
  await answering(`${url}/readyz`, server);
  const client = await connect(`${url}/mcp`, { token });
  const found = await callTool(client, "search_tools", { query: "get the authenticated user" });
  expect(found.value.tools.map(({ name }) => name)).toContain("gitea.user_get_current");
  const user = await callTool(client, "call_tool", { name: "gitea.user_get_current" });
  expect(user.value).toMatchObject({ login: gitea.user });
  expect(await (await fetch(url)).text()).toContain("<script");
});
