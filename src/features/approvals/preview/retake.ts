import { LRUCache } from "lru-cache";
import { inEnvScope } from "../../../lib/env-scope.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { type PeriodicJob, startJob } from "../../../lib/periodic-job.ts";
import type { Feature, Host } from "../../feature.ts";
import type { Approval } from "../approval.ts";
import { approvalsFeature } from "../approvals.ts";
import { requestedTool } from "../fingerprint.ts";
import { digestOf } from "./stored.ts";
import { takePreview } from "./take.ts";

/** Takes a preview again when an edit leaves its request pending. The server that would run the call does it. */
export function retakePreviewsFeature(host: Host): Feature {
  const { store, registry, pipeline, directory, accounts, settings, log } = host;
  const { queue, deployment } = host.features.get(approvalsFeature);
  /** The revision at which each request was last dealt with. */
  const handled = new LRUCache<string, number>({ max: 10_000 });
  let job: PeriodicJob | undefined;

  /** Returns false if this server cannot do it now. */
  async function retake(approval: Approval): Promise<boolean> {
    const { row, call: asked, decision, preview } = approval;
    const args = decision.args ?? asked.args;
    // The headers that such a tool forwards are not stored, so its preview stays stale.
    if (preview?.argsDigest === digestOf(args) || row.needs_request) return true;
    const tool = await requestedTool(row, registry, settings().name);
    if (!tool || deployment.differenceFrom(approval.deployment, tool)) return false;
    // One approver must not read with the requester's own account by arguments of their choosing.
    if (tool.definition.accounts || accounts.entries.has(tool.origin.name)) return true;
    if (await deployment.isKeptByAnother(approval.deployment)) return false;
    const caller = await directory.current(asked.caller);
    const checked = await inEnvScope(tool.origin.env, () => tool.input.check(structuredClone(args)));
    if (!caller || !checked.ok) return true;
    const { callId, entry, sender, run } = asked;
    const request = { tool, args: checked.value as JsonObject, caller, entry, sender, run };
    await takePreview(host, approval, pipeline.preview(request, callId));
    return true;
  }

  async function retakeEdited(): Promise<void> {
    const edited = await store.db
      .selectFrom("approvals")
      .select(["id", "revision"])
      .where("status", "=", "pending")
      .where("revision", ">", 0)
      .where("preview", "is not", null)
      .execute();
    for (const { id, revision } of edited) {
      if (!job || handled.get(id) === revision) continue;
      const approval = await queue.get(id);
      if (approval?.isReadable && (await retake(approval))) handled.set(id, approval.revision);
    }
  }

  return {
    serve() {
      job = startJob(retakeEdited, (err) => log.warn({ err }, "The previews of edited requests could not be taken."));
    },
    async stop() {
      const stopping = job?.stop();
      job = undefined;
      await stopping;
    },
  };
}
