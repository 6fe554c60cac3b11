import {
  type Attributes,
  type Context,
  defaultTextMapSetter,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { isToolError } from "../../model/errors.ts";
import type { ClientSpans, TraceContext } from "../../model/invocation.ts";
import type { Tool } from "../../model/tool.ts";

export const propagator: W3CTraceContextPropagator = new W3CTraceContextPropagator();

export function carrierOf(context: Context): TraceContext {
  const carrier = {};
  propagator.inject(context, carrier, defaultTextMapSetter);
  return carrier;
}

/** A span for each request that a call sends to its upstream. None holds a header, a filled-in path or a message. */
export function clientSpans(tracer: Tracer, parent: Context, { origin, traits }: Tool): ClientSpans {
  async function within<Value>(
    name: string,
    attributes: Attributes,
    send: (carrier: TraceContext, span: Span) => Promise<Value>,
  ): Promise<Value> {
    const all = { ...attributes, "toolkeep.source": origin.name };
    const span = tracer.startSpan(name, { kind: SpanKind.CLIENT, attributes: all }, parent);
    try {
      return await send(carrierOf(trace.setSpan(parent, span)), span);
    } catch (error) {
      fail(span, isToolError(error) ? error.code : String(Object(Object(error).cause).code ?? "_OTHER"));
      throw error;
    } finally {
      span.end();
    }
  }

  return {
    http: (fetch) => (input, init) => {
      const request = input instanceof Request ? input : undefined;
      const { hostname, port, protocol } = new URL(request?.url ?? String(input));
      const method = init?.method ?? request?.method ?? "GET";
      const template = traits.route?.path;
      const attributes = {
        "http.request.method": method,
        "server.address": hostname,
        "server.port": Number(port) || (protocol === "https:" ? 443 : 80),
        "url.template": template,
      };
      return within(template ? `${method} ${template}` : method, attributes, async (carrier, span) => {
        const headers = new Headers(init?.headers ?? request?.headers);
        // A `traceparent` of the config's or the caller's own stays.
        if ([null, carrierOf(parent).traceparent].includes(headers.get("traceparent")))
          for (const [name, value] of Object.entries(carrier)) headers.set(name, value);
        const response = await fetch(input, { ...init, headers });
        span.setAttribute("http.response.status_code", response.status);
        if (response.status >= 400) fail(span, String(response.status));
        return response;
      });
    },
    mcp({ method, params }, send) {
      const name = typeof params.name === "string" ? params.name : undefined;
      const attributes = {
        "mcp.method.name": method,
        [method === "prompts/get" ? "gen_ai.prompt.name" : "gen_ai.tool.name"]: name,
      };
      return within(name ? `${method} ${name}` : method, attributes, async (carrier, span) => {
        const result = await send(carrier);
        if (result.isError === true) fail(span, "tool_error");
        return result;
      });
    },
  };
}

function fail(span: Span, type: string): void {
  span.setAttribute("error.type", type);
  span.setStatus({ code: SpanStatusCode.ERROR });
}
