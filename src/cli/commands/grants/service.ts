import type { Command } from "commander";
import type { GrantService } from "../../../features/approvals/grants/service.ts";
import { terminalActor } from "../../actor.ts";
import { withProject } from "../../open.ts";

export function withGrants(command: Command, work: (grants: GrantService) => Promise<void>): Promise<void> {
  return withProject(command, async (project) =>
    work(new (await import("../../../features/approvals/grants/service.ts")).GrantService(project, terminalActor())),
  );
}
