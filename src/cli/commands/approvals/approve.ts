import { Command } from "commander";
import type { VoteRecord } from "../../../features/approvals/service.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { duration, jsonObject, jsonOption, wholeNumber } from "../../arguments.ts";
import { print } from "../../output.ts";
import { accountName, byOption } from "./decider.ts";
import { withApprovals } from "./service.ts";

interface Options {
  arguments?: JsonObject;
  answer?: string;
  revision?: number;
  /** Milliseconds. */
  for?: number;
  uses?: number;
  when?: string;
  by?: string;
  json?: boolean;
}

export const approvalsApprove: Command = new Command("approve")
  .description("approve a request; once it has all its approvals, a running server makes the call")
  .argument("<id>")
  .option("--arguments <json>", "run it with these arguments, in place of all that were sent", jsonObject)
  .option("--answer <text>", "the reply to an ask_human")
  .option("--revision <number>", "approve only if it still has this revision, so was not edited", wholeNumber(0, 1e9))
  .option("--for <time>", "also grant this caller's further calls to this tool, for a time such as 1h", duration)
  .option("--uses <number>", "with --for: at most this many further calls", wholeNumber(1, 1_000_000))
  .option("--when <cel>", "with --for: only the calls that meet this condition")
  .addOption(byOption())
  .addOption(jsonOption())
  .action((id: string, options: Options, command: Command) => {
    const { for: lengthMs, uses, when, by = accountName() } = options;
    if (lengthMs === undefined && (uses !== undefined || when !== undefined))
      command.error("error: --uses and --when limit a grant, so they need --for, such as --for 1h.");
    const grant = lengthMs === undefined ? undefined : { forSeconds: lengthMs / 1000, uses, when };
    return withApprovals(
      command,
      async (approvals) =>
        print(options, await approvals.approve(id, { ...options, by, grant }), (voted) =>
          render(voted, Boolean(grant)),
        ),
      options.arguments !== undefined,
    );
  });

function render(
  { id, tool, status, progress, edited_arguments, grant_id }: VoteRecord,
  askedForGrant: boolean,
): string {
  const subject = edited_arguments ? `${tool}, edited to ${JSON.stringify(edited_arguments)}` : tool;
  if (status === "pending") return `Voted for ${id}: ${subject}. It is still pending, with ${progress}.`;
  if (grant_id) return `Approved ${id}: ${subject}. Its grant is ${grant_id}.`;
  const noGrant = askedForGrant ? " It leaves no grant, since its other approvers did not ask for one." : "";
  return `Approved ${id}: ${subject}.${noGrant}`;
}
