import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { auditFeature } from "../features/audit/audit.ts";
import type { Host } from "../features/feature.ts";
import { metadataPath, resourceMetadata } from "../identity/oauth/resource.ts";
import { serverMetadata } from "../identity/oauth/server-metadata.ts";
import { restoreAdvice } from "../store/database.ts";

const readyWithinMs = 2000;
const integrityTimeoutMs = 500;

/**
 * `/healthz` says only that the process answers, and `/readyz` whether calls can be served and recorded. Both come
 * under any host name, and skip the router so that a probe does not load the admin API.
 */
export async function answerProbe(host: Host, path: "/healthz" | "/readyz", response: ServerResponse): Promise<void> {
  const why = path === "/readyz" ? await whyUnready(host) : undefined;
  const headers = { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" };
  response.writeHead(why ? 503 : 200, headers).end(`${why ?? "ok"}\n`);
}

/** Whatever is not served under `/.well-known/` is a plain 404, so that no client takes a page for metadata. */
export function answerWellKnown({ settings }: Host, path: string): Response | undefined {
  if (!path.startsWith("/.well-known/")) return undefined;
  const metadata = `${path}/`.startsWith(`${metadataPath}/`)
    ? resourceMetadata(settings())
    : serverMetadata(settings(), path);
  const headers = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };
  if (metadata) return Response.json(metadata, { headers });
  return new Response("There is nothing at this path.\n", { status: 404, headers: { "cache-control": "no-store" } });
}

async function whyUnready({ store, features, pipeline, shutdown }: Host): Promise<string | undefined> {
  if (pipeline.isClosed || shutdown.isAnnounced) return "The gateway is shutting down.";
  const isReachable = sql`select 1`.execute(store.db).then(
    () => true,
    () => false,
  );
  // On a large store the check outlasts this probe, and a later one reports it.
  const isDamaged = store.isDamaged?.().catch(() => false);
  if (isDamaged && (await Promise.race([isDamaged, sleep(integrityTimeoutMs, false, { ref: false })])))
    return `The store's file is damaged. ${restoreAdvice}`;
  if (features.get(auditFeature).trail.isFailing) return "The audit trail cannot be written.";
  return (await Promise.race([isReachable, sleep(readyWithinMs, false, { ref: false })]))
    ? undefined
    : "The store cannot be reached.";
}
