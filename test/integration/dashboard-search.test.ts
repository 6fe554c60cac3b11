import { expect, test } from "vitest";
import { serveAdmin } from "../admin/support.ts";
import { copyRequest } from "../approvals/listing-contract.ts";
import { anyTool } from "../support/tools.ts";
import { press, see, useBrowser } from "./dashboard-browser.ts";

const { signedIn } = useBrowser();

const previews = (page) => page.locator("td.wide .preview").allInnerTexts();
const firstRow = async (page) => (await previews(page))[0];

test("a search of the calls covers the whole trail, and its page and scroll survive Back and a reload", async () => {
  const admin = await serveAdmin({ tools: [anyTool("look")] });
  for (let n = 0; n < 330; n++) await admin.gateway.call("look", { n, note: n < 130 ? "kettle" : "pan" });
  const page = await signedIn(admin, "/calls");
  await page.getByLabel("Search calls").fill("Kettle");
  await expect.poll(() => firstRow(page)).toContain('"n":129,');
  await press(page, "Older");
  await expect.poll(() => firstRow(page)).toContain('"n":79,');
  await admin.gateway.call("look", { n: 999, note: "kettle" });

  const link = page.getByRole("row", { name: '"n":35,' }).getByRole("link");
  await link.scrollIntoViewIfNeeded();
  const top = await page.evaluate("scrollY");
  expect(top).toBeGreaterThan(500);
  await link.click();
  await see(page, "Came in by");
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await expect.poll(() => firstRow(page)).toContain('"n":79,');
    await expect.poll(() => page.evaluate("scrollY")).toBe(top);
    expect(await page.getByLabel("Search calls").inputValue()).toBe("Kettle");
  }
  await press(page, "Newer");
  await expect.poll(() => firstRow(page)).toContain('"n":999,');
  await page.getByLabel("Until").fill("2001-01-01");
  await see(page, "No call matches");
});

test("History is ordered by decision, and its dates are whole days in the browser's zone", async () => {
  const admin = await serveAdmin();
  const hour = 3_600_000;
  const midnight = Date.parse(`${new Date(Date.now() - 240 * hour).toISOString().slice(0, 10)}T00:00+09:00`);
  const day = new Date(midnight + 12 * hour).toISOString().slice(0, 10);
  // The later a request was made, the earlier it was decided.
  await copyRequest(admin.gateway, await admin.gateway.ask(), 72, (n) => ({
    status: "done",
    created_at: midnight - 100 * hour + n,
    decided_at: midnight + (47 - n) * hour,
  }));
  const page = await signedIn(admin, "/approvals/history", { timezoneId: "Asia/Tokyo" });
  await expect.poll(() => firstRow(page)).toBe('{"amount":0}');
  await press(page, "Older");
  await page.reload();
  await expect.poll(() => firstRow(page)).toBe('{"amount":50}');

  await page.getByLabel("From").fill(day);
  await page.getByLabel("Until").fill(day);
  await expect.poll(() => previews(page)).toEqual(Array.from({ length: 24 }, (_, n) => `{"amount":${24 + n}}`));
  await page.getByLabel("Search requests").fill("47");
  await page.reload();
  await expect.poll(() => previews(page)).toEqual(['{"amount":47}']);
});
