import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { execa } from "execa";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { stringify } from "yaml";
import { publishedDocuments, suiteGitea } from "../documents.ts";
import { afterSuite, cli, scratch, startToolkeep } from "../processes.ts";
import { atMost, type Report } from "../report.ts";

type Gitea = Awaited<ReturnType<typeof suiteGitea>>;
type Arguments = Record<string, unknown>;

const issueCount = 30;

export default async function tokens(): Promise<Report> {
  const gitea = await suiteGitea();
  const giteaApi = { name: "gitea", spec: gitea.spec, base_url: gitea.baseUrl, headers: gitea.api.headers };
  // GitHub's operations are only listed, so they too point at this run's own server.
  const githubApi = { name: "github", spec: (await publishedDocuments()).github, base_url: gitea.baseUrl };

  const lists = [];
  for (const api of [giteaApi, githubApi]) {
    const [folded, flat] = [await open(api, "auto"), await open(api, "flat")];
    lists.push({ name: api.name, folded: await listTokens(folded.client), flat: await listTokens(flat.client) });
    await Promise.all([folded.stop(), flat.stop()]);
  }

  const { client, folder } = await open(giteaApi, "auto");
  const model = new Model(client);
  model.spent.set("the list", await listTokens(client));
  await doTask(model, gitea, folder);
  const total = [...model.spent.values()].reduce((sum, spent) => sum + spent);

  return {
    title: "Tokens",
    method:
      "Counted with o200k_base (gpt-tokenizer), through a real MCP client, with default settings. A list is the JSON of " +
      "its tools, with the instructions. The task runs on a real Gitea: create a repository, open 30 issues, list them, " +
      "comment on one, attach a file, and delete the repository with approval. A script stands in for the model. It " +
      "searches before each step, may use only tools and arguments that the search showed, and selects the fields that " +
      "it needs. Every call's name, arguments and result is counted.",
    rows: [
      ...lists.flatMap(({ name, folded, flat }) => [
        { What: `${name}: the list`, Tokens: folded },
        { What: `${name}: the list with \`surface: flat\``, Tokens: flat },
      ]),
      ...[...model.spent].map(([what, spent]) => ({ What: `task: ${what}`, Tokens: spent })),
    ],
    targets: [
      ...lists.map(({ name, folded }) => atMost(`The list and instructions for ${name}`, folded, 400, " tokens")),
      atMost("The whole task", total, 1600, " tokens"),
    ],
  };
}

async function open(api: object, surface: string): Promise<{ client: Client; folder: string; stop(): Promise<void> }> {
  const folder = scratch({ "toolkeep.yaml": stringify({ apis: [api], mcp_provider: { surface } }) });
  const { url, headers, stop } = await startToolkeep(folder);
  // A large document may still be loading when the server first answers.
  for (let tries = 0; tries < 120; tries++) {
    const client = new Client({ name: "bench", version: "1.0.0" });
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    afterSuite(() => client.close());
    if ((await client.listTools()).tools.length > 0) return { client, folder, stop };
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
  throw new Error("The API gave no tools.");
}

async function listTokens(client: Client): Promise<number> {
  return countTokens(JSON.stringify(await client.listTools())) + countTokens(client.getInstructions() ?? "");
}

/** Makes calls as a model would, and counts what each costs. */
class Model {
  readonly spent = new Map<string, number>();
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  /** Gives the first text block. Throws unless the call ends as expected. */
  async call(name: string, args: Arguments, expectedCode?: string): Promise<string> {
    const { content, isError } = await this.#client.callTool({ name, arguments: args });
    const texts = content.map((block) => (block.type === "text" ? block.text : JSON.stringify(block)));
    const cost = [name, JSON.stringify(args), ...texts].reduce((sum, text) => sum + countTokens(text), 0);
    this.spent.set(name, (this.spent.get(name) ?? 0) + cost);
    const [text = ""] = texts;
    if ((isError ? JSON.parse(text).code : undefined) !== expectedCode) throw new Error(`${name} gave ${text}`);
    return text;
  }

  /** Throws unless a search shows the tool, with every argument that will be used. Gives the meta-tool that runs it. */
  async find(query: string, name: string, args: Arguments): Promise<string> {
    const { tools } = JSON.parse(await this.call("search_tools", { query }));
    const hit = tools.find((tool: { name: string }) => tool.name === name);
    const shown = hit?.signature?.match(/\w+/g) ?? [];
    const keysIn = (value: unknown): string[] =>
      typeof value === "object" ? Object.entries(value ?? {}).flatMap(([key, child]) => [key, ...keysIn(child)]) : [];
    const unseen = keysIn(args).find((key) => !shown.includes(key));
    if (unseen) throw new Error(`"${query}" did not show ${name} with ${unseen}: ${JSON.stringify(tools)}`);
    return hit.readonly ? "call_readonly" : "call_tool";
  }

  async findAndCall(query: string, name: string, args: Arguments, select?: string, code?: string): Promise<string> {
    return this.call(await this.find(query, name, args), { name, arguments: args, select }, code);
  }
}

/** Each step is checked with Gitea itself. */
async function doTask(model: Model, gitea: Gitea, folder: string): Promise<void> {
  const ask = (path: string): Promise<Response> =>
    fetch(`${gitea.baseUrl}/repos/${gitea.user}/demo${path}`, { headers: gitea.api.headers });
  const check = (holds: boolean, what: string): void => {
    if (!holds) throw new Error(`The task failed: ${what}.`);
  };

  const fullName = await model.findAndCall(
    "create a repository",
    "gitea.create_current_user_repo",
    { name: "demo" },
    "full_name",
  );
  const [owner, repo] = fullName.split("/");
  const at = { owner, repo };

  await model.find("open an issue", "gitea.issue_create_issue", { ...at, title: "" });
  const open = `await call("gitea.issue_create_issue", {owner: "${owner}", repo: "${repo}", title: "Task " + i})`;
  await model.call("run_code", { code: `for (let i = 1; i <= ${issueCount}; i++) ${open}; return "done"` });

  const listed = await model.findAndCall("list issues", "gitea.issue_list_issues", at, "[].[number,title]");
  check(new Set(JSON.parse(listed).map(String)).size === issueCount, "not every issue was listed");

  const comment = { ...at, index: 1, body: "Looking into it." };
  await model.findAndCall("comment on an issue", "gitea.issue_create_comment", comment, "id");
  check((await (await ask("/issues/1/comments")).text()).includes(comment.body), "the comment is not there");

  const attachment = { name: "notes.txt", base64: btoa("Steps to reproduce") };
  const upload = { ...at, index: 1, attachment };
  await model.findAndCall("attach a file to an issue", "gitea.issue_create_issue_attachment", upload, "id");
  const [asset] = (await (await ask("/issues/1/assets")).json()) as { browser_download_url: string }[];
  const file = asset && (await (await fetch(asset.browser_download_url, { headers: gitea.api.headers })).text());
  check(file === atob(attachment.base64), "the attachment is not there");

  const pending = await model.findAndCall(
    "delete a repository",
    "gitea.repo_delete",
    at,
    undefined,
    "APPROVAL_PENDING",
  );
  const { approval_id } = JSON.parse(pending);
  check((await ask("")).ok, "the repository went before it was approved");
  await execa(process.execPath, [cli, "approvals", "approve", approval_id], { cwd: folder });
  await model.call("approval_status", { approval_id, wait_s: 45 });
  check((await ask("")).status === 404, "the repository is still there");
}
