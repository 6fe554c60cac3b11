import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, serveHttp } from "../support/gateway.ts";
import { anyTool } from "../support/tools.ts";
import { userAgent } from "../support/user-agent.ts";
import { startCompany } from "./company.ts";
import { startTracker, trackerDocument } from "./tracker.ts";

async function setUp(api = {}, options = {}) {
  const tracker = await startTracker();
  const company = await startCompany({ apis: [tracker.withFields(api)], ...options });
  return { tracker, ...company, ann: await company.person("ann"), bob: await company.person("bob") };
}

test("each person acts as themselves, and a caller with no account or no person sends nothing", async () => {
  const { tracker, gateway, ann, bob } = await setUp();
  expect((await ann.call("tracker_whoami")).error).toMatchObject({ code: "FORBIDDEN", connect_url: ann.link });
  await ann.paste(tracker.keyOf("ann"));
  expect((await bob.call("tracker_whoami")).error.connect_url).toBe(bob.link);
  const { error } = await gateway.call("tracker.whoami");
  expect([error.code, error.connectUrl, tracker.requests]).toEqual(["FORBIDDEN", undefined, []]);
  await bob.paste(tracker.keyOf("bob"));
  const calls = await Promise.all([ann, bob, ann, bob].map((person) => person.call("tracker_whoami")));
  expect(calls.map(({ value }) => value.user)).toEqual(["ann", "bob", "ann", "bob"]);
});

test("the link's form connects its own person only, from its own page only", async () => {
  const { tracker, url, ann, bob } = await setUp();
  const token = tracker.keyOf("ann");
  const form = await ann.browser.open(ann.link);
  expect(form.html).toContain("Access &lt;token&gt;");
  expect((await userAgent().open(ann.link)).html).toContain("Open your invitation link");
  const foreign = await bob.browser.open(ann.link);
  expect([foreign.status, foreign.html.includes("ann@")]).toEqual([403, false]);
  expect((await bob.browser.press(form, "Connect", { token })).status).toBe(403);
  expect((await bob.browser.press({ ...form, url: bob.link }, "Connect", { token })).status).toBe(403);
  expect((await ann.browser.press(form, "Connect", { token, _proof: "" })).status).toBe(403);
  const body = new URLSearchParams({ token, _proof: /name="_proof" value="(.*?)"/.exec(form.html)[1] });
  const crossSite = { method: "POST", body, headers: { origin: "https://elsewhere.example" } };
  expect((await ann.browser.send(ann.link, crossSite)).status).toBe(403);
  const bad = await ann.browser.press(form, "Connect", { token: "two-line\nsecret" });
  expect([bad.status, /one line/.test(bad.html), bad.html.includes("two-line")]).toEqual([400, true, false]);
  expect([await ann.state(), await bob.state()]).toEqual(["missing", "missing"]);

  const done = await ann.browser.press(form, "Connect", { token: ` ${token}\n` });
  expect(done.url).toBe(`${url}/connections?connected=tracker`);
  expect((await ann.call("tracker_whoami")).value).toEqual({ user: "ann" });
});

test("a person lists, tests and disconnects their own, and a manager anyone's", async () => {
  const { tracker, person, core, ann, bob } = await setUp();
  const ops = await person("ops");
  expect((await ann.api("PUT me/connections/tracker", { fields: { tokn: "x" } })).status).toBe(400);
  expect((await ann.api("PUT me/connections/trackr", { fields: {} })).text).toContain("did you mean");
  await ann.paste("a-mistyped-key");
  expect((await ann.api("POST me/connections/tracker/test")).body).toMatchObject({ ok: false, message: /401/ });
  expect(await ann.state()).toBe("expired");
  await ann.paste(tracker.keyOf("ann"));
  expect((await ann.api("POST me/connections/tracker/test")).body).toEqual({
    ok: true,
    message: expect.stringContaining("GET /user with HTTP 200"),
  });
  const entry = {
    source: "tracker",
    kind: "fields",
    fields: [{ name: "token", label: "Access <token>", secret: true }],
    state: "connected",
    connected_at: expect.any(String),
    last_used_at: expect.any(String),
    connect_url: ann.link,
  };
  expect((await ann.api("me/connections")).body).toEqual([entry]);
  expect((await ops.api("connections")).body).toEqual([{ ...entry, person: ann.id, email: ann.email }]);
  expect((await bob.api(`DELETE connections/tracker/${ann.id}`)).status).toBe(403);
  expect((await bob.api("DELETE me/connections/tracker")).status).toBe(404);
  expect((await ops.api(`DELETE connections/tracker/${ann.id}`)).status).toBe(204);
  expect((await ann.call("tracker_whoami")).error.connect_url).toBe(ann.link);
  const events = core.store.db.selectFrom("events").select(["actor", "action", "target"]).orderBy("id");
  expect((await events.where("action", "like", "connection.%").execute()).slice(1)).toEqual([
    { actor: ann.email, action: "connection.set", target: "tracker:ann@example.com" },
    { actor: ops.email, action: "connection.revoke", target: "tracker:ann@example.com" },
  ]);
});

