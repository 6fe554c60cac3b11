import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";
import { targetOf } from "../../../lib/host-patterns.ts";
import { current, type Scope } from "../scope.ts";
import { relayRefusal } from "./relayed.ts";
import { socketRefusal } from "./sockets.ts";

interface Published {
  request: { origin: string | URL; method: string; path: string };
  socket: Socket;
}

/** Each request's scope. undici sends it in the async context that opened the socket. */
const owners = new WeakMap<object, Scope>();

/** Guards every copy of undici, the one behind Node's `fetch` included, with any dispatcher. */
export function watchUndici(): void {
  subscribe("undici:request:create", (message) => {
    const scope = current.getStore();
    if (scope) owners.set((message as Published).request, scope);
  });

  subscribe("undici:client:sendHeaders", (message) => {
    const { request, socket } = message as Published;
    const scope = owners.get(request);
    if (!scope) return;
    const target = URL.canParse(String(request.origin)) ? targetOf(new URL(request.origin)) : { host: "", port: 0 };
    // With a proxy, the socket's address is not the target's.
    const { rules } = scope.policy;
    const refusal =
      scope.record(rules.refusal(target) ?? relayRefusal(request, rules)) ?? socketRefusal(socket, target.host, scope);
    if (refusal) socket.destroy(refusal);
  });
}
