import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { TokenError } from "../../src/credentials/accounts/tokens.ts";
import { userAgent } from "../support/user-agent.ts";
import { startCompany } from "./company.ts";
import { startTracker } from "./tracker.ts";

async function setUp(oauth = {}, options = {}) {
  const tracker = await startTracker();
  const company = await startCompany({ apis: [tracker.withOAuth(oauth)], ...options });
  return { tracker, ...company, ann: await company.person("ann") };
}

/** Goes through the tracker's page, and gives the callback's URL unopened. */
async function callbackOf({ browser, link }) {
  const next = async (url) => (await browser.send(url)).headers.get("location");
  return next(await next(link));
}

test("a person connects with no dashboard and no provider, and disconnecting revokes both tokens", async () => {
  const { tracker, core, ann } = await setUp(
    { scopes: ["a", "b"], params: { prompt: "consent" } },
    { dashboard: { enabled: false } },
  );
  const asked = new URL((await ann.browser.send(ann.link)).headers.get("location")).searchParams;
  expect(Object.fromEntries(asked)).toMatchObject({ scope: "a b", prompt: "consent", code_challenge_method: "S256" });
  expect((await ann.browser.open(ann.link)).html).toContain("tracker is connected");
  expect((await ann.call("tracker_whoami")).value).toEqual({ user: "ann" });
  await core.accounts.require("tracker").disconnect(await core.people.find(ann.id), { name: "test", via: "library" });
  expect(tracker.revoked.sort()).toEqual(["access_token", "refresh_token"]);
});

test("a callback works once, for the person, browser and source that began it", async () => {
  const tracker = await startTracker();
  const { person } = await startCompany({ apis: [tracker.withOAuth(), { ...tracker.withOAuth(), name: "other" }] });
  const [ann, bob] = [await person("ann"), await person("bob")];
  expect((await bob.browser.open(ann.link)).status).toBe(403);
  const callback = await callbackOf(ann);
  const refused = [
    await bob.browser.send(callback),
    await userAgent().send(callback),
    await ann.browser.send(callback.replace("/tracker/", "/other/")),
    await ann.browser.send(callback.replace("state=", "state=x")),
  ];
  expect([refused.map(({ status }) => status), tracker.users.size]).toEqual([[400, 400, 400, 400], 0]);
  expect([(await ann.browser.send(callback)).status, (await ann.browser.send(callback)).status]).toEqual([303, 400]);
  expect([await ann.state(), await bob.state()]).toEqual(["connected", "missing"]);
});

test("an answer from another issuer, a denial and a wrong client secret each connect nothing, and say why", async () => {
  const mixedUp = await setUp({ issuer: "https://issuer.example" });
  expect((await mixedUp.ann.browser.open(mixedUp.ann.link)).html).toContain("(issuer)");
  const { ann, tracker } = await setUp({ clientSecret: "not-the-secret" });
  const denied = await ann.browser.open((await callbackOf(ann)).replace(/code=\w+/, "error=access_denied"));
  expect([denied.status, denied.html]).toEqual([403, expect.stringContaining("access_denied")]);
  expect((await ann.browser.open(ann.link)).html).toContain("invalid_client");
  expect([await ann.state(), tracker.users.size, mixedUp.tracker.users.size]).toEqual(["missing", 0, 0]);
});

test("another site cannot replace a working account without a click", async () => {
  const { tracker, ann } = await setUp();
  await ann.browser.open(ann.link);
  tracker.login = "someone-else";
  const page = await ann.browser.open(ann.link, { headers: { "sec-fetch-site": "cross-site" } });
  expect((await ann.call("tracker_whoami")).value.user).toBe("ann");
  await ann.browser.press(page, "Connect");
  expect((await ann.call("tracker_whoami")).value.user).toBe("someone-else");
});

