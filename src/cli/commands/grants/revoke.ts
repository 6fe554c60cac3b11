import { Command } from "commander";
import { jsonOption } from "../../arguments.ts";
import { print } from "../../output.ts";
import { withGrants } from "./service.ts";

export const grantsRevoke: Command = new Command("revoke")
  .description("end a grant now")
  .argument("<id>")
  .addOption(jsonOption())
  .action((id: string, options: { json?: boolean }, command: Command) =>
    withGrants(command, async (grants) =>
      print(
        options,
        await grants.revoke(id),
        ({ caller, tool }) => `Revoked ${id}, the grant of ${tool} to ${caller}.`,
      ),
    ),
  );
