import type { Settings } from "../config/settings.ts";
import { outsideEgress } from "../isolation/egress/egress.ts";
import { inEnvScope } from "../lib/env-scope.ts";
import { InFlight } from "../lib/in-flight.ts";
import { ToolError } from "../model/errors.ts";
import type { CallOrigin, CallRequest, Invocation } from "../model/invocation.ts";
import type { Outcome } from "../model/outcome.ts";
import { capTier, type Principal } from "../model/principal.ts";
import { Result } from "../model/result.ts";
import { type Listing, type Surface, withoutUnlistable } from "../policy/listing.ts";
import { reachOf, reachWithin } from "../policy/reach.ts";
import { type View, viewOf } from "../policy/view.ts";
import type { Registry } from "../registry/registry.ts";
import { type CallServices, RunningCall, type Stage } from "./call.ts";
import { invocationOf, resolvedIn } from "./invocation.ts";
import { PreviewCall } from "./preview.ts";
import type { ServiceContainer } from "./services.ts";
import { type Middleware, middleware } from "./stages/middleware.ts";

export interface PipelineParts extends Omit<CallServices, "begin"> {
  readonly registry: Registry;
  readonly settings: () => Settings;
}

/** The middleware that the config names is outside that of `use`. */
type StageGroups = Readonly<Record<"before" | "configured" | "used" | "after", readonly Stage[]>>;

/** Lists and calls tools. Every front end and every nested call goes through it. */
export class Pipeline {
  /** Decides what a model is shown of a view. */
  surface: Surface = ({ tools }) => ({ tools });
  readonly #parts: PipelineParts;
  #services: CallServices;
  readonly #inFlight = new InFlight<RunningCall>();
  readonly #listings = new WeakMap<View, Listing>();
  /** Spares most calls the building of a view's cache key. */
  readonly #mcpViews = new WeakMap<Principal, View>();
  #groups: StageGroups = { before: [], configured: [], used: [], after: [] };
  /** Replaced and never changed, since each call keeps the list that it began with. */
  #stages: readonly Stage[] = [];
  #isClosed = false;

