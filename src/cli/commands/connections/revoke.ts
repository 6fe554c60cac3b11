import { Command } from "commander";
import { terminalActor } from "../../actor.ts";
import { jsonOption } from "../../arguments.ts";
import { print } from "../../output.ts";

export const connectionsRevoke: Command = new Command("revoke")
  .description("erase a person's account at a source, and revoke it upstream where that is possible")
  .argument("<source>", "the source's name")
  .requiredOption("--user <email>", "the person's email or id")
  .addOption(jsonOption())
  .action(async (source: string, options: { user: string; json?: boolean }, command: Command) => {
    const { untilForgotten, withConnections } = await import("./open.ts");
    await withConnections(command, async (connections, people) => {
      const key = options.user.trim().toLowerCase();
      const revoked: { source: string; person: string; email: string | null }[] = [];
      // One email may be a person at each of two providers.
      for (const person of (await people.list()).filter(({ id, email }) => id === key || email === key)) {
        if (await connections.revoke(source, person, terminalActor()))
          revoked.push({ source, person: person.id, email: person.email });
      }
      if (revoked.length === 0) throw new Error(`${options.user} has no account at ${source}.`);
      await untilForgotten();
      await print(options, revoked, () => `Disconnected ${source} for ${options.user}.`);
    });
  });
