import { once } from "node:events";
import http, { type ClientRequest, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { proxyCredential } from "../../../config/proxy.ts";
import { canonicalHost, placeOf, type Target } from "../../../lib/host-patterns.ts";

/** Starts a request to the company's proxy, with its credentials. */
export function requestThrough(
  proxy: URL,
  options: { method?: string; path: string; headers: OutgoingHttpHeaders },
): ClientRequest {
  const credential = proxyCredential(proxy);
  const headers = { ...options.headers, ...(credential && { "proxy-authorization": `Basic ${credential}` }) };
  if (proxy.protocol === "http:") return http.request(proxy.origin, { ...options, headers, agent: false });
  // Node would check the certificate against the Host header, which names the target.
  const servername = /^[\d.]+$|:/.test(proxy.hostname) ? "" : canonicalHost(proxy.hostname);
  return https.request(proxy.origin, { ...options, headers, agent: false, servername });
}

/** Opens a CONNECT tunnel to the target. */
export async function tunnelThrough(proxy: URL, target: Target): Promise<Socket> {
  const path = placeOf(target);
  const request = requestThrough(proxy, { method: "CONNECT", path, headers: { host: path } }).end();
  const [{ statusCode }, socket, head] = await once(request, "connect");
  socket.on("error", () => undefined).unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`The proxy answered HTTP ${statusCode} for ${path}.`);
}
