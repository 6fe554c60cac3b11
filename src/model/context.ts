import type { JsonObject } from "../lib/json.ts";
import type { Log } from "../lib/log.ts";
import type { Ask, MessageLevel } from "./client.ts";
import type { Outcome } from "./outcome.ts";
import type { Principal } from "./principal.ts";

/**
 * The services that `ctx.service` knows. Add yours by declaration merging:
 *
 * ```ts
 * declare module "toolkeep" {
 *   interface Services { billing: Billing }
 * }
 * ```
 */
// biome-ignore lint/suspicious/noEmptyInterface: users merge their services into it
export interface Services {}

/** The HTTP request that carried a call, without any credential that Toolkeep verified. */
export interface RequestInfo {
  readonly method: string;
  readonly url: string;
  readonly headers: Headers;
}

/** A person's own credential for a source that has `per_user`. */
export interface PersonalCredential {
  /** The access token, or the pasted field that is named `token`. */
  readonly token: string | undefined;
  /** What the person pasted, by field. */
  readonly fields: Readonly<Record<string, string>>;
  /** What the source's own requests carry. */
  readonly headers: Readonly<Record<string, string>>;
  readonly query: Readonly<Record<string, string>>;
}

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

declare const types: unique symbol;

/** A tool's definition, as far as a call to it needs: its name, and the types of its arguments and its result. */
export interface TypedTool<Sent = unknown, Result = unknown> {
  readonly name: string;
  readonly [types]?: { sent: Sent; result: Result };
}

export type ArgumentsOf<Definition> = Definition extends TypedTool<infer Sent> ? Sent : never;
export type ResultOf<Definition> = Definition extends TypedTool<unknown, infer Result> ? Result : never;

/** What a handler or a permission knows of its call. Its members work when destructured. */
export interface ToolContext {
  readonly callId: string;
  readonly caller: Principal;
  /** Absent off HTTP, and when an approved call runs. */
  readonly request: RequestInfo | undefined;
  /** Aborts at the deadline, and when the caller cancels or hangs up. */
  readonly signal: AbortSignal;
  readonly log: Log;
  /** `fetch` behind the egress guard. It ends with the call. */
  readonly fetch: Fetch;
  /** Asks the calling client for input. This is not an approval: the caller answers it. */
  readonly ask: Ask;

  service<Name extends keyof Services>(name: Name): Services[Name];
  service<Service = unknown>(name: string): Service;

  /** Calls another tool as the same caller, within this call's deadline. Never rejects. */
  call<Definition extends TypedTool>(
    tool: Definition,
    args: ArgumentsOf<Definition>,
  ): Promise<Outcome<ResultOf<Definition>>>;
  call(name: string, args?: JsonObject): Promise<Outcome>;

  /** The caller's own credential for a source. Rejects with `FORBIDDEN` and a link if they have not connected it. */
  credential(source: string): Promise<PersonalCredential>;

  /** Tells a client that asked for it how far the call has come. */
  progress(progress: number, total?: number, message?: string): void;

  /** Sends a line to a client that shows the server's messages. `log` is never sent. Default level: `info`. */
  tell(message: string, level?: MessageLevel): void;

  /** Adds a note for the model after a successful result, such as how to get the next page. */
  note(text: string): void;
}
