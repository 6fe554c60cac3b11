import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { NetworkList } from "../../src/isolation/launcher/network/list.ts";
import { serveHttp } from "../support/gateway.ts";
import { localNames, serveProxy } from "../support/proxy.ts";
import { hasNoSandbox, probing, startProject } from "./sandbox-support.ts";

async function listener() {
  const served = await serveHttp((request, response) => response.end(`hello ${request.headers.host}`));
  const seen = { connections: 0 };
  served.server.on("connection", () => seen.connections++);
  return { ...served, seen, port: served.server.address().port };
}

const confined = (network, config = {}, files = {}) =>
  startProject({ mcp_servers: [probing({ sandbox: { network } })], ...config }, files);

// These run inside the server.
const fetching = async (url) => (await fetch(url)).text();
/** With an agent of its own it ignores the proxy variables, which `fetch` obeys on newer Nodes. */
const directly = (url) =>
  new Promise((resolve, reject) => {
    require("node:http")
      .get(url, { agent: new (require("node:http").Agent)() }, resolve)
      .on("error", reject);
  }).then(require("node:stream/consumers").text);
const throughProxy = (method, path) =>
  new Promise((resolve, reject) => {
    require("node:http")
      .request(process.env.HTTP_PROXY, { method, path, agent: new (require("node:http").Agent)() }, (response) =>
        resolve(response.resume().statusCode),
      )
      .on("connect", (response, socket) => resolve(socket.destroy() && response.statusCode))
      .on("error", reject)
      .end();
  });
const python = (url, env) =>
  require("node:child_process").spawnSync(
    "/usr/bin/python3",
    ["-c", "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode(), end='')", url],
    { encoding: "utf8", env },
  ).stdout;

describe.skipIf(hasNoSandbox)("a server with sandbox.network", () => {
  test("reaches only the loopback listener that it was allowed, and refusals are logged", async () => {
    const [allowed, other] = [await listener(), await listener()];
    const { run, gateway } = await confined([allowed.host], { egress: { allow: [other.host] } });
    expect(await run(directly, allowed.url)).toContain("hello");
    expect(await run(directly, `http://localhost:${allowed.port}`)).toContain("hello");
    expect(await run(directly, other.url)).toBe("ECONNREFUSED");
    expect(await run(directly, `http://127.0.0.2:${allowed.port}`)).toBe("ECONNRESET");
    expect([await run(throughProxy, "GET", allowed.url), await run(throughProxy, "CONNECT", allowed.host)]).toEqual([
      200, 200,
    ]);
    expect([await run(throughProxy, "GET", other.url), await run(throughProxy, "CONNECT", other.host)]).toEqual([
      403, 403,
    ]);
    expect(await run(fetching, allowed.url)).toContain("hello");
    for (const url of [other.url, `http://127.0.0.2:${allowed.port}`])
      expect(await run(fetching, url)).toMatch(/^ECONN|was blocked/);
    expect(other.seen.connections).toBe(0);
    expect(gateway.logs.filter((line) => line.includes(`${other.host} is not under`))).toHaveLength(1);
  });

  test("can use plain TCP, where the server speaks first and answers after the client's end", async () => {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      let size = 0;
      socket.on("data", ({ length }) => (size += length)).on("end", () => socket.end(`got ${size}`));
      socket.write("ready, ");
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address();
    const { run } = await confined([`127.0.0.1:${port}`]);
    const talk = (to) =>
      require("node:stream/consumers").text(require("node:net").connect(to, "127.0.0.1").end(Buffer.alloc(3e6)));
    expect(await run(talk, port)).toBe("ready, got 3000000");
  });

  test("reaches listed names, which are resolved outside, and no other name is looked up", async () => {
    const { port, host } = await listener();
    const asked = localNames({ "api.shop.test": "127.0.0.1" });
    const { run, gateway } = await confined([`*.shop.test:${port}`], { egress: { allow: [host] } });
    const url = `http://api.shop.test:${port}`;
    expect(await run(directly, url)).toBe(`hello api.shop.test:${port}`);
    if (spawnSync("/usr/bin/python3", ["-V"]).status === 0)
      for (const env of [undefined, {}]) expect(await run(python, url, env ?? null)).toContain("hello");
    expect(await run(directly, `http://data.other.test:${port}`)).toBe("ENOTFOUND");
    expect(await run(throughProxy, "CONNECT", `data.other.test:${port}`)).toBe(403);
    expect(new Set(asked)).toEqual(new Set(["api.shop.test"]));
    expect(gateway.logs.join()).toMatch(/look-up was blocked: ..data.other.test/);
  });

  test("is refused a listed name that points inside, and what egress.deny lists", async () => {
    const [inside, denied] = [await listener(), await listener()];
    localNames({ "shop.test": "127.0.0.1" });
    const { run, gateway } = await confined([`shop.test:${inside.port}`, denied.host], {
      egress: { deny: [denied.host] },
    });
    for (const url of [`http://shop.test:${inside.port}`, denied.url]) {
      expect(await run(directly, url)).toBe("ECONNRESET");
      expect(await run(throughProxy, "GET", url)).toBe(403);
    }
    expect([inside.seen.connections, denied.seen.connections]).toEqual([0, 0]);
    expect(gateway.logs.join()).toContain("is at a loopback address");
  });

  test("goes through the company's proxy, whose password it never has", async () => {
    const { port } = await listener();
    localNames();
    const proxy = await serveProxy({ "shop.test": port, "other.test": port });
    const { run } = await confined(["shop.test"], {}, { ".env": `HTTP_PROXY=${proxy.address}` });
    expect(await run(directly, "http://shop.test/a")).toBe("hello shop.test");
    expect(await run(directly, "http://shop.test:443/b")).toBe("hello shop.test:443");
    expect(await run(throughProxy, "GET", "http://shop.test:8080/c")).toBe(200);
    expect(await run(throughProxy, "GET", "http://other.test/")).toBe(403);
    expect(await run(throughProxy, "CONNECT", proxy.host)).toBe(403);
    expect(proxy.seen).toEqual(["GET http://shop.test/a", "CONNECT shop.test:443", "GET http://shop.test:8080/c"]);
    expect(await run(() => JSON.stringify(process.env).includes("gate:"))).toBe(false);
  });
});

test.each([
  ["api.example.com", "API.example.com.", 8443, true],
  ["api.example.com", "api.example.com.evil.test", 443, false],
  ["api.example.com:443", "api.example.com", 80, false],
  ["*.example.com", "example.com", 443, false],
  ["10.0.0.0/8", "10.1.2.3", 5432, true],
  ["10.0.0.0/8", "db.corp", 5432, false],
  ["localhost:8080", "127.0.0.1", 8080, true],
  ["localhost:8080", "127.0.0.2", 8080, false],
])("with the entry %s, %s on port %i is listed: %s", (entry, host, port, isListed) => {
  expect(Boolean(new NetworkList([entry]).find({ host, port }))).toBe(isListed);
});
