import { Command, InvalidArgumentError, Option } from "commander";
import { commandLine } from "../../../lib/command-line.ts";
import type { ServerEntry } from "../../../ops/mcp-servers.ts";
import { terminalActor } from "../../actor.ts";
import { jsonOption } from "../../arguments.ts";
import { print, remark } from "../../output.ts";
import { withFirstConfig } from "./first-config.ts";

interface Options extends Pick<ServerEntry, "transport" | "command" | "args" | "env" | "url" | "pin"> {
  header?: Record<string, string>;
  trustAnnotations?: boolean;
  json?: boolean;
}

export const mcpAdd: Command = new Command("add")
  .description("add an MCP server to the config")
  .argument("<name>", "its tools are <name>.<their name>")
  .argument("[args...]", "after --, further arguments for the program, each as it is")
  .option("--command <program>", "the program to start")
  .option("--args <a,b>", "its arguments, between commas", commaList)
  .option("--env <NAME=value>", "a variable for it; may be repeated", pairs(/^([^=]+)=(.*)$/s, "NAME=value"))
  .addOption(new Option("--url <url>", "a remote server's endpoint").conflicts(["command", "args", "env"]))
  .option("--header <Name: value>", "a header for it; may be repeated", pairs(/^([\w-]+)[:=] *(.*)$/, "Name: value"))
  .addOption(new Option("--transport <transport>", "the transport").choices(["stdio", "http", "sse"]))
  .option("--trust-annotations", "give tier read to the tools that it marks read-only")
  .option("--pin", "hold back a changed or new tool until it is accepted (the default)")
  .option("--no-pin", "serve a changed or new tool at once")
  .addOption(jsonOption())
  .action(async (name: string, rest: string[], options: Options, cli: Command) => {
    const { command, url, env, pin, header: headers, transport = command ? "stdio" : undefined } = options;
    if (!command && !url) cli.error("error: give --command for a program, or --url for a remote server");
    const args = rest.length > 0 ? [...(options.args ?? []), ...rest] : options.args;
    const entry = {
      name,
      transport,
      command,
      args,
      env,
      url,
      headers,
      trust_annotations: options.trustAnnotations,
      pin,
    };
    const { addServer, recordAddition } = await import("../../../ops/mcp-servers.ts");
    const warnings = await withFirstConfig(
      cli,
      (config) => addServer({ config }, entry),
      (project) => recordAddition(project, entry, terminalActor()),
    );
    for (const warning of warnings) remark(warning);
    await print(options, { added: name }, () => `Added "${name}". Try it with \`${commandLine(`mcp test ${name}`)}\`.`);
  });

function commaList(text: string, before: string[] = []): string[] {
  const items = text.split(",").map((item) => item.trim());
  return [...before, ...items.filter(Boolean)];
}

function pairs(form: RegExp, shown: string): (text: string, before?: Record<string, string>) => Record<string, string> {
  return (text, before) => {
    const [, name, value = ""] = form.exec(text) ?? [];
    if (name) return { ...before, [name]: value };
    throw new InvalidArgumentError(`Give it as "${shown}".`);
  };
}
