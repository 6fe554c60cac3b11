import { Command } from "commander";
import type { GrantRecord } from "../../../features/approvals/grants/record.ts";
import { jsonOption } from "../../arguments.ts";
import { print, table } from "../../output.ts";
import { withGrants } from "./service.ts";

export const grantsList: Command = new Command("list")
  .description("list the grants in force")
  .addOption(jsonOption())
  .action((options: { json?: boolean }, command: Command) =>
    withGrants(command, async (grants) => print(options, await grants.list(), render)),
  );

function render(grants: readonly GrantRecord[]): string {
  return table(
    grants.map((grant) => ({ ...grant, rules: grant.rules.join(", "), granted_by: grant.granted_by.join(", ") })),
    ["id", "caller", "tool", "rules", "uses_left", "expires_at", "granted_by", "when"],
    "There are no grants.",
  );
}
