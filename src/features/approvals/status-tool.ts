import { z } from "zod";
import { sourceTool, type ToolDefinition } from "../../model/definition.ts";
import { maxHoldSeconds } from "../../model/gate.ts";
import { Result } from "../../model/result.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { withNote } from "./answer.ts";
import { queueIsDown } from "./gate.ts";
import type { ApprovalQueue } from "./queue.ts";
import type { Requests } from "./requests.ts";

export function approvalStatusTool(requests: Requests, queue: ApprovalQueue): ToolDefinition {
  return sourceTool(
    {
      name: "approval_status",
      description: "Get a pending call's outcome.",
      input: z.object({
        approval_id: z.string(),
        wait_s: z.number().min(0).max(maxHoldSeconds).optional(),
        cancel: z.boolean().optional(),
      }),
      // `wait_s` limits the wait, and a CLI command may then run the call itself.
      timeoutSeconds: 86_400,
      run({ approval_id: id, wait_s: seconds = 0, cancel }, { caller, running }: CallContext) {
        const look = async (): Promise<Result> => {
          const approval = await requests.own(id, caller);
          if (!approval) return Result.failure("NOT_FOUND", "This caller has no approval request with that id.");
          const cancelled = cancel ? await queue.cancel(id, "Its requester withdrew it.") : undefined;
          const result = await requests.collect(cancelled ?? approval, running, seconds);
          const { outcome } = result;
          const isTooLate = cancel && !cancelled && (outcome.ok || outcome.error.code !== "APPROVAL_REJECTED");
          return isTooLate
            ? result.withOutcome(withNote(outcome, "It was not withdrawn, since it had begun to run."))
            : result;
        };
        return look().catch((error: unknown) => queueIsDown(running, error));
      },
    },
    { role: "status", accompanies: ({ hitlMode }, hasDestinations) => hitlMode !== "none" || hasDestinations() },
  );
}
