import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { tool } from "../../src/index.ts";
import { serveHttp, startGateway } from "../support/gateway.ts";
import { callTool, eras, serveGateway, toolNames } from "../support/mcp.ts";
import { freshSqlite } from "../support/stores.ts";
import { appServer, pageMeta } from "./fixtures/app-server.js";
import { company } from "./personal.ts";
import { settled } from "./support.ts";

const mimeType = "text/html;profile=mcp-app";
const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [mimeType] } } };
const page = "ui://up/board/view.html";
const payroll = tool({ name: "hr.payroll", description: "Lists salaries.", run: () => "salaries" });

async function entry(name = "up", habits = {}, heard = []) {
  const { url } = await serveHttp(toNodeHandler(createMcpHandler(() => appServer(name, habits, heard))));
  return { name, url };
}

async function start(options = {}) {
  const served = await serveGateway({
    tools: [payroll],
    mcpServers: options.mcpServers ?? [await entry()],
    ...options,
  });
  await settled(served.gateway);
  const hostWith = async (token) =>
    served.connect({
      capabilities,
      token: (await served.gateway.tokens.create({ tier: "read_write", ...token })).token,
    });
  return { ...served, hostWith, host: (more = {}) => served.connect({ capabilities, ...more }) };
}

const uiOf = async (client) =>
  Object.fromEntries((await client.listTools()).tools.map((each) => [each.name, each._meta?.ui]));
const read = async (client, uri = page) => (await client.readResource({ uri })).contents;

describe.each(eras)("a %s host", (era) => {
  test("is listed the app, reads it whole, and its app calls the server's tools by their own names", async () => {
    const heard = [];
    const host = await (await start({ mcpServers: [await entry("up", {}, heard)] })).host({ era });
    expect(host.getServerCapabilities().extensions).toHaveProperty(["io.modelcontextprotocol/ui"]);
    const [model, app] = [{ visibility: ["model"] }, { visibility: ["app"] }];
    expect(await uiOf(host)).toEqual({
      ...{
        up_show: { resourceUri: page },
        up_count: undefined,
        up_purge: model,
        hr_payroll: model,
        read_result: model,
      },
      ...{ show: app, count: app, refresh: { resourceUri: page, ...app } },
    });
    expect(await read(host)).toEqual([{ uri: page, mimeType, text: "<p>up", _meta: pageMeta }]);
    expect((await read(host, "rows://up"))[0].text).toBe("rows");
    for (const name of ["up_show", "refresh", "count"]) {
      const { result } = await callTool(host, name, { note: "hi" });
      expect(result.structuredContent).toEqual({ server: "up", rows: [{ id: 0, note: "hi" }] });
      expect(result._meta).toMatchObject({ note: "hi", ui: { resourceUri: page } });
    }
    expect(heard).toEqual(Array(3).fill({ mimeTypes: [mimeType] }));
    expect((await callTool(host, "hr_payroll")).value).toBe("salaries");
    for (const name of ["hr.payroll", "up.purge", "call_tool"])
      expect((await callTool(host, name)).error).toMatchObject({ code: "FORBIDDEN" });
    await expect(callTool(host, "purge")).rejects.toThrow("There is no tool");
  });
});

test("a 2025 server is told that apps are shown, and a 2025 host is one on any replica", async () => {
  const declared = [];
  const handler = toNodeHandler(createMcpHandler(() => appServer("up")));
  const { url } = await serveHttp((request, response) => {
    request.on("data", (chunk) => declared.push(JSON.parse(chunk).params?.capabilities?.extensions)).pause();
    void handler(request, response);
  });
  const { gateway, host } = await start({ mcpServers: [{ name: "up", url, protocol: "legacy" }] });
  expect(declared[0]).toMatchObject(capabilities.extensions);
  const { mcpUrl } = await gateway.listen({ port: 0 });
  const elsewhere = (to, init) => fetch(String(init?.body).includes("initialize") ? to : mcpUrl, init);
  expect((await callTool(await host({ era: "2025", fetch: elsewhere }), "refresh")).ok).toBe(true);
});

