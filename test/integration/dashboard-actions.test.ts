import { expect, test } from "vitest";
import { z } from "zod";
import { serveAdmin } from "../admin/support.ts";
import { anyTool } from "../support/tools.ts";
import { plainServer, settled } from "../upstream/support.ts";
import { clickTwice, deferred, pause, press, see, spotOf, useBrowser } from "./dashboard-browser.ts";

const { twoOperators } = useBrowser();

test("a double click on Call, Enter twice and a held Enter each run a write once", async () => {
  const runs = [];
  const note = anyTool("note", { write: true, input: z.object({ n: z.int() }), run: ({ n }) => runs.push(n) });
  const [page, other] = await twoOperators(await serveAdmin({ tools: [note] }), "/tools/note");
  for (const gapMs of [0, 400]) {
    await page.getByLabel("n integer").fill(`${gapMs}`);
    await clickTwice(page, await spotOf(page, "Call"), gapMs);
    await pause(page);
  }
  await other.getByLabel("n integer").fill("1");
  await other.keyboard.type("\n\n", { delay: 100 });
  await pause(other);
  await other.getByLabel("n integer").fill("2");
  for (let repeat = 0; repeat < 3; repeat++) await other.keyboard.down("Enter").then(() => pause(other));
  expect(runs).toEqual([0, 400, 1, 2]);
});

test("a new token stays in view after a double click on Create, or Escape while it is made", async () => {
  const admin = await serveAdmin();
  const [page, other] = await twoOperators(admin, "/tokens?new=1");
  await page.getByLabel("Name").fill("first");
  await clickTwice(page, await spotOf(page, "Create"), 400);

  const { promise: released, resolve: release } = deferred();
  await other.route("**/api/tokens", (route) => released.then(() => route.continue()));
  await other.getByLabel("Name").fill("second");
  await press(other, "Create");
  await press(other, "Cancel");
  for (const key of ["Escape", "Escape"]) await other.keyboard.press(key);
  release();

  await pause(page);
  for (const each of [page, other]) await see(each.getByRole("region", { name: "the token" }), "tk_");
  expect((await admin.gateway.tokens.list()).map(({ name }) => name)).toEqual(["ops", "kim", "first", "second"]);
});

test("the second half of a double click does not press the button that took the first one's place", async () => {
  const admin = await serveAdmin();
  await admin.gateway.ask();
  const [page] = await twoOperators(admin, "/approvals");
  const { x, y } = await page.getByRole("button", { name: "Edit" }).boundingBox();
  await press(page, "Reject");
  await page.getByLabel("Reason").waitFor();
  // With the field out of the way, Cancel covers the start of where Edit was.
  await page.evaluate(() => {
    for (const part of document.querySelectorAll("form > :not(.decision)")) part.style.display = "none";
  });
  await pause(page);
  await clickTwice(page, [x + 10, y + 10], 400);
  await pause(page);
  expect(await page.getByRole("article").getByRole("button").allInnerTexts()).toEqual([
    "JSON",
    "Approve",
    "Edit",
    "Reject",
    "Leave a grant",
  ]);
});

test("an override is never merged with keys that its form did not show", async () => {
  const admin = await serveAdmin({ yaml: "", refund: { risk: "low" } });
  const [page, other] = await twoOperators(admin, "/overrides");
  for (const each of [page, other]) {
    await press(each, "New override");
    await each.getByLabel("Tool or glob").fill("refund");
  }
  await other.getByLabel("Ask for approval when").fill("args.amount > 100");
  await press(other, "Save");
  await see(other, "Saved to the config file.");
  const before = admin.configText();

  await page.getByLabel("Risk").selectOption("high");
  await press(page, "Save");
  await see(page, '"refund" has an override already, so nothing was saved.');
  expect(admin.configText()).toBe(before);
  await press(page, "Open the current override");
  await expect.poll(() => page.getByLabel("Ask for approval when").inputValue()).toBe("args.amount > 100");

  await press(other, "Edit refund");
  await page.getByLabel("Ask for approval when").fill("");
  await page.getByLabel("Risk").selectOption("high");
  await press(page, "Save");
  await see(page, "Saved to the config file.");
  await other.getByLabel("Timeout").fill("5");
  await press(other, "Save");
  await see(other, "changed meanwhile");
  expect((await admin.gateway.call("refund", { amount: 1 })).error.code).toBe("APPROVAL_PENDING");
});

test("a mistyped condition is refused with the reason, and a glob's condition shows on its tool's page", async () => {
  const admin = await serveAdmin({ yaml: "", refund: { risk: "low" } });
  const [page, other] = await twoOperators(admin, "/tools/refund");
  await other.goto(`${admin.url}/overrides`);
  await press(other, "New override");
  await other.getByLabel("Tool or glob").fill("ref*");
  await other.getByLabel("Ask for approval when").fill("args.amont > 100");
  await press(other, "Save");
  await see(other.getByRole("alert"), 'did you mean "amount"');
  expect(admin.configText()).toBe("");
  await other.getByLabel("Ask for approval when").fill("args.amount > 100");
  await press(other, "Save");
  for (const text of ["Needed for some calls", "args.amount > 100"]) await see(page, text);
});

test("a glob marked high risk names the tools that their own overrides still let through", async () => {
  const admin = await serveAdmin({ yaml: "tool_overrides: { refund: { when: args.amount > 100 } }" });
  const [page, other] = await twoOperators(admin, "/overrides");
  await press(page, "New override");
  await page.getByLabel("Tool or glob").fill("ref*");
  await page.getByLabel("Risk").selectOption("high");
  await press(page, "Save");
  await see(page, "Saved, but refund can still run without approval.");
  await see(other, "Can still run without approval: refund");
  await other.getByRole("link", { name: "Catalogue" }).click();
  expect(await other.getByRole("row", { name: "refund" }).innerText()).toContain("some calls");
});

test("held tools are counted on every page, and Accept never takes changes that came while the operator read", async () => {
  const server = plainServer({ listed: ["announce"] }, { pin: true });
  const admin = await serveAdmin({ mcpServers: [server.entry] });
  await settled(admin.gateway);
  const add = async (...listed) => {
    server.change({ listed: ["announce", ...listed] });
    await admin.gateway.call("up.announce");
  };
  await add("echo");
  const [page, other] = await twoOperators(admin, "/tools");
  await see(other, "Held back, as new or changed: 1 tool");
  await page.getByRole("link", { name: "MCP servers 1" }).click();
  await see(page, "held back: 1 tool");
  await add("echo", "pid");
  await see(page, "changed again");
  expect(await page.getByRole("button", { name: "Accept changes" }).count()).toBe(0);
  await press(page, "Show the latest changes");
  await see(page, "held back: 2 tools");
  await press(page, "Accept changes");
  await other.getByRole("link", { name: "up.pid" }).waitFor();
});
