import { Command } from "commander";
import { localCaller, type Tier } from "../../../model/principal.ts";
import { inheritedStreams, runInChild } from "../../../server/mcp/stdio-process.ts";
import { asOption, tierOption, wholeNumber } from "../../arguments.ts";
import { reloadConfig, surviveHangUp, untilStopped } from "../../lifetime.ts";
import { configPath } from "../../open.ts";

export const mcpServe: Command = new Command("serve")
  .description("serve MCP on stdio")
  .addOption(tierOption("the client's tier").default("read_write"))
  .addOption(asOption())
  .option("--wait <seconds>", "how long the first list may wait for slow sources to start", wholeNumber(0, 3600), 20)
  .option("--watch", "also reload tool modules, middleware and API documents when their files change")
  .action(async (options: { tier: Tier; as?: string; wait: number; watch?: boolean }, command: Command) => {
    const client = inheritedStreams();
    if (!client) {
      process.exitCode = await runInChild();
      return;
    }
    surviveHangUp();
    const { coreOf, openGateway } = await import("../../../gateway/gateway.ts");
    const { serveStdio } = await import("../../../server/mcp/stdio.ts");
    const { LateStart } = await import("../../../sources/late-start.ts");
    const gateway = await openGateway({ config: configPath(command), watch: options.watch }, false);
    try {
      const core = coreOf(gateway);
      const stopped = untilStopped(core);
      client.onReloadRequest(() => reloadConfig(core));
      const late = new LateStart(core, options.wait);
      const server = await serveStdio(core, localCaller(options.as, options.tier), client, () => late.wait());
      await Promise.race([server.closed, stopped, client.stopRequested]);
      await late.close();
      await Promise.all([server.close(), gateway.close()]);
    } finally {
      await gateway.close();
    }
  });
