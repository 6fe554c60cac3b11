import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { bindingOf, recipientOfServer } from "../../src/credentials/accounts/binding.ts";
import { folderWith } from "../support/gateway.ts";

const load = (yaml: string) => loadConfig(join(folderWith({ "toolkeep.yaml": yaml }), "toolkeep.yaml"));
const api = (rest: string) => `apis: [{ name: a, spec: ./a.json, ${rest} }]`;
const server = (rest: string) => `mcp_servers: [{ name: s, ${rest} }]`;
const fields = "per_user: { fields: { token: { label: Token } } }";
const oauth = "per_user: { oauth: { authorize_url: 'https://a.test/a', token_url: 'https://a.test/t', client_id: c } }";

test.each([
  [api("per_user: {}"), "must have one of oauth, fields and token_exchange"],
  [api("per_user: { oauth: {} }"), "per_user.oauth.authorize_url: is required"],
  [api("per_user: { token_exchange: { audience: a } }"), "needs auth.sign_in"],
  [api("per_user: { fields: { key: {} } }"), "is not used: put ${user.key} in the source's headers"],
  [api(`${fields}, headers: { X-Key: "\${user.tokn}" }`), 'no value "tokn"; did you mean "token"?'],
  [api('headers: { X-Key: "${user.token}" }'), "add per_user"],
  [api(`${oauth}, query: { access_token: shared }`), "query.access_token: is a shared credential"],
  [api(`${oauth}, headers: { Cookie: a=b }`), "headers.Cookie: is a shared credential"],
  [api(`${fields}, headers: { X-Key: "\${user.token}", Authorization: Bearer x }`), "is a shared credential"],
  [api(`${fields}, query: { key: "\${user.token}" }, basic: { username: a }`), "basic: is a shared credential"],
  [api(`${oauth}, forward_headers: { X-Mine: Authorization }`), "must not pass on Authorization"],
  [server(`url: 'https://s.test', ${oauth}, headers: { Authorization: Bearer x }`), "is a shared credential"],
  [server("url: 'https://s.test', per_user: { oauth: {} }, oauth: { client_id: c }"), "is one login for everyone"],
  [server(`command: x, ${fields}`), "is not used: put ${user.token} in the source's env"],
  [server(`command: x, ${fields}, args: ["\${user.token}"]`), "others can read it"],
])("%s is refused", async (yaml, message) => {
  await expect(load(yaml)).rejects.toThrow(message);
});

test.each([
  api(fields),
  api(`${oauth}, headers: { Authorization: Bearer loads-the-document }`),
  api("per_user: { fields: { token: {} }, app_keys: [key] }, query: { key: app, token: '${user.token}' }"),
  server("command: x, per_user: {}, env: { FILE: 'notes-${user.id}.json' }"),
  server("url: 'https://s.test', per_user: { oauth: {} }"),
])("%s loads, and no reference is taken for a secret", async (yaml) => {
  expect((await load(yaml)).secrets.join()).not.toContain("user.");
});

test("a stdio server's accounts are bound to what it runs and where that connects, and to nothing else", () => {
  const perUser = { fields: { token: {} } };
  const env = { TOKEN: "${user.token}", API_KEY: "a.b", LOG_LEVEL: "info", BASE: "https://a.test", TENANT: "acme" };
  const binding = (changes, folder = "/app") =>
    bindingOf(
      recipientOfServer({ command: "x", args: ["a"], ...changes, env: { ...env, ...changes.env } }, folder),
      perUser,
    );
  expect(binding({ env: { API_KEY: "c.d", LOG_LEVEL: "debug" } }, "/elsewhere")).toBe(binding({}));
  const moved = [
    { command: "y" },
    { args: ["b"] },
    { cwd: "/app/b" },
    { env: { BASE: "https://b.test" } },
    { env: { TENANT: "b" } },
  ];
  expect(new Set([{}, ...moved].map((changes) => binding(changes))).size).toBe(6);
});
