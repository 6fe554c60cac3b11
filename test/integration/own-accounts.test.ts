import { afterAll, beforeAll, expect, test } from "vitest";
import { serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { startGiteaProvider } from "../support/gitea-provider.ts";
import { callTool, connect } from "../support/mcp.ts";
import { freePort } from "../support/ports.ts";
import { press, problemsOf, see, useBrowser } from "./dashboard-browser.ts";

const { openPage } = useBrowser();
let gitea;
beforeAll(async () => {
  gitea = await startGiteaProvider();
});
afterAll(() => gitea?.stop());

/** A gateway whose people sign in at Gitea, and each use Gitea's API with their own OAuth token. */
async function company() {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const signIn = await gitea.addApp(url);
  const app = await gitea.request("POST", "/user/applications/oauth2", {
    name: "Toolkeep's tools",
    confidential_client: true,
    redirect_uris: [`${url}/connect/gitea/callback`],
  });
  const config = `server: { public_url: "${url}" }
auth:
  sign_in: { issuer: "${signIn.issuer}", client_id: "${signIn.clientId}", client_secret: "${signIn.clientSecret}" }
roles:
  staff: { members: ["*@example.com"], tier: read_write }
  leads: { members: [lead@example.com], can: [approve] }
apis:
  - name: gitea
    spec: ${gitea.spec}
    base_url: ${gitea.baseUrl}
    per_user:
      oauth:
        authorize_url: ${gitea.url}/login/oauth/authorize
        token_url: ${gitea.url}/login/oauth/access_token
        client_id: ${app.client_id}
        client_secret: ${app.client_secret}`;
  const folder = folderWith({ "toolkeep.yaml": config });
  return { url, folder, start: () => serveProject(folder, {}, port) };
}

/** A person with a browser that is signed in, and an agent that has a token of theirs. */
async function employee({ url, folder }, user: string) {
  await gitea.addUser(user);
  // In a tab of its own, since the page of `openPage` may ask no other origin.
  const page = await (await openPage(`${url}/healthz`)).context().newPage();
  await page.goto(`${url}/auth/sign-in?return_to=/connections`);
  await gitea.logIn(page, user);
  const { token } = await toolkeepJson(folder, ["tokens", "create", user, "--owner", `${user}@example.com`]);
  const call = async (name: string, args = {}) => callTool(await connect(`${url}/mcp`, { token }), name, args);
  return { page, call };
}

async function grantAtGitea(page) {
  await page.locator("#authorize-app").click();
  await see(page.getByRole("article", { name: "gitea" }), /^connected$/);
}

test("each person's agent acts at Gitea as that person", async () => {
  const gateway = await company();
  let server = await gateway.start();
  const [dev1, dev2, lead] = [
    await employee(gateway, "dev1"),
    await employee(gateway, "dev2"),
    await employee(gateway, "lead"),
  ];
  await gitea.request("POST", "/user/repos", { name: "shared" });
  await gitea.request("POST", "/admin/users/dev1/repos", { name: "notes", private: true });
  const shared = { owner: gitea.user, repo: "shared" };
  const notes = { owner: "dev1", repo: "notes" };

  // Without an account, nothing runs and no human is asked.
  const { error } = await dev1.call("gitea.repo_delete", notes);
  expect(error).toMatchObject({ code: "FORBIDDEN", connect_url: expect.stringContaining(gateway.url) });
  expect(await toolkeepJson(gateway.folder, ["approvals", "list"])).toEqual([]);

  expect((await dev2.page.goto(error.connect_url)).status()).toBe(403);
  expect(await toolkeepJson(gateway.folder, ["connections", "list"])).toEqual([]);

  // One connects by the link, and the others on the Connections page.
  await dev1.page.goto(error.connect_url);
  await grantAtGitea(dev1.page);
  for (const { page } of [dev2, lead]) {
    await page.goto(`${gateway.url}/connections`);
    await page.getByRole("link", { name: "Connect", exact: true }).click();
    await grantAtGitea(page);
  }
  await press(dev2.page, "Test");
  await dev2.page.locator(".notice.good").waitFor();
  expect(await problemsOf(dev2.page, "Connections")).toEqual([]);

  await dev1.call("gitea.issue_create_issue", { ...shared, title: "First" });
  await dev2.call("gitea.issue_create_issue", { ...shared, title: "Second" });
  const issues = await gitea.request("GET", `/repos/${gitea.user}/shared/issues`);
  expect(issues.map(({ title, user }) => [title, user.login]).sort()).toEqual([
    ["First", "dev1"],
    ["Second", "dev2"],
  ]);

  expect((await dev1.call("gitea.repo_get", notes)).value.full_name).toBe("dev1/notes");
  for (const other of [dev2, lead]) expect((await other.call("gitea.repo_get", notes)).error.code).toBe("NOT_FOUND");

  // Only dev1 can see or delete it, so neither its preview nor its deletion can have been the approver's.
  const { approval_id } = (await dev1.call("gitea.repo_delete", notes)).error;
  server.kill("SIGKILL");
  await server.ended();
  server = await gateway.start();
  await lead.page.goto(`${gateway.url}/approvals/${approval_id}`);
  await see(lead.page, "dev1/notes");
  await lead.page
    .getByRole("button", { name: /^Approve/ })
    .first()
    .click();
  expect((await dev1.call("approval_status", { approval_id, wait_s: 45 })).ok).toBe(true);
  await expect(gitea.request("GET", "/repos/dev1/notes")).rejects.toThrow("404");
  expect((await toolkeepJson(gateway.folder, ["approvals", "show", approval_id])).decided_by).toBe("lead@example.com");

  await press(dev2.page, "Disconnect");
  await press(dev2.page.getByRole("dialog"), "Disconnect");
  await see(dev2.page, "not connected");
  expect((await dev2.call("gitea.user_get_current")).error.connect_url).toContain(gateway.url);
  expect((await dev1.call("gitea.user_get_current")).value.login).toBe("dev1");
  expect((await toolkeep(gateway.folder, ["connections", "list"])).stdout).not.toMatch(/dev2|eyJ/);
}, 240_000);
