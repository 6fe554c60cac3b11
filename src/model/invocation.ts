import type { JsonObject } from "../lib/json.ts";
import type { Client } from "./client.ts";
import type { Fetch, RequestInfo } from "./context.ts";
import type { Decision, Gate } from "./decision.ts";
import type { DestinationFacts } from "./destination.ts";
import type { Principal } from "./principal.ts";
import type { Tool } from "./tool.ts";

/** The front end through which a call, or the outermost call above it, came in. */
export type Entry = "mcp" | "cli" | "library" | "dashboard" | "slack";

/** The agent run that makes a call. */
export interface RunRef {
  readonly id: string;
  /** The call that began the run. */
  readonly callId: string;
  /** Names and globs of the only tools that the run may call. */
  readonly tools: readonly string[];
}

/** The approval under which a call runs. */
export interface ApprovalRef {
  readonly id: string;
  readonly decidedBy: string;
  /** The reply to an `ask_human`. */
  readonly answer?: string;
  /** The call that asked for the approval. Absent under a grant. */
  readonly requestCallId?: string;
  /** The grants that passed the call, which no human saw. `id` is then the request that left the first of them. */
  readonly grants?: readonly string[];
  /** The gates that its votes satisfied. */
  readonly gates?: readonly Gate[];
  /** It was asked for through `call_readonly`, so the calls that it makes may only read. */
  readonly onlyReads?: boolean;
}

/** Where a call came from, for the audit trail. */
export interface Sender {
  /** The peer's IP address, past `server.trusted_proxies`. */
  readonly address?: string;
  /** The name that the MCP client gave itself. Nothing checks it. */
  readonly client?: string;
}

/** Who makes a call, and how it came in. Nested calls inherit all of it. */
export interface CallOrigin {
  readonly caller: Principal;
  readonly entry: Entry;
  /** Builds the HTTP request's details, with all its headers. Absent off HTTP. */
  readonly http?: () => RequestInfo;
  /** The way back to the client, for progress and questions. */
  readonly client?: Client;
  readonly sender?: Sender;
  readonly run?: RunRef;
}

/** What a front end gives the pipeline to make a call. */
export interface CallRequest extends CallOrigin {
  /** A dotted or portable name, or a tool that is in no listing, such as a resource's reader. */
  readonly tool: string | Tool;
  readonly args?: unknown;
  /** Whether a model reads the result, which is then cut to size. Default: over MCP and in an agent's run. */
  readonly isForModel?: boolean;
  /** The caller's JMESPath projection of the result, from a meta-tool. */
  readonly select?: string;
  /** Set only by the runner of approved calls. */
  readonly approval?: ApprovalRef;
}

/** `traceparent` and `tracestate`. */
export type TraceContext = Readonly<Record<string, string>>;

/** Gives each request to a call's upstream a span, and has it carry that span's context. */
export interface ClientSpans {
  http(fetch: Fetch): Fetch;
  mcp(
    request: { readonly method: string; readonly params: JsonObject },
    send: (trace: TraceContext) => Promise<JsonObject>,
  ): Promise<JsonObject>;
}

/** One call on its way down the pipeline. A stage that learns something passes on a changed copy. */
export interface Invocation extends CallOrigin {
  readonly id: string;
  readonly startedAt: number;
  readonly tool: Tool;
  /** The arguments as sent, before a schema or middleware changed them. A marker, if they are past the limits or not JSON. */
  readonly sentJson: string;
  /** Validated, once past that stage. */
  readonly args: JsonObject;
  /** Where `args` differ from what was sent, by name. Absent before validation. */
  readonly changes?: Readonly<JsonObject>;
  /** What the `when` function in the tool's definition gave, once it has been asked. */
  readonly predicate?: boolean;
  /** The call whose handler made this one. */
  readonly parent?: Invocation;
  readonly depth: number;
  readonly isForModel: boolean;
  /** It is a preview, or a call that one makes. It may only read, and the caller never gets its result. */
  readonly isPreview: boolean;
  readonly select?: string;
  /** Its own approval, or that of the outer call which names this tool in `uses`. */
  readonly approval?: ApprovalRef;
  /** Where a model's call goes, once that has been looked up. Absent if it names no destination. */
  readonly destinations?: DestinationFacts;
  /** What the policy decided, once past that stage. */
  readonly decision?: Decision;
  /** The W3C trace context to send to other systems. Absent when tracing is off. */
  readonly trace?: TraceContext;
  /** Absent when tracing is off, and for a tool that has no upstream in the config. */
  readonly clientSpans?: ClientSpans;
}
