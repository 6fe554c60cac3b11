import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { startGitea } from "../support/gitea.ts";
import { callTool, connect, eras, serveGateway, toolNames } from "../support/mcp.ts";

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea?.stop());

const owner = "tester";

async function download(url: string) {
  const response = await fetch(url, { headers: gitea.api.headers });
  return Buffer.from(await response.arrayBuffer());
}

/** A gateway for Gitea, and a new repository with one commit. */
async function withRepository(repo: string) {
  const served = await serveGateway({ apis: [gitea.api] });
  await expect.poll(() => served.gateway.call("gitea.get_version")).toMatchObject({ ok: true });
  await served.gateway.call("gitea.create_current_user_repo", { name: repo, auto_init: true });
  return { ...served, at: { owner, repo } };
}

test("from `init` on, each official client creates a repository, opens an issue and reads it back", async () => {
  const folder = folderWith();
  expect((await toolkeep(folder, ["init", "--openapi", gitea.spec])).stdout).toContain("467 of 467 operations load");
  expect(readFileSync(join(folder, ".env"), "utf8")).toBe("GITEA_TOKEN=\n");
  expect((await toolkeep(folder, ["call", "gitea.get_version"])).stdout).toContain("1.25");
  writeFileSync(join(folder, ".env"), `GITEA_TOKEN=${gitea.token}\n`);
  const { token } = await toolkeepJson(folder, ["tokens", "create", "writer", "--tier", "read_write"]);
  const { mcpUrl } = await serveProject(folder);

  const expected = [];
  for (const era of eras) {
    const client = await connect(mcpUrl, { era, token });
    const repo = `notes-${era}`;
    const title = `Opened in ${era} ✓`;
    const calls = [
      ["create_current_user_repo", { name: repo }, { value: { full_name: `${owner}/${repo}` } }],
      ["issue_create_issue", { owner, repo, title, body: "One\nTwo" }, { value: { number: 1 } }],
      ["issue_get_issue", { owner, repo, index: 1 }, { value: { title, body: "One\nTwo" } }],
      ["repo_get", { owner, repo: "missing" }, { error: { code: "NOT_FOUND" } }],
      ["create_current_user_repo", { name: repo }, { error: { code: "ALREADY_EXISTS" } }],
    ];
    for (const [name, args, outcome] of calls) {
      expect(await callTool(client, `gitea_${name}`, args)).toMatchObject(outcome);
      expected.push({ tool: `gitea.${name}`, code: outcome.error?.code ?? null });
    }
  }
  const listed = async () => (await toolkeepJson(folder, ["calls", "list", "--limit", "15"])).reverse();
  await expect.poll(listed, { timeout: 45_000 }).toMatchObject(expected);
}, 180_000);

describe.each(eras)("the %s client", (era) => {
  test("lists all 467 operations, and with a read token neither sees nor can call a write", async () => {
    const { gateway, connect } = await serveGateway({ apis: [gitea.api], mcpProvider: { surface: "flat" } });
    const operationsOf = async (client) => (await toolNames(client)).filter((name) => name.startsWith("gitea_"));
    const writer = await connect({ era });
    await expect.poll(() => operationsOf(writer)).toHaveLength(467);

    const { token } = await gateway.tokens.create({ name: "reader", tier: "read" });
    const reader = await connect({ era, token });
    const { paths } = JSON.parse(String(await download(gitea.spec)));
    const seen = await operationsOf(reader);
    expect(seen).toHaveLength(Object.values(paths).filter((item) => item.get).length);
    expect(seen).not.toContain("gitea_create_current_user_repo");
    const refused = await callTool(reader, "gitea_create_current_user_repo", { name: "refused" });
    expect(refused.error.code).toBe("FORBIDDEN");
    expect((await callTool(reader, "gitea_repo_get", { owner, repo: "refused" })).error.code).toBe("NOT_FOUND");
  });
});

