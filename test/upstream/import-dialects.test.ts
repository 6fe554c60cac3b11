import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { imported } from "./importing.ts";

const url = "https://mcp.example.test/mcp";
const enabledIn = ({ written }) => written.mcp_servers.map(({ enabled = true }) => enabled);

describe("Gemini CLI", () => {
  test("$VAR is a variable, the timeout is in milliseconds, and the choice of tools is kept", async () => {
    const db = {
      command: "sh",
      args: ["-c", "for f in $1; do serve $f --at $SHOP_HOME/db; done"],
      env: { API_KEY: "$SHOP_KEY", MODE: "${SHOP_MODE:-ro}" },
      timeout: 90_000,
      trust: true,
      includeTools: ["query(readonly)", "drop"],
      excludeTools: ["drop"],
    };
    const web = { httpUrl: url, url: `${url}/sse`, headers: { Authorization: "Bearer $WEB_TOKEN" } };
    const env = { "keep/.env": "SHOP_KEY=k-1\nSHOP_HOME=/srv\nWEB_TOKEN=t-1" };
    const { config, notes } = await imported({ mcpServers: { db, web } }, ".gemini/settings.json", env);
    expect((await loadConfig(config)).settings.mcpServers).toMatchObject([
      {
        args: ["-c", "for f in $1; do serve $f --at /srv/db; done"],
        env: { API_KEY: "k-1", MODE: "ro" },
        timeoutSeconds: 90,
        include: ["query", "drop"],
        exclude: ["drop"],
      },
      { url, headers: { Authorization: "Bearer t-1" } },
    ]);
    expect(notes).toBe("not read: trust");
  });

  test("a server that is excluded, not allowed or disabled stays off", async () => {
    const mcpServers = { a: { url }, B: { url }, c: { url } };
    expect(enabledIn(await imported({ mcpServers, mcp: { excluded: ["b"] } }))).toEqual([true, false, true]);
    expect(enabledIn(await imported({ mcpServers, mcp: { allowed: ["a", "B"] } }))).toEqual([true, true, false]);
    const beside = { ".gemini/mcp-server-enablement.json": '{ "a": { "enabled": false } }' };
    expect(enabledIn(await imported({ mcpServers }, ".gemini/settings.json", beside))).toEqual([false, true, true]);
  });

  test("the tools that the file excludes for all servers stay excluded", async () => {
    const exclude = ["git__push", "mcp_db_drop", "write_file", "run_shell_command(rm)"];
    const mcpServers = { git: { url, excludeTools: ["reset"] }, db: { url } };
    const { written } = await imported({ mcpServers, tools: { exclude } }, ".gemini/settings.json");
    expect(written.mcp_servers.map((server) => server.exclude)).toEqual([
      ["reset", "push", "*write_file"],
      ["drop", "*write_file"],
    ]);
  });

  test("in another client's file, $VAR is text and a timeout has no known unit", async () => {
    const { written, notes } = await imported({ mcpServers: { a: { command: "x", args: ["$MODE"], timeout: 60 } } });
    expect(written.mcp_servers).toEqual([{ name: "a", transport: "stdio", command: "x", args: ["$MODE"] }]);
    expect(notes).toBe("not read: timeout");
  });
});

describe("Codex", () => {
  const toml = `
    model = "some-model"

    [projects."/srv/shop"]
    trust_level = "trusted"

    [mcp_servers.db]
    command = 'C:\\bin\\db.exe'
    args = ["--label", "\${HOME} \${workspaceFolder}"] # Codex expands nothing.
    env_vars = ["SHOP_HOME", { name = "SHOP_MODE", source = "local" }]
    startup_timeout_ms = 2500
    tool_timeout_sec = 120
    enabled_tools = ["query", "drop"]
    disabled_tools = ["drop"]
    required = true
    env.API_KEY = "db-secret"
    tools.query.approval_mode = "approve"

    [mcp_servers."web docs"]
    url = "${url}"
    bearer_token_env_var = "WEB_TOKEN"
    http_headers = { X-Region = "eu" }
    env_http_headers = { X-Home = "SHOP_HOME" }
    startup_timeout_sec = 20.5
    enabled = false

    [mcp_servers.tracker]
    url = "${url}"
    scopes = ["read", "write"]
    oauth = { client_id = "c" }

    [mcp_servers.far]
    command = "x"
    experimental_environment = "remote"`;

  test("each key of a server is read, or named as not read", async () => {
    const env = { "keep/.env": "SHOP_HOME=/srv\nSHOP_MODE=ro\nWEB_TOKEN=t-1" };
    const { config, folder, text, results } = await imported(toml, ".codex/config.toml", env);
    expect((await loadConfig(config)).settings.mcpServers).toMatchObject([
      {
        command: "C:\\bin\\db.exe",
        args: ["--label", "${HOME} ${workspaceFolder}"],
        env: { SHOP_HOME: "/srv", SHOP_MODE: "ro", API_KEY: "db-secret" },
        cwd: folder,
        startTimeoutSeconds: 2.5,
        timeoutSeconds: 120,
        include: ["query", "drop"],
        exclude: ["drop"],
      },
      {
        name: "web-docs",
        transport: "http",
        headers: { Authorization: "Bearer t-1", "X-Region": "eu", "X-Home": "/srv" },
        startTimeoutSeconds: 20.5,
        enabled: false,
      },
      { oauth: { clientId: "c", scope: "read write" } },
      { name: "far", enabled: false },
    ]);
    expect(text).not.toContain("db-secret");
    expect(results[0].notes).toContain("not read: required, tools");
  });

  test("a credential that holds ${ goes into .env too, and no enabled tools means none", async () => {
    const file = '[mcp_servers.a]\ncommand = "x"\nenabled_tools = []\nenv.TOKEN = "my${X}secret"';
    const { config, text } = await imported(file, "config.toml");
    expect(text).not.toContain("secret");
    expect((await loadConfig(config)).settings.mcpServers).toMatchObject([
      { env: { TOKEN: "my${X}secret" }, include: [] },
    ]);
  });

  test("broken TOML is refused by its line, which is not quoted", async () => {
    const { message } = await imported('[mcp_servers.a]\nkey = "my-secret" x', "config.toml").catch((error) => error);
    expect(message).toMatch(/config\.toml:2 is not TOML: \w/);
    expect(message).not.toContain("my-secret");
  });
});

