import { Command, Option } from "commander";
import type { ApprovalFilter } from "../../../features/approvals/listing.ts";
import type { ApprovalRecord } from "../../../features/approvals/record.ts";
import { jsonOption, wholeNumber } from "../../arguments.ts";
import { print, table } from "../../output.ts";
import { withSearchOptions } from "../../search-options.ts";
import { newDestinationLines } from "./new-destinations.ts";
import { withApprovals } from "./service.ts";

export const approvalsList: Command = withSearchOptions(new Command("list"))
  .description("list the open requests, oldest first")
  .option("--all", "list the ended ones too, newest first")
  .addOption(new Option("--ended", "list only the ended ones, latest decision first").conflicts("all"))
  .option("--tool <name>", "only this tool's, by dotted name")
  .option("--caller <name>", "only this caller's")
  .option("--rule <name>", "only those that this rule gates")
  .option("--mine", "only those that the CLI can decide")
  .option("--limit <number>", "how many", wholeNumber(1, 1_000_000))
  .addOption(jsonOption())
  .action(
    (
      { all, ended, json, ...filter }: ApprovalFilter & { all?: boolean; ended?: boolean; json?: boolean },
      command: Command,
    ) =>
      withApprovals(command, async (approvals) =>
        print({ json }, await approvals.list({ ...filter, which: all ? "all" : ended ? "ended" : "open" }), render),
      ),
  );

/** The arguments come last and whole: an approver must not decide on a part of them. */
function render(requests: readonly ApprovalRecord[]): string {
  const warnings = requests.flatMap(({ id, warning }) => (warning ? `\n${id}: ${warning}` : []));
  const who = requests.some(({ person }) => person) ? (["caller", "person"] as const) : (["caller"] as const);
  const progress = requests.some((request) => request.progress) ? (["progress"] as const) : [];
  const rows = requests.map((request) => ({ ...request, arguments: request.edited_arguments ?? request.arguments }));
  const edits = requests.flatMap(({ id, edited_arguments: edited, revision }) =>
    edited ? `\n${id}: These arguments are an approver's edit (revision ${revision}).` : [],
  );
  const strangers = requests.flatMap((request) =>
    newDestinationLines(request).map((line) => `\n${request.id}: ${line}`),
  );
  const columns = ["id", "status", ...progress, ...who, "tool", "arguments"] as const;
  return table(rows, columns, "There are no requests.") + [...strangers, ...edits, ...warnings].join("");
}
