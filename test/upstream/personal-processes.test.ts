import { expect, onTestFinished, test, vi } from "vitest";
import { libraryActor } from "../../src/store/events.ts";
import { folderWith } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { authorizationServer } from "./company-server.ts";
import { company, personalServer } from "./personal.ts";
import { healthOf, realServer } from "./support.ts";

const patient = { timeout: 10_000 };

test("each person gets a process of their own, with their own credential and state, when they first need it", async () => {
  const server = personalServer();
  const { connected, person } = await company({ mcpServers: [server.entry] });
  const [ann, bob] = [await connected("ann"), await connected("bob")];
  expect(server.started()).toEqual([]);

  const [first, second] = await Promise.all(
    [ann, bob].map((who) => who.call("up_whoami", { note: who.email, leak: 1 })),
  );
  expect(first.value).toMatchObject({ who: "ann", notes: [ann.email], token: "[redacted]" });
  expect(second.value).toMatchObject({ who: "bob", notes: [bob.email], token: "[redacted]" });
  const annAgain = await person("ann");
  expect((await annAgain.call("up.whoami")).value).toMatchObject({ pid: first.value.pid, notes: [ann.email] });
  expect(new Set([first.value.pid, second.value.pid])).toEqual(new Set(server.alive()));
});

test("`per_user: {}` gives each person a process, and a caller with no person none", async () => {
  const server = personalServer(undefined, { perUser: {}, env: { PERSON: "${user.id}" } });
  const { gateway, mcpUrl, person } = await company({ mcpServers: [server.entry] });
  const ann = await person("ann");
  expect(await ann.names()).toEqual(["up_whoami"]);
  expect((await ann.call("up_whoami")).value.who).toBe(ann.id);

  const { token } = await gateway.tokens.create({ name: "robot", tier: "read_write" });
  const { error } = await callTool(await connect(mcpUrl, { token }), "up_whoami");
  expect([error.code, error.connect_url]).toEqual(["FORBIDDEN", undefined]);
  expect(server.started()).toHaveLength(1);
});

test("the reference memory server keeps each person's graph apart, in a file named by `${user.id}`", async () => {
  const env = { MEMORY_FILE_PATH: `${folderWith()}/\${user.id}.jsonl` };
  const { person } = await company({ mcpServers: [{ ...realServer("memory"), perUser: {}, env }] });
  const [ann, bob] = [await person("ann"), await person("bob")];
  await ann.call("memory_create_entities", { entities: [{ name: "Plan", entityType: "note", observations: [] }] });
  const graphs = await Promise.all([ann, bob].map((who) => who.call("memory_read_graph")));
  expect(graphs.map(({ value }) => value.entities.length)).toEqual([1, 0]);
});

test("an idle process is ended, its tools stay listed, and the next call starts another", async () => {
  const server = personalServer(undefined, { idleTimeoutSeconds: 0.2 });
  const ann = await (await company({ mcpServers: [server.entry] })).connected("ann");
  // A call that outlasts the idle time is not cut short.
  expect((await ann.call("up_whoami", { delayMs: 900 })).ok).toBe(true);
  await expect.poll(server.alive, patient).toEqual([]);
  expect([await ann.names(), server.started().length]).toEqual([["up_whoami"], 1]);
  expect((await ann.call("up_whoami")).value.pid).toBe(server.started()[1]);
});

test("a process ends when its account is replaced or revoked, or its person is disabled", async () => {
  const server = personalServer();
  const { core, connected } = await company({ mcpServers: [server.entry] });
  const people = [await connected("ann"), await connected("bob"), await connected("cy"), await connected("di")];
  const [ann, bob, cy] = people;
  for (const who of people) await who.call("up_whoami");

  await ann.connect("ann2:another-secret");
  await bob.disconnect();
  await core.people.disable(cy.email, libraryActor);
  await expect.poll(server.alive, patient).toEqual(server.started("di"));
  expect((await ann.call("up_whoami")).value.who).toBe("ann2");
  expect((await bob.call("up_whoami")).error).toMatchObject({ code: "FORBIDDEN", connect_url: expect.any(String) });
  expect(await bob.names()).toEqual(["up_connect"]);
});

