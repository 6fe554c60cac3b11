import { readVariables } from "../../config/dotenv.ts";
import { envFileIn } from "../../config/load.ts";
import { ApprovalListing } from "../approvals/listing.ts";
import { auditFeature } from "../audit/audit.ts";
import type { Feature, Host } from "../feature.ts";
import type { Readings } from "./metrics.ts";

/** Traces and metrics. It loads only what the settings and the standard OpenTelemetry variables turn on. */
export async function telemetryFeature(host: Host): Promise<Feature> {
  const { config, settings, log, pipeline, sources, features } = host;
  const { name, telemetry } = settings();
  const readings: Readings = {
    callsInFlight: () => pipeline.callsInFlight,
    auditBacklog: () => features.get(auditFeature).trail.backlog,
    pendingApprovals: () => new ApprovalListing(host).pendingCount(),
    sources: () => sources.statuses(),
  };
  const env = config.file ? await readVariables(envFileIn(config.folder)) : process.env;
  const hasEndpoint = Boolean(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
  const isExporting =
    hasEndpoint && env.OTEL_SDK_DISABLED?.toLowerCase() !== "true" && env.OTEL_TRACES_EXPORTER !== "none";
  const isTracing = telemetry.traces ?? isExporting;
  const provider =
    isTracing && isExporting ? await (await import("./exporter.ts")).otlpProvider(name, env, log) : undefined;
  const tracing = isTracing ? (await import("./traces.ts")).tracing(provider) : undefined;
  const metrics = telemetry.metrics ? (await import("./metrics.ts")).prometheusMetrics(readings) : undefined;
  return {
    stages: { observe: [tracing ?? [], metrics?.stage ?? []].flat() },
    publicRoutes: async () => (await import("./routes.ts")).metricsRoute(metrics, settings),
    close: async () => provider?.shutdown(),
  };
}
