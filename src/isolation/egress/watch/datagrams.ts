import { Socket } from "node:dgram";
import { isIP } from "node:net";
import { current, type Scope } from "../scope.ts";

type Method = (this: Socket, ...args: unknown[]) => void;

/** The addresses that names resolved to for a socket's latest call. Node calls `send` again with the address once the socket is bound. */
const checked = new WeakMap<Socket, { scope: Scope; places: Set<string> }>();

/** Guards UDP. A socket that is connected sends with no address, and was checked when it connected. */
export function watchDatagrams(): void {
  const prototype = Socket.prototype as unknown as Record<"send" | "connect", Method>;
  prototype.connect = guarded(prototype.connect, () => 0);
  // `send(message, [offset, length,] port, address, callback)`, told apart as Node does.
  prototype.send = guarded(prototype.send, (args) => (args[4] || (args[3] && typeof args[3] !== "function") ? 3 : 1));
}

function guarded(method: Method, portIndex: (args: unknown[]) => number): Method {
  return function (...args) {
    const scope = current.getStore();
    if (!scope) return method.apply(this, args);
    const at = portIndex(args);
    const port = Number(args[at]);
    if (!port || (at > 0 && isConnected(this))) return method.apply(this, args);
    const family = Object(this).type === "udp6" ? 6 : 4;
    const given = args[at + 1];
    const host = typeof given === "string" && given ? given : family === 6 ? "::1" : "127.0.0.1";
    const last = checked.get(this);
    const places = last?.scope === scope ? last.places : new Set<string>();
    const isOpen = places.has(`${host} ${port}`) || (isIP(host) && !scope.policy.rules.refusal({ host, port }));
    if (isOpen) return method.apply(this, args);
    checked.set(this, { scope, places });
    const callback = args.find((arg) => typeof arg === "function");
    addressOf(host, port, family, scope)
      .then((address) => {
        places.add(`${address} ${port}`);
        method.call(this, ...args.slice(0, at + 1), address, callback);
      })
      .catch((error: unknown) => {
        const reason = scope.record(error);
        if (callback) callback(reason);
        // Metrics are often sent with no listener, and an unheard error would end the process.
        else if (this.listenerCount("error") > 0) this.emit("error", reason);
      });
  };
}

async function addressOf(host: string, port: number, family: number, { policy }: Scope): Promise<string | undefined> {
  const addresses = await policy.rules.resolve({ host, port }, policy.resolver);
  return addresses.find((address) => isIP(address) === family) ?? addresses[0];
}

function isConnected(socket: Socket): boolean {
  try {
    return Boolean(socket.remoteAddress());
  } catch {
    return false;
  }
}
