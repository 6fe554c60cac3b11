import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { Sessions } from "../../src/identity/sessions.ts";
import { libraryActor, recordEvent } from "../../src/store/events.ts";
import { serveAdmin } from "../admin/support.ts";
import { callTool, connect } from "../support/mcp.ts";
import { oauthClient } from "../support/oauth.ts";
import { newBrowser, startProvider } from "../support/oidc.ts";
import { freePort } from "../support/ports.ts";
import { anyTool } from "../support/tools.ts";
import { press, problemsOf, see, useBrowser } from "./dashboard-browser.ts";

const { openPage, signedIn } = useBrowser();

const yaml = `roles:
  staff: { members: ["*@example.com"], tier: read }
  support: { members: ["group:support"], tier: read_write, tools: [refund] }
  finance: { members: ["group:finance"], can: [approve] }
  auditors: { members: ["group:auditors"], can: [audit] }
  platform: { members: ["group:platform"], can: [manage] }
`;
const markup = '<img src=x onerror="document.title=1">';

async function company(options = {}) {
  const admin = await serveAdmin({ yaml, tools: [anyTool("look"), anyTool("purge", { write: true })], ...options });
  const { people, store } = coreOf(admin.gateway);
  const [cookieName] = (await admin.signIn()).cookie.split("=");

  /** Stores what a provider would say of SUBJECT@example.com. */
  const join = (subject: string, groups: string[], more = {}) =>
    people.update(
      { issuer: "https://id.example.com", subject, email: `${subject}@example.com`, name: null, groups, ...more },
      true,
    );

  /** A person's browser. The test fails if the gateway refuses it anything. */
  async function browserOf({ id }, path = "/") {
    const value = await new Sessions(store).open(id, 600);
    const cookies = [{ name: cookieName, value, domain: "127.0.0.1", path: "/" }];
    const page = await openPage(admin.url + path, { storageState: { cookies } });
    const refused = [];
    page.on("response", (response) => [403, 404].includes(response.status()) && refused.push(response.url()));
    onTestFinished(() => expect(refused).toEqual([]));
    await page.reload();
    await page.locator("h1").waitFor();
    return page;
  }

  async function clientOf(name: string, owner: string) {
    return connect(admin.mcpUrl, await admin.gateway.tokens.create({ name, owner }));
  }
  return { ...admin, people, store, join, browserOf, clientOf };
}

const menuOf = (page) => page.getByRole("navigation", { name: "Pages" }).locator("a > span:first-of-type");
const visit = (page, name: string) =>
  page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
const rowOf = (page, name: string) => page.getByRole("row", { name });
const secretOf = (page, name: string) => page.getByRole("region", { name, exact: true }).innerText();
const works = (client) =>
  callTool(client, "look").then(
    ({ ok }) => ok,
    () => false,
  );

test("one person sees only their own request, and another decides it", async () => {
  const { join, browserOf, clientOf, gateway, url } = await company();
  const [support, finance] = [await join("support", ["support"]), await join("finance", ["finance"])];
  await gateway.ask({ amount: 777 });
  await callTool(await clientOf("helpdesk", support.email), "refund", { amount: 5 });

  const asker = await browserOf(support);
  expect(asker.url()).toBe(`${url}/account`);
  expect(await menuOf(asker).allInnerTexts()).toEqual(["Approvals", "Tools", "Calls"]);
  await visit(asker, "Tools");
  await expect.poll(() => asker.locator("td a").allInnerTexts()).toEqual(["refund", "look"]);
  await visit(asker, "Approvals");
  await see(asker, "This waits for someone who can approve it.");
  expect(await asker.getByRole("article").count()).toBe(1);
  expect(await asker.getByRole("button", { name: /Approve|Reject|Edit/ }).count()).toBe(0);

  const approver = await browserOf(finance);
  await see(approver, "777");
  const card = approver.getByRole("article").filter({ hasText: "helpdesk (token of support@example.com)" });
  await press(card, "Approve");
  await see(asker, "Approved by finance@example.com, and it ran.");
  await card.getByRole("link", { name: "refund" }).click();
  await see(approver, "What happened");
  expect(await approver.locator('main a[href^="/calls"]').count()).toBe(0);

  await visit(asker, "Calls");
  await asker.getByRole("link", { name: "refund", exact: true }).last().click();
  await expect
    .poll(() => asker.locator(".facts").innerText())
    .toMatch(/support@example\.com.*staff.*support.*127\.0\.0\.1/s);
  await asker.goto(`${url}/people`);
  await see(asker, "It needs a role that can manage.");
});

test.for([
  ["nobody", ["Approvals", "Tools", "Calls"]],
  ["auditors", ["Approvals", "Overview", "Tools", "Policy", "Calls", "Events"]],
  ["platform", ["Approvals", "Overview", "Tools", "Policy", "MCP servers", "People", "Tokens", "Calls", "Events"]],
])("no page that is offered to the group %s is refused", async ([group, menu]) => {
  const { join, browserOf, gateway } = await company();
  await gateway.ask();
  const page = await browserOf(await join("member", [group]));
  expect(await menuOf(page).allInnerTexts()).toEqual(menu);
  for (const name of menu) {
    await visit(page, name);
    await page.getByRole("heading", { name, level: 1 }).waitFor();
    await expect.poll(() => page.locator(".loading").count()).toBe(0);
    for (const filter of await page.getByRole("combobox").all()) await filter.focus();
    expect(await page.getByRole("alert").count()).toBe(0);
  }
  await visit(page, "Tools");
  await page.getByRole("link", { name: "look" }).click();
  await press(page, "Call");
  await see(page, "Result");
});

