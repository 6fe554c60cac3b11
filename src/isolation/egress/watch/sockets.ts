import { type LookupFunction, Socket } from "node:net";
import { OwnSocket } from "../../../lib/own-sockets.ts";
import { isToolError, type ToolError } from "../../../model/errors.ts";
import { asLookup, asResolver } from "../lookup.ts";
import { current, type Scope } from "../scope.ts";

interface Dial {
  host?: string;
  port?: number | string;
  path?: string | null;
  lookup?: LookupFunction;
}

/** A socket does not tell which path it is connected to. */
const paths = new WeakMap<Socket, string>();

/** Guards every TCP and Unix connection, and so TLS, HTTP/2 and the drivers that are built on them. */
export function watchSockets(): void {
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (this: Socket, ...args: unknown[]): Socket {
    // `net.connect` passes its arguments as one array.
    const list: unknown[] = Array.isArray(args[0]) ? args[0] : args;
    const dial = dialOf(list);
    if (dial.path) paths.set(this, dial.path);
    const scope = current.getStore();
    if (!scope || this instanceof OwnSocket) return Reflect.apply(connect, this, args);
    return Reflect.apply(connect, this, [guarded(this, dial, scope), list.find((arg) => typeof arg === "function")]);
  };
}

/** Reads `connect(options)`, `connect(path)` and `connect(port, host)`, as Node does. */
function dialOf([first, second]: unknown[]): Dial {
  if (typeof first === "object" && first !== null) return first;
  if (typeof first === "string" && !(Number(first) >= 0)) return { path: first };
  return { port: first as Dial["port"], host: typeof second === "string" ? second : undefined };
}

/** Returns the error if a request for `host` may not use this connected socket. */
export function socketRefusal(socket: Socket, host: string, scope: Scope): ToolError | undefined {
  const { rules } = scope.policy;
  const { remoteAddress, remotePort = 0 } = socket;
  const path = paths.get(socket);
  if (remoteAddress) return scope.record(rules.refusal({ host, port: remotePort }, remoteAddress));
  return path ? scope.record(rules.socketRefusal(path)) : undefined;
}

function guarded(socket: Socket, dial: Dial, scope: Scope): Dial {
  const { rules, resolver } = scope.policy;
  const target = { host: dial.host || "localhost", port: Number(dial.port) };
  const refusal = dial.path ? rules.socketRefusal(dial.path) : rules.refusal(target);
  const lookup = asLookup(async () => {
    try {
      if (refusal) throw refusal;
      return await rules.resolve(target, dial.lookup ? asResolver(dial.lookup) : resolver);
    } catch (error) {
      // A refusal must not end the process if the tool listens for no errors.
      if (isToolError(error)) socket.on("error", () => undefined);
      throw scope.record(error);
    }
  });
  // Only names reach `lookup`, so a dummy name lets the refusal arrive as a normal connection error.
  return refusal ? { ...dial, host: "refused.invalid", port: 0, path: undefined, lookup } : { ...dial, lookup };
}
