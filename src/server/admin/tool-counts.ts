import { isManaged } from "../../registry/records.ts";
import type { SourceStatus } from "../../sources/manager.ts";
import type { AdminParts } from "./parts.ts";

/** Each source's health. It counts the tools that `GET /tools` lists, so not one that an override has turned off. */
export function servedSources({ registry, sources }: AdminParts): SourceStatus[] {
  const counts = new Map<string, number>();
  for (const { origin } of registry.catalogue.tools.filter(isManaged))
    counts.set(origin.name, (counts.get(origin.name) ?? 0) + 1);
  return sources.statuses().map((status) => ({ ...status, tools: counts.get(status.name) ?? 0 }));
}
