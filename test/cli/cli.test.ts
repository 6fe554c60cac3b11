import { spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { clientConfig } from "../../src/ops/clients.ts";
import { cli, serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { callTool, connect, connectStdio, toolNames } from "../support/mcp.ts";

const tools = `import { tool } from "toolkeep";
console.log("a banner at import");
setInterval(() => {}, 1000);
const define = (name, options) => tool({ name, description: name, input: { type: "object" }, run: (args) => args, ...options });
export default [
  define("notes.read", { run(args, ctx) { console.log("noise"); return { args, caller: ctx.caller.id }; } }),
  define("notes.write", { write: true }),
  define("notes.purge", { admin: true, group: "danger" }),
  define("notes.delete", { write: true, risk: "high" }),
  define("stray.rejection", { run() { Promise.reject(new Error("left behind")); return "fine"; } }),
  define("stray.throw", { run() { setTimeout(() => { throw new Error("from a timer"); }); return "fine"; } }),
];`;

const project = () => folderWith({ "toolkeep.yaml": "name: notes\ntools: [tools.ts]", "tools.ts": tools });

test("init starts a project that works, and replaces nothing", async () => {
  const folder = folderWith({ ".gitignore": "dist" });
  expect((await toolkeep(folder, ["init"])).exitCode).toBe(0);
  expect((await toolkeep(folder, ["call", "hello.greet", '{"name":"world"}'])).stdout).toBe("Hello, world!");
  expect(readFileSync(join(folder, ".gitignore"), "utf8")).toBe("dist\n.toolkeep/\n.env\ntoolkeep-*.db*\n");
  expect(await toolkeep(folder, ["init"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("is there already"),
  });
});

test("tools lists every tier, call prints only the answer, and calls shows what happened", async () => {
  const folder = project();
  expect(await toolkeepJson(folderWith(), ["tools", "list", "--config", join(folder, "toolkeep.yaml")])).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: "notes.purge", tier: "admin", risk: "low", group: "danger", source: "tools.ts" }),
    ]),
  );
  expect(await toolkeepJson(folder, ["call", "notes_read", '{"n":1}', "--as", "cron"])).toEqual({
    args: { n: 1 },
    caller: "cron",
  });
  const refused = await toolkeep(folder, ["call", "notes.write", "--tier", "read"]);
  expect(refused.exitCode).toBe(1);
  const { code, call_id: id } = JSON.parse(refused.stdout);
  expect(code).toBe("FORBIDDEN");
  expect(await toolkeepJson(folder, ["calls", "list"])).toMatchObject([
    { id, tool: "notes.write", caller: "local", code },
    { tool: "notes.read", caller: "cron", code: null },
  ]);
  expect((await toolkeep(folder, ["calls", "show", id])).stdout).toContain("needs tier read_write");
  expect(JSON.parse((await toolkeep(folder, ["calls", "export", "--code", "ok"])).stdout).arguments).toEqual({ n: 1 });
});

