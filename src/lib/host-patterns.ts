import { isIPv6 } from "node:net";
import ipaddr from "ipaddr.js";
import { type Address, destinationOf } from "./ip-addresses.ts";

export interface Target {
  host: string;
  port: number;
}

/** One line of `egress.allow` or `egress.deny`: a name or a range of addresses, on one port or on all, or a Unix socket. */
export type Entry = { port?: number } & ({ name: string } | { range: [Address, number] } | { path: string });

/** A host as the rules compare it: lower case, in Punycode, with no brackets or final dot, and IPv4 in dotted decimal. */
export function canonicalHost(host: string): string {
  const bare = host.replace(/^\[(.*)\]$/, "$1");
  const spelt = isIPv6(bare) ? `[${bare.replace(/%.*/, "")}]` : bare;
  const parsed = URL.canParse(`http://${spelt}`) ? new URL(`http://${spelt}`).hostname : bare.toLowerCase();
  return parsed.replace(/^\[|\]$|\.$/g, "");
}

export function targetOf({ hostname, port, protocol }: URL): Target {
  return { host: hostname, port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

/** A target as an entry names it: `example.com:443`, `[::1]:8080`. */
export function placeOf({ host, port }: Target): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Whether an entry covers a target, whose host must be canonical, at this address. */
export function matches(entry: Entry, { host, port }: Target, address: Address | undefined): boolean {
  if ("path" in entry || (entry.port !== undefined && entry.port !== port)) return false;
  if ("name" in entry) return entry.name.startsWith("*.") ? host.endsWith(entry.name.slice(1)) : host === entry.name;
  return address?.kind() === entry.range[0].kind() && address.match(entry.range);
}

/** Reads a host, `*.host`, `host:port`, CIDR range, http(s) URL or `unix:` path. Returns `undefined` for any other text. */
export function parseEntry(text: string): Entry | undefined {
  if (/^unix:[/\\]/.test(text)) return { path: text.slice("unix:".length) };
  if (/^https?:\/\//i.test(text)) {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    return url && hostEntry(url.hostname, targetOf(url).port);
  }
  if (text.includes("/")) return ipaddr.isValidCIDR(text) ? { range: unmapped(ipaddr.parseCIDR(text)) } : undefined;
  if (isIPv6(text)) return hostEntry(text);
  const [, host, port] = /^(\[[^\]]+\]|[^\s:@?#\\]+)(?::(\d+))?$/.exec(text) ?? [];
  if (!host || !URL.canParse(`http://${text}`) || Number(port) === 0) return undefined;
  return hostEntry(host, port ? Number(port) : undefined);
}

function hostEntry(host: string, port?: number): Entry | undefined {
  const name = canonicalHost(host);
  if (!ipaddr.isValid(name)) return /^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(name) ? { name, port } : undefined;
  const address = destinationOf(name);
  return { range: [address, address.kind() === "ipv4" ? 32 : 128], port };
}

/** `::ffff:10.0.0.0/104` is `10.0.0.0/8`. */
function unmapped([base, bits]: [Address, number]): [Address, number] {
  const isMapped = base instanceof ipaddr.IPv6 && base.isIPv4MappedAddress() && bits >= 96;
  return isMapped ? [base.toIPv4Address(), bits - 96] : [base, bits];
}