test("an attachment goes up and an archive comes down, byte for byte", async () => {
  const { connect, at } = await withRepository("files");
  const client = await connect();
  const bytes = randomBytes(200_000);
  await callTool(client, "gitea_issue_create_issue", { ...at, title: "With a file" });
  const attachment = { name: "données.zip", base64: bytes.toString("base64") };
  const sent = await callTool(client, "gitea_issue_create_issue_attachment", { ...at, index: 1, attachment });
  expect(sent.value).toMatchObject({ name: "données.zip", size: bytes.length });
  expect((await download(sent.value.browser_download_url)).equals(bytes)).toBe(true);

  const { result } = await callTool(client, "gitea_repo_get_archive", { ...at, archive: "main.zip" });
  const archive = Buffer.from(result.content[0].resource.blob, "base64");
  expect(archive.subarray(0, 2).toString()).toBe("PK");
  expect(archive.equals(await download(`${gitea.baseUrl}/repos/${owner}/files/archive/main.zip`))).toBe(true);
});

test("a file in a folder is written and read through one path argument", async () => {
  const { gateway, at } = await withRepository("paths");
  const filepath = "docs/a b?.md";
  await gateway.call("gitea.repo_create_file", { ...at, filepath, content: btoa("# Hello\r\n") });
  expect(await gateway.call("gitea.repo_get_raw_file", { ...at, filepath })).toMatchObject({ value: "# Hello\r\n" });
});

test("thirty issues are thirty successes, and the list says how to get its next page", async () => {
  const { gateway, at } = await withRepository("pages");
  for (let number = 1; number <= 30; number++) {
    expect(await gateway.call("gitea.issue_create_issue", { ...at, title: "Again" })).toMatchObject({
      value: { number },
    });
  }
  const { notes } = await gateway.call("gitea.issue_list_issues", { ...at, limit: 10 });
  expect(notes).toEqual(['Total: 30. For the next page, call again with {"page":2}.']);
});

test("a deletion waits for approval, and then runs", async () => {
  const { gateway, at } = await withRepository("doomed");
  const { error } = await gateway.call("gitea.repo_delete", at);
  expect(error.code).toBe("APPROVAL_PENDING");
  const { preview } = await gateway.approvals.get(error.approvalId);
  expect(preview).toMatchObject({ kind: "delete", before: { full_name: "tester/doomed" } });
  expect((await gateway.call("gitea.repo_get", at)).ok).toBe(true);
  await gateway.approvals.approve(error.approvalId);
  const outcome = await gateway.call("approval_status", { approval_id: error.approvalId, wait_s: 20 });
  expect(outcome).toMatchObject({ value: { status: 204 } });
  expect((await gateway.call("gitea.repo_get", at)).error.code).toBe("NOT_FOUND");
});

test("an update's preview has the issue as it is, and as it would be", async () => {
  const { gateway, at } = await withRepository("edits");
  await gateway.call("gitea.issue_create_issue", { ...at, title: "Old", body: "Kept" });
  const gated = await startGateway({
    apis: [gitea.api],
    toolOverrides: { "gitea.issue_edit_issue": { risk: "high" } },
  });
  await expect.poll(() => gated.call("gitea.get_version")).toMatchObject({ ok: true });
  const { error } = await gated.call("gitea.issue_edit_issue", { ...at, index: 1, title: "New" });
  const { before, after } = (await gated.approvals.get(error.approvalId)).preview;
  expect([before, after]).toMatchObject([
    { title: "Old", body: "Kept" },
    { ...before, title: "New" },
  ]);
});

test("without credentials, Gitea's own refusal is FORBIDDEN", async () => {
  const gateway = await startGateway({ apis: [{ name: "gitea", spec: gitea.spec }] });
  await expect.poll(() => gateway.call("gitea.user_get_current")).toMatchObject({ error: { code: "FORBIDDEN" } });
});