test("a gated call is decided and collected with no server, and its arguments cannot steer the terminal", async () => {
  const folder = project();
  const call = () => toolkeep(folder, ["call", "notes.delete", JSON.stringify({ path: "a\u202etxt.exe\u001b[2J" })]);
  const { approval_id: id } = JSON.parse((await call()).stdout);
  expect((await toolkeep(folder, ["approvals", "list"])).stdout).toContain(
    String.raw`{"path":"a\u202etxt.exe\u001b[2J"}`,
  );
  expect(
    await toolkeepJson(folder, ["approvals", "approve", id, "--arguments", '{"path":"b"}', "--by", "on-call"]),
  ).toMatchObject({ status: "approved", decided_by: "on-call" });
  expect(JSON.parse((await call()).stdout)).toEqual({ path: "b" });
  expect(await toolkeep(folder, ["approvals", "reject", id, "--reason", "late"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("is done"),
  });
});

test("an approval's outcome is shown as on the wire, and a long number loses no digit", async () => {
  const folder = folderWith({
    "toolkeep.yaml": "tools: [t.js]",
    "t.js": `import { tool, ToolError } from "toolkeep";
export default tool({ name: "t", description: "", input: { type: "object" }, risk: "high", run: ({ ref }) => new ToolError("RATE_LIMITED", ref) });`,
  });
  const { approval_id: id } = JSON.parse(
    (await toolkeep(folder, ["call", "t", '{"ref": 9100000000000000123}'])).stdout,
  );
  const gateway = await startGateway({ config: join(folder, "toolkeep.yaml") });
  await gateway.approvals.approve(id);
  await gateway.call("approval_status", { approval_id: id, wait_s: 15 });
  expect((await toolkeepJson(folder, ["approvals", "show", id])).outcome).toEqual({
    ok: false,
    error: { code: "RATE_LIMITED", error: "9100000000000000123", retry_after_s: 1, call_id: expect.any(String) },
  });
});

test.each([
  [["nonsense"], 2, "unknown command"],
  [["call", "x", "{not json"], 2, "It is not JSON"],
  [["tokens", "create", "ci"], 2, "give --tier"],
  [["tokens", "create", "ci", "--tier", "read", "--expires", "30"], 2, "with its unit"],
  [["tools", "list"], 1, "toolkeep init"],
])("%j exits with %i", async (args, exitCode, message) => {
  expect(await toolkeep(folderWith(), args)).toMatchObject({
    exitCode,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("output that cannot be written is a failure", async () => {
  const folder = project();
  const readOnly = openSync(join(folder, "tools.ts"), "r");
  const { status, stderr } = spawnSync(process.execPath, [cli, "calls", "export", "--format", "csv"], {
    cwd: folder,
    stdio: ["ignore", readOnly, "pipe"],
  });
  closeSync(readOnly);
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining("could not be written")]);
});

describe("serve", () => {
  test("takes the CLI's tokens, outlives what tools leave behind, and writes every row at SIGTERM", async () => {
    const folder = project();
    const server = await serveProject(folder);
    const { token } = await toolkeepJson(folder, [
      "tokens",
      "create",
      "ci",
      "--tier",
      "read",
      "--tools",
      "notes.{read,write},stray.*",
      "--expires",
      "30d",
    ]);
    const client = await connect(server.mcpUrl, { token });
    expect((await toolNames(client)).filter((name) => name.startsWith("notes"))).toEqual(["notes_read"]);
    for (const name of ["stray.rejection", "stray.throw", "notes.read"])
      expect((await callTool(client, name)).ok).toBe(true);
    server.kill("SIGTERM");
    expect(await server.ended()).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/left behind.*from a timer/s),
    });
    expect((await toolkeepJson(folder, ["calls", "list"])).map(({ caller }) => caller)).toEqual(["ci", "ci", "ci"]);
    await toolkeep(folder, ["tokens", "revoke", "ci"], { reject: true });
    const listed = await toolkeepJson(folder, ["tokens", "list"]);
    expect(listed).toMatchObject([
      { name: "ci", tools: ["notes.{read,write}", "stray.*"], status: "revoked", last_used_at: expect.any(String) },
    ]);
    expect(JSON.stringify(listed)).not.toContain(token);
  });

  test("says so when its port is in use", async () => {
    const { server } = await serveHttp(() => {});
    const ended = await toolkeep(project(), ["serve", "--port", String(server.address().port)]);
    expect(ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("in use") });
  });
});

test("people invite prints a link, and says when its person has no role", async () => {
  const folder = folderWith({
    "toolkeep.yaml": "store: { url: toolkeep.db }\nroles: { staff: { members: [eve@example.com] } }",
  });
  const { url, expires_at } = await toolkeepJson(folder, ["people", "invite", "eve@example.com"]);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:7337\/auth\/invitation#[\w-]{43}$/);
  expect(Date.parse(expires_at)).toBeGreaterThan(Date.now());
  expect((await toolkeep(folder, ["people", "invite", "kim@example.com"])).stderr).toContain("No role has kim@");
  expect(await toolkeep(folder, ["people", "invite", "kim"])).toMatchObject({ exitCode: 1, stdout: "" });
});

