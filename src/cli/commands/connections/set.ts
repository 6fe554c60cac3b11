import { json } from "node:stream/consumers";
import { Command } from "commander";
import { terminalActor } from "../../actor.ts";
import { jsonOption } from "../../arguments.ts";
import { print, remark } from "../../output.ts";

export const connectionsSet: Command = new Command("set")
  .description("store a person's fields for a source, read as a JSON object from stdin")
  .argument("<source>", "a source with per_user.fields")
  .requiredOption("--user <email>", "the person, who need not have signed in yet")
  .addOption(jsonOption())
  .action(async (source: string, options: { user: string; json?: boolean }, command: Command) => {
    const { untilForgotten, withConnections } = await import("./open.ts");
    await withConnections(command, async (connections, people) => {
      if (process.stdin.isTTY) remark("Type the fields as a JSON object, then press Ctrl-D.");
      const given = await json(process.stdin).catch(() => {
        // The parser's message quotes the text.
        throw new Error('stdin must hold the fields as JSON, such as {"token": "…"}.');
      });
      const store = connections.prepare(source, given);
      const person = await people.withEmail(options.user);
      const [before] = await connections.ofPerson(person.id, [source]);
      await store(person, terminalActor());
      if (before?.state !== "missing") await untilForgotten();
      const [connection] = await connections.ofPerson(person.id, [source]);
      const stored = { ...connection, person: person.id, email: person.email };
      await print(options, stored, () => `Connected ${source} for ${person.email}.`);
    });
  });
