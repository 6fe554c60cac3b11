import { once } from "node:events";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, request, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { messageOf } from "../../../lib/errors.ts";
import { placeOf, type Target, targetOf } from "../../../lib/host-patterns.ts";
import { isToolError } from "../../../model/errors.ts";
import { asLookup, systemResolver } from "../../egress/lookup.ts";
import { checkProxied, companyProxy } from "../../egress/proxy/company.ts";
import { requestThrough, tunnelThrough } from "../../egress/proxy/tunnel.ts";
import { blocked } from "../../egress/rules.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import type { NetworkList } from "./list.ts";

/** How a permitted connection is made: through the company's proxy, or to the addresses that were checked. */
type Route = { target: Target } & ({ proxy: URL } | { addresses: readonly string[] });

const hopByHop = /^(proxy-.*|connection|keep-alive|upgrade|te)$/;

/** Carries a sandbox's connections out, if its list and the address rules allow them. */
export class Relay {
  readonly #list: NetworkList;
  readonly #egress: Confinement["egress"];
  readonly #refused: (reason: string) => void;
  /** Where each connection leads that carries plain HTTP and was not made to the proxy's port. */
  readonly #targets = new WeakMap<Socket, Target>();
  readonly #http = createServer({ requestTimeout: 0 }, (incoming, response) => {
    this.#forward(incoming, response).catch((error) => response.writeHead(statusOf(error)).end(messageOf(error)));
  }).on("connect", ({ url }: IncomingMessage, client: Socket, head: Buffer) => void this.#tunnel(url, client, head));

  constructor(list: NetworkList, egress: Confinement["egress"], refused: (reason: string) => void) {
    this.#list = list;
    this.#egress = egress;
    this.#refused = refused;
  }

  /** Serves a client that speaks to an HTTP proxy. */
  acceptProxyClient(client: Socket): void {
    this.#http.emit("connection", client);
  }

  /** Serves a client that believes it has reached the target. */
  acceptDirectClient(client: Socket, target: Target): void {
    // Most proxies refuse a tunnel to port 80, and must be sent each request.
    if (target.port === 80 && companyProxy()?.for("http:", target)) {
      this.#targets.set(client, target);
      this.acceptProxyClient(client);
      return;
    }
    this.#route(target, "https:")
      .then(dial)
      .then(
        (server) => splice(client, server),
        () => turnAway(client),
      );
  }

  async #tunnel(authority: string | undefined, client: Socket, head: Buffer): Promise<void> {
    try {
      const server = await dial(await this.#route(targetOf(new URL(`https://${authority}`)), "https:"));
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      server.write(head);
      splice(client, server);
    } catch (error) {
      client.resume().end(`HTTP/1.1 ${statusOf(error)} Not connected\r\nConnection: close\r\n\r\n${messageOf(error)}`);
    }
  }

  async #forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const direct = this.#targets.get(incoming.socket);
    const url = new URL(incoming.url ?? "", direct && `http://${placeOf(direct)}`);
    if (url.protocol !== "http:") throw new Error(`A ${url.protocol} URL needs a CONNECT tunnel.`);
    const route = await this.#route(targetOf(url), "http:");
    const options = { method: incoming.method, headers: { ...endToEnd(incoming), host: url.host } };
    const path = url.pathname + url.search;
    const server = "proxy" in route ? undefined : await dial(route);
    const outgoing =
      "proxy" in route
        ? requestThrough(route.proxy, { ...options, path: url.origin + path })
        : request({ ...options, path, createConnection: () => server });
    if (incoming.socket.destroyed) outgoing.destroy();
    response.once("close", () => outgoing.destroy());
    incoming.pipe(outgoing.on("error", () => undefined));
    const [answer]: IncomingMessage[] = await once(outgoing, "response");
    if (answer) pipeline(answer, response.writeHead(answer.statusCode ?? 502, endToEnd(answer)), () => undefined);
  }

  async #route(asked: Target, protocol: string): Promise<Route> {
    try {
      const target = this.#list.find(asked);
      if (!target) throw blocked(`${placeOf(asked)} is not under this server's sandbox.network.`);
      const rules = this.#list.rules(this.#egress(), companyProxy()?.targets);
      const proxy = companyProxy()?.for(protocol, target);
      if (!proxy) return { target, addresses: await rules.resolve(target, systemResolver) };
      await checkProxied(target, rules, systemResolver);
      return { target, proxy };
    } catch (error) {
      if (isToolError(error)) this.#refused(error.message);
      throw error;
    }
  }
}

async function dial(route: Route): Promise<Socket> {
  if ("proxy" in route) return tunnelThrough(route.proxy, route.target);
  const lookup = asLookup(async () => route.addresses);
  const socket = connect({ ...route.target, lookup, autoSelectFamily: true, noDelay: true });
  await once(socket, "connect");
  return socket.on("error", () => undefined);
}

/** Waits for the client's first bytes, since Node 20's `fetch` never settles if it is reset before it sends them. */
function turnAway(client: Socket): void {
  const reset = (): void => void (client.destroyed || client.resetAndDestroy());
  client.once("data", reset).once("end", reset).setTimeout(1000, reset);
}

/** Joins two sockets. Either side may finish sending and go on reading. */
function splice(client: Socket, server: Socket): void {
  for (const [from, to] of [[client, server] as const, [server, client] as const]) {
    from.allowHalfOpen = true;
    from.on("error", () => to.destroy()).on("close", () => to.destroySoon());
    if (from.destroyed) to.destroy();
    from.pipe(to);
  }
}

function endToEnd({ headers }: IncomingMessage): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.test(name)));
}

function statusOf(error: unknown): number {
  return isToolError(error) ? 403 : 502;
}
