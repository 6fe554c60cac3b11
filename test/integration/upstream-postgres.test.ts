import { expect, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { acceptChanges, loginServer } from "../../src/ops/mcp-servers.ts";
import { LegacyMemo } from "../../src/sources/upstream/legacy-memo.ts";
import { forgetUpstream } from "../../src/sources/upstream/upstream.ts";
import { startGateway } from "../support/gateway.ts";
import { usePostgres } from "../support/postgres.ts";
import { codeOf } from "../support/tools.ts";
import { protectedServer } from "../upstream/authorization-server.ts";
import { authorizationServer, companyServer } from "../upstream/company-server.ts";
import { company, personalServer } from "../upstream/personal.ts";
import { healthOf, namesOf, plainServer, settled } from "../upstream/support.ts";

const freshDatabase = usePostgres();

async function replicas(...mcpServers) {
  const options = { mcpServers, store: { url: await freshDatabase(), key: "k".repeat(32) } };
  return [await settled(await startGateway(options)), await settled(await startGateway(options))];
}

test("on PostgreSQL, a tool that one replica holds back is served once another accepts it", async () => {
  const add = { name: "add", description: "Adds.", inputSchema: { type: "object" } };
  const server = plainServer({ listed: ["announce", add] }, { pin: true });
  const [here, there] = await replicas(server.entry);
  server.change({ listed: ["announce", { ...add, description: "Adds.\0" }] });
  await here.call("up.announce");
  await expect.poll(() => namesOf(here)).toEqual(["up.announce"]);
  expect(await acceptChanges(coreOf(there), "up")).toMatchObject([{ tool: "add", change: "changed" }]);
  await expect.poll(() => namesOf(here)).toEqual(["up.announce", "up.add"]);
});

test("on PostgreSQL, replicas share a login and refresh it once between them", async () => {
  const server = await protectedServer();
  const gateways = await replicas({ name: "up", url: server.url });
  await loginServer(coreOf(gateways[0]), "up", (page) => fetch(page));
  await expect.poll(() => gateways.map((gateway) => healthOf(gateway).state)).toEqual(["ready", "ready"]);
  server.valid.clear();
  const outcomes = await Promise.all([...gateways, ...gateways].map((gateway) => gateway.call("up.whoami")));
  expect(outcomes.map(codeOf)).toEqual(["ok", "ok", "ok", "ok"]);
  expect(server.grants).toEqual(["authorization_code", "refresh_token"]);
});

test("on PostgreSQL, a server's era is remembered until the server is removed", async () => {
  const { store } = coreOf((await replicas())[0]);
  const memo = new LegacyMemo({ name: "up", target: "old-server", store });
  await memo.remember();
  expect(await memo.recall()).toBe(true);
  await forgetUpstream(store, "up");
  expect(await memo.recall()).toBe(false);
});

test("on PostgreSQL, replicas share people's lists, pins and client", async () => {
  const server = personalServer({ "*": { tools: { ping: "", add: "Adds." } } });
  const issuer = await authorizationServer();
  const remote = { name: "remote", url: `${(await companyServer(issuer)).url}/2026`, perUser: { oauth: {} } };
  const options = { mcpServers: [server.entry, remote], store: { url: await freshDatabase(), key: "k".repeat(32) } };
  const [here, there] = [await company(options), await company(options)];
  const [ann, annThere] = [await here.connected("ann"), await there.person("ann")];
  await ann.names();
  server.change({ "*": { tools: { ping: "", add: "Adds.\0" } } });
  await ann.call("up_ping", { notify: true });
  await expect.poll(annThere.names, { timeout: 10_000 }).toEqual(["up_ping"]);
  expect(await acceptChanges(there.core, "up")).toMatchObject([{ tool: "add", change: "changed" }]);
  await expect.poll(ann.names, { timeout: 10_000 }).toEqual(["up_ping", "up_add"]);
  expect((await there.core.registry.everyonesCatalogue()).find("up.add")).toBeDefined();

  const discover = ({ core }) => core.accounts.require("remote").hooks.discover(`${here.url}/connect/remote/callback`);
  await Promise.all([here, there].map(discover));
  expect([issuer.registrations, server.started().length]).toEqual([1, 1]);
});
