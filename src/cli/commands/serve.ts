import { Command } from "commander";
import { addressOf } from "../../config/address.ts";
import { clientNeedsToken } from "../../identity/oauth/resource.ts";
import { commandLine, noteStart } from "../../lib/command-line.ts";
import { messageOf } from "../../lib/errors.ts";
import { clientConfig } from "../../ops/clients.ts";
import type { Project } from "../../project.ts";
import { terminalActor } from "../actor.ts";
import { wholeNumber } from "../arguments.ts";
import { announceStop, surviveHangUp, untilStopped } from "../lifetime.ts";
import { configPath } from "../open.ts";
import { say } from "../output.ts";

export const serve: Command = new Command("serve")
  .description("serve MCP over HTTP, with the dashboard and the admin API")
  .option("--port <number>", "in place of server.port; 0 takes any free one", wholeNumber(0, 65535))
  .option("--host <address>", "in place of server.host")
  .option("--watch", "also reload tool modules, middleware and API documents when their files change")
  .action(async ({ watch, ...server }: { port?: number; host?: string; watch?: boolean }, command: Command) => {
    surviveHangUp();
    const { coreOf, openGateway } = await import("../../gateway/gateway.ts");
    const gateway = await openGateway({ config: configPath(command), server, watch }, false);
    try {
      const core = coreOf(gateway);
      const { settings } = core;
      const stopped = untilStopped(core);
      const { url } = await gateway.listen();
      const {
        name,
        auth,
        server: { publicUrl },
      } = settings();
      const address = publicUrl ? addressOf(settings()) : url;
      const token = clientNeedsToken(settings()) ? "<token>" : undefined;
      const needs = token ? "A caller needs a token." : "A caller signs in by OAuth, or sends a token.";
      if (server.port !== undefined && !publicUrl) noteStart({ port: Number(new URL(url).port) });
      await say(
        [
          `${name} serves MCP at ${url}/mcp`,
          "",
          "Paste this into your client's MCP config:",
          clientConfig("claude-code", name, { url: `${address}/mcp`, token }).text,
          "",
          auth.unauthenticatedTier === "none"
            ? needs
            : `A caller without a token has tier ${auth.unauthenticatedTier}.`,
          `\`${commandLine("tokens create NAME --tier read_write")}\` makes one.`,
          `\`${commandLine("connect CLIENT")}\` prints other clients' config.`,
          ...(await dashboardLines(core, address, commandLine("dashboard"))),
        ].join("\n"),
      );
      await stopped;
      await announceStop(core);
    } finally {
      await gateway.close();
    }
  });

/** A link signs in whoever opens it, so it is printed only on a terminal, and never into a log. */
async function dashboardLines({ settings, store }: Project, address: string, command: string): Promise<string[]> {
  if (!settings().dashboard.enabled) return [];
  const place = `The dashboard is at ${address}/`;
  if (!process.stdout.isTTY) return ["", place, `\`${command}\` prints a link that signs you in.`];
  const { Sessions } = await import("../../identity/sessions.ts");
  return new Sessions(store).link(address, terminalActor().name, terminalActor()).then(
    ({ url }) => ["", `Open the dashboard with this link, which works once. \`${command}\` prints another.`, url],
    (error: unknown) => ["", place, `There is no sign-in link: ${messageOf(error)}`],
  );
}
