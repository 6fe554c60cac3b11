import { subscribe } from "node:diagnostics_channel";
import { Agent, ClientRequest, type IncomingMessage, type RequestOptions } from "node:http";
import type { Socket } from "node:net";
import { tooLarge } from "../body.ts";
import { current, type Scope } from "../scope.ts";
import { relayRefusal } from "./relayed.ts";
import { socketRefusal } from "./sockets.ts";

/** What agents and requests call on each other, which Node's types leave out. */
type Pooling = Agent & {
  addRequest(request: Outgoing, options: RequestOptions, ...legacy: unknown[]): void;
  createSocket(request: Outgoing, ...rest: unknown[]): void;
};
type Outgoing = ClientRequest & { onSocket(socket: Socket | undefined, error?: Error): void };

/** Each request's scope. A queued request gets its socket in another async context. */
const owners = new WeakMap<ClientRequest, Scope | undefined>();

/** Guards `node:http` and `node:https`, with any agent or none. */
export function watchHttp(): void {
  watchAgents(Agent.prototype as Pooling);
  watchAssignments(ClientRequest.prototype as Outgoing);
  subscribe("http.client.response.finish", (message) => {
    const { request, response } = message as { request: ClientRequest; response: IncomingMessage };
    const scope = owners.get(request);
    if (scope) cap(response, scope.policy.maxBytes);
  });
}

function watchAgents(prototype: Pooling): void {
  const { addRequest, createSocket } = prototype;
  prototype.addRequest = function (request, options, ...legacy) {
    const scope = current.getStore();
    owners.set(request, scope);
    if (!scope) return addRequest.call(this, request, options, ...legacy);
    // The socket's address is checked too, but behind a proxy it is not the target's.
    const target = { host: request.host, port: Number(options.port) };
    const { rules } = scope.policy;
    const refusal = options.socketPath ? undefined : (rules.refusal(target) ?? relayRefusal(request, rules));
    if (refusal) return request.onSocket(undefined, scope.record(refusal));
    addRequest.call(this, request, options, ...legacy);
  };
  // A queued request's connection is made in the context of whichever request freed its place.
  prototype.createSocket = function (request, ...rest) {
    const owner = owners.has(request) ? owners.get(request) : current.getStore();
    if (owner === current.getStore()) createSocket.call(this, request, ...rest);
    else current.run(owner, () => createSocket.call(this, request, ...rest));
  };
}

/** Hooks `onSocket`, where every request gets its socket (new, pooled or custom) before it writes. */
function watchAssignments(prototype: Outgoing): void {
  const { onSocket } = prototype;
  prototype.onSocket = function (this: Outgoing, socket: Socket | undefined, error?: Error) {
    const scope = owners.has(this) ? owners.get(this) : current.getStore();
    if (!scope || !socket || error) return onSocket.call(this, socket, error);
    owners.set(this, scope);
    endWith(scope.signal, this);
    if (!socket.connecting) return onSocket.call(this, socket, socketRefusal(socket, this.host, scope));
    socket.prependOnceListener("connect", () => {
      const refusal = socketRefusal(socket, this.host, scope);
      if (refusal) socket.destroy(refusal);
    });
    onSocket.call(this, socket);
  };
}

function endWith(signal: AbortSignal | undefined, request: ClientRequest): void {
  const end = (): void => void request.destroy(signal?.reason);
  if (signal?.aborted) end();
  signal?.addEventListener("abort", end);
  request.once("close", () => signal?.removeEventListener("abort", end));
}

/** Counts bytes as the parser pushes them: a `data` listener would start the stream flowing. */
function cap(response: IncomingMessage, maxBytes: number): void {
  const { push } = response;
  let seen = 0;
  response.push = (chunk: Buffer | null) => {
    seen += chunk?.length ?? 0;
    if (seen <= maxBytes) return push.call(response, chunk);
    response.destroy(tooLarge(maxBytes));
    return false;
  };
}
