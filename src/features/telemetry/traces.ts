import {
  type Attributes,
  type Context,
  context,
  defaultTextMapGetter,
  SpanKind,
  SpanStatusCode,
  type TracerProvider,
  trace,
} from "@opentelemetry/api";
import type { Invocation } from "../../model/invocation.ts";
import { isNamespaced } from "../../model/source.ts";
import { version } from "../../package.ts";
import type { RunningCall, Stage } from "../../pipeline/call.ts";
import { carrierOf, clientSpans, propagator } from "./client-spans.ts";

/** A span for each call, named as MCP's semantic conventions say. It holds no argument, result or message. */
export function tracing(provider: TracerProvider = trace.getTracerProvider()): Stage {
  const tracer = provider.getTracer("toolkeep", version);
  const contexts = new WeakMap<RunningCall, Context>();
  return async (invocation, next, call) => {
    const { entry, client, parent, tool } = invocation;
    const above = (call.parent && contexts.get(call.parent)) ?? remoteContext(invocation);
    const { name, attributes } = describe(invocation);
    const kind = entry === "mcp" && client && !parent ? SpanKind.SERVER : SpanKind.INTERNAL;
    const span = tracer.startSpan(name, { kind, attributes }, above);
    const own = trace.setSpan(above, span);
    contexts.set(call, own);
    // A built-in or a hand-written tool may fetch any URL, and neither its host nor the trace is for strangers.
    const spans = isNamespaced(tool.origin) ? clientSpans(tracer, own, tool) : undefined;
    const result = await context.with(own, () => next({ ...invocation, trace: carrierOf(own), clientSpans: spans }));
    const { outcome } = result;
    if (!outcome.ok) {
      span.setAttributes({ "error.type": "tool_error", "toolkeep.error.code": outcome.error.code });
      span.setStatus({ code: SpanStatusCode.ERROR, message: outcome.error.code });
    }
    span.end();
    return result;
  };
}

/** The request's `_meta` says where the call belongs; failing that, its HTTP headers, or the app's active span. */
function remoteContext({ client, http }: Invocation): Context {
  const { traceparent, tracestate } = client?.meta?.traceparent
    ? client.meta
    : Object.fromEntries(http?.().headers ?? []);
  if (typeof traceparent !== "string") return context.active();
  const carrier = { traceparent, tracestate: typeof tracestate === "string" ? tracestate : undefined };
  return propagator.extract(context.active(), carrier, defaultTextMapGetter);
}

function describe({ tool, id, caller, client, http, entry }: Invocation): { name: string; attributes: Attributes } {
  const [, kind, rest] = /^(?:(resource|prompt):)?(.*)$/.exec(tool.name) ?? [];
  const method = kind === "resource" ? "resources/read" : kind === "prompt" ? "prompts/get" : "tools/call";
  const attributes: Attributes = {
    "mcp.method.name": method,
    "mcp.protocol.version": http?.().headers.get("mcp-protocol-version") ?? undefined,
    "network.transport": entry === "mcp" && client ? (http ? "tcp" : "pipe") : undefined,
    ...(kind === undefined && { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": rest }),
    ...(kind === "prompt" && { "gen_ai.prompt.name": rest }),
    "toolkeep.call.id": id,
    "toolkeep.caller": caller.name ?? caller.id,
    "toolkeep.source": tool.origin.name,
  };
  return { name: kind === "resource" || tool.traits.isMissing ? method : `${method} ${rest}`, attributes };
}
