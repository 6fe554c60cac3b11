import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { noteStart } from "../../src/lib/command-line.ts";
import { loginServer } from "../../src/ops/mcp-servers.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { freshSqlite } from "../support/stores.ts";
import { codeOf } from "../support/tools.ts";
import { machine, protectedServer } from "./authorization-server.ts";
import { gatewayOf, healthOf, settled } from "./support.ts";

/** The person: opens the page, and is sent back at once. */
const browse = (page) => fetch(page);

async function signedIn(changes = {}) {
  const server = Object.assign(await protectedServer(), changes);
  const options = { mcpServers: [{ name: "up", url: server.url }], store: await freshSqlite() };
  const gateway = await settled(await startGateway(options));
  await loginServer(coreOf(gateway), "up", browse);
  await expect.poll(() => healthOf(gateway).state).toBe("ready");
  return { server, options, gateway };
}

const fourCalls = async (gateway) => (await Promise.all([1, 2, 3, 4].map(() => gateway.call("up.whoami")))).map(codeOf);
const fourOk = ["ok", "ok", "ok", "ok"];

test("`mcp login` signs in a gateway that is already running, and the tokens are shown nowhere", async () => {
  const server = await protectedServer();
  const folder = folderWith({ "toolkeep.yaml": `mcp_servers:\n  - name: up\n    url: ${server.url}\n` });
  const gateway = await settled(await startGateway({ config: `${folder}/toolkeep.yaml` }));
  expect(healthOf(gateway)).toMatchObject({
    state: "failing",
    message: expect.stringContaining("toolkeep mcp login up"),
  });

  const login = toolkeep(folder, ["mcp", "login", "up"]);
  login.stdout.once("data", (page) => browse(String(page)));
  const { exitCode, stdout, stderr } = await login;
  expect([exitCode, stdout.split("\n").at(-1)]).toEqual([0, 'Signed in to "up".']);
  await expect.poll(() => gateway.call("up.whoami")).toEqual({ ok: true, value: "Bearer [redacted]" });

  const events = await coreOf(gateway).store.db.selectFrom("events").selectAll().execute();
  expect(events).toMatchObject([{ action: "server.login", target: "up", via: "cli", details: null }]);

  const rows = await coreOf(gateway).store.db.selectFrom("upstream_logins").selectAll().execute();
  expect([rows.length, server.issued.length]).toEqual([1, 2]);
  const shown = JSON.stringify([rows, atob(rows[0].sealed), stdout, stderr, gateway.logs]);
  for (const token of server.issued) expect(shown).not.toContain(token);
});

test("four calls just after the token is refused cause one refresh", async () => {
  const { server, gateway } = await signedIn();
  for (const refreshes of [1, 2]) {
    server.valid.clear();
    expect(await fourCalls(gateway)).toEqual(fourOk);
    expect(server.grants).toEqual(["authorization_code", ...Array(refreshes).fill("refresh_token")]);
  }
});

test("a token whose time is up is refreshed before it is sent", async () => {
  const { server, gateway } = await signedIn({ expiresIn: 1 });
  server.expiresIn = 3600;
  await sleep(1000);
  expect(await fourCalls(gateway)).toEqual(fourOk);
  expect(server.grants.at(-1)).toBe("refresh_token");
});

test("two gateways on one store refresh once between them", async () => {
  const { server, options, gateway } = await signedIn();
  const replica = await settled(await startGateway(options));
  server.valid.clear();
  expect(await Promise.all([gateway, replica].map(fourCalls))).toEqual([fourOk, fourOk]);
  expect(server.grants).toEqual(["authorization_code", "refresh_token"]);
});

test("an authorization server that is down costs no sign-in; a refused refresh asks for one", async () => {
  const { server, gateway } = await signedIn();
  server.valid.clear();
  server.isDown = true;
  const { error } = await gateway.call("up.whoami");
  expect([error.code, error.outcomeUnknown]).toEqual(["UPSTREAM_ERROR", undefined]);
  server.isDown = false;
  await expect.poll(async () => codeOf(await gateway.call("up.whoami"))).toBe("ok");

  server.valid.clear();
  server.refreshTokens.clear();
  server.grants.length = 0;
  for (const _ of [1, 2]) {
    const message = expect.stringContaining("toolkeep mcp login up");
    expect((await gateway.call("up.whoami")).error).toMatchObject({ code: "FORBIDDEN", message });
  }
  expect(server.grants).toEqual(["refresh_token"]);
  await loginServer(coreOf(gateway), "up", browse);
  await expect.poll(async () => codeOf(await gateway.call("up.whoami"))).toBe("ok");
});

test("a caller who is told of `mcp login` is not told where the config is", async () => {
  noteStart({ config: "/srv/gateway/toolkeep.yaml" });
  onTestFinished(() => noteStart({ config: undefined }));
  const { server, gateway } = await signedIn();
  server.valid.clear();
  server.refreshTokens.clear();
  expect((await gateway.call("up.whoami")).error.message).toContain("`toolkeep mcp login up --config FILE`");
});

test("tokens are not sent to another URL of the same name", async () => {
  const { server, options } = await signedIn();
  const moved = await settled(
    await startGateway({ ...options, mcpServers: [{ name: "up", url: `${server.url}?v=2` }] }),
  );
  expect(healthOf(moved).message).toContain("toolkeep mcp login up");
});

test("a return without our state is ignored, and a refusal is reported", async () => {
  const server = Object.assign(await protectedServer(), { refuses: true });
  const gateway = await gatewayOf({ name: "up", url: server.url });
  const login = loginServer(coreOf(gateway), "up", async (page) => {
    expect((await fetch(`${page.searchParams.get("redirect_uri")}?code=planted&state=guess`)).status).toBe(400);
    await browse(page);
  });
  await expect(login).rejects.toThrow("Cannot sign in to up: the authorization server answered access_denied.");
  expect(server.grants).toEqual([]);
});

test("a client that was registered beforehand is used as it is", async () => {
  const server = await protectedServer();
  const gateway = await gatewayOf({ name: "up", url: server.url, oauth: { clientId: "ours", scope: "read write" } });
  await loginServer(coreOf(gateway), "up", (page) => {
    expect(page.searchParams.get("scope")).toBe("read write");
    server.clients.set("ours", { redirect_uris: [page.searchParams.get("redirect_uri")] });
    return browse(page);
  });
  await expect.poll(async () => codeOf(await gateway.call("up.whoami"))).toBe("ok");
  expect([...server.clients.keys()]).toEqual(["ours"]);
});

test("client credentials need no login, and the secret goes only to the first authorization server", async () => {
  const [server, other] = [await protectedServer(), await protectedServer()];
  const oauth = { grant: "client_credentials", ...machine };
  const gateway = await gatewayOf({ name: "up", url: server.url, oauth });
  server.valid.clear();
  server.authorizationServer = other.issuer;
  expect(await fourCalls(gateway)).toEqual(fourOk);
  expect(server.grants).toEqual(["client_credentials", "client_credentials"]);

  const pinned = await gatewayOf({ name: "up", url: server.url, oauth: { ...oauth, issuer: server.issuer } });
  expect(healthOf(pinned).state).toBe("failing");
  expect(other.grants).toEqual([]);
});
