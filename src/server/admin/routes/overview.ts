import { Hono } from "hono";
import { z } from "zod";
import { type Activity, activityOf, rangeNames } from "../../../features/audit/activity.ts";
import { auditFeature } from "../../../features/audit/audit.ts";
import { needs } from "../../../features/needs.ts";
import { type AdminEnv, queryOf } from "../../../features/routes.ts";
import type { SourceHealth, SourceKind } from "../../../model/source.ts";
import { isManaged } from "../../../registry/records.ts";
import type { AdminParts } from "../parts.ts";
import { servedSources } from "../tool-counts.ts";

export interface SourceRecord {
  name: string;
  kind: SourceKind;
  state: SourceHealth["state"];
  /** A REST API whose document has loaded, but which no call has reached yet. */
  unverified?: true;
  message: string | null;
  tools: number;
  /** Each person has their own list of its tools, so `tools` says little. */
  personal?: true;
}

export type Overview = Activity & { sources: SourceRecord[] };

const query = z.strictObject({ range: z.enum(rangeNames).default("24h") });

export function overviewRoutes(parts: AdminParts): Hono<AdminEnv> {
  return new Hono<AdminEnv>().get("/", needs("audit", "manage"), async (c) => {
    const { range } = queryOf(c, query);
    await parts.features.get(auditFeature).trail.flush();
    const sources = c.var.operator.can.includes("manage") ? sourcesOf(parts) : [];
    return c.json<Overview>({ ...(await activityOf(parts.store, range)), sources });
  });
}

/** Hand-written tools have no source that could fail, so each module is ready. */
function sourcesOf(parts: AdminParts): SourceRecord[] {
  const modules = new Map<string, number>();
  for (const { origin } of parts.registry.catalogue.tools.filter(isManaged)) {
    if (origin.kind === "code") modules.set(origin.name, (modules.get(origin.name) ?? 0) + 1);
  }
  return [
    ...servedSources(parts).map(({ name, kind, state, unverified, message, tools, summary }) => ({
      name,
      kind,
      state,
      unverified,
      message: message ?? null,
      tools,
      personal: summary ? (true as const) : undefined,
    })),
    ...[...modules].map(([name, tools]) => ({ name, kind: "code", state: "ready", message: null, tools }) as const),
  ];
}
