import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { clientConfig } from "../../src/ops/clients.ts";
import { importClientFile } from "../../src/ops/import/import.ts";
import { folderWith } from "../support/gateway.ts";
import { imported } from "./importing.ts";

const files = { name: "files", transport: "stdio", command: "npx", args: ["-y", "server", "C:\\My Files"] };
const url = "https://mcp.example.test/mcp";

test("Claude Desktop's file reads the same with a BOM, CRLF, comments and trailing commas", async () => {
  const clean = { globalShortcut: "", mcpServers: { files: { command: files.command, args: files.args, env: {} } } };
  const messy = `\uFEFF// mine\r\n${JSON.stringify(clean, null, 2)
    .replace(/\n( *[}\]])/g, ", /* c */\n$1")
    .replaceAll("\n", "\r\n")}`;
  const [a, b] = [await imported(clean), await imported(messy)];
  expect(a.written).toEqual({ mcp_servers: [files] });
  expect(b.text).toBe(a.text);
});

test("each spelling of a remote server is read, and no foreign key lifts an approval", async () => {
  const { written, notes } = await imported({
    mcpServers: {
      a: { url },
      b: {
        type: "streamableHttp",
        url,
        alwaysAllow: ["delete"],
        autoApprove: ["*"],
        trust: true,
        trust_annotations: true,
      },
      c: { type: "streamable-http", url, disabled: true, disabledTools: ["drop"] },
      d: { type: "sse", serverUrl: url },
    },
  });
  expect(written).toEqual({
    mcp_servers: [
      { name: "a", url },
      { name: "b", transport: "http", url },
      { name: "c", enabled: false, transport: "http", url, exclude: ["drop"] },
      { name: "d", transport: "sse", url },
    ],
  });
  expect(notes).toBe("not read: alwaysAllow, autoApprove, trust, trust_annotations");
});

test("Claude Code's files keep their variables, projects and OAuth clients", async () => {
  const api = {
    type: "http",
    url: "${API:-https://example.test}/mcp",
    oauth: { clientId: "c", callbackPort: 8080, scopes: "a b" },
  };
  const { written } = await imported({
    mcpServers: { api },
    projects: { "/srv/shop": { mcpServers: { db: { command: "./db" } } }, "/srv/none": {} },
  });
  expect(written.mcp_servers).toEqual([
    { name: "api", url: api.url, oauth: { client_id: "c", scope: "a b", callback_port: 8080 } },
    { name: "db", transport: "stdio", command: "./db", cwd: "/srv/shop" },
  ]);
});

test("a server that is switched off for its project stays off, and an OAuth client is told its redirect URI", async () => {
  const mcpServers = { db: { command: "./db" }, api: { url, oauth: { clientId: "c", callbackPort: 8080 } } };
  const { written, notes } = await imported({ projects: { "/srv/shop": { mcpServers, disabledMcpServers: ["db"] } } });
  expect(written.mcp_servers.map(({ enabled }) => enabled)).toEqual([false, undefined]);
  expect(notes).toContain("http://127.0.0.1:8080/callback");
});

test("spaces around a command are dropped, and a variable that no shell can set is renamed", async () => {
  const env = { A: "${env:shop-key}", B: "${env:SHOP_MODE:-a-b}" };
  const { written, notes } = await imported({ mcpServers: { shop: { command: " node ", env } } });
  expect(written.mcp_servers[0]).toMatchObject({ command: "node", env: { A: "${SHOP_KEY}", B: env.B } });
  expect(notes).toContain("off until SHOP_KEY is set");
});

test("VS Code's paths are filled in, its prompts become variables, and a sandboxed server stays off", async () => {
  const { written, folder, notes } = await imported(
    {
      inputs: [{ id: "api-key", type: "promptString", password: true }],
      servers: {
        "io.github.acme/My Notes": {
          type: "stdio",
          command: "node",
          args: ["${workspaceFolder}${/}main.js"],
          env: { API_KEY: "${input:api-key}", PORT: 3000, GONE: null, HOME: "${env:HOME}" },
        },
        boxed: { type: "stdio", command: "x", cwd: "sub", sandboxEnabled: true },
      },
    },
    ".vscode/mcp.json",
  );
  expect(written.mcp_servers).toMatchObject([
    { name: "My-Notes", args: [join(folder, "main.js")], cwd: folder },
    { name: "boxed", enabled: false, cwd: join(folder, "sub") },
  ]);
  expect(written.mcp_servers[0].env).toEqual({ API_KEY: "${API_KEY}", PORT: "3000", HOME: "${env:HOME}" });
  expect(notes).toContain("off until API_KEY is set");
  expect((await imported({ mcp: { servers: { a: { url } } } })).written.mcp_servers).toEqual([{ name: "a", url }]);
});

test("an envFile's variables reach the server by way of .env, under those of env", async () => {
  const servers = {
    a: { command: "x", env: { MODE: "rw" }, envFile: "${workspaceFolder}/a.env" },
    b: { command: "x", envFile: "keep/.env" },
    c: { command: "x", envFile: "gone.env" },
  };
  const files = { "a.env": "MODE=ro\nDSN=private-words", "keep/.env": "SHOP=one" };
  const { text, config, results } = await imported({ servers }, ".vscode/mcp.json", files);
  expect(text).not.toContain("private-words");
  expect(text).toContain("${SHOP}");
  const { mcpServers } = (await loadConfig(config)).settings;
  expect(mcpServers.map(({ env }) => env)).toEqual([{ MODE: "rw", DSN: "private-words" }, { SHOP: "one" }]);
  expect(results[2]).toMatchObject({ status: "skipped", notes: [expect.stringContaining("gone.env cannot be read")] });
});

