import { expect, test } from "vitest";
import { serveAdmin } from "../admin/support.ts";
import { copyRequest } from "../approvals/listing-contract.ts";
import { callTool, connect } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { pause, press, problemsOf, see, useBrowser } from "./dashboard-browser.ts";

const { signedIn } = useBrowser();

const cards = (page) => page.getByRole("article");
const listed = (page) => page.getByRole("dialog").getByRole("region", { name: "Requests" }).locator("ol > li");

async function callerOf({ gateway, mcpUrl }, name: string) {
  const client = await connect(mcpUrl, await gateway.tokens.create({ name, tier: "read_write" }));
  return async (args, tool = "refund") => (await callTool(client, tool, args)).error.approval_id;
}

const pendingIds = async ({ gateway }) => (await gateway.approvals.list({ statuses: ["pending"] })).map(({ id }) => id);

test("one caller's 20 requests among 60 are approved with six keys, and a later one is not among them", async () => {
  const admin = await serveAdmin();
  const callers = await Promise.all(["alpha", "beta", "gamma"].map((name) => callerOf(admin, name)));
  for (let amount = 0; amount < 60; amount++) await callers[amount % 3]({ amount });
  const page = await signedIn(admin, "/approvals");
  await page.getByRole("button", { name: "Select all 60" }).waitFor();
  await pause(page);

  for (const key of ["/", "Tab", "b", "*", "Shift+A"]) await page.keyboard.press(key);
  await expect.poll(() => listed(page).count()).toBe(20);
  const late = await callers[1]({ amount: 1000 });
  await see(page, "21 of 61 waiting");
  expect(await listed(page).count()).toBe(20);
  await page.keyboard.press("Control+Enter");

  await see(page, "Approved 20 requests.");
  await expect
    .poll(() => admin.gateway.refunds.map(({ amount }) => amount).sort((a, b) => a - b))
    .toEqual(Array.from({ length: 20 }, (_, n) => 3 * n + 1));
  expect(await pendingIds(admin)).toHaveLength(41);
  expect(await pendingIds(admin)).toContain(late);
});

test("a failure among several is reported, and the others are decided", async () => {
  const admin = await serveAdmin({ builtins: ["ask_human"] });
  const ask = await callerOf(admin, "bot");
  const ids = [await ask({ amount: 101 }), await ask({ amount: 102 }), await ask({ question: "May I?" }, "ask_human")];
  const unchosen = await ask({ amount: 104 });
  const page = await signedIn(admin, "/approvals");
  await expect.poll(() => cards(page).count()).toBe(4);
  await pause(page);
  for (const key of "jxjxjx") await page.keyboard.press(key);
  await see(page, "3 selected");
  const faults = await problemsOf(page, "selection");
  await press(page, "Approve selected");
  await see(page, "Left out: 1 question");
  faults.push(...(await problemsOf(page, "confirmation")));

  await page.keyboard.type(" \n");
  await admin.gateway.approvals.reject(ids[0], { reason: "No.", by: "kim" });
  await press(page, "Approve 2 requests");
  await see(page, "1 of 2 requests failed");
  expect(await listed(page).allInnerTexts()).toEqual([expect.stringMatching(/rejected, decided by kim.*101/s)]);
  await expect.poll(() => admin.gateway.refunds).toEqual([{ amount: 102 }]);
  expect([await pendingIds(admin), faults]).toEqual([[ids[2], unchosen], []]);
});

test("requests whose answer was lost stay selected, and the reason is kept for the next try", async () => {
  const admin = await serveAdmin();
  for (const amount of [1, 2]) await admin.gateway.ask({ amount });
  const page = await signedIn(admin, "/approvals");
  await press(page, "Select all 2");
  await page.route("**/decide", (route) => route.abort(), { times: 1 });
  await press(page, "Reject selected");
  await page.getByLabel("Reason").fill("A runaway loop.");
  await press(page, "Reject 2 requests");
  await see(page.getByRole("dialog"), "may still have taken effect");
  await press(page, "Done");
  await press(page, "Reject selected");
  await press(page, "Reject 2 requests");
  await see(page, "Rejected 2 requests.");
  expect(await admin.gateway.approvals.list({ which: "ended" })).toMatchObject(
    Array(2).fill({ status: "rejected", reason: "A runaway loop." }),
  );
});

test("a queue of 1,000 is searched whole, holds still while it changes, and is decided at once", async () => {
  const admin = await serveAdmin({ tools: [anyTool("purge", { write: true, risk: "high" })] });
  const start = Date.now() - 5000;
  const rows = await copyRequest(admin.gateway, await admin.gateway.ask(), 1000, (n) => ({
    created_at: start + n,
    args: { amount: n, card: n === 987 ? "50%_off" : "500 off" },
  }));
  const page = await signedIn(admin, "/approvals");
  await see(page, "1,000 waiting");
  await page.getByLabel("Search requests").fill("%_");
  await see(page, "1 of 1,000 waiting");
  await expect.poll(() => cards(page).allInnerTexts()).toEqual([expect.stringContaining("987")]);
  await cards(page).getByRole("link", { name: "refund" }).click();
  await page.getByRole("main").getByRole("link", { name: "Approvals" }).click();
  expect(await page.getByLabel("Search requests").inputValue()).toBe("%_");
  await page.getByLabel("Search requests").clear();
  await expect.poll(() => cards(page).count()).toBe(25);

  const place = await cards(page).nth(5).boundingBox();
  const ask = await callerOf(admin, "late");
  await ask({}, "purge");
  for (const { id } of rows.slice(0, 3)) await admin.gateway.approvals.reject(id, { reason: "No." });
  await expect.poll(() => cards(page).count()).toBe(28);
  expect((await cards(page).nth(5).boundingBox()).y).toBeCloseTo(place.y, -1);

  await page.getByLabel("Tool", { exact: true }).selectOption("refund");
  await press(page, "Select all 997");
  await press(page, "Reject selected");
  await expect.poll(() => listed(page).count()).toBe(997);
  await page.getByLabel("Reason").fill("A runaway loop.");
  await press(page, "Reject 997 requests");
  await page.getByRole("dialog").waitFor({ state: "detached", timeout: 120_000 });
  expect(await admin.gateway.approvals.list()).toMatchObject([{ tool: "purge" }]);
}, 240_000);
