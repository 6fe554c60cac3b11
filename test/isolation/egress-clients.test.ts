import { EventEmitter, once } from "node:events";
import http, { get } from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import * as undici from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { service, tool } from "../../src/index.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";

const earlyFetch = fetch;
const viaHttp = (url, options = {}, send = get) =>
  new Promise((resolve, reject) => send(url, options, resolve).on("error", reject)).then(text);
const bodyOf = async (response) => (await response).text();
const byName = (url) => url.replace("127.0.0.1", "localhost");
const ownAgent = new http.Agent({ keepAlive: true });
const ownDispatcher = new undici.Agent();

/** As proxy agents do, it connects later and by itself. */
class LateAgent extends http.Agent {
  createSocket(_request, { port }, done) {
    setImmediate(() => done(null, net.connect(port, "127.0.0.1")));
  }
}

const checkedBeforeDialling = {
  "ctx.fetch": (url, ctx) => bodyOf((ctx?.fetch ?? fetch)(url)),
  fetch: (url) => bodyOf(fetch(url)),
  "a fetch taken before the gateway started": (url) => bodyOf(earlyFetch(url)),
  "fetch with a dispatcher": (url) => bodyOf(fetch(url, { dispatcher: ownDispatcher })),
  "undici.request": async (url) => (await undici.request(url, { dispatcher: ownDispatcher })).body.text(),
  "node:http": (url) => viaHttp(url),
  "node:http with an agent": (url) => viaHttp(url, { agent: ownAgent }),
  "node:http with no agent": (url) => viaHttp(url, { agent: false }),
};
const clients = {
  ...checkedBeforeDialling,
  "node:http with createConnection": (url) => viaHttp(url, { createConnection: net.connect }),
  "an agent that connects late": (url) => viaHttp(url, { agent: new LateAgent() }),
};

async function listener(answer = (_request, response) => response.end("hello")) {
  const seen = { requests: 0, connections: 0 };
  const served = await serveHttp((request, response) => {
    seen.requests++;
    answer(request, response);
  });
  served.server.on("connection", () => seen.connections++);
  return { ...served, seen };
}

async function callWith(run, config = {}, { timeoutSeconds, services = [] } = {}) {
  const gateway = await startGateway(config);
  await gateway.register(
    ...services,
    tool({ name: "probe", description: "Probes.", timeoutSeconds, run: (_, ctx) => run(ctx) }),
  );
  return gateway.call("probe", {});
}

const blocked = { ok: false, error: { code: "NETWORK_BLOCKED", message: expect.stringContaining("egress.allow") } };

describe.each(Object.entries(clients))("%s", (name, client) => {
  test("is blocked by address and by name, even when the tool wraps the error", async () => {
    const { url, seen } = await listener();
    for (const target of [url, byName(url)]) {
      const wrapping = (ctx) => client(target, ctx).catch(() => Promise.reject(new Error("It broke.")));
      expect(await callWith(wrapping)).toMatchObject(blocked);
    }
    expect(seen.requests).toBe(0);
    if (name in checkedBeforeDialling) expect(seen.connections).toBe(0);
  });

  test("reaches what egress.allow lists", async () => {
    const { url, host } = await listener();
    const both = async (ctx) => [await client(url, ctx), await client(byName(url), ctx)];
    expect(await callWith(both, { egress: { allow: [host] } })).toMatchObject({ value: ["hello", "hello"] });
  });

  test("does not ride on a socket that the app, or a gateway that allows it, left open", async () => {
    const { url, host, seen } = await listener();
    const run = (ctx) => client(byName(url), ctx);
    expect(await callWith(run, { egress: { allow: [host] } })).toMatchObject({ ok: true });
    expect(await run()).toBe("hello");
    expect(await callWith(run)).toMatchObject(blocked);
    expect(seen.requests).toBe(2);
    expect(await run()).toBe("hello");
  });
});

describe.each(["ctx.fetch", "fetch", "node:http"])("the caps on %s", (name) => {
  test("a body past limits.fetch_bytes fails", async () => {
    const { url, host } = await listener((_request, response) => response.end("x".repeat(5000)));
    const outcome = await callWith((ctx) => clients[name](url, ctx), {
      egress: { allow: [host] },
      limits: { fetchBytes: 4999 },
    });
    expect(outcome.error).toMatchObject({ code: "UPSTREAM_ERROR", message: expect.stringContaining("4999 bytes") });
  });

  test("the request ends at the call's deadline", async () => {
    let isClosed = false;
    const { url, host } = await listener((request) => request.socket.on("close", () => (isClosed = true)));
    const outcome = await callWith(
      (ctx) => clients[name](url, ctx),
      { egress: { allow: [host] } },
      { timeoutSeconds: 1.5 },
    );
    expect(outcome.error.code).toBe("TIMEOUT");
    await expect.poll(() => isClosed).toBe(true);
  });
});

test("https is blocked before a handshake, by node:https and by fetch", async () => {
  const { url, seen } = await listener();
  const secure = byName(url).replace("http:", "https:");
  expect(await callWith(() => viaHttp(secure, {}, https.get))).toMatchObject(blocked);
  expect(await callWith(() => earlyFetch(secure))).toMatchObject(blocked);
  expect(seen.connections).toBe(0);
});

