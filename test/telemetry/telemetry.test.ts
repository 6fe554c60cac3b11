import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterEach, expect, test, vi } from "vitest";
import { telemetryFeature } from "../../src/features/telemetry/telemetry.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { ToolError } from "../../src/index.ts";
import { shop as graphqlShop } from "../graphql/shop.ts";
import { json, oneOperation, recorder, shop } from "../openapi/api.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { serveGateway } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";

afterEach(() => vi.unstubAllEnvs());

async function collector(protocol) {
  const received = [];
  const { url } = await serveHttp(async (request, response) => {
    received.push({ path: request.url, type: request.headers["content-type"], body: await buffer(request) });
    response.end();
  });
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", url);
  vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol);
  return received;
}

/** OTLP's kinds of span. */
const [internal, server, client] = [1, 2, 3];
const spansIn = (received) =>
  received.flatMap(({ body }) => JSON.parse(body).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans));
const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue ?? value.intValue]));

const failing = anyTool("inner", { run: () => new ToolError("NOT_FOUND", "private words") });

test("a trace runs from the client's _meta, through a nested call, into another MCP server", async () => {
  const received = await collector("http/json");
  const behind = await serveGateway({ name: "behind", tools: [failing] });
  const { gateway, connect } = await serveGateway({
    name: "front",
    tools: [anyTool("outer", { run: async (args, ctx) => (await ctx.call("up.inner", args)).ok })],
    mcpServers: [
      { name: "up", transport: "http", url: behind.mcpUrl, headers: { Authorization: `Bearer ${behind.token}` } },
    ],
  });
  await coreOf(gateway).sources.started();
  const [traceId, spanId] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
  await (await connect()).callTool({
    name: "outer",
    arguments: { text: "private words" },
    _meta: { traceparent: `00-${traceId}-${spanId}-01` },
  });
  await gateway.close();
  await behind.gateway.close();

  const spans = spansIn(received);
  const find = (name, kind) => spans.find((span) => span.name === `tools/call ${name}` && span.kind === kind);
  const chain = [find("outer", server), find("up.inner", internal), find("inner", client), find("inner", server)];
  const [outer, proxied, sent, inner] = chain;
  expect(spans.map((span) => span.traceId)).toEqual([traceId, traceId, traceId, traceId]);
  expect(chain.map((span) => span.parentSpanId)).toEqual([spanId, outer.spanId, proxied.spanId, sent.spanId]);
  expect(attributesOf(sent)).toEqual({
    "mcp.method.name": "tools/call",
    "gen_ai.tool.name": "inner",
    "toolkeep.source": "up",
    "error.type": "tool_error",
  });
  expect(attributesOf(inner)).toMatchObject({
    "mcp.method.name": "tools/call",
    "mcp.protocol.version": "2026-07-28",
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "inner",
    "error.type": "tool_error",
    "toolkeep.error.code": "NOT_FOUND",
  });
  expect(JSON.stringify(spans)).not.toContain("private words");
});

test("each try at a REST API is a client span, which the API is told of and which holds no value", async () => {
  const received = await collector("http/json");
  const parameters = [{ name: "id", in: "path", required: true, schema: { type: "string" } }];
  const api = await shop(oneOperation("GET /orders/{id}", { parameters }), { query: { key: "private-key" } });
  api.server.answer = (response) => json({}, api.server.requests.length === 1 ? 503 : 200)(response);
  expect((await api.call({ id: "private-id" })).ok).toBe(true);
  await api.gateway.close();

  const spans = spansIn(received);
  const [tries, call] = [spans.filter(({ kind }) => kind === client), spans.find(({ kind }) => kind === internal)];
  expect(tries).toMatchObject(Array(2).fill({ name: "GET /orders/{id}", parentSpanId: call.spanId }));
  expect(api.server.requests.map(({ headers }) => headers.traceparent)).toEqual(
    tries.map(({ traceId, spanId }) => `00-${traceId}-${spanId}-01`),
  );
  expect(tries.map(attributesOf)).toMatchObject([
    { "http.response.status_code": 503, "error.type": "503" },
    { "http.response.status_code": 200, "http.request.method": "GET", "server.address": "127.0.0.1" },
  ]);
  expect(JSON.stringify(spans)).not.toContain("private");
});

