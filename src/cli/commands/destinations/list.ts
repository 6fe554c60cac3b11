import { Command } from "commander";
import type { DestinationFilter } from "../../../features/destinations/known.ts";
import { jsonOption, wholeNumber } from "../../arguments.ts";
import { withProject } from "../../open.ts";
import { print, remark, table } from "../../output.ts";

interface Options extends Pick<DestinationFilter, "caller" | "limit"> {
  search?: string;
  json?: boolean;
}

export const destinationsList: Command = new Command("list")
  .description("list the destinations that callers have come to know, newest first")
  .option("--caller <name>", "only this caller's")
  .option("--search <text>", "only those with this text in the value, the caller or the tool")
  .option("--limit <number>", "how many", wholeNumber(1, 1_000_000), 1000)
  .addOption(jsonOption())
  .action(({ caller, search, limit, json }: Options, command: Command) =>
    withProject(command, async ({ store }) => {
      const { KnownDestinations } = await import("../../../features/destinations/known.ts");
      const { destinations, total } = await new KnownDestinations(store).list({ caller, q: search, limit });
      await print({ json }, destinations, (rows) =>
        table(rows, ["id", "caller", "value", "reason", "tool", "expires_at"], "No destination is known."),
      );
      if (total > destinations.length) remark(`These are ${destinations.length} of ${total}. Raise --limit for more.`);
    }),
  );