test("a 401 asks the person to connect again, sends a write once, and loses no key", async () => {
  const { tracker, ann } = await setUp();
  const key = tracker.keyOf("ann");
  await ann.paste(key);
  tracker.users.clear();
  expect((await ann.call("tracker_open")).error).toMatchObject({ code: "FORBIDDEN", connect_url: ann.link });
  expect([tracker.requests.length, await ann.state()]).toEqual([1, "expired"]);
  tracker.keyOf("ann", key);
  expect([(await ann.call("tracker_whoami")).ok, await ann.state()]).toEqual([true, "connected"]);
});

test("a shared Authorization header is never sent with a call", async () => {
  const { tracker, ann } = await setUp({ headers: { Authorization: "Bearer the-shared-key", "X-Team": "blue" } });
  tracker.keyOf("everyone", "the-shared-key");
  expect((await ann.call("tracker_whoami")).error.code).toBe("FORBIDDEN");
  await ann.paste(tracker.keyOf("ann", "anns-own-key"));
  await ann.call("tracker_whoami");
  expect(tracker.requests).toMatchObject([{ headers: { authorization: "Bearer anns-own-key", "x-team": "blue" } }]);
});

test.each([
  ["a header", {}],
  ["the query", { headers: {}, query: { key: "${user.token}" } }],
])("a key in %s does not follow a redirect to another origin, whose 401 means nothing", async (_, api) => {
  const { tracker, ann } = await setUp(api, { egress: { allow: ["127.0.0.1"] } });
  const seen = [];
  const elsewhere = await serveHttp(({ url, headers }, response) => {
    seen.push({ url, headers });
    response.writeHead(401).end();
  });
  tracker.movedTo = elsewhere.url;
  await ann.paste(tracker.keyOf("ann", "anns-own-key"));
  expect((await ann.call("tracker_moved")).error?.connect_url).toBeUndefined();
  expect(seen).toHaveLength(api.query ? 0 : 1);
  expect([JSON.stringify(seen).includes("anns-own-key"), await ann.state()]).toEqual([false, "connected"]);
  tracker.movedTo = tracker.url;
  expect((await ann.call("tracker_moved")).value).toEqual({ user: "ann" });
});

test("once the config or the document moves the API, nothing is sent to the new origin", async () => {
  const [tracker, other] = [await startTracker(), await startTracker()];
  const spec = join(folderWith({ "api.json": JSON.stringify(trackerDocument(tracker.url)) }), "api.json");
  const { person, replica } = await startCompany({
    apis: [tracker.withFields({ spec })],
    egress: { allow: ["127.0.0.1"] },
  });
  const ann = await person("ann");
  await ann.paste(tracker.keyOf("ann"));
  const at = (changes) => replica({ apis: [tracker.withFields({ spec, ...changes })] });
  expect((await ann.call("tracker_whoami", {}, await at({ baseUrl: tracker.url }))).value).toEqual({ user: "ann" });
  const moved = [await at({ baseUrl: other.url }), await at({ otherOrigins: [other.url] })];
  writeFileSync(spec, JSON.stringify(trackerDocument(other.url)));
  for (const gateway of [...moved, await at({})]) {
    const { error } = await ann.call("tracker_whoami", {}, gateway);
    expect([error.error, await ann.state(gateway)]).toEqual([expect.stringContaining("has been changed"), "missing"]);
  }
  expect(other.requests).toEqual([]);
});

test("a hand-written tool gets its caller's credential, and no other", async () => {
  const got = [];
  const run = async ({ source = "tracker" }, { credential }) => got.push(await credential(source));
  const { ann, bob } = await setUp(
    {},
    { tools: [anyTool("own", { run, input: { type: "object", properties: { source: {} } } })] },
  );
  await ann.paste("anns-own-key");
  await ann.call("own");
  expect((await bob.call("own")).error).toMatchObject({ code: "FORBIDDEN", connect_url: bob.link });
  expect((await ann.call("own", { source: "other" })).error.code).toBe("NOT_FOUND");
  const token = "anns-own-key";
  expect(got).toEqual([{ token, fields: { token }, headers: { authorization: `token ${token}` }, query: {} }]);
});
