import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { serveHttp } from "../support/gateway.ts";
import { gatewayOf, healthOf, namesOf, plainServer } from "./support.ts";

/** A remote server written without the SDK. A call is answered with its `line`, and an event stream is never ended. */
async function remoteServer({ era, stream, lists = {} }) {
  const results = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "r", version: "1" } },
    "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {}, prompts: {}, resources: {} } },
    "tools/list": { tools: [{ name: "raw", inputSchema: { type: "object" } }] },
    "prompts/list": { prompts: [] },
    "resources/list": { resources: [] },
    "resources/templates/list": { resourceTemplates: [] },
    ...lists,
  };
  const { url } = await serveHttp(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const modern = era === "modern" && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
    const reply =
      params?.arguments?.line.replace("ID", id).replace('"result":{', modern ? '$&"resultType":"complete",' : "$&") ??
      JSON.stringify({ jsonrpc: "2.0", id, result: { ...results[method], ...modern } });
    response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
    return stream ? response.write(`data: ${reply}\n\n`) : response.end(reply);
  });
  return { name: "up", url, protocol: era };
}

const hi = '"content":[{"type":"text","text":"hi"}]';
const reply = (rest: string) => `{"jsonrpc":"2.0","id":ID,${rest}}`;

describe.each([
  ["stdio", async () => plainServer().entry],
  ["2025 JSON", () => remoteServer({ era: "legacy", stream: false })],
  ["a 2025 event stream", () => remoteServer({ era: "legacy", stream: true })],
  ["2026 JSON", () => remoteServer({ era: "modern", stream: false })],
  ["a 2026 event stream", () => remoteServer({ era: "modern", stream: true })],
])("over %s", (_, entryOf) => {
  test("a harmless fault in a reply is tolerated, and any other fails its call before the deadline", async () => {
    const gateway = await gatewayOf({ ...(await entryOf()), timeoutSeconds: 5 });
    for (const line of [
      reply(`"result":{${hi},"_meta":null}`),
      reply(`"result":{${hi},"_meta":"none"}`),
      reply(`"result":{${hi},"isError":null,"structuredContent":null},"error":null`),
      reply('"result":{"content":[{"type":"text","text":"hi","annotations":null,"_meta":null}]}'),
      reply(`"result":{${hi}},"took":3`),
      `{"id":ID,"result":{${hi}}}`,
    ]) {
      expect(await gateway.call("up.raw", { line }), line).toEqual({ ok: true, value: "hi" });
    }
    for (const [line, message] of [
      [reply('"result":null'), "not valid MCP"],
      [reply('"result":"hi"'), "not valid MCP"],
      [reply('"result":{"content":NaN}'), "not valid MCP"],
      [reply('"nothing":1'), "not valid MCP"],
      [reply('"result":{"content":"hi"}'), "content"],
      [reply('"result":{"content":[{"type":"text","text":7}]}'), "content"],
      [reply('"result":{"content":[{"type":"text","text":"hi","annotations":7}]}'), "Invalid input"],
      [reply(`"result":{${hi},"isError":"yes"}`), "isError"],
      [reply('"error":"the disk is full"'), "the disk is full"],
      [reply('"error":{"code":"E1","message":"the disk is full"},"result":null'), "the disk is full"],
    ]) {
      const { error } = await gateway.call("up.raw", { line });
      expect(error, line).toMatchObject({ code: "UPSTREAM_ERROR", message: expect.stringContaining(message) });
    }
  });
});

test("a null in structured content is the server's data, and stays", async () => {
  const gateway = await gatewayOf(plainServer().entry);
  const structuredContent = { content: [{ owner: null }], _meta: null };
  const { value } = await gateway.call("up.reply", { result: { content: [], structuredContent } });
  expect(value.structured).toEqual(structuredContent);
});

test("a malformed tool, prompt or resource of a 2026 server costs only itself", async () => {
  const lists = {
    "tools/list": { tools: [{ name: "bad", inputSchema: "yes" }, null, { name: "good", description: null }] },
    "prompts/list": { prompts: [{ name: 7 }, { name: "greet" }], nextCursor: null },
    "resources/list": { resources: [{ name: "no uri" }, { name: "readme", uri: "repo://readme" }] },
  };
  const gateway = await gatewayOf(await remoteServer({ era: "modern", stream: false, lists }));
  const { prompts, resources } = coreOf(gateway).registry.catalogue;
  expect(namesOf(gateway)).toEqual(["up.good"]);
  expect([...prompts, ...resources].map(({ definition }) => definition.name)).toEqual(["up.greet", "up.readme"]);
  expect(healthOf(gateway).message).toContain('"bad" is left out');
});
