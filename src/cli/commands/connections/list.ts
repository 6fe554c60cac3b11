import { Command } from "commander";
import { jsonOption } from "../../arguments.ts";
import { print, table } from "../../output.ts";

export const connectionsList: Command = new Command("list")
  .description("list the accounts that people have connected, without their credentials")
  .option("--source <name>", "only this source's")
  .option("--user <email>", "only this person's")
  .addOption(jsonOption())
  .action(async (options: { source?: string; user?: string; json?: boolean }, command: Command) =>
    (await import("./open.ts")).withConnections(command, async (connections) =>
      print(options, await connections.stored({ source: options.source, email: options.user }), (rows) =>
        table(
          rows,
          ["source", "email", "person", "kind", "state", "connected_at", "last_used_at"],
          "There are no connections.",
        ),
      ),
    ),
  );