test("credentials go into .env, and reach the server as they were", async () => {
  const mcpServers = {
    git: {
      command: "x",
      args: ["--api-key", "k'1 #", "postgres://me:db-pass@db/shop"],
      env: { TOKEN: "git-secret", MODE: "ro" },
    },
    web: { url: `${url}?api_key=url-secret&v=1`, headers: { Authorization: "Bearer web-secret" } },
    cursor: { url, auth: { CLIENT_ID: "id", CLIENT_SECRET: "client-secret", scopes: ["a", "b"] } },
  };
  const { text, config, folder } = await imported({ mcpServers }, "client.json", { "keep/.env": "GIT_TOKEN=taken" });
  expect(text).not.toMatch(/-secret|db-pass|k'1/);
  expect((await loadConfig(config)).settings.mcpServers).toMatchObject([
    mcpServers.git,
    mcpServers.web,
    { oauth: { clientId: "id", clientSecret: "client-secret", scope: "a b" } },
  ]);
  expect(readFileSync(join(folder, "keep/.env"), "utf8")).toMatch(/^GIT_TOKEN=taken\nGIT_TOKEN_2='git-secret'\n/);
  expect(statSync(join((await imported({ mcpServers })).folder, "keep/.env")).mode & 0o777).toBe(0o600);
});

test("an entry that cannot be ours is skipped with the reason, and importing again changes nothing", async () => {
  const mcpServers = {
    socket: { type: "ws", url: "ws://localhost" },
    pipe: { url: "unix:///tmp/server.sock" },
    empty: {},
    odd: { command: "x", args: "-y" },
    asks: { command: "${command:pickOne}" },
    good: { url },
  };
  const { results, config, folder, text } = await imported({ mcpServers });
  expect(results.map(({ status, notes }) => `${status} ${notes}`)).toEqual([
    'skipped its transport "ws" is none of stdio, http and sse',
    "skipped url: must be an http or https URL",
    "skipped it has no url",
    "skipped args: must be a list",
    "skipped only its editor can fill in ${command:pickOne}",
    "imported ",
  ]);
  expect((await importClientFile(config, join(folder, "client.json"))).at(-1).status).toBe("skipped");
  expect(readFileSync(config, "utf8")).toBe(text);
});

test.each([
  ["cursor", "mcp.json"],
  ["codex", "config.toml"],
  ["opencode", "opencode.json"],
])("the entry with which %s starts this very gateway is skipped", async (client, file) => {
  const folder = folderWith({ "toolkeep.yaml": "" });
  const config = join(folder, "toolkeep.yaml");
  const { text } = clientConfig(client, "acme", { command: "toolkeep", args: ["mcp", "serve", "--config", config] });
  const results = await importClientFile(config, join(folderWith({ [file]: text }), file));
  expect(results).toEqual([{ name: "acme", status: "skipped", notes: ["it is this gateway itself"] }]);
  expect(readFileSync(config, "utf8")).toBe("");
});

test("this gateway is also known by its default config and by its address, and another is imported", async () => {
  const mcpServers = {
    bare: { command: "npx", args: ["toolkeep", "mcp", "serve"] },
    joined: { command: "toolkeep", args: ["mcp", "serve", "--config=toolkeep.yaml"] },
    http: { url: "http://localhost:7337/mcp", headers: { Authorization: "Bearer tk_own" } },
    other: { command: "toolkeep", args: ["mcp", "serve", "--config", "other.yaml"] },
    claude: { command: "claude", args: ["mcp", "serve"] },
  };
  const { written, folder } = await imported({ mcpServers }, "keep/.mcp.json");
  expect(written.mcp_servers.map(({ name }) => name)).toEqual(["other", "claude"]);
  expect(existsSync(join(folder, "keep/.env"))).toBe(false);
});

test("a server that is skipped leaves none of its credentials in .env", async () => {
  const mcpServers = { a: { command: "x", env: { TOKEN: "first-secret", API_KEY: "with\0nul" } } };
  const { results, folder } = await imported({ mcpServers });
  expect([results[0].status, existsSync(join(folder, "keep/.env"))]).toEqual(["skipped", false]);
});

test.each([
  ['{\n  "mcpServers": {\n    "a": { "command" "x" }', "client.json:3 is not JSON: colon expected."],
  ['{ "theme": "dark" }', "names no MCP server"],
  ['{ "name": "shop", "bugs": { "url": "https://example.test" } }', "names no MCP server"],
  ["", "names no MCP server"],
])("the file %j is refused", async (content, error) => {
  await expect(imported(content)).rejects.toThrow(error);
});

test("a bare map of servers is imported, whatever they are called", async () => {
  const { written } = await imported({
    notes: { command: "notes-server" },
    servers: { url: "https://example.test/mcp" },
  });
  expect(written.mcp_servers).toEqual([
    { name: "notes", transport: "stdio", command: "notes-server" },
    { name: "servers", url: "https://example.test/mcp" },
  ]);
});
