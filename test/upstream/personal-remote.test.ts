import { describe, expect, test } from "vitest";
import { invite } from "../../src/identity/invitations.ts";
import { loginServer, testServer } from "../../src/ops/mcp-servers.ts";
import { endpointsProblem, urlProblem } from "../../src/sources/upstream/oauth/endpoints.ts";
import { libraryActor } from "../../src/store/events.ts";
import { freshSqlite } from "../support/stores.ts";
import { acceptInvitation, userAgent } from "../support/user-agent.ts";
import { authorizationServer, companyServer } from "./company-server.ts";
import { company, pastedToken } from "./personal.ts";

const patient = { timeout: 10_000 };
const roles = { staff: { members: ["*@example.com"], tier: "read_write" } };
const documents = { client_id_metadata_document_supported: true };

async function discovered(metadata = {}, oauth = {}, more = {}) {
  const issuer = await authorizationServer(metadata);
  const server = await companyServer(issuer);
  const options = { roles, mcpServers: [{ name: "up", url: `${server.url}/2026`, perUser: { oauth } }], ...more };
  return { issuer, server, options, ...(await company(options)) };
}

/** Follows the link that a call gives, in a browser of the person's, and signs in upstream. Gives the last page. */
async function connectByLink({ core, url }, who, name) {
  const browser = userAgent();
  await acceptInvitation(browser, (await invite(core, who.email, libraryActor, url)).url);
  const { pathname, search } = new URL((await who.call("up_whoami")).error.connect_url);
  const sent = await browser.send(url + pathname + search);
  if (sent.status !== 303) return { status: sent.status, html: await sent.text() };
  const authorize = new URL(sent.headers.get("location"));
  const back = await fetch(authorize, { headers: { "x-user": name }, redirect: "manual" });
  return {
    status: (await browser.send(back.headers.get("location"))).status,
    asked: Object.fromEntries(authorize.searchParams),
  };
}

describe("a session for each person", () => {
  async function pasted(settings = {}) {
    const issuer = await authorizationServer();
    const server = await companyServer(issuer);
    const entry = {
      name: "up",
      url: `${server.url}/2025`,
      perUser: pastedToken,
      headers: { Authorization: "Bearer ${user.token}" },
    };
    const { person } = await company({ mcpServers: [{ ...entry, ...settings }] });
    const join = async (name) => (await person(name)).connect(issuer.issue(name).access_token);
    return { issuer, server, ann: await join("ann"), bob: await join("bob") };
  }

  test("is used by no other person or account, and is opened again if the server forgets it", async () => {
    const { issuer, server, ann, bob } = await pasted();
    const whos = async () =>
      (await Promise.all([ann, bob, ann].map((who) => who.call("up_whoami")))).map(({ value }) => value.who);
    expect([await whos(), server.sessionOwners.size]).toEqual([["ann", "bob", "ann"], 2]);
    server.sessions.clear();
    expect(await whos()).toEqual(["ann", "bob", "ann"]);
    await ann.connect(issuer.issue("ann2").access_token);
    expect([await whos(), server.trespasses]).toEqual([["ann2", "bob", "ann2"], []]);
  });

  test("is ended to make room, and when it is idle", async () => {
    const { server, ann, bob } = await pasted({ maxSessions: 1, idleTimeoutSeconds: 1 });
    for (const who of [ann, bob]) await who.call("up_whoami");
    expect(server.ended).toEqual(["ann"]);
    await expect.poll(() => server.ended, patient).toEqual(["ann", "bob"]);
  });

  test("asks the person, and no other, to connect again once the server refuses their credential", async () => {
    const { issuer, ann, bob } = await pasted();
    await ann.call("up_whoami");
    issuer.expire("ann");
    expect((await ann.call("up_whoami")).error).toMatchObject({ code: "FORBIDDEN", connect_url: expect.any(String) });
    expect((await bob.call("up_whoami")).value.who).toBe("bob");
  });
});

