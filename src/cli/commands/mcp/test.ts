import { Command } from "commander";
import { commandLine } from "../../../lib/command-line.ts";
import type { ServerReport } from "../../../ops/mcp-servers.ts";
import { terminalActor } from "../../actor.ts";
import { jsonOption } from "../../arguments.ts";
import { withProject } from "../../open.ts";
import { print, table } from "../../output.ts";
import { changeList } from "./changes.ts";

export const mcpTest: Command = new Command("test")
  .description("connect to an MCP server and list its tools, or show why not")
  .argument("<name>", "the server's name")
  .option("--user <email>", "for a server with per_user: connect as this person")
  .addOption(jsonOption())
  .action((name: string, options: { user?: string; json?: boolean }, command: Command) =>
    withProject(command, async (project) => {
      const { testServer } = await import("../../../ops/mcp-servers.ts");
      const report = await testServer(project, name, terminalActor(), options.user);
      if (report.state === "ready" || options.json) await print(options, report, render);
      if (report.state === "ready") return;
      const output = report.stderr ? `\nThe end of its stderr:\n${report.stderr.replace(/^/gm, "  ")}` : "";
      throw new Error(`${name} (${report.target}) gives no tools: ${report.message}.${output}`);
    }),
  );

function render({ name, protocol, tools, resources, prompts, changes, message }: ServerReport): string {
  const rows = tools.map((tool) => ({ ...tool, description: tool.description.trim().split("\n", 1)[0]?.slice(0, 80) }));
  return [
    protocol
      ? `${name} speaks MCP ${protocol}. Tools: ${tools.length}, resources: ${resources.length}, prompts: ${prompts.length}.`
      : `${name} has per_user, and is ready for people. To see what it lists to one of them, add --user EMAIL.`,
    table(rows, ["name", "description"], ""),
    message && `Note: ${message}.`,
    changes.length > 0 && `Not yet accepted with \`${commandLine(`mcp accept ${name}`)}\`:\n${changeList(changes)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
