import { expect, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { newBrowser, startProvider } from "../support/oidc.ts";
import { freePort } from "../support/ports.ts";
import { freshSqlite } from "../support/stores.ts";
import { roles } from "./company.ts";
import { startTracker } from "./tracker.ts";

async function setUp(canRefresh = true) {
  const [tracker, port] = [await startTracker(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const accounts = Object.fromEntries(
    ["ann", "bob"].map((name) => [name, { email: `${name}@example.com`, email_verified: true }]),
  );
  const { signIn, state: idp } = await startProvider([`${url}/auth/callback`], accounts, { canRefresh });
  const exchanges = [];
  idp.exchange = (user, params) =>
    exchanges.push(params) && { access_token: tracker.keyOf(user), token_type: "Bearer", expires_in: 600 };
  const api = tracker.withFields({ headers: {}, perUser: { tokenExchange: { audience: "the-tracker" } } });
  const gateway = await startGateway({ store: await freshSqlite(), roles, auth: { signIn }, apis: [api] });
  const { mcpUrl } = await gateway.listen(port);

  async function person(name: string) {
    const { token } = await gateway.tokens.create({ name, owner: `${name}@example.com` });
    const [client, browser] = [await connect(mcpUrl, { token }), newBrowser()];
    async function press(link: string) {
      const _proof = /name="_proof" value="(.*?)"/.exec((await browser.send(link)).text)[1];
      return browser.send(link, { method: "POST", body: new URLSearchParams({ _proof }) });
    }
    return { browser, press, signIn: () => browser.signIn(url, name), call: () => callTool(client, "tracker_whoami") };
  }
  return { tracker, idp, exchanges, url, person, core: coreOf(gateway) };
}

test("signing in is all that a person does, and many calls make one exchange", async () => {
  const { exchanges, person } = await setUp();
  const [ann, bob] = [await person("ann"), await person("bob")];
  expect((await ann.call()).error).toMatchObject({ code: "FORBIDDEN", connect_url: expect.any(String) });
  await Promise.all([ann.signIn(), bob.signIn()]);
  const calls = await Promise.all([ann, bob, ann, bob].map(({ call }) => call()));
  expect(calls.map(({ value }) => value.user)).toEqual(["ann", "bob", "ann", "bob"]);
  const subject_token_type = "urn:ietf:params:oauth:token-type:access_token";
  expect(exchanges).toMatchObject(Array(2).fill({ audience: "the-tracker", subject_token_type }));
});

test("the sign-in's own token is refreshed when it is needed, and an outage or a denial is told as such", async () => {
  const { tracker, idp, core, person } = await setUp();
  const ann = await person("ann");
  await ann.signIn();
  await core.store.db.updateTable("sign_ins").set({ sealed_access: null }).execute();
  idp.isDown = true;
  expect((await ann.call()).error.code).toBe("UPSTREAM_ERROR");
  idp.isDown = false;
  expect([(await ann.call()).ok, idp.refreshes]).toEqual([true, 1]);
  tracker.users.clear();
  idp.exchange = () => undefined;
  const { error } = await ann.call();
  expect([error.code, error.error, error.connect_url]).toEqual([
    "FORBIDDEN",
    expect.stringContaining("invalid_target"),
    undefined,
  ]);
});

test("a disconnect lasts until the person connects, which signs them in again if it must", async () => {
  const { url, core, person } = await setUp(false);
  const ann = await person("ann");
  await ann.signIn();
  await ann.browser.send(`${url}/api/me/connections/tracker`, { method: "DELETE", headers: { origin: url } });
  const link = (await ann.call()).error.connect_url;
  await core.store.db.updateTable("sign_ins").set({ sealed_access: null }).execute();
  const back = await ann.browser.send(await ann.browser.callbackFrom((await ann.press(link)).next, "ann"));
  expect(back.next).toBe(link);
  expect((await ann.call()).value).toEqual({ user: "ann" });
});