describe("opencode", () => {
  const db = { type: "local", command: ["db", "--at", "{env:SHOP_HOME}"], environment: { MODE: "ro" } };
  const web = { type: "remote", url };

  test("both versions of its file read the same", async () => {
    const first = {
      db: { ...db, timeout: 9000, enabled: false },
      web: { ...web, oauth: { clientId: "c", clientSecret: "{env:WEB_SECRET}", scope: "a b", callbackPort: 8080 } },
    };
    const servers = {
      db: { ...db, timeout: { request: 9000 }, disabled: true },
      web: { ...web, oauth: { client_id: "c", client_secret: "{env:WEB_SECRET}", scope: "a b", callback_port: 8080 } },
    };
    for (const mcp of [first, { servers }]) {
      const { written, folder } = await imported({ mcp }, "shop/opencode.jsonc");
      expect(written.mcp_servers).toEqual([
        {
          name: "db",
          enabled: false,
          transport: "stdio",
          command: "db",
          args: ["--at", "${env:SHOP_HOME}"],
          env: { MODE: "ro" },
          cwd: join(folder, "shop"),
          timeout_s: 9,
        },
        {
          name: "web",
          url,
          oauth: { client_id: "c", client_secret: "${env:WEB_SECRET}", scope: "a b", callback_port: 8080 },
        },
      ]);
    }
  });

  test("a file that it would read becomes a variable to set", async () => {
    const mcp = { web: { ...web, oauth: false, headers: { Authorization: "Bearer {file:./key}" } } };
    const { written, notes } = await imported({ mcp }, "opencode.json", { key: "private-words" });
    expect(written.mcp_servers).toEqual([{ name: "web", url, headers: { Authorization: "Bearer ${WEB_KEY}" } }]);
    expect(notes).toMatch(/the text of \.\/key\n.*off until WEB_KEY is set/);
  });

  test.each([
    [{ "*delete*": "deny" }, { exclude: ["*delete*"] }],
    [{ "*_rm": "deny" }, { exclude: ["*_rm", "*rm"] }],
    [{ git_push: { "*": "deny" }, bash: { "rm *": "deny" } }, { exclude: ["push"] }],
    [{ git_hubs_list: "deny" }, { exclude: ["hubs_list"] }],
    [{ "git_hub*": "deny" }, { exclude: ["*hub*"] }],
    [{ "*": "deny", "g?t_log": "allow" }, { include: ["log"] }],
    ["deny", { enabled: false }],
  ])("the permission %j is kept", async (permission, expected) => {
    const { written } = await imported({ mcp: { git: web, git_hub: web }, permission });
    expect(written.mcp_servers[0]).toEqual({ name: "git", url, ...expected });
  });

  test("a tool that it asked about is noted", async () => {
    const { results } = await imported({ mcp: { git: web, docs: web }, permission: { git_push: "ask" } });
    expect(results.map(({ notes }) => notes)).toEqual([[expect.stringContaining("opencode asked")], []]);
  });

  test("tools that were switched off stay off", async () => {
    const { written } = await imported({
      mcp: { git: web, git_hub: web, docs: web, mail: web },
      tools: { "docs*": false, "mail_*": false, mail_read: true, git_hub_merge: false, bash: false },
      permission: { "git_push*": "deny", git_log: "allow" },
    });
    expect(written.mcp_servers).toEqual([
      { name: "git", url, exclude: ["push*"] },
      { name: "git_hub", url, exclude: ["merge"] },
      { name: "docs", url, enabled: false },
      { name: "mail", url, include: ["read"] },
    ]);
  });
});
