import { Command, Option } from "commander";
import { Tokens } from "../../../identity/tokens.ts";
import type { Tier } from "../../../model/principal.ts";
import { terminalActor } from "../../actor.ts";
import { duration, jsonOption, patternList, tierOption } from "../../arguments.ts";
import { withProject } from "../../open.ts";
import { print, remark } from "../../output.ts";

interface Options {
  tier?: Tier;
  tools?: string[];
  role?: string[];
  owner?: string;
  expires?: number;
  operator?: boolean;
  json?: boolean;
}

export const tokensCreate: Command = new Command("create")
  .description("make a token, and show it once")
  .argument("<name>", "what the audit trail calls it")
  .addOption(tierOption("a caller's token of this tier"))
  .option("--tools <globs>", "its allow-list: dotted names or globs, between commas", patternList)
  .option("--role <name>", "a role from the config; may be repeated", (role, before: string[] = []) => [
    ...before,
    role,
  ])
  .option("--owner <email>", "the person whom it acts for; given no role or tier, it has their roles")
  .option("--expires <time>", "how long it lasts, such as 30d", duration)
  .addOption(
    new Option("--operator", "an operator's token, for the dashboard and the admin API").conflicts(["tier", "tools"]),
  )
  .addOption(jsonOption())
  .action((name: string, options: Options, command: Command) => {
    const { tier, tools, role: roles, owner, expires, operator } = options;
    if (!tier && !roles && owner === undefined && !operator)
      command.error("error: give --tier, --role or --owner for a caller's token, or --operator");
    if (tools?.length === 0) command.error("error: --tools names no tool");
    return withProject(command, async (project) => {
      const warnings = tools ? (await import("../../../ops/allow-list.ts")).idleEntries(project.config, tools) : [];
      const expiresAt = expires === undefined ? undefined : new Date(Date.now() + expires);
      const created = await new Tokens(project).create(
        { name, expiresAt, operator, tier, tools, roles, owner },
        terminalActor(),
      );
      for (const warning of warnings) remark(`warning: ${warning}`);
      if (!options.json) remark(`Made the token "${name}". It is not stored, so copy it now:`);
      await print(options, created, ({ token }) => token);
    });
  });