test.each(["auto", "search", "grouped"])("on surface %s no model meets an app's own tool", async (surface) => {
  const { connect, host, gateway } = await start({ mcpProvider: { surface } });
  const client = await connect();
  expect(JSON.stringify(await client.listTools())).not.toMatch(/refresh|"visibility":\["app/);
  expect((await callTool(client, "search_tools", { query: "refresh the board" })).result.content[0].text).toMatch(
    /^(?!.*up.refresh).*up.show/s,
  );
  const refused = [
    await callTool(client, "up_refresh"),
    await callTool(client, "call_tool", { name: "up.refresh" }),
    await callTool(client, "describe_tool", { name: "up.refresh" }),
    await callTool(client, "run_code", { code: "return call('up.refresh')" }),
  ];
  for (const { error } of refused) expect(error.error).toContain("a model cannot call it");
  await expect(callTool(client, "up_refres")).rejects.toThrow(/^(?!.*up_refresh)/);
  expect((await gateway.call("up.refresh")).ok).toBe(true);

  const shown = await host();
  expect(await uiOf(shown)).toMatchObject({ up_show: { resourceUri: page }, refresh: { visibility: ["app"] } });
  expect((await callTool(shown, "up_show")).result.structuredContent).toMatchObject({ server: "up" });
  expect((await callTool(shown, "count")).result.structuredContent).toMatchObject({ server: "up" });
});

test("only a host gets large data whole, and an ordinary tool's stays unsent", async () => {
  const { connect, host } = await start({ results: { maxTokens: 500 } });
  const [shown, plain] = [await host(), await connect()];
  for (const name of ["up_show", "refresh"])
    expect((await callTool(shown, name, { rows: 2000 })).result.structuredContent.rows).toHaveLength(2000);
  expect((await callTool(plain, "up_show")).result.structuredContent.rows).toHaveLength(1);
  expect(Object.keys((await callTool(plain, "up_show", { rows: 2000 })).result.structuredContent)).toEqual([
    "cut_result",
  ]);
  for (const client of [shown, plain])
    expect((await callTool(client, "up_count")).result.structuredContent).toBeUndefined();
});

test("two servers keep their own app at one URI, listed or not, and a name that both have is refused", async () => {
  const mcpServers = [await entry("up", { refresh: "hr_fire" }), await entry("hr", { isUnlisted: true })];
  const { host, hostWith } = await start({ mcpServers });
  const shown = await host();
  expect([(await read(shown))[0].text, (await read(shown, "ui://hr/board/view.html"))[0].text]).toEqual([
    "<p>up",
    "<p>hr",
  ]);
  await expect(callTool(shown, "count")).rejects.toThrow("up and hr each have an app");
  await expect(callTool(shown, "hr_fire")).rejects.toThrow("There is no tool");
  expect((await callTool(shown, "refresh")).result.structuredContent.server).toBe("hr");
  const one = await hostWith({ name: "one", tools: ["hr.*"] });
  expect((await callTool(one, "count")).result.structuredContent.server).toBe("hr");
});

test("an app's server does not get the calls for a GraphQL API that gives no tools", async () => {
  const { url } = await serveHttp((_request, response) => response.writeHead(503).end());
  const mcpServers = [await entry("up", { refresh: "shop_orders" })];
  const { host } = await start({ mcpServers, graphql: [{ name: "shop", url }] });
  await expect(callTool(await host(), "shop_orders")).rejects.toThrow("shop_orders");
});

test("an app is read only by those who reach a tool that uses it", async () => {
  const rules = [{ name: "ask", tools: ["up.*"], effect: "approve" }];
  const { hostWith } = await start({ toolOverrides: { "up.show": { tier: "read" } }, policy: { rules } });
  for (const token of [
    { name: "a", tier: "read" },
    { name: "b", tools: ["up.show"] },
  ]) {
    const host = await hostWith(token);
    expect(await read(host)).toHaveLength(1);
    expect((await callTool(host, "refresh")).error.code).toBe("FORBIDDEN");
  }
  const other = await hostWith({ name: "c", tools: ["up.count", "up.board"] });
  await expect(read(other)).rejects.toThrow("reaches no tool that uses it");
  expect([await toolNames(other), (await other.listResources()).resources]).toEqual([
    expect.not.arrayContaining(["count"]),
    [],
  ]);

  const excluded = await start({ mcpServers: [{ ...(await entry()), exclude: ["show", "refresh"] }] });
  await expect(read(await excluded.host())).rejects.toThrow("reaches no tool that uses it");
});

test("masks, scrubbing and the size limit hold for an app's data", async () => {
  const secret = "sk-live-0123456789abcdef";
  const { host } = await start({
    mcpServers: [{ ...(await entry()), headers: { Authorization: `Bearer ${secret}` } }],
    toolOverrides: { "up.*": { mask: { detect: ["card"] } } },
    results: { maxTokens: 500 },
    limits: { resultBytes: 100_000 },
  });
  const shown = await host();
  for (const name of ["up_show", "refresh"]) {
    const { result } = await callTool(shown, name, { rows: 200, note: `4111 1111 1111 1111 ${secret}` });
    for (const note of [result.structuredContent.rows[199].note, result._meta.note])
      expect(note).toMatch(/^\[masked.*\] \[redacted\]$/);
    const large = (await callTool(shown, name, { rows: 50_000 })).result;
    expect([large.content[0].text, large.structuredContent]).toEqual([
      expect.stringContaining("result_bytes"),
      undefined,
    ]);
  }
});

test("an app's call to an unknown destination waits for a human, and is audited under the tool's name", async () => {
  const { host, gateway } = await start({ toolOverrides: { "up.refresh": { destinations: ["note"] } } });
  const shown = await host();
  const call = () => callTool(shown, "refresh", { note: "someone@example.org" });
  const { error } = await call();
  expect(error.code).toBe("APPROVAL_PENDING");
  await gateway.approvals.approve(error.approval_id, { by: "ops" });
  await expect
    .poll(async () => (await call()).result.structuredContent, { timeout: 10_000 })
    .toMatchObject({ server: "up" });
  expect((await gateway.calls.list()).at(-1)).toMatchObject({ tool: "up.refresh", code: "APPROVAL_PENDING" });
});

test("a tool whose visibility changes is held back", async () => {
  const habits = {};
  const options = { mcpServers: [await entry("up", habits)], store: await freshSqlite() };
  await (await start(options)).gateway.close();
  habits.visibility = ["model", "app"];
  const gateway = await settled(await startGateway(options));
  expect((await gateway.call("up.refresh")).error.message).toContain("has changed");
  expect((await gateway.call("up.show")).ok).toBe(true);
});

test("with per_user, an app comes from its reader's own session", async () => {
  const handler = createMcpHandler(({ requestInfo }) => appServer(requestInfo.headers.get("x-token").split(":")[0]));
  const { url } = await serveHttp(toNodeHandler(handler));
  const perUser = { fields: { token: { label: "Token" } } };
  const { person } = await company({
    mcpServers: [{ name: "up", url, perUser, headers: { "X-Token": "${user.token}" } }],
  });
  for (const name of ["ana", "bo"]) {
    const { client } = await (await person(name, { capabilities })).connect();
    expect((await callTool(client, "refresh")).result.structuredContent.server).toBe(name);
    expect((await read(client))[0].text).toBe(`<p>${name}`);
  }
  await expect(read((await person("cy", { capabilities })).client)).rejects.toThrow("There is no resource");
});
