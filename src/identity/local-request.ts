import type { Context } from "hono";
import ipaddr from "ipaddr.js";
import type { Settings } from "../config/settings.ts";

/** Whether nothing shows that the gateway is reached from another machine. `host` is one more address that must be loopback. */
export function isLocalOnly(c: Context, { server }: Settings, host: string): boolean {
  const names = [host, new URL(c.req.url).hostname, ...server.allowedHosts];
  if (server.publicUrl) names.push(new URL(server.publicUrl).hostname);
  const isProxied = ["forwarded", "x-forwarded-for", "x-real-ip"].some((name) => c.req.header(name) !== undefined);
  return names.every(isLoopback) && !isProxied && server.trustedProxies === 0;
}

function isLoopback(host: string): boolean {
  const name = host.replace(/^\[|\]$/g, "");
  return ipaddr.isValid(name) ? ipaddr.process(name).range() === "loopback" : name.toLowerCase() === "localhost";
}
