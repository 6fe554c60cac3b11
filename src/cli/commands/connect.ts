import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { Argument, Command, Option } from "commander";
import { addressOf } from "../../config/address.ts";
import type { Settings } from "../../config/settings.ts";
import { clientNeedsToken } from "../../identity/oauth/resource.ts";
import type { Tier } from "../../model/principal.ts";
import { type ClientName, type Connection, clientConfig, clients } from "../../ops/clients.ts";
import { jsonOption, tierOption } from "../arguments.ts";
import { configPath } from "../open.ts";
import { remark, say } from "../output.ts";

interface Options {
  tier?: Tier;
  http?: boolean;
  token?: string;
}

export const connect: Command = new Command("connect")
  .description("print what to paste into a client's config")
  .addArgument(new Argument("<client>").choices(clients))
  .addOption(tierOption("the tier that it gets on stdio").conflicts(["http", "token"]))
  .option("--http", "reach a running `toolkeep serve`, in place of starting the gateway on stdio")
  .addOption(new Option("--token <token>", "the token to send over HTTP").implies({ http: true }))
  .addOption(jsonOption().hideHelp())
  .action(async (client: ClientName, options: Options, command: Command) => {
    if (options.token !== undefined && !/^[!-~]+$/.test(options.token))
      command.error("error: --token is empty, or holds a space or a character that a header cannot have");
    const { loadConfig } = await import("../../config/load.ts");
    const { settings } = await loadConfig(configPath(command));
    const connection = options.http
      ? overHttp(settings, options.token)
      : overStdio(configPath(command), client, options.tier);
    const { file, text } = clientConfig(client, settings.name, connection);
    remark(`Add this to ${file}:`);
    await say(text);
  });

/** Every path is absolute: a desktop client starts its servers from another folder, with another PATH. */
function overStdio(config: string, client: ClientName, tier: Tier | undefined): Connection {
  const self = [...process.execArgv, realpathSync(process.argv[1] ?? "")];
  const args = [
    ...self,
    "mcp",
    "serve",
    "--config",
    resolve(config),
    "--as",
    client,
    ...(tier ? ["--tier", tier] : []),
  ];
  return { command: process.execPath, args };
}

function overHttp(settings: Settings, token: string | undefined): Connection {
  return { url: `${addressOf(settings)}/mcp`, token: token ?? (clientNeedsToken(settings) ? "<token>" : undefined) };
}
