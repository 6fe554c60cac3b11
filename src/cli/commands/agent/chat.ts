import { Command } from "commander";
import { commandLine } from "../../../lib/command-line.ts";
import { withDialogue, withDialogueOptions } from "./open.ts";

export const agentChat: Command = withDialogueOptions(new Command("chat"))
  .description("talk with the agent, one prompt a line; Ctrl-D ends it")
  .action((_options: unknown, command: Command) =>
    withDialogue(command, async (dialogue, terminal) => {
      let isWell = true;
      for await (const prompt of terminal.prompts()) {
        // A person can try again after a failure. Piped lines would go on as if it had not happened.
        if (prompt.trim()) isWell = dialogue.report(await dialogue.say(prompt)) || terminal.hasPerson;
        if (!isWell) break;
      }
      if (dialogue.conversationId)
        terminal.remark(`To go on: ${commandLine(`agent chat --conversation ${dialogue.conversationId}`)}`);
      return isWell;
    }),
  );
