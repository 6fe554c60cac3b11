import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith, serveHttp } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { press, problemsOf, see, useBrowser } from "./dashboard-browser.ts";

const { openPage, signedIn } = useBrowser();

const tools = `import { tool } from "toolkeep";
const input = (properties) => ({ type: "object", properties });
export const refund = tool({ name: "billing.refund", description: "Refunds.", write: true, input: input({ amount: { type: "number" } }), run: () => "done" });
export const send = tool({ name: "mail.send", description: "Sends.", write: true, input: input({ to: { type: "string" }, subject: { type: "string" } }), destinations: ["to"], run: () => "sent" });`;

async function open(config: string, files = {}) {
  const folder = folderWith({ "tools.js": tools, "toolkeep.yaml": `tools: [tools.js]\n${config}`, ...files });
  const { url, mcpUrl } = await serveProject(folder);
  const create = async (...args) => (await toolkeepJson(folder, ["tokens", "create", ...args])).token;
  const client = await connect(mcpUrl, { token: await create("agent", "--tier", "read_write") });
  return { folder, url, mcpUrl, client, create, token: await create("ops", "--operator") };
}

test("an operator tries a call, replays the trail with a draft, and puts the draft in force", async () => {
  const admin = await open(`roles:
  finance: { can: [approve] }
policy:
  rules:
    - { name: big-refunds, tools: [billing.refund], when: args.amount > 10000, effect: approve, approvers: [finance], quorum: 2 }`);
  for (const amount of [50, 700]) await callTool(admin.client, "billing_refund", { amount });
  const page = await signedIn(admin, "/policy");
  await see(page.getByRole("table", { name: "Rules in force" }), "2 from finance");

  await page.getByLabel("Tool", { exact: true }).fill("billing.refund");
  await page.getByLabel("Arguments as JSON").fill('{"amount": 20000}');
  await press(page, "Check");
  await see(page, "big-refunds: 2 from finance");
  expect(await problemsOf(page, "Policy")).toEqual([]);
  await page.getByLabel("Arguments as JSON").fill('{"amount": 20001}');
  await page.getByText("big-refunds: 2 from finance").waitFor({ state: "detached" });
  await page.goto(`${admin.url}/tools/billing.refund`);
  for (const text of ["Only where a rule asks", /big-refunds.*2 from finance.*args.amount > 10000/])
    await see(page, text);
  await page.getByRole("link", { name: "big-refunds" }).click();
  await page.getByLabel("Tool", { exact: true }).fill("billing.refund");
  await page.getByLabel("Arguments as JSON").fill('{"amount": 20000}');
  await press(page, "Check");
  await see(page, "big-refunds: 2 from finance");

  await press(page, "Edit");
  const draft = page.getByLabel("policy.rules, as YAML");
  const cap = (argument: string) =>
    `- { name: cap, tools: [billing.refund], when: args.${argument} > 500, effect: deny }`;
  await draft.fill(cap("amont"));
  expect(await page.getByText("big-refunds: 2 from finance").count()).toBe(0);
  await press(page, "Save and put in force");
  await see(page, 'did you mean "amount"');

  await draft.fill(cap("amount"));
  await press(page, "Replay");
  await see(page, "Of 2 calls, 1 would change, and 0 cannot be decided.");
  const row = page.getByRole("table", { name: "Calls that would change" }).locator("tbody tr");
  expect(await row.innerText()).toMatch(/billing\.refund.*agent.*allow.*deny.*cap/s);
  expect(await problemsOf(page, "a replay")).toEqual([]);
  expect((await callTool(admin.client, "billing_refund", { amount: 700 })).ok).toBe(true);

  await press(page, "Save and put in force");
  await see(page, "The rules are saved");
  expect((await callTool(admin.client, "billing_refund", { amount: 700 })).error.rule).toBe("cap");
  expect(readFileSync(join(admin.folder, "toolkeep.yaml"), "utf8")).toContain("args.amount > 500");
});

test("an operator finds a known destination and forgets it", async () => {
  const admin = await open("");
  const send = (subject: string) => callTool(admin.client, "mail_send", { to: "books@example.org", subject });
  const { approval_id } = (await send("First")).error;
  await toolkeep(admin.folder, ["approvals", "approve", approval_id], { reject: true });
  await callTool(admin.client, "approval_status", { approval_id, wait_s: 30 });
  expect((await send("Second")).value).toBe("sent");
  const page = await signedIn(admin, "/destinations?q=books");
  await see(page, "Approved in a call to mail.send");
  expect(await problemsOf(page, "Destinations")).toEqual([]);
  await press(page, "Forget books@example.org");
  await press(page.getByRole("dialog"), "Forget");
  await see(page, "No destination matches");
  expect((await send("Third")).error.code).toBe("APPROVAL_PENDING");
});

test("a person pastes a credential, and a manager sees and revokes the account without reading it", async () => {
  const seen = [];
  const api = await serveHttp((request, response) => {
    seen.push(request.headers.authorization);
    response.end();
  });
  const spec = { openapi: "3.0.0", paths: { "/me": { get: { operationId: "me", responses: {} } } } };
  const admin = await open(
    `roles:
  staff: { members: ["*@example.com"], tier: read }
apis:
  - name: crm
    spec: crm.json
    base_url: ${api.url}
    per_user: { fields: { token: { label: Personal access token } } }
    headers: { Authorization: "Bearer \${user.token}" }`,
    { "crm.json": JSON.stringify(spec) },
  );
  const invitation = await toolkeepJson(admin.folder, ["people", "invite", "dev@example.com"]);
  const { pathname, search, hash } = new URL(invitation.url);
  const page = await openPage(admin.url + pathname + search + hash);
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: "Connections" }).click();
  await press(page, "Connect");
  await page.getByLabel("Personal access token").fill("pasted-credential-1");
  await press(page.getByRole("dialog"), "Connect");
  await see(page, /^connected$/);
  const own = await connect(admin.mcpUrl, { token: await admin.create("laptop", "--owner", "dev@example.com") });
  await callTool(own, "crm_me");
  expect(seen.at(-1)).toBe("Bearer pasted-credential-1");

  const manager = await signedIn(admin, "/connections");
  await see(manager, "dev@example.com");
  expect(await problemsOf(manager, "Connections")).toEqual([]);
  expect((await manager.content()) + (await page.content())).not.toContain("pasted-credential");
  await press(manager, "Revoke crm of dev@example.com");
  await press(manager.getByRole("dialog"), "Revoke");
  await see(manager, "Nobody has connected an account");
  expect((await callTool(own, "crm_me")).error.code).toBe("FORBIDDEN");
});