test("a change of rights shows without a reload, and takes away what was read with the old ones", async () => {
  const { join, browserOf, gateway, config } = await company();
  await gateway.ask({ amount: 777 });
  const page = await browserOf(await join("member", []), "/approvals");
  await see(page, "Nothing is waiting");
  await join("member", ["finance", "platform"]);
  await see(page, "777");
  await join("member", ["platform"]);
  await see(page, "Nothing is waiting");
  expect(await page.content()).not.toContain(">777<");
  await visit(page, "People");
  await see(page, "1 person");
  writeFileSync(config, yaml.replace("group:platform", "group:others"));
  await see(page, "You may not use this page");
  expect(await menuOf(page).allInnerTexts()).toEqual(["Approvals", "Tools", "Calls"]);
});

test("an invited person signs in and makes a token, and disabling them ends both", async () => {
  const admin = await company();
  const page = await signedIn(admin, "/people");
  await press(page, "Invite");
  await page.getByLabel("Email").fill("new");
  await press(page, "Make a link");
  await see(page.getByRole("alert"), "not an email address");
  await page.getByLabel("Email").fill("new@example.com");
  await press(page, "Make a link");
  const invited = await openPage(await secretOf(page, "the link"));
  await press(page, "Done");

  await see(invited, admin.mcpUrl);
  await press(invited, "Create token");
  await invited.getByLabel("Name").fill("laptop");
  await press(invited, "Create");
  const client = await connect(admin.mcpUrl, { token: await secretOf(invited, "the token") });
  await press(invited, "Done");
  await see(rowOf(invited, "laptop"), "your roles");
  expect(await works(client)).toBe(true);

  await press(page, "Disable new@example.com");
  await see(page.getByRole("dialog"), "the tokens that they own are revoked");
  await press(page, "Disable");
  await see(invited, "Sign in to Toolkeep");
  await expect.poll(() => works(client)).toBe(false);
  await press(page, "Enable new@example.com");
  await press(page, "Enable");
  await see(rowOf(page, "new@example.com"), "active");

  await visit(page, "Events");
  await page.getByLabel("Action").fill("person.disable");
  await expect
    .poll(() => page.locator("tbody tr").allInnerTexts())
    .toEqual([expect.stringMatching(/person\.disable new@example\.com.*laptop.*ops.*dashboard/s)]);
});

test("with a provider, the sign-in page offers SSO, which returns to the page, and nobody is invited", async () => {
  const port = await freePort();
  const account = { email: "support@example.com", email_verified: true };
  const { signIn } = await startProvider([`http://127.0.0.1:${port}/auth/callback`], { support: account });
  const admin = await company({ auth: { signIn }, server: { port, publicUrl: `http://127.0.0.1:${port}` } });
  const address = `${admin.url}/calls?tool=a%26b&range=1h`;
  const page = await openPage(address);
  const start = await page.getByRole("link", { name: "Sign in with SSO" }).evaluate((link) => link.href);
  expect(await problemsOf(page, "sign-in")).toEqual([]);
  const browser = newBrowser();
  expect((await browser.send(await browser.callbackFrom(start, "support"))).next).toBe(address);

  const operator = await signedIn(admin, "/people");
  await see(rowOf(operator, account.email), "just now");
  expect(await operator.getByRole("button", { name: "Invite" }).count()).toBe(0);
});

test("a person sees the client that they allowed, and revokes it", async () => {
  const { join, browserOf, mcpUrl } = await company({
    auth: { oauthServer: true },
    server: { port: await freePort() },
  });
  const page = await browserOf(await join("support", []));
  await see(page, "No client is connected");
  const { signIn } = await oauthClient(mcpUrl, { metadata: { client_name: markup } });
  const client = await signIn(async (url) => {
    const tab = await page.context().newPage();
    await tab.goto(url);
    await press(tab, "Allow");
    await see(tab, "You may close this window.");
    await tab.close();
  });
  expect(await works(client)).toBe(true);
  await visit(page, "Calls");
  await page.getByRole("link", { name: "look" }).click();
  await see(page.locator(".facts"), markup);
  await page.getByRole("link", { name: "support@example.com" }).first().click();
  await press(page, `Revoke ${markup}`);
  await press(page, "Revoke");
  await see(page, "No client is connected");
  await expect.poll(() => works(client)).toBe(false);
});

