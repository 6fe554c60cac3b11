import { settingsSchema } from "../../src/config/settings.ts";
import { ApprovalService } from "../../src/features/approvals/service.ts";
import { Secrets } from "../../src/lib/secrets.ts";
import { open } from "../support/stores.ts";

/** What the CLI decides through: a process that has the store, and none of the tools. */
export async function serviceOn(store) {
  const settings = settingsSchema.parse({});
  return new ApprovalService({ store: await open(store), secrets: new Secrets(), settings: () => settings }, "cli");
}
