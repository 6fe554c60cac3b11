import { Socket as UdpSocket } from "node:dgram";
import { Server, type Socket } from "node:net";
import { destinationOf } from "../../../lib/ip-addresses.ts";
import type { ProcessGroup } from "../process-group.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { NetworkList } from "./list.ts";
import { Names } from "./names.ts";
import { Relay } from "./relay.ts";

const maxConnections = 256;
const maxWarningsPerMinute = 50;

/**
 * Runs in the sandbox before the server, and is gone when that starts. It opens the name server's socket and a listener
 * on each port, and hands them to the gateway. A socket stays in the network namespace where it was made.
 */
const listenScript = `
const { once } = require("events");
const send = (message, socket) => new Promise((sent) => process.send(message, socket, sent));
const handOver = (port, socket) =>
  once(socket, "listening").then(() => send({ port }, socket), (error) => send({ port, error: error.code }));
(async () => {
  await handOver(53, require("dgram").createSocket("udp4").bind(53, "127.0.0.1"));
  for (const port of process.argv.slice(1).map(Number)) await handOver(port, require("net").createServer().listen(port));
  await send({ isLast: true });
  process.exit();
})();`;

export interface SandboxNetwork {
  /** The command that opens the listeners, and then runs its further arguments. */
  readonly prelude: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** Serves the sandbox's listeners until it ends. */
  connect(group: ProcessGroup): void;
}

/**
 * The only way out of a sandbox that has a network namespace of its own. A client either uses the HTTP proxy that `env`
 * names, or connects as usual and is caught by a listener on that port. `channelFd` is the group's IPC descriptor.
 */
export function sandboxNetwork(
  entries: readonly string[],
  confinement: Confinement,
  channelFd: number,
): SandboxNetwork {
  const list = new NetworkList(entries);
  let proxyPort = 43_128;
  while (list.ports.includes(proxyPort)) proxyPort++;
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const ports = [proxyPort, ...list.ports].join(" ");
  const shell = `/usr/bin/env -i NODE_CHANNEL_FD=${channelFd} "$0" -e "$1" ${ports} </dev/null && shift && exec "$@" ${channelFd}>&-`;
  return {
    prelude: ["/bin/sh", "-c", shell, process.execPath, listenScript],
    env: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, http_proxy: proxy, https_proxy: proxy, NODE_USE_ENV_PROXY: "1" },
    connect: (group) => serve(group, list, proxyPort, confinement),
  };
}

function serve(group: ProcessGroup, list: NetworkList, proxyPort: number, { egress, warn }: Confinement): void {
  const refused = withoutRepeats(warn);
  const relay = new Relay(list, egress, refused);
  const names = new Names((name) => {
    if (list.hasName(name)) return true;
    refused(`The look-up was blocked: ${JSON.stringify(name)} is not under this server's sandbox.network.`);
    return false;
  });
  const clients = new Set<Socket>();

  function accept(client: Socket, port: number): void {
    client.allowHalfOpen = true;
    clients.add(client.on("error", () => undefined).once("close", () => clients.delete(client)));
    const address = client.localAddress && destinationOf(client.localAddress).toString();
    if (clients.size > maxConnections) refused(`It has more than ${maxConnections} connections open.`);
    if (clients.size > maxConnections || !address) client.destroy();
    else if (port === proxyPort) relay.acceptProxyClient(client.setNoDelay());
    else relay.acceptDirectClient(client.setNoDelay(), { host: names.nameAt(address) ?? address, port });
  }

  group.leader.on("message", function take(message, socket: unknown) {
    const { port, error, isLast } = Object(message);
    if (isLast) group.leader.off("message", take);
    if (error)
      warn(`Its sandbox cannot listen on port ${port} (${error}), so only clients that use HTTPS_PROXY can connect.`);
    if (socket instanceof UdpSocket) names.serve(socket);
    else if (socket instanceof Server) socket.on("connection", (client) => accept(client, port));
    else return;
    socket.on("error", () => undefined);
    void group.ended.then(() => socket.close());
  });
  void group.ended.then(() => {
    for (const client of clients) client.destroy();
  });
}

/** Passes each message on once a minute, and only so many, since a server could otherwise flood the log. */
function withoutRepeats(warn: (message: string) => void): (message: string) => void {
  const seen = new Set<string>();
  return (message) => {
    if (seen.has(message) || seen.size >= maxWarningsPerMinute) return;
    if (seen.size === 0) setTimeout(() => seen.clear(), 60_000).unref();
    seen.add(message);
    warn(message);
  };
}
