import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath, pathToFileURL } from "node:url";
import { execa } from "execa";
import { SMTPServer } from "smtp-server";
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { calls, mockModel, providers, quoting } from "../agent/support.ts";
import { json, pdfOf, reply, site } from "../builtins/web-support.ts";
import { clientSteps } from "../oauth-server/setup.ts";
import { folderWith } from "../support/gateway.ts";
import { callTool, connect, serveGateway } from "../support/mcp.ts";
import { installAlone } from "../support/package.ts";
import { freePort } from "../support/ports.ts";
import { usePostgres } from "../support/postgres.ts";
import { serveSlack } from "../support/slack.ts";
import { anyTool } from "../support/tools.ts";

// The other tests load each library from the checkout. These use it as the build has bundled it, in a user's install.

const freshDatabase = usePostgres();
let installed, dist, toolkeep;
beforeAll(async () => {
  installed = await installAlone();
  dist = join(installed.folder, "node_modules/toolkeep/dist");
  toolkeep = await import(pathToFileURL(join(dist, "index.js")).href);
  return installed.remove;
}, 600_000);
afterEach(() => void vi.unstubAllEnvs());

async function start(options) {
  const gateway = await toolkeep.createGateway({ onLog: () => undefined, ...options });
  onTestFinished(() => gateway.close());
  return gateway;
}

const tool = (name, more = {}) =>
  toolkeep.tool({ name, description: name, input: z.looseObject({}), run: (args) => args, ...more });

describe("the package", () => {
  const chunks = () => readdirSync(dist).filter((name) => name.endsWith(".js"));
  const code = () => chunks().map((name) => readFileSync(join(dist, name), "utf8"));

  test("takes under 110 MB with its dependencies", () => {
    expect(installed.megabytes).toBeLessThan(110);
  });

  test("loads each of its files, and needs no package that it does not declare", async () => {
    const urls = chunks().flatMap((name) => (name.endsWith(".worker.js") ? [] : pathToFileURL(join(dist, name))));
    const program = `for (const url of ${JSON.stringify(urls)}) await import(url);`;
    expect((await execa(process.execPath, ["--input-type=module"], { input: program })).stderr).toBe("");

    const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(dist, "../package.json"), "utf8"));
    const imports = /(?:^import .*?|\bimport\(|\b__require(?:\$\d+)?\()"((?:@[\w.-]+\/)?\w[\w:.-]*)[^"]*"[;)]/gm;
    const needed = new Set(code().flatMap((one) => [...one.matchAll(imports)].map(([, name]) => name)));
    expect(needed).toContain("undici");
    // linkedom and fdir try these two, for features that we do not use.
    const declared = { ...dependencies, ...peerDependencies, canvas: "", picomatch: "" };
    expect([...needed].filter((name) => !isBuiltin(name) && !(name in declared))).toEqual([]);
  });

  test("has the licence of every package that is bundled in it", () => {
    const origins = /^\/\/#region \S*?(?<!dist\/)node_modules\/((?:@[^/]+\/)?[^/]+)/gm;
    const bundled = new Set(code().flatMap((one) => [...one.matchAll(origins)].map(([, name]) => name)));
    const licenses = readFileSync(join(dist, "THIRD-PARTY-LICENSES.md"), "utf8");
    expect(bundled).toContain("kysely");
    expect([...bundled].filter((name) => !licenses.includes(`\n## ${name} `))).toEqual([]);
  });

  test("has types that need no package which it lacks", () => {
    const files = readdirSync(dist, { recursive: true }).filter((name) => name.endsWith(".d.ts"));
    const imports = /(?:^(?:import|export) .*from |import\()"((?:@[\w.-]+\/)?\w[\w:.-]*)/gm;
    const needed = files.flatMap((name) => [...readFileSync(join(dist, name), "utf8").matchAll(imports)]);
    const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(dist, "../package.json"), "utf8"));
    const declared = { ...dependencies, ...peerDependencies };
    expect(needed.map(([, name]) => name).filter((name) => !isBuiltin(name) && !(name in declared))).toEqual([]);
  });

  test("serves every built-in from fewer than 60 files", async () => {
    const cwd = folderWith({ "toolkeep.yaml": "{ builtins: all, auth: { unauthenticated_tier: read } }" });
    const env = { NODE_V8_COVERAGE: join(cwd, "coverage") };
    const server = execa(process.execPath, [join(dist, "cli/main.js"), "serve", "--port", "0"], { cwd, env });
    onTestFinished(() => void server.kill());
    for await (const line of server.iterable()) {
      if (!line.includes("serves MCP at")) continue;
      await (await connect(line.split(" ").at(-1))).listTools();
      server.kill();
    }
    const reports = readdirSync(env.NODE_V8_COVERAGE).map((name) => readFileSync(join(env.NODE_V8_COVERAGE, name)));
    const loaded = reports.flatMap((report) => JSON.parse(report).result).filter(({ url }) => url.startsWith("file:"));
    expect(loaded.map(({ url }) => fileURLToPath(url))).toContain(join(dist, "cli/main.js"));
    expect(loaded.length).toBeLessThan(60);
  });
});

