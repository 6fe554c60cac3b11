import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { expect, test } from "vitest";
import { z } from "zod";
import { serveHttp } from "../support/gateway.ts";
import { callTool, serveGateway } from "../support/mcp.ts";
import { fixture, plainServer, sessionListener, settled } from "./support.ts";

/** Two callers with tokens of their own. Each answers with its name, and keeps what it was asked. */
async function twoCallers(entry, era = "2025") {
  const served = await serveGateway({ mcpServers: [entry], policy: { destinations: { known: ["A", "B"] } } });
  await settled(served.gateway);
  async function caller(name: string) {
    const { token } = await served.gateway.tokens.create({ name, tier: "read_write" });
    const asked = [];
    const answer = ({ params }) => asked.push(params.message) && { action: "accept", content: { name } };
    const prepare = (client) => client.setRequestHandler("elicitation/create", answer);
    return {
      asked,
      client: await served.connect({ era, token, capabilities: { elicitation: { form: {} } }, prepare }),
    };
  }
  return { gateway: served.gateway, ana: await caller("ana"), bo: await caller("bo") };
}

test.each(["2025", "2026"])("a 2026 server asks each %s caller its own question, all at once", async (era) => {
  const entry = { name: "up", command: process.execPath, args: [fixture("modern-stdio.js")], protocol: "modern" };
  const { gateway, ana, bo } = await twoCallers(entry, era);
  const answers = await Promise.all([
    callTool(ana.client, "up_greet", { to: "A" }),
    callTool(bo.client, "up_greet", { to: "B" }),
  ]);
  expect(answers.map(({ value }) => value)).toEqual(["A is ana", "B is bo"]);
  expect([ana.asked, bo.asked]).toEqual([["A"], ["B"]]);
  expect((await gateway.call("up.greet", { to: "C" })).error.message).toMatch(/capabilit/i);
});

test("a 2025 HTTP server's question goes to the caller on whose stream it came", async () => {
  let arrived = 0;
  const { listener } = sessionListener(() => {
    const server = new McpServer({ name: "old", version: "1" });
    server.registerTool("greet", { inputSchema: { to: z.string() } }, async ({ to }, { requestId }) => {
      arrived++;
      await expect.poll(() => arrived).toBe(2);
      const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
      const { content } = await server.server.elicitInput(
        { message: to, requestedSchema },
        { relatedRequestId: requestId },
      );
      return { content: [{ type: "text", text: `${to} is ${content.name}` }] };
    });
    return server;
  });
  const { ana, bo } = await twoCallers({ name: "up", url: (await serveHttp(listener)).url });
  const answers = await Promise.all([
    callTool(ana.client, "up_greet", { to: "A" }),
    callTool(bo.client, "up_greet", { to: "B" }),
  ]);
  expect(answers.map(({ value }) => value)).toEqual(["A is ana", "B is bo"]);
});

test("a 2025 stdio server's question is asked only while a single caller has calls there", async () => {
  const server = plainServer();
  const { ana, bo } = await twoCallers(server.entry);
  const anas = callTool(ana.client, "up_until", { file: "go" });
  await expect.poll(() => server.heard("tools/call")).toHaveLength(1);
  expect((await callTool(ana.client, "up_ask", { message: "for ana" })).value.content).toEqual({ name: "ana" });
  expect((await callTool(bo.client, "up_ask", { message: "for bo" })).error.error).toContain("which caller");
  server.touch("go");
  await anas;
  expect((await callTool(bo.client, "up_ask", { message: "for bo again" })).value.content).toEqual({ name: "bo" });
  expect([ana.asked, bo.asked]).toEqual([["for ana"], ["for bo again"]]);
});

test("a question that follows straight on another caller's reply is asked", async () => {
  const server = plainServer();
  const { ana, bo } = await twoCallers(server.entry);
  const anas = callTool(ana.client, "up_hang");
  await expect.poll(() => server.heard("tools/call")).toHaveLength(1);
  await callTool(bo.client, "up_ask", { message: "for bo", endsHanging: true });
  expect([(await anas).value, ana.asked, bo.asked]).toEqual(["ended", [], ["for bo"]]);
});

test("the question of a call that was cancelled does not go to the next caller", async () => {
  const server = plainServer();
  const { ana, bo } = await twoCallers(server.entry);
  const cancel = new AbortController();
  const request = { name: "up_ask", arguments: { message: "for ana", after: "ask" } };
  const anas = ana.client.callTool(request, { signal: cancel.signal }).catch(() => undefined);
  await expect.poll(() => server.heard("tools/call")).toHaveLength(1);
  cancel.abort();
  await expect.poll(() => server.heard("notifications/cancelled")).toHaveLength(1);
  const bos = callTool(bo.client, "up_until", { file: "go" });
  await expect.poll(() => server.heard("tools/call")).toHaveLength(2);
  server.touch("ask");
  await expect.poll(() => server.heard("answer")).toMatchObject([{ answer: { error: {} } }]);
  server.touch("go");
  await Promise.all([anas, bos]);
  expect(bo.asked).toEqual([]);
});
