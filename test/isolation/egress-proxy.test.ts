import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { execa } from "execa";
import { request } from "undici";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { proxySettings } from "../../src/config/proxy.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { tool } from "../../src/index.ts";
import { useProxy } from "../../src/isolation/egress/egress.ts";
import { proxyRouter } from "../../src/isolation/egress/proxy/route.ts";
import { Rules } from "../../src/isolation/egress/rules.ts";
import { mockModel } from "../agent/support.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { localNames, proxyPassword, serveProxy } from "../support/proxy.ts";
import { sessionListener, settled } from "../upstream/support.ts";

afterEach(() => void vi.unstubAllEnvs());

/** A gateway behind a proxy, which alone knows `shop.test` and the names in `ports`. */
async function behindProxy(options = {}, { ports = {}, names = {}, variables = "" } = {}) {
  localNames(names);
  const heard = [];
  const shop = await serveHttp((incoming, response) => {
    heard.push(incoming);
    const to = new URL(incoming.url, "http://x").searchParams.get("to");
    response.writeHead(to ? 302 : 200, to ? { location: to } : {}).end("hello");
  });
  const proxy = await serveProxy({ "shop.test": shop.server.address().port, ...ports });
  const folder = folderWith({ "toolkeep.yaml": "{}", ".env": `http_proxy=${proxy.address}\n${variables}` });
  const given = typeof options === "function" ? options({ shop, proxy }) : options;
  const gateway = await settled(await startGateway({ config: join(folder, "toolkeep.yaml"), ...given }));
  let work: (ctx: unknown) => unknown;
  await gateway.register(tool({ name: "probe", description: "Probes.", run: (_, ctx) => work(ctx) }));
  const inTool = (run) => {
    work = run;
    return gateway.call("probe", {});
  };
  return { gateway, proxy, shop, heard, inTool };
}

const clients = {
  "ctx.fetch": (url) => async (ctx) => (await ctx.fetch(url)).text(),
  fetch: (url) => async () => (await fetch(url)).text(),
  undici: (url) => async () => (await request(url)).body.text(),
};
const blocked = { error: { code: "NETWORK_BLOCKED" } };

test.each(Object.entries(clients))("%s uses the proxy, and the guard judges the target", async (_, get) => {
  const { inTool, proxy, shop, heard } = await behindProxy(
    ({ shop }) => ({ egress: { allow: [shop.host], deny: ["ads.test"] } }),
    { names: { "inside.test": "127.0.0.1" } },
  );
  expect(await inTool(get("http://shop.test/a"))).toMatchObject({ value: "hello" });
  expect(await inTool(get(shop.url))).toMatchObject({ value: "hello" });
  for (const url of ["http://ads.test", "https://inside.test", "http://wiki", "http://db.internal", proxy.url])
    expect([url, await inTool(get(url))]).toMatchObject([url, blocked]);
  expect(proxy.seen).toEqual(["GET http://shop.test/a"]);
  expect(heard.map(({ headers }) => headers["proxy-authorization"])).toEqual([undefined, undefined]);
});

test("a built-in uses it, each redirect is judged, and default: deny holds", async () => {
  const { gateway, proxy } = await behindProxy({
    builtins: ["http_get"],
    egress: { default: "deny", allow: ["shop.test"] },
  });
  expect(await gateway.call("http_get", { url: "http://shop.test/" })).toMatchObject({ value: { body: "hello" } });
  expect(await gateway.call("http_get", { url: "http://shop.test/?to=http://other.test" })).toMatchObject(blocked);
  expect(proxy.seen.join()).not.toContain("GET http://other.test");
});

test("HTTPS is tunnelled, and the target's certificate is checked", async () => {
  const cwd = folderWith();
  await execa("openssl", "req -x509 -newkey rsa:2048 -nodes -subj /CN=safe.test -keyout key -out cert".split(" "), {
    cwd,
  });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  const server = https.createServer({ key, cert }, (_request, response) => response.end("safe")).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const { inTool, proxy, gateway } = await behindProxy(
    { builtins: ["http_get"] },
    { ports: { "safe.test": server.address().port } },
  );
  const get = clients["ctx.fetch"]("https://safe.test/");
  expect((await inTool(get)).error.message).toContain("SELF_SIGNED");
  vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
  expect(await inTool(get)).toMatchObject({ value: "safe" });
  expect(proxy.seen).toEqual(["CONNECT safe.test:443", "CONNECT safe.test:443"]);
  const { error } = await gateway.call("http_get", { url: "https://unknown.test/" });
  expect(error).toMatchObject({ code: "UPSTREAM_ERROR", message: expect.stringMatching(/proxy.*403/i) });
  expect((await inTool(clients["ctx.fetch"]("https://unknown.test/"))).error.code).toBe("UPSTREAM_ERROR");
});

test("a tool cannot ask the proxy itself, unless an entry gives its port, and its requests are judged even then", async () => {
  const ask = (url, method, path) => () =>
    new Promise((resolve, reject) => http.request(url, { method, path }, resolve).on("error", reject).end()).then(text);
  const wide = await behindProxy({ egress: { allow: ["127.0.0.0/8"] } });
  const { port } = wide.proxy.server.address();
  for (const run of [ask(wide.proxy.url, "GET", "http://shop.test/"), () => text(net.connect(port, "localhost"))])
    expect((await wide.inTool(run)).error.message).toContain("is the proxy");
  const exact = await behindProxy(({ proxy }) => ({ egress: { allow: [proxy.host], deny: ["ads.test"] } }));
  expect(await exact.inTool(ask(exact.proxy.url, "GET", "http://ads.test/"))).toMatchObject(blocked);
  expect(await exact.inTool(ask(exact.proxy.url, "CONNECT", "ads.test:443"))).toMatchObject(blocked);
  expect([...wide.proxy.seen, ...exact.proxy.seen]).toEqual([]);
});

