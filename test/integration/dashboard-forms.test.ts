import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { content } from "../../src/model/content.ts";
import { serveAdmin } from "../admin/support.ts";
import { anyTool } from "../support/tools.ts";
import { plainServer, settled } from "../upstream/support.ts";
import { press, problemsOf, see, useBrowser } from "./dashboard-browser.ts";

const { openPage, signedIn } = useBrowser();

/** Waits until the text under a field, which is also its accessible description, holds these words. */
async function seeBeside(page, label: string, text: string) {
  const field = page.getByLabel(label).and(page.locator("[aria-invalid=true]"));
  await see(page.locator(`[id="${await field.getAttribute("aria-describedby")}"]`), text);
  expect(await page.getByRole("alert").count()).toBe(1);
}

test("an operator edits a server, is asked before its secret moves, and sees no stale test", async () => {
  const { command, args, cwd } = plainServer({ listed: ["echo", "pid"] }).entry;
  const yaml = `mcp_servers:
  - name: up # ours
    command: ${command}
    args: ${JSON.stringify(args)}
    env: { LICENCE: licence-in-plain-text }
    cwd: ${cwd}
    sandbox: false
`;
  const admin = await serveAdmin({ yaml });
  await settled(admin.gateway);
  const page = await signedIn(admin, "/servers");
  await press(page, "Test");
  await see(page, "It offers 2 tools");
  await press(page, "Edit");
  expect(await page.getByLabel("Environment").inputValue()).toBe("LICENCE=[redacted]");
  await see(page, "These stay as the config file has them: cwd, sandbox.");
  await page.getByLabel("Environment").fill("LICENCE");
  await press(page, "Save");
  await seeBeside(page, "Environment", 'Line 1 needs a name, "=" and a value.');
  await page.getByLabel("Environment").fill("LICENCE=[redacted]");
  await page.getByLabel("Leave out").fill("pid");
  await page.getByLabel("Arguments").fill(["--no-warnings", ...args].join("\n"));
  await press(page, "Save");
  await see(page, "would get the stored values of env.LICENCE");
  expect(await problemsOf(page, "the dialog")).toEqual([]);
  expect(admin.configText()).toBe(yaml);
  await page.getByLabel("Send the stored values there").check();
  await press(page, "Save");
  await page.getByRole("link", { name: "1 tool" }).waitFor();
  expect(await page.getByText("It offers").count()).toBe(0);
  expect(admin.configText()).toMatch(/# ours.*--no-warnings.*licence-in-plain-text.*sandbox: false.*exclude/s);

  await press(page, "Test");
  await see(page, "It offers 1 tool");
  writeFileSync(admin.config, yaml.replace(command, "no-such-program"));
  await see(page, /^failing$/);
  await expect.poll(() => page.getByText("It offers").count()).toBe(0);
});

test("each form says what is wrong beside the field", async () => {
  const admin = await serveAdmin({ yaml: "" });
  const page = await signedIn(admin, "/overrides");
  await press(page, "New override");
  await page.getByLabel("Tool or glob").fill("refund");
  await page.getByLabel("Approval mode").selectOption("wait");
  await see(page, "stays open for up to 45 seconds");
  await page.getByLabel("Window").fill("10");
  await press(page, "Save");
  await seeBeside(page, "Call limit", "A window needs a limit.");
  await page.getByLabel("Call limit").fill("5");
  await page.getByLabel("Timeout").fill("0");
  await press(page, "Save");
  await seeBeside(page, "Timeout", "This must be more than 0.");

  await page.goto(`${admin.url}/tools/refund`);
  await page.getByLabel("amount").fill("2.5");
  await press(page, "Call");
  await seeBeside(page, "amount", "This must be an integer");

  await page.goto(`${admin.url}/policy`);
  await press(page, "Edit");
  await page.getByLabel("policy.rules").fill("- name: closed\n  tools: [refund]\n  effect: refuse");
  await press(page, "Save and put in force");
  await seeBeside(page, "policy.rules", 'Line 3: effect: "refuse" is not one of');
  expect(admin.configText()).toBe("");
});

test("a token's view warns of an idle allow-list, and follows the config", async () => {
  const admin = await serveAdmin({ yaml: "", tools: [anyTool("lookup")], mcpProvider: { surface: "search" } });
  const page = await signedIn(admin, "/tokens?new=1");
  await page.getByLabel("Name").fill("bot");
  await page.getByLabel("Allow-list").fill("lookup, lokup");
  await press(page, "Create");
  await see(page, '"lokup" in the allow-list matches no tool');
  await press(page, "Done");
  await page.getByRole("link", { name: "Tools of bot" }).click();
  await see(page, /can call 1 tool.*context, and includes/);
  await admin.api("PATCH overrides/lookup", { tier: "admin" });
  await see(page, "can call 0 tools");
  expect(await page.getByText("in the allow-list matches no tool").count()).toBe(2);
});

test("a trial's result follows its approval, and shows only harmless images", async () => {
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const svg = btoa('<svg xmlns="http://www.w3.org/2000/svg"/>');
  const run = () =>
    content(
      { type: "image", mimeType: "image/png", data: png },
      { type: "image", mimeType: "image/svg+xml", data: svg },
    );
  const admin = await serveAdmin({ tools: [anyTool("draw", { risk: "high", input: z.object({}), run })] });
  const page = await signedIn(admin, "/tools/draw");
  await press(page, "Call");
  await see(page, "This call waits for approval.");
  await admin.api(`POST approvals/${(await admin.api("approvals")).body[0].id}/approve`);
  await see(page, "This type is not shown here.");
  const images = page.getByRole("main").locator("img");
  await expect.poll(() => images.evaluateAll((all) => all.map(({ naturalWidth }) => naturalWidth))).toEqual([1]);
  expect(await page.getByRole("main").innerText()).not.toMatch(/iVBOR|waits for approval/);
});

test("the Overview links to the calls that it counts, and no text on a phone is under 12 px", async () => {
  const admin = await serveAdmin({ yaml: "", tools: [anyTool("lookup")] });
  await admin.gateway.call("call_tool", { name: "lookup" });
  await admin.gateway.ask();
  await see(await openPage(admin.url), `toolkeep dashboard --config ${admin.config}`);
  const page = await signedIn(admin, "/overview", { viewport: { width: 360, height: 740 } });
  expect(await page.locator(".figure").first().innerText()).toBe("2");
  await page.getByRole("link", { name: "See the calls" }).click();
  await expect.poll(() => page.locator("tbody tr").count()).toBe(2);
  const tiny = await page.evaluate(() =>
    [...document.querySelectorAll("body *")]
      .filter((element) => element.textContent && Number.parseFloat(getComputedStyle(element).fontSize) < 12)
      .map(({ outerHTML }) => outerHTML),
  );
  expect(tiny).toEqual([]);
  await press(page, "Show all calls");
  await expect.poll(() => page.locator("tbody tr").count()).toBe(3);
});
