import { expect, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { serveAdmin } from "../admin/support.ts";
import { startProvider } from "../support/oidc.ts";
import { freePort } from "../support/ports.ts";
import { pause, press, see, useBrowser } from "./dashboard-browser.ts";

const { openPage, signedIn } = useBrowser();

const card = (page, text: string) => page.getByRole("article").filter({ has: page.getByText(text, { exact: true }) });
const storageOf = (page) =>
  page.evaluate("JSON.stringify([{ ...sessionStorage }, { ...localStorage }, history.state])");
const textIn = (page, name: string) => page.getByRole("textbox", { name }).inputValue();

async function shopWithRequests(options = {}) {
  const admin = await serveAdmin({ builtins: ["ask_human"], refund: { redact: ["card"] }, ...options });
  await admin.gateway.ask({ amount: 101, card: "4111-1111" });
  await admin.gateway.ask({ amount: 102, card: "4222-2222" });
  await admin.gateway.call("ask_human", { question: "Which colour?" });
  return { ...admin, expireSessions: () => coreOf(admin.gateway).store.db.deleteFrom("sessions").execute() };
}

async function typeEverywhere(page) {
  await press(card(page, "101"), "Reject");
  await page.getByLabel("Reason").fill("Card 4111-1111 is closed");
  await press(card(page, "102"), "Edit");
  await page.getByRole("textbox", { name: "amount" }).fill("7");
  await page.getByRole("textbox", { name: "card" }).fill("4333-3333");
  await page.getByLabel("Answer").fill("Green");
}

const typed = (page) => Promise.all(["Reason", "amount", "card", "Answer"].map((name) => textIn(page, name)));

test("typed text survives Cancel and an expired sign-in, and the next operator does not get it", async () => {
  const admin = await shopWithRequests();
  const page = await signedIn(admin, "/approvals");
  const signInAgain = async (token: string) => {
    await admin.expireSessions();
    await page.getByLabel("Token").fill(token);
    await press(page, "Sign in");
    await card(page, "101").waitFor();
  };
  await typeEverywhere(page);
  for (const amount of ["101", "102"]) await press(card(page, amount), "Cancel");
  await press(card(page, "101"), "Reject");
  await press(card(page, "102"), "Edit");
  const expected = ["Card 4111-1111 is closed", "7", "4333-3333", "Green"];
  expect(await typed(page)).toEqual(expected);
  await signInAgain(admin.token);
  expect(await typed(page)).toEqual(expected);
  expect(await storageOf(page)).toContain("Green");
  expect(await storageOf(page)).not.toMatch(/4111-|4222-|4333-/);

  await signInAgain((await admin.gateway.tokens.create({ name: "kim", operator: true })).token);
  await press(card(page, "101"), "Reject");
  await press(card(page, "102"), "Edit");
  expect(await typed(page)).toEqual(["", "102", "4222-2222", ""]);
  expect(await storageOf(page)).not.toMatch(/Green|closed/);

  await page.getByLabel("Answer").fill("Purple");
  await press(page, "Sign out");
  await see(page, "Sign in to Toolkeep");
  expect(await storageOf(page)).not.toContain("Purple");
});

test("typed text survives the trip to a provider, except for redacted values", async () => {
  const port = await freePort();
  const account = { email: "fin@example.com", email_verified: true };
  const { signIn } = await startProvider([`http://127.0.0.1:${port}/auth/callback`], { fin: account });
  const admin = await shopWithRequests({
    roles: { finance: { members: [account.email], can: ["approve"] } },
    auth: { signIn },
    server: { port, publicUrl: `http://127.0.0.1:${port}` },
  });
  // A second tab, which may leave the gateway's origin. The provider's pages name a font, which is never fetched.
  const context = (await openPage(admin.url)).context();
  await context.route(
    ({ hostname }) => hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  const page = await context.newPage();
  await page.goto(`${admin.url}/approvals`);
  async function signInAtProvider() {
    await page.getByRole("link", { name: "Sign in with SSO" }).click();
    await page.locator("[name=login]").fill("fin");
    await page.locator("[name=password]").fill("any");
    await press(page, "Sign-in");
    await press(page, "Continue");
    await card(page, "101").waitFor();
  }
  await signInAtProvider();
  await typeEverywhere(page);
  await context.clearCookies();
  await admin.expireSessions();
  await signInAtProvider();

  expect(await typed(page)).toEqual(["Card [redacted] is closed", "7", "4222-2222", "Green"]);
  await see(card(page, "102"), "was not kept");
  await press(page, "Approve as edited");
  await see(page, "Approved as edited by fin@example.com");
  await pause(page);
  await press(page, "Send answer");
  await see(page, "Answered by fin@example.com");
  await expect.poll(() => admin.gateway.refunds).toEqual([{ amount: 7, card: "4222-2222" }]);
  await expect.poll(() => storageOf(page)).not.toMatch(/Green|amount/);
});
