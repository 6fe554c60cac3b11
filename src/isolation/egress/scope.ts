import { AsyncLocalStorage } from "node:async_hooks";
import type { Dispatcher } from "undici";
import { targetOf } from "../../lib/host-patterns.ts";
import type { Fetch } from "../../model/context.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import { capped } from "./body.ts";
import { followRedirects, type Send } from "./redirects.ts";
import { blocked, type Resolver, type Rules } from "./rules.ts";
import { wrapService } from "./service.ts";

/** The scope of the tool whose code is running, if any is. */
export const current = new AsyncLocalStorage<Scope | undefined>();

/** Runs work that belongs to no call, such as starting a service, so that the guard leaves its requests alone. */
export function outsideEgress<T>(work: () => T): T {
  // Not `exit`, which on Node 20 turns the process's async hooks off and on again.
  return isInsideEgress() ? current.run(undefined, work) : work();
}

export function isInsideEgress(): boolean {
  return current.getStore() !== undefined;
}

/** What one call may reach. */
export interface EgressScope {
  /** Runs a tool's code, so that whatever HTTP it makes is guarded. */
  run<T>(work: () => T): T;
  readonly fetch: Fetch;
  /** The last refusal in this scope, to report if the tool then fails. */
  readonly refusal: ToolError | undefined;
  /** Wraps a service so that its own requests may also reach `hosts`. */
  service(instance: unknown, hosts: readonly string[]): unknown;
}

export interface Owner {
  readonly signal: AbortSignal;
  /** It is a preview, so its own code may only fetch with GET and HEAD. */
  readonly onlyReads?: boolean;
}

/** The current rules, with their resolver and connection pool. */
export interface Policy {
  readonly rules: Rules;
  readonly resolver: Resolver;
  readonly maxBytes: number;
  pool(): Promise<Dispatcher>;
}

export class Scope implements EgressScope {
  refusal: ToolError | undefined;
  readonly #policyFor: (alsoAllowed: readonly string[]) => Policy;
  readonly #alsoAllowed: readonly string[];
  readonly #owner: Owner | undefined;
  readonly #maxBytes: number | undefined;
  #parent?: Scope;

  constructor(
    policyFor: (alsoAllowed: readonly string[]) => Policy,
    alsoAllowed: readonly string[],
    owner: Owner | undefined,
    maxBytes: number | undefined,
  ) {
    this.#policyFor = policyFor;
    this.#alsoAllowed = alsoAllowed;
    this.#owner = owner;
    this.#maxBytes = maxBytes;
  }

  get policy(): Policy {
    return this.#policyFor(this.#alsoAllowed);
  }

  get signal(): AbortSignal | undefined {
    return this.#owner?.signal;
  }

  get fetch(): Fetch {
    return (input, init) => outsideEgress(() => this.request(input, init, this.#sendPooled.bind(this)));
  }

  run<T>(work: () => T): T {
    return current.run(this, work);
  }

  service(instance: unknown, hosts: readonly string[]): unknown {
    const widened = new Scope(this.#policyFor, hosts, this.#owner, this.#maxBytes);
    widened.#parent = this;
    return wrapService(instance, widened.run.bind(widened), this.run.bind(this));
  }

  /** Records a refusal found in an error or its cause. Returns the error to throw. */
  record<Thrown>(error: Thrown): Thrown | ToolError {
    const refusal = [error, Object(error).cause].find(isToolError);
    if (refusal?.code !== "NETWORK_BLOCKED") return error;
    (this.#parent ?? this).refusal = refusal;
    return refusal;
  }

  /** Calls `send` for each hop of a redirect. `send` must check resolved addresses as it connects. */
  async request(input: string | URL | Request, given: RequestInit | undefined, send: Send): Promise<Response> {
    const { url, init } = await replayable(input, given ?? {});
    if (this.#owner?.onlyReads && !this.#parent && !/^(GET|HEAD)$/i.test(init.method ?? "GET"))
      throw new ToolError("FORBIDDEN", `A preview only reads, so it cannot send a ${init.method}.`);
    const { rules, maxBytes } = this.policy;
    const signals = [this.signal, init.signal].filter((signal) => signal != null);
    const signal = signals.length > 1 ? AbortSignal.any(signals) : signals[0];
    try {
      const response = await followRedirects(url, { ...init, signal }, (to, hop) => {
        const refusal = /^https?:$/.test(to.protocol)
          ? rules.refusal(targetOf(to))
          : blocked(`tools may use http and https only, not ${to.protocol} URLs, whatever egress.allow lists.`);
        return refusal ? Promise.reject(refusal) : send(to, hop);
      });
      return this.#maxBytes ? capped(response, this.#maxBytes, "limits.document_bytes") : capped(response, maxBytes);
    } catch (error) {
      throw this.record(error);
    }
  }

  async #sendPooled(url: URL, init: RequestInit): Promise<Response> {
    const dispatcher: unknown = await this.policy.pool();
    return fetch(url, { ...init, dispatcher } as RequestInit);
  }
}

/** A request in a form that can be sent again after a redirect. */
async function replayable(input: string | URL | Request, init: RequestInit): Promise<{ url: URL; init: RequestInit }> {
  if (!(input instanceof Request)) return { url: new URL(input), init };
  const request = new Request(input, init);
  const { url, method, headers, redirect, signal } = request;
  const body = request.body && (await request.arrayBuffer());
  return { url: new URL(url), init: { ...init, method, headers, redirect, signal, body } };
}
