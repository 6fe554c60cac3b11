import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Agent, fetch as undiciFetch } from "undici";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { newAuthority } from "../support/certificates.ts";
import { serveProject } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { startGiteaProvider } from "../support/gitea-provider.ts";
import { callTool, connect, eras } from "../support/mcp.ts";
import { oauthClient } from "../support/oauth.ts";
import { freePort } from "../support/ports.ts";
import { startPostgres } from "../support/postgres.ts";
import { press, see, useBrowser } from "./dashboard-browser.ts";
import { background, composeProject, shipped, shippedPath } from "./deploy-support.ts";

const { openPage } = useBrowser();
let gitea;
let postgres;
beforeAll(async () => {
  const hba = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256";
  [gitea, postgres] = await Promise.all([startGiteaProvider(), startPostgres({ "pg_hba.conf": hba })]);
});
afterAll(() => Promise.all([gitea?.stop(), postgres?.stop()]));

const tools = `import { appendFileSync } from "node:fs";
import { tool } from "toolkeep";
const define = (name, more) => tool({ name, description: name, ...more });
export const replica = define("shop.replica", { run: () => process.pid });
export const refund = define("shop.refund", {
  write: true,
  risk: "high",
  run: (_, { caller }) => appendFileSync("refunds", caller.email) ?? "refunded",
});`;

/** What `docker compose up` would start, as processes on loopback. Only addresses and paths are changed. */
async function composeUp(path: string) {
  const host = `127.0.0.1:${await freePort()}`;
  const url = `https://${host}${path}`;
  const { issuer, clientId, clientSecret } = await gitea.addApp(url);
  const sso = { SSO_ISSUER: issuer, SSO_CLIENT_ID: clientId, SSO_CLIENT_SECRET: clientSecret };
  const { services } = await composeProject({ PUBLIC_HOST: host, PUBLIC_PATH: path, ...sso });

  const script = ["-v", "ON_ERROR_STOP=1", "-f", shippedPath("compose/create-store.sql")];
  await execa("psql", [`${postgres.origin}/postgres`, ...script], { env: services.postgres.environment });

  const config = `${shipped("config/toolkeep.yaml")}tools: [tools.js]\nrate_limit: { calls: 10000, per_s: 60 }\n`;
  const folder = folderWith({ "toolkeep.yaml": config, "tools.js": tools });
  const replicas = await Promise.all(
    ["toolkeep-1", "toolkeep-2"].map(async (name) => {
      const { DATABASE_URL, ...env } = services[name].environment;
      env.DATABASE_URL = DATABASE_URL.replace("postgres:5432", new URL(postgres.origin).host);
      return serveProject(folder, { env });
    }),
  );

  const ca = await newAuthority(folder);
  const { certFile, keyFile } = await ca.issue("127.0.0.1");
  const routes = shipped("compose/routes.yaml")
    .replace(/http:\/\/toolkeep-(\d):7337/g, (_, number) => replicas[number - 1].url)
    .replace("/etc/traefik/certs/tls.crt", certFile)
    .replace("/etc/traefik/certs/tls.key", keyFile);
  const cwd = folderWith({ "routes.yaml": routes });
  const args = services.proxy.command.map((arg) => arg.replace(":8443", host).replace("/etc/traefik", cwd));
  const proxy = background("traefik", args, { cwd, env: services.proxy.environment });

  const dispatcher = new Agent({ connect: { ca: ca.cert } });
  onTestFinished(() => dispatcher.destroy());
  const fetch = (target, init?) => undiciFetch(target, { ...init, dispatcher }).then((it) => new Response(it.body, it));
  const isReady = expect.poll(async () => (await fetch(`${url}/readyz`)).text(), { timeout: 60_000 });
  await Promise.race([isReady.toBe("ok\n"), proxy]);
  return { url, folder, replicas, fetch };
}

/** A tab that may visit the provider, beside a page of the same profile that must ask only the gateway. */
async function newProfile(url: string) {
  const page = await openPage(`${url}/healthz`, { ignoreHTTPSErrors: true });
  return { page, tab: await page.context().newPage() };
}