describe("discovered OAuth", () => {
  test("registers one client for all people and replicas", async () => {
    const one = await discovered({}, {}, { store: await freshSqlite(), server: { publicUrl: "http://127.0.0.1:1" } });
    const other = await company(one.options);
    const hooks = [one, other, one].map(({ core }) => core.accounts.require("up").hooks);
    const found = await Promise.all(hooks.map((each) => each.discover("http://127.0.0.1:1/connect/up/callback")));
    expect([found.map(({ clientId }) => clientId), one.issuer.registrations]).toEqual([
      Array(3).fill("registered-1"),
      1,
    ]);
  });

  test("connects each person as themselves, lists their own tools, and refreshes their token once", async () => {
    const started = await discovered();
    const { issuer, server, person } = started;
    const [ann, bob] = [await person("ann"), await person("bob")];
    const { status, asked } = await connectByLink(started, ann, "ann");
    expect([status, asked]).toMatchObject([303, { client_id: "registered-1", resource: server.url, scope: "notes" }]);
    await connectByLink(started, bob, "bob");
    expect([await ann.names(), await bob.names(), issuer.registrations]).toEqual([
      ["up_whoami", "up_only_ann"],
      ["up_whoami", "up_only_bob"],
      1,
    ]);
    issuer.expire("ann");
    const calls = await Promise.all([ann, ann, bob, ann].map((who) => who.call("up_whoami")));
    expect(calls.map(({ value }) => value.who)).toEqual(["ann", "ann", "bob", "ann"]);
    expect(issuer.grants.slice(2)).toMatchObject([{ grant_type: "refresh_token", resource: server.url }]);
  });

  test("uses the gateway's client ID metadata document where one is taken", async () => {
    const started = await discovered(documents);
    const ann = await started.person("ann");
    const { asked } = await connectByLink(started, ann, "ann");
    expect([asked.client_id, started.issuer.registrations]).toEqual([`${started.url}/connect/up/client.json`, 0]);
    expect((await ann.call("up_whoami")).value.who).toBe("ann");
    expect((await fetch(`${started.url}/connect/down/client.json`)).status).toBe(404);
  });

  test("registers after all if the authorization server cannot fetch the document", async () => {
    const started = await discovered(documents);
    started.issuer.fetchesDocuments = false;
    expect((await connectByLink(started, await started.person("ann"), "ann")).asked.client_id).toBe("registered-1");
  });

  test("uses a configured client", async () => {
    const started = await discovered(documents, { clientId: "ours" });
    started.issuer.clients.set("ours", { redirect_uris: [`${started.url}/connect/up/callback`] });
    expect((await connectByLink(started, await started.person("ann"), "ann")).asked.client_id).toBe("ours");
  });

  test("sends nobody to an authorization server that the server names later, until the config does", async () => {
    const started = await discovered({}, {}, { store: await freshSqlite() });
    const { issuer, server, core, person, options } = started;
    const ann = await person("ann");
    await connectByLink(started, ann, "ann");
    const second = await authorizationServer();
    server.issuer = { ...second, owners: issuer.owners };

    const refused = await connectByLink(started, await person("bob"), "bob");
    expect([refused.status, refused.html]).toEqual([502, expect.stringContaining(`is now ${second.url}`)]);
    expect(await testServer(core, "up")).toMatchObject({
      state: "failing",
      message: expect.stringContaining("set issuer"),
    });
    issuer.expire("ann");
    expect((await ann.call("up_whoami")).value.who).toBe("ann");
    expect([second.grants, second.registrations]).toEqual([[], 0]);

    const edited = await company({
      ...options,
      mcpServers: [{ ...options.mcpServers[0], perUser: { oauth: { issuer: second.url } } }],
    });
    expect((await connectByLink(edited, await edited.person("bob"), "bob")).status).toBe(303);
  });

  test("refuses a server that asks for tokens for another resource", async () => {
    const started = await discovered();
    started.server.resource = started.issuer.url;
    expect((await connectByLink(started, await started.person("ann"), "ann")).html).toContain("not its own address");
  });

  test("`mcp login` uses the document too, where the gateway has a public URL", async () => {
    const issuer = await authorizationServer(documents);
    const mcpServers = [{ name: "up", url: `${(await companyServer(issuer)).url}/2026` }];
    const { url } = await company({ mcpServers });
    const { core, gateway } = await company({ mcpServers, server: { publicUrl: url } });
    await loginServer(core, "up", (page) => fetch(page, { headers: { "x-user": "shared" } }));
    expect([issuer.grants[0].client_id, issuer.registrations]).toEqual([`${url}/connect/up/client.json`, 0]);
    await expect.poll(async () => (await gateway.call("up.whoami")).value?.who, patient).toBe("shared");
  });
});

describe("the addresses that a server may name", () => {
  test.each([
    ["https://id.example.com/token", "https://mcp.example.com", undefined],
    ["https://id.example.com/token", "http://127.0.0.1:1", undefined],
    ["http://localhost:2/token", "http://127.0.0.1:1", undefined],
    ["https://10.0.0.2/token", "https://10.0.0.1", undefined],
    ["http://id.example.com/token", "https://mcp.example.com", "not an https URL"],
    ["http://id.example.com/token", "http://127.0.0.1:1", "not an https URL"],
    ["javascript:alert(1)", "https://mcp.example.com", "not an https URL"],
    ["https://[::1]/token", "https://mcp.example.com", "a loopback address"],
    ["https://10.0.0.2/token", "https://mcp.example.com", "a private address"],
    ["http://169.254.0.1/", "http://mcp.example.com", "a link-local address"],
  ])("%s, from %s", (named, server, problem) => {
    expect(urlProblem(named, server)).toEqual(problem && expect.stringContaining(problem));
  });

  const own = {
    issuer: "https://a.example",
    authorization_endpoint: "https://a.example/in",
    token_endpoint: "https://a.example/token",
  };
  const borrowed = { authorization_endpoint: "https://real.example/in" };
  test.each([
    [{}, undefined, undefined],
    [{ token_endpoint: "https://tokens.example/token" }, "https://a.example/", undefined],
    [{}, "https://b.example", "per_user.oauth.issuer is"],
    [borrowed, undefined, "belongs to neither"],
    [{ ...borrowed, authorization_response_iss_parameter_supported: true }, undefined, undefined],
    [{ code_challenge_methods_supported: ["plain"] }, undefined, "S256"],
  ])("an authorization server with %j and the issuer %s", (changes, issuer, problem) => {
    expect(endpointsProblem({ ...own, ...changes }, "https://mcp.example.com", issuer)).toEqual(
      problem && expect.stringContaining(problem),
    );
  });
});
