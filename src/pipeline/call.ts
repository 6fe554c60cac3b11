import type { Accounts } from "../credentials/accounts/accounts.ts";
import { withoutOwnCredential } from "../identity/authenticator.ts";
import type { Egress, EgressScope } from "../isolation/egress/egress.ts";
import type { JsonObject } from "../lib/json.ts";
import type { Log } from "../lib/log.ts";
import type { Secrets } from "../lib/secrets.ts";
import { type Ask, askThrough } from "../model/client.ts";
import type { Fetch, RequestInfo, ToolContext } from "../model/context.ts";
import { type MaybePromise, nameOf } from "../model/definition.ts";
import type { CallRequest, Invocation } from "../model/invocation.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Principal } from "../model/principal.ts";
import type { Result } from "../model/result.ts";
import { maskValue } from "../policy/masks/masks.ts";
import type { View } from "../policy/view.ts";
import { Lifetime } from "./lifetime.ts";
import type { ServiceContainer } from "./services.ts";

/** One step of the pipeline. It returns a result of its own, or passes the invocation on with `next`. */
export type Stage = (invocation: Invocation, next: Next, call: RunningCall) => MaybePromise<Result>;
export type Next = (invocation: Invocation) => Promise<Result>;

/** The parts of a gateway that a handler reaches through its `ctx`. */
export interface CallServices {
  readonly log: Log;
  readonly secrets: Secrets;
  readonly egress: Egress;
  readonly accounts: Accounts;
  readonly services: ServiceContainer;
  begin(request: CallRequest, parent: RunningCall): RunningCall;
}

/** The live side of a call: its deadline, its nested calls, and how far it has got. Its data is in the `Invocation`. */
export class RunningCall extends Lifetime {
  /** The invocation as the deepest stage so far received it. The pipeline keeps it current. */
  invocation: Invocation;
  /** It never rejects. The pipeline sets it before anyone else sees the call. */
  result!: Promise<Result>;
  /** The handler's run, once it has begun. */
  execution?: Promise<Result>;
  /** The pipeline replaces it before the first stage, if it had to load a list of the caller's. */
  view: View;
  readonly parent: RunningCall | undefined;
  readonly ctx: CallContext;
  readonly #services: CallServices;
  #egress?: EgressScope;
  #nestedCount = 0;
  #mayHaveWritten = false;
  #mayQuoteRedacted = false;
  #usesOwnAccount = false;

  constructor(invocation: Invocation, view: View, parent: RunningCall | undefined, services: CallServices) {
    super();
    this.invocation = invocation;
    this.view = view;
    this.parent = parent;
    this.#services = services;
    this.ctx = new CallContext(this, services);
  }

  get outcome(): Promise<Outcome> {
    return this.result.then(({ outcome }) => outcome);
  }

  /** The scope in which the call's own requests are guarded. It is opened at first use. */
  get egress(): EgressScope {
    this.#egress ??= this.#services.egress.open(this.invocation.tool.traits.egress, this);
    return this.#egress;
  }

  /** How many nested calls it has begun. */
  get nestedCount(): number {
    return this.#nestedCount;
  }

  /** Whether this call, or one below it, has begun a write, and so is not safe to repeat. */
  get mayHaveWritten(): boolean {
    return this.#mayHaveWritten;
  }

  markWritten(): void {
    this.#mayHaveWritten = true;
    this.parent?.markWritten();
  }

  /** Whether a failure's message may quote redacted arguments or a person's own data, of this call or of one below it. */
  get mayQuoteRedacted(): boolean {
    return this.#mayQuoteRedacted || this.ranWithOwnAccount;
  }

  markQuotesRedacted(): void {
    this.#mayQuoteRedacted = true;
    this.parent?.markQuotesRedacted();
  }

  /** Whether it has run, and it or a call below it used an account or a process of the caller's own. */
  get ranWithOwnAccount(): boolean {
    return this.#usesOwnAccount && this.execution !== undefined;
  }

  markUsesOwnAccount(): void {
    this.#usesOwnAccount = true;
    this.parent?.markUsesOwnAccount();
  }