test("a process is replaced when its token is refreshed, and a call in flight finishes on the old one", async () => {
  const issuer = await authorizationServer();
  const oauth = { authorizeUrl: `${issuer.url}/authorize`, tokenUrl: `${issuer.url}/token`, clientId: "toolkeep" };
  const server = personalServer(undefined, { perUser: { oauth }, env: { TOKEN: "ann:${user.token}" } });
  const { core, person } = await company({ mcpServers: [server.entry] });
  const ann = await person("ann");
  const { access_token: token, refresh_token: refreshToken } = issuer.issue("ann");
  const renewAt = Date.now() + 60_000;
  const credential = { values: { token }, refreshToken, renewAt, server: { ...oauth, scopes: [] } };
  await core.accounts.require("up").connect(await core.people.find(ann.id), libraryActor, credential);
  const slow = ann.call("up_whoami", { until: "go" });
  await expect.poll(() => server.events("call").length, patient).toBe(1);

  vi.setSystemTime(renewAt);
  onTestFinished(() => void vi.useRealTimers());
  const { pid } = (await ann.call("up_whoami")).value;
  server.touch("go");
  expect([(await slow).value.pid, pid, issuer.grants.length]).toEqual([...server.started(), 1]);
  await expect.poll(server.alive, patient).toEqual([pid]);
});

test("at the cap the idlest process makes room, and one with a call in flight never does", async () => {
  const server = personalServer(undefined, { maxSessions: 2 });
  const { connected } = await company({ mcpServers: [server.entry] });
  const [ann, bob, cy] = [await connected("ann"), await connected("bob"), await connected("cy")];
  for (const who of [ann, bob, ann, cy]) await who.call("up_whoami");
  expect(new Set(server.alive())).toEqual(new Set([...server.started("ann"), ...server.started("cy")]));

  const waiting = [ann, cy].map((who) => who.call("up_whoami", { until: "go" }));
  await expect.poll(() => server.events("call").length, patient).toBe(6);
  expect((await bob.call("up_whoami")).error).toMatchObject({
    code: "RATE_LIMITED",
    error: expect.stringContaining("limit of 2 (max_sessions)"),
    retry_after_s: 5,
  });
  expect(await bob.names()).toEqual(["up_whoami"]);
  server.touch("go");
  expect((await Promise.all(waiting)).map(({ value }) => value.who)).toEqual(["ann", "cy"]);
  expect([(await bob.call("up_whoami")).value.who, server.alive().length]).toEqual(["bob", 2]);
});

test("one person's crash, failure to start and stderr stay theirs", async () => {
  const server = personalServer({ "*": { tools: { whoami: "" } }, bob: { failsToStart: true } });
  const { gateway, connected } = await company({ mcpServers: [server.entry] });
  const [ann, bob, cy] = [await connected("ann"), await connected("bob"), await connected("cy")];
  const { pid } = (await ann.call("up_whoami")).value;

  expect(await bob.names()).toEqual(["up_connect"]);
  expect((await bob.call("up_whoami")).error).toMatchObject({
    code: "UPSTREAM_ERROR",
    error: expect.stringContaining("status 2"),
  });
  expect((await cy.call("up_whoami", { crash: true })).error).toMatchObject({ outcome_unknown: true });
  expect((await cy.call("up_whoami")).value.who).toBe("cy");
  expect((await ann.call("up_whoami")).value.pid).toBe(pid);

  expect(healthOf(gateway)).toMatchObject({ state: "ready", message: expect.stringContaining("for 1 person") });
  expect(JSON.stringify(healthOf(gateway))).not.toContain("trouble");
  expect(gateway.logs.join()).toContain("`toolkeep mcp test up --user EMAIL` shows why");
  expect(gateway.logs.join()).not.toContain("trouble");
  server.change({ "*": { tools: { whoami: "" } } });
  await expect.poll(async () => (await bob.call("up_whoami")).value?.who, patient).toBe("bob");
});

test("closing the gateway ends every person's process", async () => {
  const server = personalServer();
  const { gateway, connected } = await company({ mcpServers: [server.entry] });
  for (const name of ["ann", "bob"]) await (await connected(name)).call("up_whoami");
  expect(server.alive()).toHaveLength(2);
  await gateway.close();
  expect(server.alive()).toEqual([]);
});
