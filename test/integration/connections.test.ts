import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startTracker, trackerDocument } from "../connections/tracker.ts";
import { serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { acceptInvitation, userAgent } from "../support/user-agent.ts";

const config = (api: object) =>
  JSON.stringify({
    roles: { staff: { members: ["*@example.com"], tier: "read_write" } },
    egress: { allow: ["127.0.0.1"] },
    apis: [{ name: "tracker", spec: "./api.json", ...api }],
  });

async function project(tracker, perUser: object) {
  const document = JSON.stringify(trackerDocument(tracker.url));
  const cwd = folderWith({ "api.json": document, "toolkeep.yaml": config({ per_user: perUser }) });
  const { token } = await toolkeepJson(cwd, ["tokens", "create", "ann", "--owner", "ann@example.com"]);
  return { cwd, token };
}

test("an operator sets, lists and revokes an account, which outlives a key rotation and is never printed", async () => {
  const tracker = await startTracker();
  const perUser = { fields: { token: { label: "Token" } } };
  const { cwd, token } = await project(tracker, perUser);
  const key = tracker.keyOf("ann");
  const set = (input) => toolkeep(cwd, ["connections", "set", "tracker", "--user", "Ann@example.com"], { input });
  const runs = [await set(key), await set(JSON.stringify({ token: key }))];
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([1, 0]);
  expect(
    (await toolkeep(cwd, ["store", "rotate-key"], { env: { TOOLKEEP_NEW_STORE_KEY: "n".repeat(32) } })).exitCode,
  ).toBe(0);

  const client = await connect((await serveProject(cwd)).mcpUrl, { token });
  expect((await callTool(client, "tracker_whoami")).value).toEqual({ user: "ann" });
  const listed = await toolkeepJson(cwd, ["connections", "list"]);
  expect(listed).toMatchObject([{ source: "tracker", email: "ann@example.com", kind: "fields", state: "connected" }]);
  expect(JSON.stringify([listed, runs.map(({ stdout, stderr }) => stdout + stderr)])).not.toContain(key);

  writeFileSync(join(cwd, "moved.yaml"), config({ per_user: perUser, base_url: "http://127.0.0.1:9" }));
  expect((await toolkeep(cwd, ["doctor", "--config", "moved.yaml"])).stdout).toContain("must connect again");
  const revoke = () => toolkeep(cwd, ["connections", "revoke", "tracker", "--user", "ann@example.com"]);
  expect((await revoke()).exitCode).toBe(0);
  expect((await callTool(client, "tracker_whoami")).error?.code).toBe("FORBIDDEN");
  expect((await revoke()).exitCode).toBe(1);
});

test("a replica keeps its lease on a slow refresh, and another takes over once it is killed", async () => {
  const tracker = await startTracker();
  const { authorizeUrl, tokenUrl, clientId, clientSecret } = tracker.withOAuth().perUser.oauth;
  const oauth = { authorize_url: authorizeUrl, token_url: tokenUrl, client_id: clientId, client_secret: clientSecret };
  const { cwd, token } = await project(tracker, { oauth });
  const [first, second] = await Promise.all([serveProject(cwd), serveProject(cwd)]);
  const [one, two] = [await connect(first.mcpUrl, { token }), await connect(second.mcpUrl, { token })];
  const browser = userAgent();
  const invitation = (await toolkeepJson(cwd, ["people", "invite", "ann@example.com"])).url;
  await acceptInvitation(browser, invitation.replace(/^http:\/\/[^/]+/, first.url));
  await browser.open((await callTool(one, "tracker_whoami")).error.connect_url);
  tracker.users.clear();

  let requests = 0;
  tracker.onToken = (grant) => (++requests === 1 ? new Promise(() => undefined) : grant());
  void callTool(one, "tracker_whoami").catch(() => undefined);
  await expect.poll(() => requests, { timeout: 10_000 }).toBe(1);
  const waiting = callTool(two, "tracker_whoami");
  await sleep(10_000);
  expect(requests).toBe(1);
  first.kill("SIGKILL");
  expect([(await waiting).value, tracker.refreshes]).toEqual([{ user: "ann" }, 1]);
});
