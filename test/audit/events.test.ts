import { appendFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { program } from "../../src/cli/program.ts";
import { EventLog } from "../../src/features/audit/events.ts";
import { KnownDestinations } from "../../src/features/destinations/known.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { OAuthGrants } from "../../src/identity/oauth/grants.ts";
import { api as adminApi } from "../../src/server/admin/api.ts";
import { libraryActor } from "../../src/store/events.ts";
import { bearer, serveAdmin } from "../admin/support.ts";
import { toolkeep, toolkeepJson } from "../support/cli.ts";
import { trailOf } from "../support/features.ts";
import { folderWith, serveHttp } from "../support/gateway.ts";
import { plainServer } from "../upstream/support.ts";

const secret = "a-secret-that-no-row-may-hold";
const roles = { boss: { members: ["boss@example.com"], tier: "read", can: ["approve", "audit", "manage"] } };

async function serveAudited() {
  const { url } = await serveHttp((_request, response) => response.end());
  const crm = { name: "crm", spec: "crm.json", base_url: url, per_user: { fields: { token: { label: "Key" } } } };
  const admin = await serveAdmin({
    yaml: `roles: ${JSON.stringify(roles)}\napis: [${JSON.stringify(crm)}]\n`,
    files: { "crm.json": JSON.stringify({ openapi: "3.0.0", paths: { "/me": { get: { operationId: "me" } } } }) },
    auth: { oauthServer: true },
    server: { publicUrl: "http://localhost:7337" },
  });
  const core = coreOf(admin.gateway);
  const all = () => new EventLog(core.store).list({}, 1000);
  /** The events that an act adds, oldest first, leaving out the reloads that follow an edit of the config. */
  async function eventsOf(act) {
    const known = (await all()).map(({ id }) => id);
    await act();
    return (await all()).filter(({ id, via }) => !known.includes(id) && via !== "gateway").reverse();
  }
  async function knownDestination() {
    const known = new KnownDestinations(core.store);
    const learned = [{ key: "email:books@example.org", value: "books@example.org" }];
    await known.learn({ kind: "token", id: "bot", tier: "read" }, learned, "approved", "mail.send", 60_000);
    return (await known.list()).destinations[0].id;
  }
  return { ...admin, knownDestination, core, all, eventsOf, folder: dirname(admin.config) };
}

test("every writing route of the admin API records its act, and no secret", async () => {
  const { gateway, core, api, signIn, all, eventsOf, knownDestination } = await serveAudited();
  const { token } = await gateway.tokens.create({ name: "boss", operator: true, owner: "boss@example.com" });
  const routes = await adminApi({ ...core, host: "127.0.0.1", closing: new AbortController().signal });
  const untried = new Set(
    routes.routes
      .filter(({ method }) => !["GET", "ALL"].includes(method))
      .map(({ method, path }) => `${method} ${path.slice(1)}`),
  );
  const secrets = [secret, token];
  async function act(route, action, { id = "", body = undefined } = {}) {
    let answer;
    const events = await eventsOf(
      async () => (answer = await api(route.replace(/:[\w:/]*:\w+|:\w+/, id), body, bearer(token))),
    );
    expect([route, answer.status < 300, events], answer.text).toMatchObject([
      route,
      true,
      [{ action, actor: "boss", via: "api" }],
    ]);
    untried.delete(route);
    secrets.push(...(answer.text.match(/[\w-]{43,}/g) ?? []));
    return answer.body;
  }

  const bot = await act("POST tokens", "token.create", { body: { name: "bot", tier: "read" } });
  await act("POST tokens/:id/rotate", "token.rotate", { id: bot.id });
  await act("DELETE tokens/:id", "token.revoke", { id: bot.id });
  const own = await act("POST me/tokens", "token.create", { body: { name: "laptop" } });
  await act("DELETE me/tokens/:id", "token.revoke", { id: own.id });
  const client = { client_id: "c", client_name: "A client", redirect_host: "localhost", resource: "r" };
  const boss = await core.people.withEmail("boss@example.com");
  const grant = await new OAuthGrants(core.store).create({ ...client, person_id: boss.id }, libraryActor);
  await act("DELETE me/clients/:id", "client.revoke", { id: grant });
  await act("POST people/invitations", "person.invite", { body: { email: "boss@example.com" } });
  const person = await core.people.withEmail("staff@example.com");
  await act("POST people/:id/disable", "person.disable", { id: person.id });
  await act("POST people/:id/enable", "person.enable", { id: person.id });
  const body = { arguments: { amount: 2, card: secret } };
  await act("POST approvals/:id/approve", "approval.approve", { id: await gateway.ask({ amount: 1 }), body });
  await act("POST approvals/:id/reject", "approval.reject", {
    id: await gateway.ask({ amount: 3 }),
    body: { reason: secret },
  });
  await act("POST approvals/decide", "approval.approve", {
    body: { ids: [await gateway.ask({ amount: 4 })], action: "approve" },
  });
  const { grant_id } = await gateway.approvals.approve(await gateway.ask({ amount: 6 }), { grant: { forSeconds: 60 } });
  await act("DELETE grants/:id", "grant.revoke", { id: grant_id });
  await act("DELETE destinations/:id", "destination.forget", { id: await knownDestination() });
  for (const [route, id] of [
    ["DELETE me/connections/:source", "crm"],
    ["DELETE connections/:source/:personId", `crm/${boss.id}`],
  ]) {
    await act("PUT me/connections/:source", "connection.set", { id: "crm", body: { fields: { token: secret } } });
    await act(route, "connection.revoke", { id });
  }
  await act("PUT policy", "policy.set", { body: { yaml: "- { name: closed, tools: [crm.me], effect: deny }" } });
  await act("PATCH overrides/:pattern", "override.set", { id: "refund", body: { tier: "admin" } });
  await act("DELETE overrides/:pattern", "override.remove", { id: "refund" });
  const { url } = await gateway.listen(0);
  await act("POST servers", "server.add", {
    body: { name: "up", url: `${url}/${secret}?key=${secret}`, headers: { "x-key": secret } },
  });
  await act("PATCH servers/:name", "server.edit", { id: "up", body: { headers: { "x-other-key": secret } } });
  await act("POST servers/:name/test", "server.test", { id: "up" });
  await act("POST servers/:name/accept", "server.accept", { id: "up" });
  await act("DELETE servers/:name", "server.remove", { id: "up" });
  expect(await eventsOf(async () => api("DELETE session", undefined, await signIn()))).toMatchObject([
    { action: "operator.sign_in", actor: "ops", via: "dashboard", details: { method: "token" } },
    { action: "operator.sign_out", actor: "ops", via: "dashboard" },
  ]);
  for (const route of ["POST session", "DELETE session"]) untried.delete(route);

  // A trial of a tool is in the trail of calls, and the others change nothing.
  expect([...untried].sort()).toEqual([
    "POST me/connections/:source/test",
    "POST policy/check",
    "POST policy/replay",
    "POST tools/:name/call",
  ]);
  const text = JSON.stringify(await all());
  expect(secrets.filter((each) => text.includes(each))).toEqual([]);
}, 60_000);

/** The commands that change nothing, or only make calls, which have a trail of their own. */
const notAdministrative = /^(init|serve|connect|doctor|call|(agent|policy) \w+|mcp serve|\w+ (list|show|export))$/;
/** Their own tests check their events. */
const testedElsewhere = ["mcp login", "store rotate-key"];

test("every administrative command records its act, and no secret", async () => {
  const { gateway, folder, all, eventsOf, knownDestination } = await serveAudited();
  const untried = new Set(
    program().commands.flatMap((top) =>
      top.commands.length > 0 ? top.commands.map((sub) => `${top.name()} ${sub.name()}`) : top.name(),
    ),
  );
  const input = JSON.stringify({ token: secret });
  async function act(command, action, ...args) {
    const events = await eventsOf(() => toolkeep(folder, [...command.split(" "), ...args], { reject: true, input }));
    expect([command, events.at(-1)]).toMatchObject([
      command,
      { action, actor: expect.stringMatching(/@terminal$/), via: "cli" },
    ]);
    untried.delete(command);
  }
  const { command, args } = plainServer().entry;
  const client = folderWith({
    "client.json": JSON.stringify({ mcpServers: { theirs: { command, args: [...args, secret] } } }),
  });

  await act("tokens create", "token.create", "bot", "--tier", "read");
  await act("tokens rotate", "token.rotate", "bot");
  await act("tokens revoke", "token.revoke", "bot");
  await act("dashboard", "link.create");
  await act("people invite", "person.invite", "boss@example.com");
  await act("people disable", "person.disable", "boss@example.com");
  await act("people enable", "person.enable", "boss@example.com");
  await act("approvals approve", "approval.approve", await gateway.ask({ amount: 1 }));
  await act("approvals reject", "approval.reject", await gateway.ask({ amount: 2 }), "--reason", secret);
  const { grant_id } = await gateway.approvals.approve(await gateway.ask({ amount: 3 }), {
    grant: { forSeconds: 600 },
  });
  await act("grants revoke", "grant.revoke", grant_id);
  await act("connections set", "connection.set", "crm", "--user", "boss@example.com");
  await act("connections revoke", "connection.revoke", "crm", "--user", "boss@example.com");
  await act("destinations forget", "destination.forget", await knownDestination());
  await act("store backup", "store.backup", "backup.db");
  await act("store copy", "store.copy", "copy.db");
  appendFileSync(join(folder, "habits.json"), "{}");
  await act("mcp add", "server.add", "up", "--command", command, "--env", `KEY=${secret}`, "--", ...args, secret);
  await act("mcp test", "server.test", "up");
  await act("mcp accept", "server.accept", "up");
  await act("mcp remove", "server.remove", "up");
  await act("mcp import", "server.add", join(client, "client.json"));

  expect([...untried].filter((name) => !notAdministrative.test(name))).toEqual(testedElsewhere);
  expect(JSON.stringify(await all())).not.toContain(secret);
}, 120_000);

test("the library's acts and a reload are recorded, and are filtered, paged and pruned", async () => {
  const { gateway, api, config, folder, all } = await serveAudited();
  const id = await gateway.ask();
  await gateway.approvals.approve(id, { by: "the app's user" });
  await gateway.tokens.rotate((await gateway.tokens.create({ name: "bot", tier: "read" })).id);
  appendFileSync(config, "audit: { retention_days: 30 }\n");
  await expect.poll(all, { timeout: 10_000 }).toMatchObject([
    { action: "config.reload", via: "gateway", target: config, details: { sections: ["audit"] } },
    { action: "token.rotate", target: "bot" },
    { action: "token.create", target: "bot" },
    {
      action: "approval.approve",
      actor: "library",
      target: id,
      details: { tool: "refund", decided_by: "the app's user" },
    },
    { action: "token.create", target: "ops" },
  ]);

  const first = (await api("audit-events?action=token&actor=library&limit=2")).body;
  expect(first.events.map(({ action }) => action)).toEqual(["token.rotate", "token.create"]);
  expect((await api(`audit-events?action=token&before=${first.next}`)).body).toMatchObject({
    events: [{ target: "ops" }],
    next: null,
  });
  expect(await toolkeepJson(folder, ["events", "export", "--action", "token.create", "--target", "bot"])).toHaveLength(
    1,
  );
  const { token } = await gateway.tokens.create({ name: "nobody", operator: true, owner: "nobody@example.com" });
  expect((await api("audit-events", undefined, bearer(token))).status).toBe(403);

  await trailOf(gateway).prune(Date.now() + 1000);
  expect(await all()).toEqual([]);
}, 30_000);