  constructor(parts: PipelineParts) {
    this.#parts = parts;
    this.#services = { ...parts, begin: (request, parent) => this.#beginNested(request, parent) };
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  get callsInFlight(): number {
    return this.#inFlight.size;
  }

  /** The calls that are in flight now, nested ones too. */
  runningCalls(): RunningCall[] {
    return this.#inFlight.values();
  }

  get middlewareCount(): number {
    return this.#groups.configured.length + this.#groups.used.length;
  }

  /** Sets the stages before and after users' middleware. */
  setStages(before: readonly Stage[], after: readonly Stage[]): void {
    this.#arrange({ before, after });
  }

  /** Gives later calls the services and middleware of the config's modules. */
  setModules(services: ServiceContainer, configured: readonly Middleware[]): void {
    this.#services = { ...this.#services, services };
    this.#arrange({ configured: configured.map(middleware) });
  }

  /** Adds a user's middleware, after any added before it. */
  use(stage: Middleware): void {
    this.#arrange({ used: [...this.#groups.used, middleware(stage)] });
  }

  /** What a caller can reach from an entry point. With `run`, what the agent can reach on its behalf. */
  view(caller: Principal, entry: CallOrigin["entry"], run?: CallOrigin["run"]): View {
    const catalogue = this.#parts.registry.catalogueFor(caller.personId);
    const isCacheable = entry === "mcp" && !run;
    const cached = isCacheable ? this.#mcpViews.get(caller) : undefined;
    if (cached?.catalogue === catalogue) return cached;
    const settings = this.#parts.settings();
    const capped = capTier(caller, settings.auth.maxTier);
    const view = viewOf(catalogue, reachOf({ caller: capped, entry, run }, settings), capped);
    if (isCacheable) this.#mcpViews.set(caller, view);
    return view;
  }

  /** What a model is shown of a view. */
  listing(view: View): Listing {
    const listing = this.#listings.get(view) ?? withoutUnlistable(this.surface(view), this.#parts.log);
    this.#listings.set(view, listing);
    return listing;
  }

  /** Starts a call. A call to an unknown tool is audited like any other, and ends in `NOT_FOUND`. */
  begin(request: CallRequest, signal?: AbortSignal): RunningCall {
    return this.start(this.prepare(request), signal);
  }

  /** Makes a call without starting it. Its handler may run before `start` returns, so whatever that reaches must be ready. */
  prepare(request: CallRequest): RunningCall {
    return this.#create(request, this.view(request.caller, request.entry, request.run));
  }

  start(call: RunningCall, signal?: AbortSignal): RunningCall {
    if (this.#isClosed) {
      const message = "The call was not run, because the gateway is shutting down.";
      call.result = Promise.resolve(Result.failure("UPSTREAM_ERROR", message));
      return call;
    }
    if (signal?.aborted) call.cancel();
    this.#run(call);
    return signal ? call.cancelOn(signal) : call;
  }

  /** Makes a call, which `signal` may cancel, and gives its outcome. */
  call(request: CallRequest, signal?: AbortSignal): Promise<Outcome> {
    return this.begin(request, signal).outcome;
  }

  /** Prepares the preview of the call `callId`, whose arguments are valid. It has no way back to the caller's client. */
  preview({ tool, args, caller, entry, http, sender, run }: CallRequest, callId: string): PreviewCall {
    const view = this.view(caller, entry, run);
    const request = { tool, args, caller, entry, http, sender, run, isForModel: false };
    const invocation = {
      ...invocationOf(request, view, undefined, this.#parts.settings()),
      id: callId,
      isPreview: true,
    };
    return new PreviewCall(invocation, view, undefined, this.#services);
  }

  /** Resolves when the calls that are in flight now have ended. */
  async settled(): Promise<void> {
    await Promise.all(this.#inFlight.values().map(({ result }) => result));
  }

  /** Takes no new calls, waits for those in flight, and stops the ones that outlast the wait. */
  async close(seconds: number): Promise<void> {
    this.#isClosed = true;
    const timer = setTimeout(() => {
      for (const call of this.#inFlight.values())
        call.stop(new ToolError("TIMEOUT", "The call was stopped, because the gateway is shutting down."));
    }, seconds * 1000);
    while (this.#inFlight.size > 0) await this.settled();
    clearTimeout(timer);
  }

  #arrange(changes: Partial<StageGroups>): void {
    this.#groups = { ...this.#groups, ...changes };
    const { before, configured, used, after } = this.#groups;
    this.#stages = [...before, ...configured, ...used, ...after];
  }

  #beginNested(request: CallRequest, parent: RunningCall): RunningCall {
    const { registry, settings } = this.#parts;
    const reach = reachWithin(parent.invocation.tool, parent.view.reach, request, settings());
    const call = this.#create(
      request,
      viewOf(registry.catalogueFor(request.caller.personId), reach, request.caller),
      parent,
    );
    const unsubscribe = parent.onStop((reason) => call.stop(reason));
    this.#run(call);
    void call.result.then(unsubscribe);
    return call;
  }

  #create(request: CallRequest, view: View, parent?: RunningCall): RunningCall {
    const invocation = invocationOf(request, view, parent?.invocation, this.#parts.settings());
    return new RunningCall(invocation, view, parent, this.#services);
  }

  #run(call: RunningCall): void {
    const remove = this.#inFlight.add(call);
    const stages = this.#stages;
    call.result = inEnvScope(call.invocation.tool.origin.env, () => {
      const loading = this.#loadLists(call.invocation);
      return loading
        ? outsideEgress(() => loading.then(() => this.#pass(call, this.#resolveAgain(call), stages, 0)))
        : outsideEgress(() => this.#pass(call, call.invocation, stages, 0));
    });
    void call.result.then(remove);
  }

  /** A meta-tool, or a name that was not found, may be answered by a list of the caller's that is not in memory. */
  #loadLists({ tool: { name, traits }, caller, approval }: Invocation): Promise<unknown> | undefined {
    if (approval || !(traits.standsFor || traits.isMissing || traits.role === "meta")) return undefined;
    return this.#parts.registry.load(caller.personId, traits.standsFor && name);
  }

  #resolveAgain(call: RunningCall): Invocation {
    const { invocation, view } = call;
    const { caller } = invocation;
    call.view = viewOf(this.#parts.registry.catalogueFor(caller.personId), view.reach, caller);
    return resolvedIn(call.view, invocation, this.#parts.settings());
  }

  #pass(call: RunningCall, invocation: Invocation, stages: readonly Stage[], index: number): Promise<Result> {
    call.invocation = invocation;
    try {
      const stage = stages[index] as Stage;
      return Promise.resolve(stage(invocation, (passed) => this.#pass(call, passed, stages, index + 1), call));
    } catch (thrown) {
      return Promise.reject(thrown);
    }
  }
}