test("two replicas behind HTTPS under a path: sign-in, the dashboard, an approval, a reload and a stop", async () => {
  await gitea.addUser("support", ["toolkeep-users"]);
  await gitea.addUser("ops", ["toolkeep-admins"]);
  // The dashboard has a page of this name too.
  const { url, folder, replicas, fetch } = await composeUp("/tools");
  const { origin } = new URL(url);

  for (const [path, fields] of [
    ["oauth-authorization-server/tools", { issuer: url, token_endpoint: `${url}/oauth/token` }],
    ["oauth-protected-resource/tools/mcp", { resource: `${url}/mcp`, authorization_servers: [url] }],
  ])
    expect(await (await fetch(`${origin}/.well-known/${path}`)).json()).toMatchObject(fields);
  for (const path of ["/mcp", "/api/status", "/toolshed"]) expect((await fetch(origin + path)).status).toBe(404);

  const sdk = await oauthClient(`${url}/mcp`, { fetch });
  const client = await sdk.signIn(async (authorizationUrl) => {
    const { tab } = await newProfile(url);
    await tab.goto(authorizationUrl);
    await gitea.logIn(tab, "support");
    await press(tab, "Allow");
    await see(tab, "You may close this window.");
  });
  const answerers = async (caller) => {
    const pids = new Set();
    for (let call = 0; call < 6; call++) pids.add((await callTool(caller, "shop_replica")).value);
    return pids;
  };
  const both = new Set(replicas.map(({ pid }) => pid));
  expect(await answerers(client)).toEqual(both);
  for (const era of eras)
    expect(await answerers(await connect(`${url}/mcp`, { era, fetch, token: sdk.saved.tokens.access_token }))).toEqual(
      both,
    );

  const { page, tab } = await newProfile(url);
  await tab.goto(`${url}/tools/shop.refund`);
  await tab.getByRole("link", { name: /Sign in/ }).click();
  await gitea.logIn(tab, "ops");
  await tab.getByRole("heading", { name: "shop.refund" }).waitFor();
  expect(tab.url()).toBe(`${url}/tools/shop.refund`);
  await tab.close();
  const ours = (await page.context().cookies()).filter(({ name }) => name.includes("toolkeep"));
  expect(ours).not.toEqual([]);
  for (const cookie of ours)
    expect(cookie).toMatchObject({ name: expect.stringMatching(/^__Host-/), secure: true, httpOnly: true });

  const failed = [];
  page.on("response", (response) => response.status() >= 400 && failed.push(response.url()));
  await page.addInitScript(`const Real = EventSource;
    window.heard = [];
    window.EventSource = class extends Real {
      constructor(url) { super(url); this.addEventListener("message", ({ data }) => heard.push(data)); }
    };`);
  await Promise.all([page.waitForResponse(`${url}/api/events`), page.goto(url)]);
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: "Approvals" }).click();
  const { error } = await callTool(client, "shop_refund");
  await expect.poll(() => page.evaluate("heard")).toContain("approvals");
  await press(page, "Approve");
  const collected = await callTool(client, "approval_status", { approval_id: error.approval_id, wait_s: 30 });
  expect(JSON.stringify(collected.value)).toContain("refunded");
  expect(readFileSync(join(folder, "refunds"), "utf8")).toBe("support@example.com");
  expect(failed).toEqual([]);

  appendFileSync(join(folder, "toolkeep.yaml"), "builtins: [calculate]\n");
  for (const { mcpUrl } of replicas) {
    const direct = await connect(mcpUrl, { token: sdk.saved.tokens.access_token });
    await expect.poll(() => callTool(direct, "calculate", { expression: "6 * 7" })).toMatchObject({ ok: true });
  }

  process.kill(replicas[0].pid, "SIGTERM");
  let exit;
  replicas[0].ended().then((ended) => {
    exit = ended;
  });
  const keepCalling = async () => {
    for (let call = 0; call < 3000 && !exit; call++)
      expect((await callTool(client, "shop_replica")).error).toBeUndefined();
  };
  await Promise.all([keepCalling(), keepCalling(), keepCalling()]);
  expect((await replicas[0].ended()).exitCode).toBe(0);
  // The access token is forgotten, so the other replica must also refresh it.
  sdk.saved.tokens.access_token = "expired";
  expect(await answerers(client)).toEqual(new Set([replicas[1].pid]));
  await page.goto(`${url}/approvals/${error.approval_id}`);
  await see(page, "refunded");
}, 240_000);
