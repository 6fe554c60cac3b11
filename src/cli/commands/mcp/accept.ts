import { Command } from "commander";
import { commandLine } from "../../../lib/command-line.ts";
import { terminalActor } from "../../actor.ts";
import { jsonOption } from "../../arguments.ts";
import { withProject } from "../../open.ts";
import { print } from "../../output.ts";
import { changeList } from "./changes.ts";

export const mcpAccept: Command = new Command("accept")
  .description("accept an MCP server's changed and new tools, as `mcp test` or the log last showed them")
  .argument("<name>", "the server's name")
  .addOption(jsonOption())
  .action((name: string, options: { json?: boolean }, command: Command) =>
    withProject(command, async (project) => {
      const { acceptChanges } = await import("../../../ops/mcp-servers.ts");
      await print(options, await acceptChanges(project, name, terminalActor()), (changes) =>
        changes.length > 0
          ? `Accepted:\n${changeList(changes)}`
          : `No change is waiting. To look for one, run \`${commandLine(`mcp test ${name}`)}\`.`,
      );
    }),
  );
