import { Command } from "commander";
import { isManaged, type ToolRecord, toolRecord } from "../../../registry/records.ts";
import { jsonOption } from "../../arguments.ts";
import { withCore } from "../../open.ts";
import { print, table } from "../../output.ts";

export const toolsList: Command = new Command("list")
  .description("list the tools of every tier, and roughly what each source costs a model in tokens")
  .addOption(jsonOption())
  .action((options: { json?: boolean }, command: Command) =>
    withCore(command, async ({ registry, sources }) => {
      await sources.started();
      const { listedTokens } = await import("../../../features/catalogue/tokens.ts");
      const rows = (await registry.everyonesCatalogue()).tools
        .filter(isManaged)
        .map((tool) => ({ ...toolRecord(tool), tokens: listedTokens(tool) }));
      await print(options, rows, render);
    }),
  );

function render(rows: readonly (ToolRecord & { tokens: number })[]): string {
  const sources = new Map<string, { source: string; tools: number; tokens: number }>();
  for (const { source, tokens } of rows) {
    const sum = sources.get(source) ?? { source, tools: 0, tokens: 0 };
    sources.set(source, { source, tools: sum.tools + 1, tokens: sum.tokens + tokens });
  }
  const costs = [...sources.values()].map(({ tokens, ...sum }) => ({ ...sum, "tokens, if listed flat": `~${tokens}` }));
  const tools = table(rows, ["name", "tier", "risk", "group", "source"], "There are no tools.");
  return `${tools}\n\n${table(costs, ["source", "tools", "tokens, if listed flat"], "")}`.trimEnd();
}
