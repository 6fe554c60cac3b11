import { auditFeature } from "../features/audit/audit.ts";
import { isInsideEgress } from "../isolation/egress/egress.ts";
import type { Log } from "../lib/log.ts";
import { startJob } from "../lib/periodic-job.ts";
import { keyWasRotated } from "../store/fence.ts";
import type { Core } from "./core.ts";
import type { GatewayOptions } from "./options.ts";
import { followConfigFile } from "./reload.ts";

const hourMs = 3_600_000;

/** Starts the background jobs of a long-lived gateway. */
export function startUpkeep(core: Core, options: GatewayOptions): void {
  for (const feature of core.features.all) feature.serve?.();
  pruneOldRows(core);
  stopIfKeyIsRotated(core);
  core.shutdown.afterDrain(logToolRejections(core.log));
  if (core.config.file) core.configWatch = followConfigFile(core, core.config.file, options);
}

/** A rotation is refused while a server runs. This is for one that was paused, cut off or just starting at the time. */
function stopIfKeyIsRotated({ store, shutdown, log, close }: Core): void {
  const check = async (): Promise<void> => {
    const { key_check } = await store.db.selectFrom("store_format").select("key_check").executeTakeFirstOrThrow();
    if (key_check === store.cipher.keyCheck) return;
    log.error(keyWasRotated);
    shutdown.hasFailed = true;
    void close();
  };
  const job = startJob(check, () => undefined);
  shutdown.beforeDrain(() => void job.stop());
}

function pruneOldRows(core: Core): void {
  const prune = async (): Promise<void> => {
    const { retentionDays } = core.settings().audit;
    // A clock that jumps ahead while the gateway runs must not delete the audit trail.
    const now = Math.min(Date.now(), performance.timeOrigin + performance.now());
    const before = retentionDays === 0 ? 0 : Math.floor(now - retentionDays * 24 * hourMs);
    await Promise.all(core.features.all.map((feature) => feature.prune?.(before))).catch((err: unknown) => {
      core.log.warn({ err }, "Old calls could not be deleted from the audit trail.");
    });
  };
  let pruning = prune();
  const timer = setInterval(() => {
    pruning = prune();
  }, hourMs).unref();
  core.shutdown.afterDrain(async () => {
    clearInterval(timer);
    // Closing the trail ends a long prune early.
    await core.features.get(auditFeature).trail.close();
    await pruning;
  });
}

const rejectionLogs = new Set<Log>();

/** A promise that a tool leaves rejected must not end the process. The host app's own still do, as Node would have it. */
function logToolRejections(log: Log): () => void {
  if (rejectionLogs.size === 0) process.on("unhandledRejection", onRejection);
  rejectionLogs.add(log);
  return () => {
    rejectionLogs.delete(log);
    if (rejectionLogs.size === 0) process.off("unhandledRejection", onRejection);
  };
}

function onRejection(reason: unknown): void {
  if (isInsideEgress()) [...rejectionLogs].at(-1)?.error({ err: reason }, "A tool left a promise rejected.");
  else if (process.listenerCount("unhandledRejection") === 1) throw reason;
}
