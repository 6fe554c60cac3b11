import { isIP } from "node:net";
import { canonicalHost, type Entry, matches, parseEntry, placeOf, type Target } from "../../lib/host-patterns.ts";
import { destinationOf, kindOf } from "../../lib/ip-addresses.ts";
import { ToolError } from "../../model/errors.ts";

/** Returns every address of a name. */
export type Resolver = (hostname: string) => Promise<readonly string[]>;

/** A name with no dot, or under a suffix that public DNS does not serve. */
const internalName = /^[^.]*$|\.(internal|local|localhost|localdomain|home\.arpa|corp|home|lan|intranet|svc)$/;

export interface RuleOptions {
  /** Whether a public host that `allow` does not list is open. */
  default?: "allow" | "deny";
  /** The company's proxies, by name and by address. Only an entry that gives the port opens one to tools. */
  proxies?: readonly Target[];
}

/** Where a tool may connect. `deny` wins over `allow`, and without either at most public addresses are open. */
export class Rules {
  readonly #allow: Entry[];
  readonly #deny: Entry[];
  readonly #proxies: Entry[];
  readonly #isPublicOpen: boolean;

  constructor(allow: readonly string[], deny: readonly string[], options: RuleOptions = {}) {
    this.#isPublicOpen = options.default !== "deny";
    this.#proxies = (options.proxies ?? []).flatMap((proxy) => parseEntry(placeOf(proxy)) ?? []);
    this.#allow = allow.flatMap((text) => parseEntry(text) ?? []);
    this.#deny = deny.flatMap((text) => parseEntry(text) ?? []);
  }

  /** Returns the allowed addresses. Connect only to these: a second look-up may differ. */
  async resolve(target: Target, resolver: Resolver): Promise<string[]> {
    const host = canonicalHost(target.host);
    const refusal = this.refusal(target);
    if (refusal) throw refusal;
    if (isIP(host)) return [host];
    const found = await resolver(target.host);
    const open = found.filter((address) => !this.refusal(target, address));
    if (open.length > 0) return open;
    throw this.refusal(target, found[0]) ?? Object.assign(new Error(`${host} has no address.`), { code: "ENOTFOUND" });
  }

  /** Returns the error if the target is blocked at this address. With no address, a name is judged by itself. */
  refusal(target: Target, at?: string): ToolError | undefined {
    // Read as a URL, `allowed.example/.other.example` would pass for its first part.
    if (/[\s/\\?#@]/.test(target.host)) return blocked(`${JSON.stringify(target.host)} is not a host name.`);
    const host = canonicalHost(target.host);
    const known = at ?? (isIP(host) ? host : undefined);
    const address = known === undefined ? undefined : destinationOf(known);
    const covers = (entry: Entry): boolean => matches(entry, { host, port: target.port }, address);
    const place = placeOf({ host, port: target.port });
    if (this.#deny.some(covers)) return denied(place);
    if (this.#proxies.some(covers) && !this.#allow.some((entry) => entry.port !== undefined && covers(entry)))
      return unlisted(place, "the proxy, which would connect anywhere for a tool");
    if (this.#allow.some(covers)) return undefined;
    const kind = address ? kindOf(address) : "public";
    // The error omits the address, or a caller could map the private network by name.
    if (kind !== "public") return unlisted(place, `at a ${kind} address`);
    // Any other unlisted name is refused before it is looked up, since a look-up carries data out too.
    if (this.#isPublicOpen || (host === "localhost" && !address)) return undefined;
    return unlisted(place, "not listed, and egress.default is deny");
  }

  /**
   * Returns the error if the company's proxy may not be asked for the target. `found` is what its name resolves to here,
   * which may be nothing. The proxy picks the address, so every one must be open.
   */
  proxiedRefusal(target: Target, found: readonly string[]): ToolError | undefined {
    const refusal = [undefined, ...found].map((address) => this.refusal(target, address)).find(Boolean);
    const host = canonicalHost(target.host);
    if (refusal || found.length > 0 || isIP(host) || !internalName.test(host)) return refusal;
    const isListed = this.#allow.some((entry) => matches(entry, { host, port: target.port }, undefined));
    return isListed ? undefined : unlisted(placeOf(target), "the name of a private host");
  }

  /** Returns the error if this Unix socket or named pipe is blocked. */
  socketRefusal(path: string): ToolError | undefined {
    const covers = (entry: Entry): boolean => "path" in entry && entry.path === path;
    if (this.#deny.some(covers)) return denied(`unix:${path}`);
    return this.#allow.some(covers) ? undefined : unlisted(`unix:${path}`, "a local socket");
  }
}

function denied(place: string): ToolError {
  return blocked(`${place} is listed under egress.deny, which wins over egress.allow.`);
}

function unlisted(place: string, what: string): ToolError {
  return blocked(`${place} is ${what}. To let tools reach it, add "${place}" to egress.allow.`);
}

export function blocked(reason: string): ToolError {
  return new ToolError("NETWORK_BLOCKED", `The request was blocked: ${reason}`);
}