test("the built-ins read pages, documents and data", { timeout: 240_000 }, async () => {
  const prose = "Green tea is picked in spring, and then it is steamed and rolled. ".repeat(9);
  const { url, host } = await site({
    "/page": reply(`<title>Tea</title><article><p>${prose}<b>Hot</b> <a href="/more">more</a></p></article>`),
    "/sjis": reply(Buffer.from([0x92, 0x83]), "text/plain; charset=shift_jis"),
    "/pdf": pdfOf(["BT /F 12 Tf 50 700 Td (Oolong) Tj ET"]),
    "/feed": reply(
      "<rss><channel><title>T</title><item><title>Tea &amp; cake</title></item></channel></rss>",
      "text/xml",
    ),
    "/map": reply("<urlset><url><loc>https://tea.test/a</loc></url></urlset>", "text/xml"),
  });
  const workspace = folderWith({ "a.csv": Buffer.from([0x6e, 0x0a, 0x92, 0x83]), "b.txt": "a needle" });
  const gateway = await start({
    builtins: "all",
    workspace,
    databases: { shop: { url: await freshDatabase() } },
    egress: { allow: [host] },
    toolOverrides: { "run_*": { hitlMode: "none" } },
  });
  for (const [name, args, expected] of [
    ["web_read", { url: `${url}/page` }, "**Hot** [more]"],
    ["http_get", { url: `${url}/sjis` }, "茶"],
    ["pdf_read", { url: `${url}/pdf` }, "Oolong"],
    ["feed_read", { url: `${url}/feed` }, "Tea & cake"],
    ["sitemap_read", { url: `${url}/map` }, "https://tea.test/a"],
    ["csv_query", { path: "a.csv", encoding: "shift_jis", sql: "select n from data" }, "茶"],
    ["json_query", { json: { a: [41, 42] }, query: "max(a)" }, "42"],
    ["sql_query", { sql: "select 6 * 7" }, "[[42]]"],
    ["sql_query", { sql: "drop table orders" }, '"code":"FORBIDDEN"'],
    ["calculate", { expression: "0.1 + 0.25" }, "0.35"],
    ["date_calculate", { date: "2024-02-28", add: { days: 2 } }, "2024-03-01"],
    ["text_diff", { before: "a\n", after: "b\n" }, "-a\\n+b"],
    ["memory_save", { content: "Prefers oolong", key: "drink" }, "drink"],
    ["memory_search", { query: "oolong" }, "Prefers oolong"],
    ["file_search", { pattern: "needle" }, "b.txt"],
    ["run_javascript", { code: "console.log(6 * 7)" }, "42"],
    ["run_shell", { command: "echo $((6 * 7))" }, "42"],
    ["search_tools", { query: "mailing a message" }, "send_email"],
  ])
    expect.soft(JSON.stringify(await gateway.call(name, args)), name).toContain(expected);
});

test("mail to a stranger waits, Slack is told, and a click sends it, all on PostgreSQL", async () => {
  const inbox = [];
  const onData = async (stream, _, done) => inbox.push(await text(stream)) && done();
  const smtp = new SMTPServer({ authOptional: true, hideSTARTTLS: true, disableReverseLookup: true, onData });
  await new Promise((resolve) => smtp.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => new Promise((resolve) => smtp.close(resolve)));
  const slack = await serveSlack();
  const gateway = await start({
    store: { url: await freshDatabase(), key: "k".repeat(32) },
    builtins: ["send_email"],
    smtp: { host: "127.0.0.1", port: smtp.server.address().port, from: "bot@example.com" },
    roles: { ops: { members: ["ops@example.com"], can: ["approve"] } },
    approvals: { notify: slack.settings },
  });
  await gateway.tokens.create({ name: "ops", roles: ["ops"], owner: "ops@example.com" });
  const { token } = await gateway.tokens.create({ name: "agent", tier: "read_write" });
  const client = await connect((await gateway.listen(0)).mcpUrl, { token });
  const mail = { to: "support@far.test", subject: "Tea", body: "See tea.example.org/a&amp;b" };
  const { error } = await callTool(client, "send_email", mail);
  const { destinations } = await gateway.approvals.get(error.approval_id);
  expect(JSON.stringify(destinations)).toMatch(/support@far\.test.*tea\.example\.org/);
  await slack.click(slack.member("ops@example.com"), await slack.messageOf(error.approval_id), "Approve");
  await expect.poll(() => inbox).toEqual([expect.stringContaining("Subject: Tea")]);
});

