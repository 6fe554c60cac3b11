import { Command } from "commander";
import { previewText } from "../../../features/approvals/preview/text.ts";
import { outcomeRecord } from "../../../model/outcome-record.ts";
import { jsonOption } from "../../arguments.ts";
import { fields, print } from "../../output.ts";
import { newDestinationLines } from "./new-destinations.ts";
import { withApprovals } from "./service.ts";

export const approvalsShow: Command = new Command("show")
  .description("show one request, with its exact arguments and its outcome")
  .argument("<id>")
  .addOption(jsonOption())
  .action((id: string, options: { json?: boolean }, command: Command) =>
    withApprovals(command, async (approvals) => {
      const { outcome, ...request } = await approvals.get(id);
      const shown = { ...request, outcome: outcome && outcomeRecord(outcome) };
      await print(options, shown, ({ schema: _, preview, destinations, ...rest }) =>
        [newDestinationLines({ destinations }).join("\n"), fields(rest), preview && previewText(preview)]
          .filter(Boolean)
          .join("\n\n"),
      );
    }),
  );
