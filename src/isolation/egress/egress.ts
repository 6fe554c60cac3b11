import type { Dispatcher } from "undici";
import { systemResolver } from "./lookup.ts";
import { openPool } from "./pool.ts";
import { companyProxy } from "./proxy/company.ts";
import { type Resolver, Rules } from "./rules.ts";
import { type EgressScope, type Owner, type Policy, Scope } from "./scope.ts";
import { watchRequests } from "./watch/watch.ts";

export { useProxy } from "./proxy/dispatcher.ts";
export type { EgressScope } from "./scope.ts";
export { isInsideEgress, outsideEgress } from "./scope.ts";

export interface EgressSettings {
  default?: "allow" | "deny";
  allow: readonly string[];
  deny: readonly string[];
  maxBytes: number;
}

const nothing: readonly string[] = [];

/** The guard on the requests that tools make. */
export class Egress {
  readonly #settings: () => EgressSettings;
  readonly #resolver: Resolver;
  readonly #policies = new Map<string, { rules: Rules; pool?: Promise<Dispatcher> }>();

  /** `settings` is read at each request, so a change applies to the next one. */
  constructor(settings: () => EgressSettings, resolver: Resolver = systemResolver) {
    this.#settings = settings;
    this.#resolver = resolver;
    watchRequests();
  }

  /**
   * Opens the scope of one call. Its requests abort with `owner`. `alsoAllowed` has the hosts, ranges and URLs in the
   * config of the tool's source. `limits` overrides the size limit, for API documents.
   */
  open(alsoAllowed: readonly string[] | undefined, owner?: Owner, limits?: { maxBytes: number }): EgressScope {
    return new Scope(this.#policyFor, alsoAllowed ?? nothing, owner, limits?.maxBytes);
  }

  /** Opens a scope for the gateway's own request to a URL that a stranger chose. `egress.default` is for tools alone. */
  openPublic(): EgressScope {
    return new Scope((alsoAllowed) => this.#policyFor(alsoAllowed, "allow"), nothing, undefined, undefined);
  }

  async close(): Promise<void> {
    const entries = [...this.#policies.values()];
    this.#policies.clear();
    await Promise.all(entries.map(async ({ pool }) => (await pool)?.destroy()));
  }

  readonly #policyFor = (alsoAllowed: readonly string[], fallback = this.#settings().default): Policy => {
    const { allow, deny, maxBytes } = this.#settings();
    const proxies = companyProxy()?.targets;
    const key = JSON.stringify([fallback, allow, alsoAllowed, deny, proxies]);
    const entry = this.#policies.get(key) ?? {
      rules: new Rules([...allow, ...alsoAllowed], deny, { default: fallback, proxies }),
    };
    this.#policies.set(key, entry);
    const { rules } = entry;
    const resolver = this.#resolver;
    return { rules, resolver, maxBytes, pool: () => (entry.pool ??= openPool(rules, resolver)) };
  };
}
