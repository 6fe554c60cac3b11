import { ExportResultCode } from "@opentelemetry/core";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Variables } from "../../config/variables.ts";
import type { Log } from "../../lib/log.ts";
import { version } from "../../package.ts";

/** A provider of our own, set up by the standard variables. It is not registered, so an app's own stays as it is. */
export async function otlpProvider(serviceName: string, variables: Variables, log: Log): Promise<BasicTracerProvider> {
  const { OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: forTraces, OTEL_EXPORTER_OTLP_PROTOCOL: forAll } = variables;
  const protocol = forTraces || forAll || "http/protobuf";
  if (protocol !== "http/protobuf" && protocol !== "http/json") {
    throw new Error(
      `Traces cannot be sent as "${protocol}". Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json.`,
    );
  }
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  const own = resourceFromAttributes({ "service.name": serviceName, "service.version": version });
  return withEnvironment(
    variables,
    () =>
      new BasicTracerProvider({
        resource: own.merge(detectResources({ detectors: [envDetector] })),
        spanProcessors: [new BatchSpanProcessor(reporting(new OTLPTraceExporter(), log))],
      }),
  );
}

/** The SDK reads only `process.env`, as it is built. What `.env` adds is there just for that time, so no child inherits it. */
function withEnvironment<Value>(variables: Variables, build: () => Value): Value {
  const added = Object.keys(variables).filter((name) => name.startsWith("OTEL_") && !(name in process.env));
  for (const name of added) process.env[name] = variables[name];
  try {
    return build();
  } finally {
    for (const name of added) delete process.env[name];
  }
}

/** Logs the start of each outage. The SDK would drop the spans without a word, and then fail at shutdown. */
function reporting(exporter: SpanExporter, log: Log): SpanExporter {
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, ({ code, error }) => {
        const hasFailed = code === ExportResultCode.FAILED;
        if (hasFailed && !isFailing) log.warn({ err: error }, "The OTLP collector takes no spans. They are dropped.");
        isFailing = hasFailed;
        done({ code: ExportResultCode.SUCCESS });
      }),
    shutdown: () => exporter.shutdown(),
  };
}
