import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Dispatcher } from "undici";
import type { ProxySettings } from "../../../config/proxy.ts";
import { canonicalHost, type Target, targetOf } from "../../../lib/host-patterns.ts";
import { systemResolver } from "../lookup.ts";
import type { Resolver, Rules } from "../rules.ts";
import { proxyRouter } from "./route.ts";

/** Behind a proxy, the local name server may never answer for a public name. */
const lookupMs = 2000;

/** The proxy that `HTTPS_PROXY` and `HTTP_PROXY` name. */
export interface CompanyProxy {
  readonly settings: ProxySettings;
  /** Its own names and addresses. */
  readonly targets: readonly Target[];
  /** The proxy to use for a target, or `undefined` to connect directly. */
  for(protocol: string, target: Target): URL | undefined;
  dispatcherOf(proxy: URL): Dispatcher;
}

/** Like the variables that name it, it belongs to the process. */
let inUse: CompanyProxy | undefined;

export function companyProxy(): CompanyProxy | undefined {
  return inUse;
}

/** Puts the settings in force. With none, every connection is direct. */
export async function setCompanyProxy(
  settings: ProxySettings | undefined,
  openDispatcher: (proxy: URL) => Dispatcher,
): Promise<void> {
  if (isDeepStrictEqual(settings, inUse?.settings)) return;
  if (!settings) {
    inUse = undefined;
    return;
  }
  const named = [settings.http ?? [], settings.https].flat().map((url) => targetOf(new URL(url)));
  const resolved = named.map(async ({ host, port }) =>
    (await addressesOf(host, systemResolver)).map((address) => ({ host: address, port })),
  );
  const dispatchers = new Map<string, Dispatcher>();
  inUse = {
    settings,
    targets: [...named, ...(await Promise.all(resolved)).flat()],
    for: proxyRouter(settings),
    dispatcherOf(proxy) {
      const dispatcher = dispatchers.get(proxy.href) ?? openDispatcher(proxy);
      dispatchers.set(proxy.href, dispatcher);
      return dispatcher;
    },
  };
}

/** Throws if the rules keep the proxy from being asked for this target. */
export async function checkProxied(target: Target, rules: Rules, resolver: Resolver): Promise<void> {
  const refusal = rules.refusal(target) ?? rules.proxiedRefusal(target, await addressesOf(target.host, resolver));
  if (refusal) throw refusal;
}

/** A name's look-up while it is under way. One that hangs then holds one thread, and delays only its first request. */
const lookups = new Map<string, Promise<readonly string[]>>();

function addressesOf(host: string, resolver: Resolver): Promise<readonly string[]> | readonly string[] {
  if (isIP(canonicalHost(host))) return [];
  const pending = lookups.get(host);
  if (pending) return pending;
  const found = resolver(host)
    .catch(() => [])
    .finally(() => lookups.delete(host));
  const bounded = Promise.race([found, sleep(lookupMs, [], { ref: false })]);
  lookups.set(host, bounded);
  return bounded;
}
