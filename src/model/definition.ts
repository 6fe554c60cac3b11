import type { JsonObject } from "../lib/json.ts";
import type { AppTraits, PageTraits } from "./app.ts";
import { brand, hasBrand } from "./brand.ts";
import type { Content } from "./content.ts";
import type { ToolContext, TypedTool } from "./context.ts";
import type { ToolError } from "./errors.ts";
import type { HitlMode, RateLimit, Risk } from "./gate.ts";
import { checkToolOptions } from "./options.ts";
import type { PreviewResult } from "./preview.ts";
import type { Infer, InferSent, JsonSchema, Schema } from "./schema/types.ts";

export type MaybePromise<Value> = Value | Promise<Value>;

/** Must give `true` for the call to go on. It sees validated arguments. */
export type Permission<Args = JsonObject> = (ctx: ToolContext, args: Args) => MaybePromise<boolean>;

/** MCP's hints, where the tier and risk don't already give them. */
export interface Hints {
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

/** Everything about a tool but its handler. */
export interface ToolSettings<Input extends Schema = Schema> {
  /** Unique; `resource.action` by convention. */
  name: string;
  /** For the model: when to use the tool, and what comes back. */
  description: string;
  title?: string;
  /** A Standard Schema that gives JSON Schema, or plain JSON Schema. Without it the tool takes no arguments. */
  input?: Input;
  /** With it the result is checked, and also sent as `structuredContent`. */
  output?: Schema;
  /** All must hold. None means open to every caller of the tool's tier. */
  permissions?: readonly Permission<NoInfer<Infer<Input>>>[];
  /** Needs tier `read_write`. */
  write?: boolean;
  /** Needs tier `admin`. Wins over `write`. */
  admin?: boolean;
  group?: string;
  /** Default 30. */
  timeoutSeconds?: number;
  /** Default `low`. `high` needs a human's approval, unless `hitlMode` is `none`. */
  risk?: Risk;
  hitlMode?: HitlMode;
  /** Asks for approval only when this gives `true`, as for a refund over 100. */
  when?: (args: NoInfer<Infer<Input>>, ctx: ToolContext) => MaybePromise<boolean>;
  /**
   * Tells an approver what the call would do: `{ before, after }`, `{ before }` for a deletion, `{ diff }`, or any other
   * value. It runs once for each request, as the requester. Its `ctx.call` and `ctx.fetch` only read.
   */
  preview?: (args: NoInfer<Infer<Input>>, ctx: ToolContext) => MaybePromise<PreviewResult>;
  rateLimit?: RateLimit;
  /** Dotted argument paths that only an approver sees, and only while deciding. `*` is any key or index. */
  redact?: readonly string[];
  /** The tools that it calls, by name or glob. The caller's allow-list does not apply to them; its tier does. */
  uses?: readonly string[];
  /** The `per_user` sources whose account it needs. A caller who lacks one is refused before a human is asked. */
  accounts?: readonly string[];
  /** The argument paths that say who or what receives money, data or access. For a write without it they are inferred. */
  destinations?: readonly string[];
  /** JMESPath for the result's fields that outsiders cannot set. Their values become known destinations. */
  vouches?: readonly string[];
  annotations?: Hints;
}

export interface ToolOptions<Input extends Schema = Schema, Result = unknown> extends ToolSettings<Input> {
  run(args: NoInfer<Infer<Input>>, ctx: ToolContext): MaybePromise<Result>;
}

/** Properties that only Toolkeep's own sources set. */
export interface ToolTraits {
  /** Meta-tools and status tools are outside allow-lists. Status tools and the agent ignore `expose_tools`. */
  role?: "meta" | "status" | "agent";
  /** Its nested calls count as the caller's own, so they can ask for approval. */
  relays?: boolean;
  /** The calls below it, at any depth, may only read. */
  onlyReads?: boolean;
  /** A status tool is listed only beside a tool for which this holds. */
  accompanies?: (other: { hitlMode: HitlMode; traits: ToolTraits }, hasDestinations: () => boolean) => boolean;
  /** A skill's prompt or resource, which `expose_skills` governs in place of `expose_tools`. */
  skill?: boolean;
  /** The base URL or command that it acts on. An approval holds for this target alone. */
  target?: string;
  /** Hosts that the operator wrote into this source's config, which this tool alone may reach. */
  egress?: readonly string[];
  /** It forwards the caller's headers, so an approved call runs only during that caller's request. */
  needsRequest?: boolean;
  /** It is `ask_human`: always gated, and approved with an answer. */
  asksHuman?: boolean;
  /** A placeholder for an unknown tool name. */
  isMissing?: boolean;
  /** It takes the place of this source's tools for a caller to whom the source has listed none. */
  standsFor?: string;
  /** Why it cannot be listed or called for now, as its callers are told. */
  holdReason?: string;
  /** Names that it lost in a clash. Guards on those names apply to it too. */
  lostNames?: readonly string[];
  /** The HTTP operation behind it. */
  route?: { method: string; path: string };
  deprecated?: boolean;
  /** What search reads of its arguments, where building its schema for that would be slow. */
  argumentWords?: string;
  /** The argument that only picks the fields of its result. Its paths look like hosts, and reach no reader. */
  selector?: string;
  /** Present on each tool of a server that has MCP Apps. */
  app?: AppTraits;
  /** Present on a resource that is an MCP App. */
  page?: PageTraits;
  /** Its server may run it as an MCP task. */
  mayBeTask?: boolean;
  /** Further fields for its entry in `tools/list`, such as an upstream's `icons` and `_meta`. */
  listing?: JsonObject;
}

/** A tool, ready to be exported or registered. `Sent` and `Result` type `gateway.call`. */
export interface ToolDefinition<Sent = unknown, Result = unknown>
  extends Readonly<ToolOptions>,
    TypedTool<Sent, Result> {
  readonly [brand]: "tool";
  readonly traits?: ToolTraits;
}

/** Defines a tool. Throws on an option that is misspelt or of the wrong type, since it may have been a guard. */
export function tool<Input extends Schema = JsonSchema, Result = Content>(
  options: ToolOptions<Input, Result>,
): ToolDefinition<InferSent<Input>, Exclude<Result, ToolError>> {
  checkToolOptions(options);
  return { ...(options as unknown as ToolOptions), [brand]: "tool" };
}

/** `tool()` for Toolkeep's own sources. */
export function sourceTool<Input extends Schema = JsonSchema>(
  options: ToolOptions<Input>,
  traits: ToolTraits,
): ToolDefinition {
  return { ...tool(options), traits };
}

export function isTool(value: unknown): value is ToolDefinition {
  return hasBrand(value, "tool");
}

/** The name of a tool that is given by name or by definition. Throws on anything else, which only untyped code can give. */
export function nameOf(tool: string | { name: string }): string {
  const name: unknown = typeof tool === "string" ? tool : tool?.name;
  if (typeof name !== "string") throw new TypeError("Give a tool's name, or its definition.");
  return name;
}