test("a YAML document and a remote server give tools, under a rule and a mask", async () => {
  const api = await site({ "/accounts": json({ iban: "DE89370400440532013000" }) });
  const behind = await serveGateway({ tools: [anyTool("echo")] });
  const parameter = "{ name: n, in: query, schema: { type: integer } }";
  const folder = folderWith({
    "api.yaml": `openapi: 3.0.3\npaths:\n  /accounts:\n    get: { operationId: list, parameters: [${parameter}] }`,
    ".env": `BEHIND=${behind.token}`,
    "toolkeep.yaml": JSON.stringify({
      apis: [{ name: "bank", spec: "./api.yaml", base_url: api.url }],
      mcp_servers: [{ name: "up", url: behind.mcpUrl, headers: { Authorization: `Bearer \${BEHIND}` } }],
      tool_overrides: { "bank.*": { mask: { detect: ["iban"] } } },
      policy: { rules: [{ name: "no", tools: ["up.*"], when: 'args.text.matches("^x+$")', effect: "deny" }] },
    }),
  });
  const gateway = await start({ config: join(folder, "toolkeep.yaml") });
  expect((await gateway.call("bank.list", { n: 1 })).value.iban).not.toContain("370400440532");
  expect((await gateway.call("bank.list", { n: "one" })).error.code).toBe("INVALID_INPUT");
  await expect.poll(async () => JSON.stringify(await gateway.call("up.echo", { text: "hi" }))).toContain("hi");
  expect((await gateway.call("up.echo", { text: "xx" })).error.code).toBe("FORBIDDEN");
});

test("a schema from another copy of Zod keeps its metadata and its error map, on a large value too", async () => {
  z.config({ customError: ({ code }) => (code === "too_small" ? "own words" : undefined) });
  onTestFinished(() => void z.config({ customError: undefined }));
  const input = z.object({ ids: z.array(z.int().min(1)).meta({ description: "The ids." }) });
  const gateway = await start({ tools: [tool("count", { input })] });
  const { aiSdkTools } = await import(pathToFileURL(join(dist, "adapters/ai-sdk.js")).href);
  expect(aiSdkTools(gateway).count.inputSchema.jsonSchema.properties.ids.description).toBe("The ids.");
  for (const ids of [[0], [...Array(20_000).fill(1), 0]])
    expect((await gateway.call("count", { ids })).error.message).toContain("own words");
});

test.each(providers)("the agent works through %s", async (provider) => {
  const model = await mockModel([calls(["lookup", { id: 7 }]), quoting]);
  const gateway = await start({ tools: [tool("lookup")], agent: model.agent({ provider }) });
  expect(await gateway.call("agent.support", { prompt: "Help." })).toMatchObject({ value: { answer: '{"id":7}' } });
});

test.each(["http/protobuf", "http/json"])("spans go out as %s, and metrics are served", async (protocol) => {
  const collector = await site({ "/v1/traces": json({}) });
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url);
  vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol);
  const gateway = await start({ tools: [tool("lookup")], telemetry: { metrics: true } });
  const { url } = await gateway.listen(0);
  await gateway.call("lookup", {});
  expect(await (await fetch(`${url}/metrics`)).text()).toContain('toolkeep_calls_total{tool="lookup",code="OK"} 1');
  await gateway.close();
  expect(collector.asked).toMatchObject([{ body: expect.stringContaining("tools/call lookup") }]);
});

test("the OAuth server registers a client", async () => {
  const roles = { staff: { members: ["*@example.com"], tier: "read" } };
  const gateway = await start({ roles, auth: { oauthServer: true }, server: { port: await freePort() } });
  const { register } = clientSteps((await gateway.listen()).url);
  expect(await register()).toMatchObject({ status: 201, client_id: expect.any(String) });
});
