import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { Accounts, isPlacedByDocument } from "../../../credentials/accounts/accounts.ts";
import { trustMs } from "../../../credentials/accounts/cache.ts";
import { SignInExchanger } from "../../../features/connections/exchanger.ts";
import { Connections } from "../../../features/connections/service.ts";
import { People } from "../../../identity/people.ts";
import { Egress } from "../../../isolation/egress/egress.ts";
import { withProject } from "../../open.ts";

/** Runs a command on people's accounts. It starts no server, and reads only the documents that say where an API is. */
export function withConnections(
  command: Command,
  work: (connections: Connections, people: People) => Promise<void>,
): Promise<void> {
  return withProject(command, async (project) => {
    const { apis, limits } = project.settings();
    const egress = new Egress(() => ({ ...project.settings().egress, maxBytes: limits.fetchBytes }));
    const accounts = new Accounts(project, egress);
    accounts.exchanger = new SignInExchanger(project, () => undefined);
    try {
      for (const api of apis.filter((each) => each.perUser && isPlacedByDocument(each))) {
        const { apiSource } = await import("../../../sources/openapi/source.ts");
        const source = apiSource(api, { ...project, egress, accounts, limits });
        await source.start({ offer: () => undefined, resourceUpdated: () => undefined });
        await source.close();
      }
      await work(new Connections({ ...project, accounts }), new People(project.store));
    } finally {
      await accounts.close();
      await egress.close();
    }
  });
}

/** Resolves once no running gateway begins a call with a credential that has just been replaced or erased. */
export function untilForgotten(): Promise<void> {
  return sleep(trustMs);
}
