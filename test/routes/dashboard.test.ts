import express from "express";
import { request } from "undici";
import { describe, expect, test } from "vitest";
import { mount } from "../../src/adapters/express.ts";
import { tool } from "../../src/index.ts";
import { serveHttp, startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { oauthClient } from "../support/oauth.ts";
import { freePort } from "../support/ports.ts";
import { acceptInvitation, userAgent } from "../support/user-agent.ts";
import { dashboardApps } from "./dashboard-apps.ts";

const refund = tool({ name: "refund", description: "Refunds.", write: true, risk: "high", run: () => "refunded" });

async function start(serve, path = "/ops/toolkeep", publicPath = path) {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const gateway = await startGateway({
    tools: [refund],
    server: { publicUrl: origin + publicPath },
    auth: { oauthServer: true },
    roles: { staff: { members: ["*@example.com"], tier: "read_write" } },
  });
  await serve(gateway, path, port);
  const { token } = await gateway.tokens.create({ name: "ops", operator: true });
  const url = origin + path;
  const browser = userAgent();
  const post = (route, body, from = origin) =>
    browser.send(`${url}/api/${route}`, {
      method: "POST",
      headers: { "content-type": "application/json", origin: from },
      body: JSON.stringify(body),
    });
  expect((await post("session", { token })).status).toBe(200);
  return { gateway, origin, url, token, browser, post };
}

describe.each(Object.entries(dashboardApps))("the dashboard in %s", (_name, serve) => {
  test("a person's client signs in by OAuth, and an operator hears of its call and approves it", async () => {
    const { gateway, origin, url, browser, post } = await start(serve);
    const person = userAgent();
    const invitation = await (await post("people/invitations", { email: "support@example.com" })).json();
    await acceptInvitation(person, invitation.url);
    const client = await (await oauthClient(`${url}/mcp`)).signIn(async (page) =>
      person.press(await person.open(page), "Allow"),
    );
    const metadata = await fetch(`${origin}/.well-known/oauth-authorization-server/ops/toolkeep`);
    expect((await metadata.json()).issuer).toBe(url);
    expect((await client.listTools()).tools.map(({ name }) => name).join()).not.toMatch(/toolkeep|well/);

    const stream = await browser.send(`${url}/api/events`);
    expect(stream.headers.get("cache-control")).toContain("no-transform");
    const events = stream.body.pipeThrough(new TextDecoderStream()).values({ preventCancel: true });
    const { error } = await callTool(client, "refund");
    while (!(await events.next()).value.includes("data: approvals"));
    expect((await post(`approvals/${error.approval_id}/approve`, {})).status).toBe(200);
    expect(
      JSON.stringify(await callTool(client, "approval_status", { approval_id: error.approval_id, wait_s: 20 })),
    ).toContain("refunded");

    await gateway.close();
    while (!(await events.next()).done);
    expect((await browser.send(`${url}/api/status`)).status).toBe(503);
  });

  test("strangers, other sites and other host names are refused, and nobody may add a program", async () => {
    const { url, token, browser, post } = await start(serve);
    expect((await fetch(`${url}/api/status`)).status).toBe(401);
    const origin = "https://other.example.com";
    expect((await post("tokens", { name: "forged", tier: "read" }, origin)).status).toBe(403);
    expect((await browser.send(`${url}/api/status`, { headers: { origin } })).status).toBe(403);
    const headers = { authorization: `Bearer ${token}`, host: "other.example.com" };
    expect((await request(`${url}/api/status`, { headers })).statusCode).toBe(403);
    const status = await (await browser.send(`${url}/api/status`)).json();
    expect(status).toMatchObject({ mcp_url: `${url}/mcp`, can_add_stdio: false });
  });
});

test.each([
  ["a path that the dashboard has itself", "/api", "/api"],
  ["a proxy that takes a part of the path off", "/toolkeep", "/shop/toolkeep"],
])("it works under %s", async (_what, path, publicPath) => {
  const { origin, url, browser } = await start(dashboardApps.Fastify, path, publicPath);
  expect((await (await browser.send(`${url}/api/status`)).json()).mcp_url).toBe(`${origin}${publicPath}/mcp`);
});

test("a route's tool cannot reach the admin API, whatever credential it carries", async () => {
  const gateway = await startGateway({ server: { publicUrl: "http://localhost/toolkeep" } });
  const { token } = await gateway.tokens.create({ name: "ops", operator: true });
  const app = express();
  await mount(app, gateway, { dashboard: "/toolkeep", headers: () => ({ authorization: `Bearer ${token}` }) });
  app.get("/:shop/:shelf/status", (_, response) => response.json({}));
  const outcome = await gateway.call("status.retrieve", { shop: "toolkeep", shelf: "api" });
  expect(outcome.error.message).toContain("A tool may not call the dashboard.");
});

test("it is served only where it is asked for, and a wrong public_url is named", async () => {
  const gateway = await startGateway({ server: { publicUrl: "https://shop.example.com" } });
  const app = express();
  await expect(mount(app, gateway, { dashboard: "/toolkeep" })).rejects.toThrow("https://shop.example.com/toolkeep");
  await expect(mount(app, gateway, { dashboard: "/" })).rejects.toThrow("a path such as /toolkeep");
  await mount(app, gateway);
  expect((await fetch(`${(await serveHttp(app)).url}/api/status`)).status).toBe(404);
  const unnamed = await (await startGateway()).dashboard.fetch(new Request("http://localhost/api/status"));
  expect([unnamed.status, await unnamed.text()]).toEqual([500, expect.stringContaining("server.public_url")]);
});

test("a listening gateway serves MCP under the path of public_url, which a proxy need not take off", async () => {
  const gateway = await startGateway({ tools: [refund], server: { publicUrl: "https://example.com/tools" } });
  const { url } = await gateway.listen({ port: 0 });
  const { token } = await gateway.tokens.create({ name: "agent", tier: "read_write" });
  for (const path of ["/tools/mcp", "/mcp"])
    expect((await callTool(await connect(url + path, { token }), "refund")).error.code).toBe("APPROVAL_PENDING");
});
