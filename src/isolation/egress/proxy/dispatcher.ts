import type { Dispatcher } from "undici";
import { type ProxySettings, proxyCredential } from "../../../config/proxy.ts";
import { type Target, targetOf } from "../../../lib/host-patterns.ts";
import { current, outsideEgress } from "../scope.ts";
import { checkProxied, companyProxy, setCompanyProxy } from "./company.ts";

let undici: typeof import("undici") | undefined;

export async function loadUndici(): Promise<typeof import("undici")> {
  // The first undici to load sets the global dispatcher. Load Node's own first, as the host app expects.
  void Response;
  return import("undici");
}

/**
 * Sends the process's `fetch` through the company's proxy, and so the requests of sign-in, OAuth, remote servers, model
 * providers and notifiers. An app that has installed a proxy or a mock of its own keeps it.
 */
export async function useProxy(settings: ProxySettings | undefined): Promise<void> {
  if (!settings && !undici) return;
  undici ??= await loadUndici();
  const { ProxyAgent, getGlobalDispatcher, setGlobalDispatcher } = undici;
  await setCompanyProxy(settings, (proxy) => {
    const credential = proxyCredential(proxy);
    // Most proxies refuse a tunnel to port 80, so plain HTTP is sent request by request.
    return new ProxyAgent({ uri: proxy.origin, token: credential && `Basic ${credential}`, proxyTunnel: false });
  });
  if (hasDefaultDispatcher()) setGlobalDispatcher(withProxy(undici, getGlobalDispatcher(), checkForTool));
}

/** Node 26 keeps its dispatcher under a second key, and under the first a wrapper of it for older copies of undici. */
function hasDefaultDispatcher(): boolean {
  return [1, 2].every((version) => {
    const dispatcher: object | undefined = Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`));
    return !dispatcher || ["Agent", "Dispatcher1Wrapper"].includes(dispatcher.constructor.name);
  });
}

/** A dispatcher that uses the company's proxy where that applies, once `check` has passed the target. */
export function withProxy(
  { Dispatcher }: typeof import("undici"),
  direct: Dispatcher,
  check: (target: Target) => Promise<void>,
  overrides?: Partial<Dispatcher.DispatchOptions>,
): Dispatcher {
  const dispatch: Dispatcher["dispatch"] = (options, handler) => {
    const company = companyProxy();
    const url = company && new URL(options.origin ?? "");
    const proxy = url && company.for(url.protocol, targetOf(url));
    if (!proxy) return direct.dispatch(options, handler);
    // Node 26's `fetch` has only the second.
    const { onError, onResponseError } = handler;
    if (onError) handler.onError = (error) => onError.call(handler, explained(error));
    if (onResponseError)
      handler.onResponseError = (controller, error) => onResponseError.call(handler, controller, explained(error));
    check(targetOf(url))
      .then(() => outsideEgress(() => company.dispatcherOf(proxy).dispatch({ ...options, ...overrides }, handler)))
      .catch((error) => (handler.onError ? handler.onError(error) : handler.onResponseError?.(Object(null), error)));
    return true;
  };
  const [close, destroy] = [direct.close.bind(direct), direct.destroy.bind(direct)];
  return Object.assign(new Dispatcher(), { dispatch, close, destroy });
}

/** undici reports a proxy's refusal as an abort or a bad argument, which hides both the cause and that nothing was sent. */
function explained(error: Error): Error {
  const status = /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(error.message)?.[1];
  return status ? Object.assign(new Error(`The proxy answered HTTP ${status}.`), { code: `PROXY_${status}` }) : error;
}

async function checkForTool(target: Target): Promise<void> {
  const scope = current.getStore();
  if (!scope) return;
  const { rules, resolver } = scope.policy;
  await checkProxied(target, rules, resolver).catch((error) => Promise.reject(scope.record(error)));
}
