import { watchDatagrams } from "./datagrams.ts";
import { watchFetch } from "./fetch.ts";
import { watchHttp } from "./http.ts";
import { watchSockets } from "./sockets.ts";
import { watchUndici } from "./undici.ts";

let isWatching = false;

/** Hooks the process's sockets and HTTP clients, once. The hooks affect only requests made by tools. */
export function watchRequests(): void {
  if (isWatching) return;
  isWatching = true;
  watchSockets();
  watchDatagrams();
  watchHttp();
  watchUndici();
  watchFetch();
}
