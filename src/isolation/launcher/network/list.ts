import { isIP } from "node:net";
import { canonicalHost, type Entry, matches, parseEntry, type Target } from "../../../lib/host-patterns.ts";
import { destinationOf } from "../../../lib/ip-addresses.ts";
import { Rules } from "../../egress/rules.ts";

/** A server's `sandbox.network`. */
export class NetworkList {
  /** The ports on which a client can connect without using the proxy. An entry that gives none gets HTTP's two. */
  readonly ports: readonly number[];
  readonly #entries: readonly Entry[];
  readonly #addresses: readonly string[];

  constructor(list: readonly string[]) {
    this.#entries = list.flatMap((text) => parseEntry(text) ?? []);
    this.ports = [...new Set(this.#entries.flatMap(({ port }) => port ?? [80, 443]))];
    this.#addresses = list.filter((text) => {
      const entry = parseEntry(text);
      return entry && (!("name" in entry) || entry.name === "localhost");
    });
  }

  /** The target to connect to, if the list has it. A name is matched as a name, and so is never looked up unless listed. */
  find({ host, port }: Target): Target | undefined {
    const name = canonicalHost(host);
    const hosts = [
      name,
      ...(name === "localhost" ? ["127.0.0.1"] : /^(127\.0\.0\.1|::1)$/.test(name) ? ["localhost"] : []),
    ];
    const isListed = (target: Target): boolean =>
      this.#entries.some((entry) => matches(entry, target, isIP(target.host) ? destinationOf(target.host) : undefined));
    return hosts.map((each) => ({ host: each, port })).find(isListed);
  }

  hasName(host: string): boolean {
    return this.ports.some((port) => this.find({ host, port }));
  }

  /**
   * The address rules for what `find` gives. Whoever runs a listed name's DNS could point it inside, so an address that is
   * not public must itself be in the list, or be opened by `egress.allow`.
   */
  rules({ allow, deny }: { allow: readonly string[]; deny: readonly string[] }, proxies?: readonly Target[]): Rules {
    return new Rules([...allow, ...this.#addresses], deny, { proxies });
  }
}
