import { isIP } from "node:net";
import type { ProxySettings } from "../../../config/proxy.ts";
import { canonicalHost, type Entry, matches, parseEntry, type Target } from "../../../lib/host-patterns.ts";
import { destinationOf } from "../../../lib/ip-addresses.ts";

/** At the proxy, these would mean the proxy's own machine. */
const thisMachine = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0", "::"];

/** Returns a function that gives the proxy for a target, or `undefined` if it is reached directly. */
export function proxyRouter({
  http,
  https,
  noProxy,
}: ProxySettings): (protocol: string, target: Target) => URL | undefined {
  const words = noProxy.split(/[\s,]+/);
  // In NO_PROXY, `example.com`, `.example.com` and `*.example.com` all cover that name and every name under it.
  const direct = [...thisMachine, ...words].flatMap((word): Entry[] => {
    const entry = parseEntry(word.replace(/^\*?\./, ""));
    if (!entry) return [];
    return "name" in entry ? [entry, { ...entry, name: `*.${entry.name}` }] : [entry];
  });
  return (protocol, target) => {
    const proxy = protocol === "http:" ? http : https;
    if (proxy === undefined || words.includes("*")) return undefined;
    const host = canonicalHost(target.host);
    const address = isIP(host) ? destinationOf(host) : undefined;
    return direct.some((entry) => matches(entry, { host, port: target.port }, address)) ? undefined : new URL(proxy);
  };
}
