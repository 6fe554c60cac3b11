import { expect, test } from "vitest";
import { tool } from "../../src/index.ts";
import { dashboardApps } from "../routes/dashboard-apps.ts";
import { startGateway } from "../support/gateway.ts";
import { callTool } from "../support/mcp.ts";
import { oauthClient } from "../support/oauth.ts";
import { startProvider } from "../support/oidc.ts";
import { freePort } from "../support/ports.ts";
import { press, see, useBrowser } from "./dashboard-browser.ts";

const { openPage } = useBrowser();
const refund = tool({ name: "refund", description: "Refunds.", write: true, risk: "high", run: () => "refunded" });

test.each(["Express 5", "Hono"])("in %s, a person signs in, allows a client and approves its call", async (name) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/ops/toolkeep`;
  const accounts = { ops: { email: "ops@example.com", email_verified: true } };
  const { signIn } = await startProvider([`${url}/auth/callback`], accounts);
  const roles = { ops: { members: ["ops@example.com"], tier: "read_write", can: ["approve"] } };
  const gateway = await startGateway({ tools: [refund], server: { publicUrl: url }, auth: { signIn }, roles });
  await dashboardApps[name](gateway, "/ops/toolkeep", port);

  const page = await openPage(url);
  const tab = await page.context().newPage();
  // The provider's pages ask for a web font.
  await tab.route(
    ({ hostname }) => hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  const client = await (await oauthClient(`${url}/mcp`)).signIn(async (authorizationUrl) => {
    await tab.goto(authorizationUrl);
    await tab.locator("[name=login]").fill("ops");
    await tab.locator("[name=password]").fill("any");
    for (const button of ["Sign-in", "Continue", "Allow"]) await press(tab, button);
    await see(tab, "You may close this window.");
    await tab.close();
  });

  await page.goto(`${url}/approvals`);
  const { error } = await callTool(client, "refund");
  await press(page, "Approve");
  const collected = await callTool(client, "approval_status", { approval_id: error.approval_id, wait_s: 30 });
  expect(JSON.stringify(collected.value)).toContain("refunded");
  await page.goto(`${url}/approvals/${error.approval_id}`);
  await see(page, "refunded");
});