  /** Begins a nested call as the same caller. It is stopped when this one is. */
  begin(tool: string, args: unknown, select?: string): RunningCall {
    const { caller, entry, http, client, sender, run } = this.invocation;
    this.#nestedCount++;
    return this.#services.begin({ tool, args, select, caller, entry, http, client, sender, run }, this);
  }

  /** Waits for a user's code, but no longer than the tool's deadline or the caller does. Then it rejects with `TIMEOUT`. */
  within<Value>(work: PromiseLike<Value>, seconds: number = this.invocation.tool.timeoutSeconds): Promise<Value> {
    return this.race(work, seconds, this.invocation.tool.name);
  }

  /** Cancels the call if `signal` aborts before it ends. */
  cancelOn(signal: AbortSignal): this {
    const cancel = (): void => this.cancel();
    signal.addEventListener("abort", cancel, { once: true });
    if (signal.aborted) cancel();
    void this.result.then(() => signal.removeEventListener("abort", cancel));
    return this;
  }
}

/**
 * A handler's `ctx`. Each member is a getter, so that a call pays only for those it uses and may destructure them.
 * Toolkeep's own tools declare this type in place of `ToolContext`, to reach `running`, and may return a `Result`.
 */
export class CallContext implements ToolContext {
  readonly #call: RunningCall;
  readonly #services: CallServices;
  #request?: RequestInfo;
  #notes?: string[];

  constructor(call: RunningCall, services: CallServices) {
    this.#call = call;
    this.#services = services;
  }

  get running(): RunningCall {
    return this.#call;
  }

  /** What was passed to `note`. */
  get notes(): string[] | undefined {
    return this.#notes;
  }

  get callId(): string {
    return this.#call.invocation.id;
  }

  get caller(): Principal {
    return this.#call.invocation.caller;
  }

  get signal(): AbortSignal {
    return this.#call.signal;
  }

  get request(): RequestInfo | undefined {
    const { http, caller } = this.#call.invocation;
    this.#request ??= http && withoutOwnCredential(http(), caller);
    return this.#request;
  }

  get log(): Log {
    const { id, tool } = this.#call.invocation;
    return this.#services.log.child({ call_id: id, tool: tool.name });
  }

  get fetch(): Fetch {
    const { egress, invocation } = this.#call;
    return invocation.clientSpans?.http(egress.fetch) ?? egress.fetch;
  }

  get ask(): Ask {
    const { client } = this.#call.invocation;
    const ask = client?.ask?.bind(client);
    return askThrough({ ask: ask && ((request) => ask({ ...request, params: this.#maskedQuestion(request.params) })) });
  }

  get service(): ToolContext["service"] {
    return ((name: string) => this.#services.services.get(name, this.#call.egress)) as ToolContext["service"];
  }

  get call(): ToolContext["call"] {
    const call = (tool: string | { name: string }, args: unknown): Promise<Outcome> =>
      this.#call.begin(nameOf(tool), args).outcome;
    return call as ToolContext["call"];
  }

  get credential(): ToolContext["credential"] {
    return async (source) => {
      const credential = await this.#services.accounts.credentialFor(this.caller, source);
      this.#call.markUsesOwnAccount();
      return credential;
    };
  }

  get progress(): ToolContext["progress"] {
    return (progress, total, message) =>
      this.#call.invocation.client?.progress?.({ progress, total, message: message && this.#forClient(message) });
  }

  get tell(): ToolContext["tell"] {
    return (message, level = "info") => this.#call.invocation.client?.tell?.(this.#forClient(message), level);
  }

  get note(): ToolContext["note"] {
    return (text) => {
      this.#notes = [...(this.#notes ?? []), text];
    };
  }

  #forClient(message: string): string {
    return this.#masked(this.#services.secrets.of(this.caller.personId).scrub(message));
  }

  /** The form's schema is left alone: it may ask for the very field that is masked. */
  #maskedQuestion(params: JsonObject | undefined): JsonObject | undefined {
    if (!params || !this.#call.invocation.tool.masks) return params;
    const { message, messages, systemPrompt } = params;
    return { ...params, ...this.#masked({ message, messages, systemPrompt }) };
  }

  #masked<Value>(value: Value): Value {
    const { tool, caller } = this.#call.invocation;
    return maskValue(tool, caller, value);
  }
}
