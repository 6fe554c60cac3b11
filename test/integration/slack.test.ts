import { expect, onTestFinished, test } from "vitest";
import { serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { startPostgres } from "../support/postgres.ts";
import { buttonsOf, serveSlack, textOf } from "../support/slack.ts";

test("two replicas on PostgreSQL share a request's message and preview, through an edit and kill -9", {
  timeout: 180_000,
}, async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const slack = await serveSlack();
  const { appToken, botToken, channel, apiUrl } = slack.settings.slack;
  const emails = ["one@example.com", "two@example.com"];
  const folder = folderWith({
    "work/a.txt": "old\n",
    "toolkeep.yaml": JSON.stringify({
      store: { url: `${postgres.origin}/postgres`, key: "k".repeat(32) },
      builtins: ["file_write"],
      workspace: "./work",
      roles: { ops: { members: emails, can: ["approve"] } },
      policy: { rules: [{ name: "writes", tools: ["file_write"], effect: "approve", approvers: ["ops"], quorum: 2 }] },
      approvals: { notify: { slack: { app_token: appToken, bot_token: botToken, channel, api_url: apiUrl } } },
    }),
  });
  const { token } = await toolkeepJson(folder, ["tokens", "create", "agent", "--tier", "read_write"]);
  const editor = await toolkeepJson(folder, [
    "tokens",
    "create",
    "editor",
    "--operator",
    "--role",
    "ops",
    "--owner",
    emails[0],
  ]);
  await toolkeep(folder, ["people", "invite", emails[1]], { reject: true });
  const [one, two] = emails.map((email) => slack.member(email));
  const [first, second] = await Promise.all([serveProject(folder), serveProject(folder)]);
  await expect.poll(() => slack.sockets.size).toBe(2);

  const { error } = await callTool(await connect(first.mcpUrl, { token }), "file_write", {
    path: "a.txt",
    content: "new\n",
  });
  const id = error.approval_id;
  const message = await slack.messageOf(id);
  await fetch(`${second.url}/api/approvals/${id}/approve`, {
    method: "POST",
    headers: { authorization: `Bearer ${editor.token}` },
    body: JSON.stringify({ arguments: { path: "a.txt", content: "edited\n" } }),
  });
  await expect.poll(() => textOf(message)).toContain("1 of 2 from ops (one@example.com)");
  const previewed = async () => {
    await slack.click(two, message, "Show the preview");
    return slack.toldTo(two);
  };
  await expect.poll(previewed).toContain("-old\n+edited");

  first.kill("SIGKILL");
  await expect.poll(() => slack.sockets.size).toBe(1);
  await slack.click(one, message, "Approve");
  expect(await slack.toldTo(one)).toMatch(/already/);
  await slack.click(two, message, "Approve");
  await expect.poll(() => textOf(message), { timeout: 60_000 }).toContain("It ran.");
  expect([buttonsOf(message), slack.messages.length]).toEqual([[], 1]);

  second.kill("SIGTERM");
  const { exitCode, stdout, stderr } = await second.ended();
  expect(exitCode).toBe(0);
  expect(stdout + stderr).not.toMatch(/xapp-|xoxb-|ticket=/);
});
