import { Command } from "commander";
import { recordEvent } from "../../../store/events.ts";
import { terminalActor } from "../../actor.ts";
import { jsonOption } from "../../arguments.ts";
import { print, table } from "../../output.ts";
import { withFirstConfig } from "./first-config.ts";

export const mcpImport: Command = new Command("import")
  .description("add the MCP servers in a config file of Claude, Codex, Cursor, Gemini CLI, opencode or VS Code")
  .argument("<file>", "that client's file")
  .addOption(jsonOption())
  .action(async (file: string, options: { json?: boolean }, command: Command) => {
    const { importServers } = await import("../../../ops/mcp-servers.ts");
    const servers = await withFirstConfig(
      command,
      (config) => importServers({ config }, file),
      async ({ store }, rows) => {
        for (const { name, status } of rows)
          if (status === "imported")
            await recordEvent(store.db, terminalActor(), "server.add", name, { imported_from: file });
      },
    );
    await print(options, servers, (rows) =>
      table(
        rows.map((row) => ({ ...row, notes: row.notes.join("; ") })),
        ["name", "status", "notes"],
        "",
      ),
    );
  });
