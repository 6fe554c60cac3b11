import { setMaxListeners } from "node:events";
import { type PeriodicJob, startJob } from "../../lib/periodic-job.ts";
import type { CallRequest } from "../../model/invocation.ts";
import { approvalsTopic } from "../../store/tables/approvals.ts";
import { pendingOf } from "../durable/collect.ts";
import { Deployment } from "../durable/deployment/deployment.ts";
import type { Feature, Host } from "../feature.ts";
import { approvalGate } from "./gate.ts";
import { GrantPasses } from "./grants/passes.ts";
import { GrantStore } from "./grants/store.ts";
import { Notifier } from "./notify/notifier.ts";
import { ApprovalQueue } from "./queue.ts";
import { Requests } from "./requests.ts";
import { PolicyReview } from "./review.ts";
import { Runner } from "./runner.ts";
import { approvalStatusTool } from "./status-tool.ts";

export interface ApprovalsFeature extends Feature {
  readonly queue: ApprovalQueue;
  readonly deployment: Deployment;
}

/** How often grants are checked, beside each change of the config and each use. */
const reviewEveryMs = 60_000;

/** Queues gated calls, lets operators decide them, and runs those that are approved. */
export function approvalsFeature(host: Host): ApprovalsFeature {
  const { store, registry, pipeline, log } = host;
  const deployment = new Deployment(host);
  const parts = { ...host, deployment, begin: (request: CallRequest) => pipeline.begin(request) };
  const queue = new ApprovalQueue(store);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const runner = new Runner({ ...parts, queue });
  const notifier = new Notifier({ ...parts, queue });
  const requests = new Requests({ ...parts, queue, runner, notifier, closing: closing.signal });
  const passes = new GrantPasses(parts);
  registry.offer({ kind: "system", name: "approvals" }, [approvalStatusTool(requests, queue)]);
  let serving: PeriodicJob | undefined;
  let reviewing: PeriodicJob | undefined;

  return {
    queue,
    deployment,
    stages: { gate: [approvalGate(requests, passes)], commit: [runner.stage] },
    adminRoutes: async () => (await import("./routes.ts")).approvalRoutes(host),
    apply() {
      deployment.refresh();
      reviewing?.trigger();
    },
    prune: (before) => queue.prune(before).then(() => new GrantStore(store).prune()),
    pending: {
      idIn: (outcome) =>
        !outcome.ok && outcome.error.code === "APPROVAL_PENDING" && !outcome.error.runId
          ? outcome.error.approvalId
          : undefined,
      async find(id, caller) {
        const approval = await requests.own(id, caller);
        return approval && pendingOf(approval, { tool: "approval_status", args: { approval_id: id } });
      },
    },
    serve() {
      deployment.serve();
      serving = startJob(
        () => runner.startAll().then(() => queue.sweep()),
        (err) => log.warn({ err }, "Approved calls could not be read from the store."),
      );
      store.changes.subscribe(approvalsTopic, serving.trigger);
      registry.subscribe(serving.trigger);
      const review = new PolicyReview({ ...parts, queue, passes });
      reviewing = startJob(
        () => review.run(),
        (err) => log.warn({ err }, "Open requests and grants could not be checked against the policy."),
        reviewEveryMs,
      );
      registry.subscribe(reviewing.trigger);
    },
    async stop() {
      closing.abort();
      await Promise.all([runner.stop(), serving?.stop(), reviewing?.stop(), deployment.stop()]);
    },
    async close() {
      await Promise.all([runner.close(), notifier.close()]);
    },
  };
}
