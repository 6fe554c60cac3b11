import dns from "node:dns";
import { request } from "node:http";
import { connect, isIP } from "node:net";
import { onTestFinished, vi } from "vitest";
import { useProxy } from "../../src/isolation/egress/egress.ts";
import { serveHttp } from "./gateway.ts";

/** Replaces this process's name server. Any other name is unknown. Gives the names that were asked for. */
export function localNames(names = {}) {
  const asked: string[] = [];
  const spy = vi.spyOn(dns.promises, "lookup").mockImplementation(async (name) => {
    asked.push(name);
    const address = { localhost: "127.0.0.1", ...names }[name];
    if (address) return [{ address, family: isIP(address) }];
    throw Object.assign(new Error(`${name} is unknown`), { code: "ENOTFOUND" });
  });
  onTestFinished(() => spy.mockRestore());
  return asked;
}

export const proxyPassword = "open sesame/42";

/** A company's proxy, which wants a password and knows only the hosts in `ports`: each is a loopback port. */
export async function serveProxy(ports: Record<string, number>) {
  const seen: string[] = [];
  const credential = `Basic ${Buffer.from(`gate:${proxyPassword}`).toString("base64")}`;
  const refusalOf = ({ method, url, headers }, host) => {
    seen.push(`${method} ${url}`);
    return headers["proxy-authorization"] !== credential ? 407 : ports[host] ? undefined : 403;
  };
  const served = await serveHttp((incoming, response) => {
    const { hostname, pathname, search } = new URL(incoming.url, "http://proxy");
    const status = refusalOf(incoming, hostname);
    if (status) return response.writeHead(status).end();
    const { "proxy-authorization": _, ...headers } = incoming.headers;
    const options = {
      host: "127.0.0.1",
      port: ports[hostname],
      path: pathname + search,
      method: incoming.method,
      headers,
    };
    const outgoing = request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  });
  served.server.on("connect", (incoming, client) => {
    client.on("error", () => undefined);
    onTestFinished(() => void client.destroy());
    const host = incoming.url.replace(/:\d+$/, "");
    const status = refusalOf(incoming, host);
    if (status) return client.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(ports[host], "127.0.0.1").on("error", () => client.destroy())).pipe(client);
  });
  onTestFinished(() => useProxy(undefined));
  return { ...served, seen, address: `http://gate:${encodeURIComponent(proxyPassword)}@${served.host}` };
}