test("a form-encoded token with no expiry and no refresh token works until it is refused", async () => {
  const { tracker, ann } = await setUp();
  tracker.onToken = (grant) => [
    200,
    `access_token=${grant()[1].access_token}&id_token=junk`,
    "application/x-www-form-urlencoded",
  ];
  await ann.browser.open(ann.link);
  expect((await ann.call("tracker_whoami")).value).toEqual({ user: "ann" });
  tracker.users.clear();
  expect([(await ann.call("tracker_whoami")).error.connect_url, tracker.refreshes]).toEqual([ann.link, 0]);
});

test("a write that is refused with 401 is sent again with a new token, and happens once", async () => {
  const { tracker, ann } = await setUp();
  await ann.browser.open(ann.link);
  tracker.users.clear();
  expect((await ann.call("tracker_open")).ok).toBe(true);
  expect([tracker.writes, tracker.refreshes]).toEqual([[["POST", "ann"]], 1]);
});

test("a token endpoint that is down ends no account, and a revoked grant does", async () => {
  const { tracker, gateway, ann } = await setUp();
  await ann.browser.open(ann.link);
  tracker.users.clear();
  for (const answer of [
    [503, "Down", "text/plain"],
    [404, {}],
    [401, { error: "invalid_client" }],
  ]) {
    tracker.onToken = () => answer;
    const { error } = await ann.call("tracker_open");
    expect([error.code, error.connect_url, error.outcome_unknown, await ann.state()]).toEqual([
      "UPSTREAM_ERROR",
      undefined,
      undefined,
      "connected",
    ]);
  }
  tracker.onToken = undefined;
  expect((await ann.call("tracker_whoami")).ok).toBe(true);
  tracker.users.clear();
  tracker.endGrants();
  for (const _ of [1, 2]) expect((await ann.call("tracker_whoami")).error.connect_url).toBe(ann.link);
  expect([await ann.state(), tracker.refreshes, /rt_/.test(gateway.logs.join())]).toEqual(["expired", 2, false]);
  await ann.browser.open(ann.link);
  expect((await ann.call("tracker_whoami")).ok).toBe(true);
});

test("a refresh outlives the call that began it, and the gateway that is closing", async () => {
  const tracker = await startTracker();
  const { gateway, person, replica } = await startCompany({ apis: [{ ...tracker.withOAuth(), timeoutSeconds: 0.2 }] });
  const ann = await person("ann");
  tracker.expiresIn = 0.001;
  await ann.browser.open(ann.link);
  tracker.expiresIn = 3600;
  tracker.onToken = (grant) => sleep(1000, grant());
  expect((await ann.call("tracker_open")).error).toMatchObject({ code: "TIMEOUT" });
  await gateway.close();
  const next = await replica({ apis: [tracker.withOAuth()] });
  expect((await ann.call("tracker_whoami", {}, next)).value).toEqual({ user: "ann" });
  expect([tracker.refreshes, tracker.writes]).toEqual([1, []]);
});

test("a refresh token is not sent to a token or revocation endpoint that has moved", async () => {
  const { tracker, replica, ann } = await setUp();
  await ann.browser.open(ann.link);
  const other = await startTracker();
  tracker.users.clear();
  const moved = await replica({ apis: [tracker.withOAuth({ tokenUrl: `${other.url}/token` })] });
  expect((await ann.call("tracker_whoami", {}, moved)).error.code).toBe("FORBIDDEN");
  const revoking = await replica({ apis: [tracker.withOAuth({ revokeUrl: `${other.url}/revoke` })] });
  await ann.api("DELETE me/connections/tracker", undefined, revoking);
  expect([other.refreshes, other.revoked, tracker.revoked.length]).toEqual([0, [], 2]);
});

test.each([
  [400, "invalid_grant", "", "ended"],
  [200, "bad_refresh_token", "", "ended"],
  [400, "unauthorized_client", "token was already used", "ended"],
  [400, "unauthorized_client", "invalid client secret", "client"],
  [200, "incorrect_client_credentials", "", "client"],
  [400, "invalid_request", "missing parameter", "unavailable"],
  [500, "invalid_grant", "", "unavailable"],
  [429, "slow_down", "", "unavailable"],
])("HTTP %i with %s (%s) means %s", (status, code, description, reason) => {
  expect(TokenError.answered(status, code, description).reason).toBe(reason);
});