test("REST APIs, remote servers, the model and the notifier use it", async () => {
  const { listener } = sessionListener(() => {
    const server = new McpServer({ name: "far", version: "1" });
    server.registerTool("hi", { description: "Greets." }, () => ({ content: [{ type: "text", text: "hi" }] }));
    return server;
  });
  const [far, model] = [await serveHttp(listener), await mockModel(["Done."])];
  const paths = { "/items": { get: { operationId: "items", responses: { 200: { description: "Items." } } } } };
  const spec = join(
    folderWith({ "api.json": JSON.stringify({ openapi: "3.0.0", info: { title: "Shop", version: "1" }, paths }) }),
    "api.json",
  );
  const { gateway, proxy } = await behindProxy(
    {
      egress: { default: "deny" },
      apis: [{ name: "shop", spec, baseUrl: "http://shop.test" }],
      mcpServers: [{ name: "far", url: "http://far.test/mcp", protocol: "legacy" }],
      agent: model.agent({ baseUrl: "http://model.test/v1" }),
      approvals: {
        notify: { webhook: { url: "http://shop.test/notice", secret: "a-signing-secret-of-thirty-two-chars" } },
      },
    },
    { ports: { "far.test": far.server.address().port, "model.test": Number(new URL(model.baseUrl).port) } },
  );
  await gateway.register(tool({ name: "pay", description: "Pays.", hitlMode: "suspend", run: () => 1 }));
  expect(await gateway.call("shop.items")).toMatchObject({ ok: true });
  expect(await gateway.call("far.hi")).toMatchObject({ value: "hi" });
  expect(JSON.stringify(await gateway.call("agent.support", { prompt: "Hello" }))).toContain("Done.");
  await gateway.call("pay");
  await expect.poll(() => proxy.seen).toContain("POST http://shop.test/notice");
});

test("a wrong password is reported as the proxy's answer", async () => {
  const { inTool, gateway } = await behindProxy();
  const { proxy } = coreOf(gateway).config;
  await useProxy({ ...proxy, http: proxy.http.replace("gate", "x"), https: proxy.https.replace("gate", "x") });
  for (const url of ["http://shop.test/", "https://shop.test/"])
    expect((await inTool(clients["ctx.fetch"](url))).error.message).toContain("PROXY_407");
});

test("NO_PROXY goes direct, and the proxy's credentials are scrubbed", async () => {
  const { inTool, proxy, shop } = await behindProxy(
    { egress: { allow: ["wiki.corp.test"] } },
    { names: { "wiki.corp.test": "127.0.0.1" }, variables: "NO_PROXY=.corp.test" },
  );
  const url = `http://wiki.corp.test:${shop.server.address().port}`;
  expect(await inTool(clients["ctx.fetch"](url))).toMatchObject({ value: "hello" });
  expect(proxy.seen).toEqual([]);
  const { value } = await inTool(() => [proxy.address, proxyPassword, btoa(`gate:${proxyPassword}`)]);
  expect(value).toEqual([`http://[redacted]@${proxy.host}`, "[redacted]", "[redacted]"]);
});

test.each([
  ["", "example.com", 443, true],
  ["", "localhost", 80, false],
  ["", "app.localhost", 80, false],
  ["", "127.8.0.1", 80, false],
  ["", "[::ffff:127.0.0.1]", 80, false],
  ["", "[::1]", 80, false],
  ["a.test, *", "example.com", 443, false],
  ["Example.com", "api.example.com", 443, false],
  [".example.com", "example.com", 443, false],
  ["*.example.com", "badexample.com", 443, true],
  ["example.com:8443", "example.com", 443, true],
  ["a.test 10.0.0.0/8", "10.1.2.3", 443, false],
])("with NO_PROXY=%j, %s on port %i is proxied: %s", (noProxy, host, port, isProxied) => {
  const route = proxyRouter({ https: "http://proxy.test:3128", noProxy });
  expect(Boolean(route("https:", { host, port }))).toBe(isProxied);
});

test("a name with one private address among its public ones is not handed to the proxy", () => {
  const judge = (...found) => new Rules([], []).proxiedRefusal({ host: "shop.example", port: 443 }, found)?.code;
  expect([judge(), judge("93.184.216.34"), judge("93.184.216.34", "10.0.0.1")]).toEqual([
    undefined,
    undefined,
    "NETWORK_BLOCKED",
  ]);
});

test("the environment wins over .env in either case, and a bad value is refused without being quoted", () => {
  expect(proxySettings({ HTTPS_PROXY: "" })).toBeUndefined();
  vi.stubEnv("HTTPS_PROXY", "first.test:3128");
  expect(proxySettings({ https_proxy: "http://second.test" })).toEqual({
    https: "http://first.test:3128/",
    noProxy: "",
  });
  expect(() => proxySettings({ HTTP_PROXY: "socks5://a:secret@proxy.test" })).toThrow(
    /^HTTP_PROXY must be an http or https URL(?!.*secret)/,
  );
});
