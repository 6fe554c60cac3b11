import dgram from "node:dgram";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import tls from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { service, tool } from "../../src/index.ts";
import { folderWith, startGateway } from "../support/gateway.ts";

async function listening(server = net.createServer((socket) => socket.end("hello")), ...address) {
  const seen = { connections: 0 };
  server.on("connection", (socket) => {
    seen.connections++;
    onTestFinished(() => void socket.destroy());
    socket.on("error", () => undefined);
  });
  await once(server.listen(...(address.length > 0 ? address : [0, "127.0.0.1"])), "listening");
  onTestFinished(() => void server.close());
  return { port: server.address().port, seen };
}

async function callWith(run, egress = {}, ...services) {
  const gateway = await startGateway({ egress });
  await gateway.register(...services, tool({ name: "probe", description: "Probes.", run: (_, ctx) => run(ctx) }));
  return gateway.call("probe", {});
}

const refusalOf = (entry) => ({
  error: { code: "NETWORK_BLOCKED", message: expect.stringContaining(`add "${entry}" to egress.allow`) },
});

describe.each(["127.0.0.1", "localhost"])("to %s", (host) => {
  test.each(
    Object.entries({
      "net.connect": (port) => net.connect(port, host),
      "net.connect with options": (port) => net.connect({ port: String(port), host }),
      "socket.connect": (port) => new net.Socket().connect(port, host, () => undefined),
    }),
  )("%s needs an entry", async (_, connect) => {
    const { port, seen } = await listening();
    expect(await callWith(() => text(connect(port)))).toMatchObject(refusalOf(`${host}:${port}`));
    expect(seen.connections).toBe(0);
    expect(await callWith(() => text(connect(port)), { allow: [`${host}:${port}`] })).toMatchObject({ value: "hello" });
    expect(await text(connect(port))).toBe("hello");
  });

  test("so do TLS and HTTP/2", async () => {
    const { port, seen } = await listening(http2.createServer((_request, response) => response.end("hello")));
    const get = (scheme) => async () => {
      const session = http2.connect(`${scheme}://${host}:${port}`).on("error", () => undefined);
      return text(session.request()).finally(() => session.close());
    };
    for (const run of [get("http"), get("https"), () => text(tls.connect(port, host))])
      expect(await callWith(run)).toMatchObject(refusalOf(`${host}:${port}`));
    expect(seen.connections).toBe(0);
    expect(await callWith(get("http"), { allow: [`${host}:${port}`] })).toMatchObject({ value: "hello" });
  });

  test.each(
    Object.entries({
      send: (socket, port, done) => socket.send("ping", port, host, done),
      "send with a range": (socket, port, done) => socket.send(Buffer.from("-ping"), 1, 4, port, host, done),
      connect: (socket, port, done) =>
        socket.connect(port, host, (error) => (error ? done(error) : socket.send(Buffer.from("-ping"), 1, 4, done))),
    }),
  )("and UDP's %s", async (_, send) => {
    const server = dgram.createSocket("udp4").bind(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const heard = [];
    server.on("message", (message) => heard.push(String(message)));
    const { port } = server.address();
    const run = () => {
      const socket = dgram.createSocket("udp4");
      const sent = new Promise((resolve, reject) =>
        send(socket, port, (error) => (error ? reject(error) : resolve(1))),
      );
      return sent.finally(() => socket.close());
    };
    expect(await callWith(run)).toMatchObject(refusalOf(`${host}:${port}`));
    expect(await callWith(run, { allow: [`${host}:${port}`] })).toMatchObject({ ok: true });
    await expect.poll(() => heard).toEqual(["ping"]);
  });
});

test.skipIf(process.platform === "win32")("a Unix socket needs its own entry", async () => {
  const path = join(folderWith(), "db.sock");
  const { seen } = await listening(undefined, path);
  for (const connect of [() => net.connect(path), () => new net.Socket().connect(path), () => tls.connect({ path })])
    expect(await callWith(() => text(connect()))).toMatchObject(refusalOf(`unix:${path}`));
  expect(seen.connections).toBe(0);
  expect(await callWith(() => text(net.connect(path)), { allow: [`unix:${path}`] })).toMatchObject({ value: "hello" });
});

test("a refusal that nothing listens for does not end the process", async () => {
  const { port } = await listening();
  const run = () => new Promise((resolve) => net.connect(port, "127.0.0.1").on("close", resolve));
  expect(await callWith(run)).toMatchObject({ value: true });
});

test("a service's pool that connects during a call needs the service's egress", async () => {
  const { port } = await listening();
  const pool = () => ({ query: () => text(net.connect(port, "127.0.0.1")) });
  const run = (ctx) => ctx.service("db").query();
  expect(await callWith(run, {}, service("db", pool))).toMatchObject(refusalOf(`127.0.0.1:${port}`));
  expect(await callWith(run, {}, service("db", pool, { egress: [`127.0.0.1:${port}`] }))).toMatchObject({
    value: "hello",
  });
});