test.each([
  ["", ["gitea_org_*", "gitea.org_*"], ["gitea", "gitea.*"], ["gitae.a", "gitea.a"], ["run_shell", undefined]],
  ["tools: [tools.ts]", ["gitea_org_*", "gitea.org_*"], ["gitea", "gitea.*"]],
])("tokens create warns of entries that can match nothing, and starts nothing (%s)", async (modules, ...expected) => {
  const yaml = `builtins: [calculate]\nmcp_servers: [{ name: gitea, command: touch, args: [started] }]\n${modules}`;
  const folder = folderWith({ "toolkeep.yaml": yaml, "tools.ts": 'throw new Error("It was run.");' });
  const list = "gitea.any,*_get,calc*,gitea_org_*,gitea,gitae.a,run_shell";
  const { stdout, stderr } = await toolkeep(folder, ["tokens", "create", "ci", "--tier", "read", "--tools", list]);
  const warnings = [...stderr.matchAll(/"(.*)" in the allow-list .*?(?:mean "(.*)"\?|\.)$/gm)];
  expect(warnings.map((match) => match.slice(1))).toEqual(expected);
  expect([stdout, existsSync(join(folder, "started"))]).toEqual([expect.stringMatching(/^tk_\S+$/), false]);
});

describe("connect", () => {
  test("refuses an empty token, as an unset shell variable gives", async () => {
    const { stdout, stderr } = await toolkeep(project(), ["connect", "codex", "--token", ""]);
    expect([stdout, stderr]).toEqual(["", expect.stringContaining("--token is empty")]);
  });

  test("quotes any path in TOML", () => {
    const program = { command: "C:\\Program Files\\node.exe", args: [`it's "é" #1\n\x7f`] };
    expect(parseToml(clientConfig("codex", "a.b", program).text).mcp_servers["a-b"]).toMatchObject(program);
  });

  test("prints a command that works from another folder, as a caller of its own", async () => {
    const { mcpServers } = JSON.parse((await toolkeep(project(), ["connect", "claude-desktop"])).stdout);
    expect(mcpServers.notes.command).toBe(process.execPath);
    const client = await connectStdio(mcpServers.notes.args, { cwd: folderWith(), era: "1.x" });
    expect((await callTool(client, "notes_read")).value.caller).toBe("claude-desktop");
  });

  test.each([
    ["{}", true],
    ["{ oauth_server: true }", false],
    ["{ oauth: { issuer: https://id.example.com } }", false],
    ["{ sign_in: { issuer: https://id.example.com, client_id: a, client_secret: a-secret } }", false],
  ])("with auth %s, that --http prints a bearer header is %s", async (auth, hasHeader) => {
    const { stdout } = await toolkeep(folderWith({ "toolkeep.yaml": `auth: ${auth}` }), [
      "connect",
      "cursor",
      "--http",
    ]);
    expect(Object.values(JSON.parse(stdout).mcpServers).map((server) => "headers" in server)).toEqual([hasHeader]);
  });

  const [url, headers] = ["http://127.0.0.1:7337/mcp", { Authorization: "Bearer t" }];
  test.each([
    ["claude-code", { mcpServers: { a: { type: "http", url, headers } } }],
    ["cursor", { mcpServers: { a: { url, headers } } }],
    ["vscode", { servers: { a: { type: "http", url, headers } } }],
    ["gemini", { mcpServers: { a: { httpUrl: url, headers } } }],
    ["opencode", { mcp: { a: { type: "remote", url, headers, oauth: false, timeout: 60_000 } } }],
  ])("gives %s its own shape", (client, shape) => {
    expect(JSON.parse(clientConfig(client, "a", { url, token: "t" }).text)).toEqual(shape);
  });

  test("gives Codex TOML", () => {
    expect(clientConfig("codex", "my tools", { command: "C:\\node.exe", args: ["mcp", "serve"] }).text).toBe(
      '[mcp_servers.my-tools]\ncommand = "C:\\\\node.exe"\nargs = ["mcp","serve"]\nrequired = true\nstartup_timeout_sec = 60',
    );
    expect(clientConfig("codex", "a", { url, token: "t" }).text).toContain(
      'http_headers = { Authorization = "Bearer t" }',
    );
  });
});
