import type { Settings } from "../config/settings.ts";
import { orderedId } from "../lib/ids.ts";
import { type JsonObject, toJson } from "../lib/json.ts";
import { type JsonLimits, limitPassedBy } from "../lib/json-limits.ts";
import { brand } from "../model/brand.ts";
import type { ToolDefinition } from "../model/definition.ts";
import { ToolError } from "../model/errors.ts";
import type { CallRequest, Invocation } from "../model/invocation.ts";
import { capTier } from "../model/principal.ts";
import { redactedPaths } from "../model/redact.ts";
import { Result } from "../model/result.ts";
import type { Tool } from "../model/tool.ts";
import type { View } from "../policy/view.ts";
import { resolveTool } from "../registry/resolve.ts";
import type { CallContext } from "./call.ts";

/** The call that it makes has the real deadline. */
const relayTimeoutSeconds = 86_400;

/** Turns a front end's request into the invocation that the first stage gets. */
export function invocationOf(
  request: CallRequest,
  view: View,
  parent: Invocation | undefined,
  { auth, limits }: Settings,
): Invocation {
  const { entry, run, approval } = request;
  const tool = typeof request.tool === "string" ? toolNamed(request.tool, view) : request.tool;
  // An approved call runs with the very arguments that its approver saw.
  const args = (approval ? (request.args ?? {}) : tool.input.restore(request.args ?? {}, limits)) as JsonObject;
  const startedAt = Date.now();
  // Every field is set, so that all invocations have one shape and copies of them are fast.
  return {
    id: orderedId(startedAt),
    startedAt,
    tool,
    caller: capTier(request.caller, auth.maxTier),
    entry,
    http: request.http,
    client: request.client,
    sender: request.sender,
    run,
    sentJson: snapshot(args, limits),
    args,
    changes: undefined,
    predicate: undefined,
    parent,
    depth: parent ? parent.depth + 1 : 0,
    // An approved call's result is stored whole, and cut when it is collected.
    isForModel: !parent && !approval && (request.isForModel ?? (entry === "mcp" || run !== undefined)),
    isPreview: parent?.isPreview ?? false,
    select: request.select,
    approval,
    destinations: undefined,
    decision: undefined,
    trace: undefined,
    clientSpans: undefined,
  };
}

/** The invocation with its tool looked up again, in a view that has more lists. */
export function resolvedIn(view: View, invocation: Invocation, { limits }: Settings): Invocation {
  const tool = toolNamed(invocation.tool.name, view);
  const args = tool.input.restore(invocation.args, limits) as JsonObject;
  return {
    ...invocation,
    tool,
    args,
    sentJson: args === invocation.args ? invocation.sentJson : snapshot(args, limits),
  };
}

/** Stands for arguments from code that cannot be serialized. */
export const notJson = '{"(cut)":"not JSON"}';

/** A value as JSON, or a marker where it is past the limits or cannot be serialized. */
export function snapshot(args: unknown, limits: JsonLimits): string {
  try {
    const limit = limitPassedBy(args, limits);
    return limit ? `{"(cut)":"past limits.${limit}"}` : toJson(args);
  } catch {
    return notJson;
  }
}

/** The tool that a call of this name runs, whether or not the caller's catalogue has one. */
export function toolNamed(name: string, view: View): Tool {
  const found = view.catalogue.find(name);
  if (found) return found;
  const standIn = view.catalogue.standInFor(name);
  return standIn && view.allows(standIn) ? unlistedTool(name, standIn) : missingTool(name, view);
}

/**
 * Stands in for a tool of a source that has listed nothing to the caller yet. It fails as the source's stand-in does,
 * such as with the link to connect. If the caller connects meanwhile, it makes the call that they asked for.
 */
function unlistedTool(name: string, standIn: Tool): Tool {
  const traits = { ...standIn.traits, isMissing: true, relays: true };
  const run = async (args: JsonObject, ctx: CallContext): Promise<Result> => {
    await standIn.definition.run({}, ctx);
    const inner = ctx.running.begin(name, args);
    const { outcome, info } = await inner.result;
    return new Result(outcome, { relayedFrom: inner.invocation.tool, verbatim: info.verbatim });
  };
  // Its arguments are kept out of the audit trail, since nothing says yet which of them are safe.
  const definition = { ...standIn.definition, name: printable(name), redact: ["*"], traits, run } as ToolDefinition;
  return { ...standIn, name: definition.name, timeoutSeconds: relayTimeoutSeconds, traits, definition };
}

function printable(name: string): string {
  return name.slice(0, 128).replace(/[^ -~]/g, "?");
}

/** Stands in for a name that no tool has, so that the attempt is limited and audited like any call. */
function missingTool(name: string, view: View): Tool {
  const definition = {
    [brand]: "tool",
    name: printable(name),
    description: "",
    run: (): ToolError => new ToolError("NOT_FOUND", view.unknown(name)),
    // The name may be a typo for any tool, so whatever any tool redacts is redacted.
    redact: view.catalogue.tools.flatMap((tool) => (tool.traits.relays ? [] : (redactedPaths(tool) ?? []))),
    traits: { role: "status", isMissing: true },
  } as const;
  return resolveTool(definition, { kind: "system", name: "toolkeep" }, {});
}
