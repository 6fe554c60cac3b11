import { Command } from "commander";
import { commandLine } from "../../../lib/command-line.ts";
import { jsonOption } from "../../arguments.ts";
import { withProject } from "../../open.ts";
import { print, table } from "../../output.ts";

export const mcpList: Command = new Command("list")
  .description("connect to each MCP server, and show its health")
  .addOption(jsonOption())
  .action((options: { json?: boolean }, command: Command) =>
    withProject(command, async (project) => {
      const { listServers } = await import("../../../ops/mcp-servers.ts");
      await print(options, await listServers(project), (rows) =>
        table(
          rows.map((row) => (row.summary ? { ...row, tools: "per person", message: row.message ?? row.summary } : row)),
          ["name", "transport", "state", "tools", "target", "message"],
          `There are no MCP servers. Add one with \`${commandLine("mcp add")}\` or \`${commandLine("mcp import")}\`.`,
        ),
      );
    }),
  );
