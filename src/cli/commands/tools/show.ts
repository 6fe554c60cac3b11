import { Command } from "commander";
import { viewOf } from "../../../policy/view.ts";
import { toolDetails } from "../../../registry/records.ts";
import { jsonOption } from "../../arguments.ts";
import { withCore } from "../../open.ts";
import { fields, print } from "../../output.ts";

export const toolsShow: Command = new Command("show")
  .description("show one tool's policy and schema")
  .argument("<name>", "the tool, in either spelling")
  .addOption(jsonOption())
  .action((name: string, options: { json?: boolean }, command: Command) =>
    withCore(command, async ({ registry, sources }) => {
      if (!registry.catalogue.find(name)) await sources.started();
      const catalogue = await registry.everyonesCatalogue();
      const tool = catalogue.find(name);
      if (!tool) throw new Error(viewOf(catalogue, { tier: "admin" }).unknown(name));
      await print(options, toolDetails(tool), fields);
    }),
  );
