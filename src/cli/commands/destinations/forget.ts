import { Command } from "commander";
import { Tokens } from "../../../identity/tokens.ts";
import { terminalActor } from "../../actor.ts";
import { jsonOption } from "../../arguments.ts";
import { withProject } from "../../open.ts";
import { print } from "../../output.ts";

export const destinationsForget: Command = new Command("forget")
  .description("forget a destination, or all that one caller knows, so that a human is asked again")
  .argument("[destination]", "its id, or its value as listed")
  .option("--caller <name>", "only for this caller; with no destination, all that it knows")
  .addOption(jsonOption())
  .action((wanted: string | undefined, { caller, json }: { caller?: string; json?: boolean }, command: Command) => {
    if (!wanted && !caller) command.error("error: give a destination, --caller, or both");
    return withProject(command, async (project) => {
      const { KnownDestinations } = await import("../../../features/destinations/known.ts");
      const known = new KnownDestinations(project.store);
      let forgotten: number;
      if (wanted) forgotten = await known.forgetNamed(wanted, caller, terminalActor());
      else {
        const tokens = (await new Tokens(project).list()).filter(({ name }) => name === caller);
        forgotten = await known.forgetCaller(
          `${caller}`,
          tokens.map(({ id }) => id),
          terminalActor(),
        );
      }
      await print(
        { json },
        { forgotten },
        () => `Forgot ${forgotten} ${forgotten === 1 ? "destination" : "destinations"}.`,
      );
    });
  });