test("a person narrows a token to one of their roles, and revokes it", async () => {
  const { join, browserOf, mcpUrl } = await company();
  const page = await browserOf(await join("support", ["support"]));
  await press(page, "Create token");
  expect(await page.getByRole("group", { name: "Roles" }).locator("label").allInnerTexts()).toEqual([
    "staff",
    "support",
  ]);
  expect(await page.getByLabel("Tier").locator("option").allInnerTexts()).toEqual([
    "As its roles grant",
    "read",
    "read_write",
  ]);
  await page.getByLabel("Name").fill("script");
  await page.getByRole("checkbox", { name: "staff" }).check();
  await press(page, "Create");
  const client = await connect(mcpUrl, { token: await secretOf(page, "the token") });
  await press(page, "Done");
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect([names.includes("look"), names.includes("refund")]).toEqual([true, false]);
  await page.getByRole("button", { name: /^Revoke .*script/ }).click();
  await press(page, "Revoke");
  await see(page, "You have no tokens");
  await expect.poll(() => works(client)).toBe(false);
});

test("an operator gives a token a role and an owner, rotates it, and finds its calls by person", async () => {
  const admin = await company();
  await admin.gateway.call("purge");
  const page = await signedIn(admin, "/tokens?new=1");
  await page.getByLabel("Name").fill("bot");
  await page.getByRole("checkbox", { name: "staff" }).check();
  await page.getByLabel("Tier").selectOption("");
  await page.getByLabel("Owner").fill("owner@example.com");
  async function connectNew(verb: string) {
    await press(page, verb);
    const token = await secretOf(page, "the token");
    await press(page, "Done");
    return connect(admin.mcpUrl, { token });
  }
  const first = await connectNew("Create");
  await expect.poll(() => rowOf(page, "bot").innerText()).toMatch(/Owned by owner@example\.com\s+staff/);

  await press(page, "Rotate bot");
  await page.getByLabel("Grace period").selectOption("An hour");
  const second = await connectNew("Rotate");
  await page.waitForTimeout(1200);
  expect([await works(first), await works(second)]).toEqual([true, true]);
  await press(page, "Rotate bot");
  const third = await connectNew("Rotate");
  await expect.poll(async () => [await works(second), await works(third)]).toEqual([false, true]);

  await visit(page, "Calls");
  await see(page.getByRole("table"), "purge");
  await page.getByLabel("Person").fill("owner@example.com");
  await expect.poll(async () => [...new Set(await page.locator("td a").allInnerTexts())]).toEqual(["look"]);
  await see(page.getByRole("table"), "for owner@example.com");
});

test("one person is found among 5,000, and the events turn pages", async () => {
  const admin = await company();
  const rows = Array.from({ length: 5000 }, (_, n) => ({
    id: `per_${n}`,
    email: `user${n}@example.com`,
    groups: JSON.stringify(n % 1000 === 0 ? ["finance"] : []),
    created_at: n,
  }));
  await admin.store.db.insertInto("people").values(rows).execute();
  await admin.people.disable("user3000@example.com", libraryActor);
  for (let n = 0; n < 70; n++)
    await recordEvent(admin.store.db, { name: "script", via: "api" }, "override.set", `t${n}`);

  const page = await signedIn(admin, "/people");
  await see(page, "5,000 people");
  expect(await page.locator("tbody tr").count()).toBe(100);
  await page.getByLabel("Search people").pressSequentially("USER4321");
  await see(page, "1 of 5,000 people");
  await page.getByLabel("Search people").clear();
  await page.getByLabel("Role").selectOption("finance");
  await see(page, "4 of 5,000 people");
  await page.getByLabel("Status").selectOption("disabled");
  await see(page, "Nobody matches");
  await page.getByLabel("Role").selectOption("No role");
  await see(page.getByRole("table"), "user3000@example.com");

  await page.goto(`${admin.url}/events?actor=script`);
  await expect.poll(() => page.locator("tbody tr").count()).toBe(50);
  await press(page, "Show older");
  await expect.poll(() => page.locator("tbody tr").count()).toBe(70);
  await page.getByLabel("Target").fill("t7");
  await expect.poll(() => page.locator("td.wide").allInnerTexts()).toEqual(["override.set t7"]);
});

test("the pages about people keep text as text, pass axe and fit a phone", { timeout: 240_000 }, async () => {
  const { join, browserOf, clientOf, store, url } = await company();
  const long = "a-long-address".repeat(4);
  await join("unverified", [markup, "g".repeat(200)], { email: null, name: `${markup}\u202e` });
  const person = await join(long, ["support", "platform", "auditors"]);
  await callTool(await clientOf("helpdesk", person.email), "refund", { amount: 5 });
  await recordEvent(store.db, { name: markup, via: "cli" }, "override.set", markup, { note: markup });

  const page = await browserOf(person);
  const faults = [];
  for (const [path, text, button] of [
    ["account", "helpdesk", "Create token"],
    ["approvals", "This waits for someone"],
    ["people", `${markup}\\u202e`, "Invite"],
    ["tokens", "Owned by", "Create token"],
    ["events", markup],
  ]) {
    await page.goto(`${url}/${path}`);
    await see(page, text);
    faults.push(...(await problemsOf(page, path)));
    expect(await page.locator("main img").count()).toBe(0);
    if (!button) continue;
    await press(page, button);
    faults.push(...(await problemsOf(page, `${path}, ${button}`)));
  }
  expect(faults).toEqual([]);
});