test("a site that a built-in fetches is told nothing of the trace", async () => {
  await collector("http/json");
  const site = await recorder();
  const gateway = await startGateway({ builtins: ["http_get"], egress: { allow: [new URL(site.url).host] } });
  expect((await gateway.call("http_get", { url: site.url })).ok).toBe(true);
  expect(site.last.headers.traceparent).toBeUndefined();
});

test("the variables may be in .env, where the environment's win and no child inherits them", async () => {
  const collecting = await recorder();
  vi.stubEnv("OTEL_SERVICE_NAME", "from-the-environment");
  const variables = [
    `OTEL_EXPORTER_OTLP_ENDPOINT=${collecting.url}`,
    "OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
    "OTEL_EXPORTER_OTLP_HEADERS=x-team=a-key",
    "OTEL_RESOURCE_ATTRIBUTES=deployment.environment.name=staging",
    "OTEL_SERVICE_NAME=from-the-file",
  ];
  const config = join(folderWith({ "toolkeep.yaml": "", ".env": variables.join("\n") }), "toolkeep.yaml");
  const gateway = await startGateway({ config, tools: [failing] });
  expect(process.env.OTEL_EXPORTER_OTLP_HEADERS).toBeUndefined();
  await gateway.call("inner");
  await gateway.close();
  expect(collecting.last.headers["x-team"]).toBe("a-key");
  expect(attributesOf(JSON.parse(collecting.last.body).resourceSpans[0].resource)).toMatchObject({
    "service.name": "from-the-environment",
    "deployment.environment.name": "staging",
  });
});

test("spans go as protobuf unless told otherwise, and a protocol that we lack is named", async () => {
  const received = await collector("");
  const gateway = await startGateway({ tools: [failing] });
  await gateway.call("inner");
  await gateway.close();
  expect(received).toMatchObject([{ path: "/v1/traces", type: "application/x-protobuf" }]);
  vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
  await expect(startGateway()).rejects.toThrow("http/protobuf or http/json");
});

test("metrics count calls by code, behind their token, and a made-up name makes no series", async () => {
  const metricsToken = "a-token-for-the-scraper";
  const { gateway, url } = await serveGateway({ tools: [failing], telemetry: { metrics: true, metricsToken } });
  for (const name of ["inner", "inner", "made.up"]) await gateway.call(name);
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  const text = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${metricsToken}` } })).text();
  expect(text).toContain('toolkeep_calls_total{tool="inner",code="NOT_FOUND"} 2');
  expect(text).toContain("toolkeep_approvals_pending 0");
  expect(text).not.toContain("made.up");
});

test("when it is off, the pipeline has no stage for it and nothing is served", async () => {
  const { gateway, url } = await serveGateway();
  expect(coreOf(gateway).features.get(telemetryFeature).stages.observe).toEqual([]);
  expect((await fetch(`${url}/metrics`)).status).toBe(404);
});

test("a collector that refuses spans is reported once", async () => {
  let refusals = 0;
  const { url } = await serveHttp((_request, response) => response.writeHead(400).end(String(++refusals)));
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", url);
  vi.stubEnv("OTEL_BSP_SCHEDULE_DELAY", "1");
  const gateway = await startGateway({ tools: [failing] });
  await gateway.call("inner");
  await expect.poll(() => refusals).toBe(1);
  await gateway.call("inner");
  await gateway.close();
  expect([refusals, gateway.logs]).toEqual([2, [expect.stringContaining("takes no spans")]]);
});

test("a GraphQL request has a client span, which holds no key, query or variable", async () => {
  const received = await collector("http/json");
  const { gateway, call, server } = await graphqlShop({ query: { key: "private-key" } });
  await call("order", { id: "private-id" });
  await gateway.close();
  const sent = spansIn(received).filter(({ kind }) => kind === client);
  expect(sent.map(attributesOf)).toMatchObject([{ "toolkeep.source": "shop", "http.request.method": "POST" }]);
  expect(server.last.headers.traceparent).toContain(sent[0].spanId);
  expect(JSON.stringify(spansIn(received))).not.toMatch(/private|status total/);
});
