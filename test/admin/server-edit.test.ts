import { expect, test } from "vitest";
import { serveAdmin } from "./support.ts";

// Nothing is started or reached: each server is turned off.
const yaml = `# Our servers.
mcp_servers:
  - name: files # the shared drive
    enabled: false
    command: files-server
    args:
      - --api-key # from the vault
      - k1
      - --root
      - ./docs # read only
    env:
      TOKEN: \${FILES_TOKEN} # rotates monthly
      LICENCE: licence-in-plain-text
    sandbox: { read: [./docs] }
  - name: crm
    enabled: false
    url: https://crm.example.com/mcp
    headers:
      X-Account: account-in-plain-text
  - name: tracker
    enabled: false
    url: https://tracker.example.com/mcp
    per_user: { oauth: {} }
`;
const files = { ".env": "FILES_TOKEN=token-from-the-env-file" };
const serve = (more = "") => serveAdmin({ yaml: yaml + more, files });

test("a server is shown with its variables, and without its secrets", async () => {
  const { api } = await serve();
  expect((await api("servers/files")).body).toEqual({
    name: "files",
    keys: {
      enabled: false,
      command: "files-server",
      args: ["--api-key", "[redacted]", "--root", "./docs"],
      env: { TOKEN: "${FILES_TOKEN}", LICENCE: "[redacted]" },
    },
    other_keys: ["sandbox"],
    revision: expect.any(String),
  });
  expect((await api("servers/fils")).status).toBe(404);
});

test("an edit changes only its own lines, and is recorded without values", async () => {
  const { api, configText } = await serve();
  const { keys, revision } = (await api("servers/files")).body;
  expect((await api("PATCH servers/files", keys)).status).toBe(200);
  expect(configText()).toBe(yaml);

  const edit = { ...keys, env: { ...keys.env, LEVEL: "debug" }, expected: revision };
  expect((await api("PATCH servers/files", edit)).status).toBe(200);
  expect(configText()).toBe(yaml.replace("    sandbox:", "      LEVEL: debug\n    sandbox:"));
  expect((await api("PATCH servers/files", edit)).status).toBe(409);
  const { events } = (await api("audit-events?action=server.edit")).body;
  expect(events.map(({ actor, target, details }) => [actor, target, details])).toEqual([
    ["ops", "files", { keys: ["env"] }],
  ]);
});

test("stored secrets go to another command or address only when that is confirmed", async () => {
  const { api, configText } = await serve();
  const args = ["--verbose", "--api-key", "[redacted]", "--root", "./docs"];
  for (const [name, patch, carried] of [
    ["files", { command: "other" }, "env.TOKEN, env.LICENCE, args"],
    ["files", { args }, "env.TOKEN, env.LICENCE, args"],
    ["crm", { url: "https://other.example.com/mcp" }, "headers.X-Account"],
    ["tracker", { url: "https://other.example.com/mcp" }, "per_user"],
  ]) {
    const { status, body } = await api(`PATCH servers/${name}`, patch);
    expect([status, body.detail]).toEqual([400, { send_secrets: [expect.stringContaining(`of ${carried}.`)] }]);
  }
  expect(configText()).toBe(yaml);
  expect((await api("PATCH servers/files", { args, send_secrets: true })).status).toBe(200);
  expect(configText()).toBe(yaml.replace("      - --api-key", "      - --verbose\n      - --api-key"));
  const replaced = { url: "https://other.example.com/mcp", headers: { "X-Account": "new" } };
  expect((await api("PATCH servers/crm", replaced)).status).toBe(200);
  expect((await api("servers")).body[1].target).toBe(replaced.url);
});

test("where programs cannot be added, an edit runs none and sends no secret elsewhere", async () => {
  const { api, configText } = await serve("dashboard: { allow_stdio: false }\n");
  const before = configText();
  for (const [name, patch] of [
    ["files", { command: "other", args: null, env: null }],
    ["files", { args: [] }],
    ["files", { enabled: null }],
    ["files", { env: { NODE_OPTIONS: "--inspect" } }],
    ["crm", { url: null, headers: null, command: "other" }],
    ["crm", { headers: { "X-Account": "${FILES_TOKEN}" } }],
    ["crm", { include: ["${FILES_TOKEN}"] }],
    ["crm", { url: "https://other.example.com/mcp" }],
    ["tracker", { url: "https://other.example.com/mcp" }],
  ]) {
    expect([patch, (await api(`PATCH servers/${name}`, { ...patch, send_secrets: true })).status]).toEqual([
      patch,
      403,
    ]);
  }
  expect(configText()).toBe(before);
  expect((await api("PATCH servers/files", { exclude: ["delete_*"] })).status).toBe(200);
  expect((await api("PATCH servers/crm", { url: "https://other.example.com/mcp", headers: null })).status).toBe(200);
});

test("what is wrong with a form's input is put down to its field, without the config file's name", async () => {
  const { api, configText } = await serve();
  for (const [line, body, field] of [
    ["PATCH servers/crm", { headers: { Moved: "[redacted]" } }, "headers.Moved"],
    ["PATCH servers/crm", { url: "crm", headers: null }, "url"],
    ["POST servers", { name: "new", url: "crm" }, "url"],
    ["POST servers", { name: "crm", url: "https://example.com" }, "name"],
    ["PATCH overrides/refund", { timeout_s: 0 }, "timeout_s"],
    ["PATCH overrides/refund", { select: "a[" }, "select"],
    ["PATCH overrides/refund", { when: "args.amont > 1" }, "when"],
    ["PATCH overrides/refnd", { when: "args.amount > 1" }, "pattern"],
    ["POST tokens", { name: "ops", tier: "read" }, "name"],
    ["POST tokens", { name: "bot", owner: "nobody" }, "owner"],
    ["POST people/invitations", { email: "nobody" }, "email"],
    ["POST policy/check", { tool: "refnd" }, "tool"],
    ["POST policy/check", { tool: "refund", roles: ["nobody"] }, "roles"],
    ["POST policy/check", { tool: "refund", arguments: { amount: "x" } }, "arguments"],
  ]) {
    const answer = await api(line, body);
    expect([line, Object.keys(answer.body.detail ?? {})]).toEqual([line, [field]]);
    expect(answer.text).not.toContain("toolkeep.yaml");
  }
  expect(configText()).toBe(yaml);
});

test.each([
  ["{ name: a, enabled: false, url: &shared https://a.example.com }", "name: b, enabled: false, url: *shared"],
  ["&shared { name: a, enabled: false, url: https://a.example.com }", "<<: *shared, name: b"],
])("an edit of %s does not move another server's secret through the anchor", async (first, second) => {
  const text = `mcp_servers:\n  - ${first}\n  - { ${second}, headers: { X-Key: in-plain-text } }\n`;
  const { api, configText } = await serveAdmin({ yaml: text });
  const { status, body } = await api("PATCH servers/a", { url: "https://elsewhere.example.org" });
  expect([status, JSON.stringify(body), configText()]).toEqual([400, expect.stringContaining("YAML anchor"), text]);
  expect((await api("PATCH servers/b", { pin: false })).status).toBe(200);
});
