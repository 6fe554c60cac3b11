import type { Dispatcher } from "undici";
import { targetOf } from "../../lib/host-patterns.ts";
import { asLookup } from "./lookup.ts";
import { checkProxied } from "./proxy/company.ts";
import { loadUndici, withProxy } from "./proxy/dispatcher.ts";
import type { Resolver, Rules } from "./rules.ts";

/**
 * Opens a connection pool for one set of rules, so reusing a connection skips no check. It checks only names: the
 * caller must check a URL whose host is an IP address.
 */
export async function openPool(rules: Rules, resolver: Resolver): Promise<Dispatcher> {
  const undici = await loadUndici();
  // The call's deadline bounds the wait for an answer.
  const untimed = { headersTimeout: 0 };
  const direct = new undici.Agent({
    factory(origin) {
      const lookup = asLookup(() => rules.resolve(targetOf(new URL(origin)), resolver));
      return new undici.Pool(origin, { connect: { lookup, autoSelectFamily: true }, ...untimed });
    },
  });
  return withProxy(undici, direct, (target) => checkProxied(target, rules, resolver), untimed);
}