test("through a proxy that is allowed, a target that is not gets no request", async () => {
  const [proxy, target] = [await listener(), await listener()];
  proxy.server.on("connect", (_request, socket) => {
    socket.on("error", () => undefined).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(net.connect(target.server.address().port, "127.0.0.1").on("error", () => undefined)).pipe(socket);
  });
  const dispatcher = new undici.ProxyAgent(proxy.url);
  onTestFinished(() => dispatcher.destroy());
  const run = () => bodyOf(earlyFetch(target.url, { dispatcher }));
  expect(await callWith(run, { egress: { allow: [proxy.host] } })).toMatchObject(blocked);
  expect(target.seen.requests).toBe(0);
  expect(await callWith(run, { egress: { allow: [proxy.host, target.host] } })).toMatchObject({ value: "hello" });
});

test("the answer of a client's own lookup is the one checked", async () => {
  const { host, server } = await listener();
  const agent = new http.Agent({ lookup: (_name, _options, done) => done(null, "127.0.0.1", 4) });
  const run = () => viaHttp(`http://shop.test:${server.address().port}`, { agent });
  expect(await callWith(run)).toMatchObject(blocked);
  expect(await callWith(run, { egress: { allow: [host] } })).toMatchObject({ value: "hello" });
});

test("in an agent's queue, a tool's request stays the tool's and the app's stays the app's", async () => {
  const gate = new EventEmitter();
  const opened = once(gate, "open");
  const { url, seen } = await listener((_request, response) => opened.then(() => response.end("hello")));
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const send = () => viaHttp(byName(url), { agent });
  const first = send();
  const call = callWith(send);
  await expect.poll(() => Object.values(agent.requests).flat()).toHaveLength(1);
  const last = send();
  gate.emit("open");
  expect(await Promise.all([first, call, last])).toMatchObject(["hello", blocked, "hello"]);
  expect(seen.requests).toBe(2);
});

test.skipIf(process.platform === "win32")("HTTP over a Unix socket needs its own entry", async () => {
  const socketPath = join(folderWith(), "app.sock");
  const server = http.createServer((_request, response) => response.end("hello")).listen(socketPath);
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const run = () => viaHttp("http://localhost/", { socketPath, agent: ownAgent });
  expect(await callWith(run)).toMatchObject(blocked);
  expect(await callWith(run, { egress: { allow: [`unix:${socketPath}`] } })).toMatchObject({ value: "hello" });
  expect(await callWith(run)).toMatchObject(blocked);
});

test("the app's queued request connects freely when a tool's request frees its place", async () => {
  const served = await listener((_request, response) => setTimeout(() => response.end("hello"), 50));
  const agent = new http.Agent({ maxSockets: 1 });
  const gateway = await startGateway({ egress: { allow: [served.host] } });
  const other = await listener();
  agent.getName = () => "one queue";
  await gateway.register(tool({ name: "probe", description: "Probes.", run: () => viaHttp(served.url, { agent }) }));
  const call = gateway.call("probe", {});
  await once(served.server, "request");
  expect(await Promise.all([call, viaHttp(other.url, { agent })])).toMatchObject([{ value: "hello" }, "hello"]);
});

test("the app's requests are untouched while a call runs", async () => {
  const { url } = await listener();
  let finish: () => void;
  const call = callWith(() => new Promise((resolve) => (finish = resolve)));
  await expect.poll(() => finish).toBeDefined();
  for (const client of Object.values(clients)) expect(await client(url)).toBe("hello");
  finish();
  expect(await call).toMatchObject({ ok: true });
});

describe("a service", () => {
  class Shop {
    #url;
    orders = Object.freeze({ list: () => viaHttp(this.#url) });
    constructor(url) {
      this.#url = url;
    }
    get = () => bodyOf(fetch(this.#url));
    async connect() {
      return new Shop(this.#url);
    }
    async *pages() {
      yield await bodyOf(fetch(this.#url));
    }
    async record() {
      return { id: 1, owner: { name: "Ada" } };
    }
    each(visit) {
      return visit();
    }
  }

  async function callShop(run, isListed = true) {
    const { url, host } = await listener();
    const shop = service("shop", () => new Shop(url), isListed ? { egress: [host] } : {});
    return callWith((ctx) => run(ctx.service("shop"), url), {}, { services: [shop] });
  }

  test("is guarded unless its egress names the host", async () => {
    expect(await callShop((shop) => shop.get(), false)).toMatchObject(blocked);
  });

  test("reaches its hosts from methods, nested objects, clients that it hands out and generators", async () => {
    const outcome = await callShop(async (shop) => [
      await shop.get(),
      await shop.orders.list(),
      await (await shop.connect()).get(),
      (await shop.pages().next()).value,
    ]);
    expect(outcome.value).toEqual(["hello", "hello", "hello", "hello"]);
  });

  test("does not widen the tool, after it or in a callback", async () => {
    expect(await callShop((shop, url) => shop.get().then(() => fetch(url)))).toMatchObject(blocked);
    expect(await callShop((shop, url) => shop.each(() => fetch(url)))).toMatchObject(blocked);
  });

  test("gives its data as plain data", async () => {
    const outcome = await callShop(async (shop) => [structuredClone(await shop.record()), shop instanceof Shop]);
    expect(outcome.value).toEqual([{ id: 1, owner: { name: "Ada" } }, true]);
  });

  test("may reach anything while it starts", async () => {
    const { url } = await listener();
    const greeting = service("greeting", () => bodyOf(fetch(url)));
    expect(await callWith((ctx) => ctx.service("greeting"), {}, { services: [greeting] })).toMatchObject({
      value: "hello",
    });
  });
});

test.each([
  ["10.0.0.0/33", /"10.0.0.0\/33" is not a host/],
  ["https://wiki.corp/only/this", /leave the path out/],
])("the entry %s is refused at start", async (entry, message) => {
  await expect(startGateway({ egress: { deny: [entry] } })).rejects.toThrow(message);
});
