import { z } from "zod";
import { roleIssues } from "./role-references.ts";
import { accessSections } from "./sections/access.ts";
import { agentSections } from "./sections/agent.ts";
import { apiSections } from "./sections/apis.ts";
import { approvalSections } from "./sections/approvals.ts";
import { builtinSections } from "./sections/builtins.ts";
import { catalogueSections } from "./sections/catalogue.ts";
import { codeSections } from "./sections/code.ts";
import { dashboardSections } from "./sections/dashboard.ts";
import { dataSections } from "./sections/data.ts";
import { egressSections } from "./sections/egress.ts";
import { graphqlSections } from "./sections/graphql.ts";
import { limitSections } from "./sections/limits.ts";
import { mcpServerSections } from "./sections/mcp-servers.ts";
import { overrideSections } from "./sections/overrides.ts";
import { policySections } from "./sections/policy.ts";
import { roleSections } from "./sections/roles.ts";
import { serverSections } from "./sections/server.ts";
import { storageSections } from "./sections/storage.ts";
import { telemetrySections } from "./sections/telemetry.ts";
import { webSections } from "./sections/web.ts";
import { workspaceSections } from "./sections/workspace.ts";

/** Every setting, named as `createGateway` takes it. The file's keys are the same in snake_case: see `fileKey`. */
export const settingsSchema = z
  .strictObject({
    name: z.string().min(1).default("toolkeep").describe("The server's name, as clients show it."),
    ...codeSections,
    ...apiSections,
    ...graphqlSections,
    ...mcpServerSections,
    ...overrideSections,
    ...serverSections,
    ...accessSections,
    ...roleSections,
    ...policySections,
    ...approvalSections,
    ...dashboardSections,
    ...egressSections,
    ...storageSections,
    ...limitSections,
    ...telemetrySections,
    ...builtinSections,
    ...webSections,
    ...workspaceSections,
    ...dataSections,
    ...catalogueSections,
    ...agentSections,
  })
  .check(({ value, issues }) => {
    const names = new Set<string>();
    for (const section of ["apis", "graphql", "mcpServers"] as const) {
      for (const [index, { name, perUser }] of value[section].entries()) {
        const message = `"${name}" is the name of another source already`;
        if (names.has(name)) issues.push({ code: "custom", input: name, path: [section, index, "name"], message });
        names.add(name);
        if (!perUser?.tokenExchange || value.auth.signIn) continue;
        const path = [section, index, "perUser", "tokenExchange"];
        issues.push({
          code: "custom",
          input: name,
          path,
          message: "needs auth.sign_in, whose provider issues the tokens",
        });
      }
    }
    for (const { path, message } of roleIssues(value))
      issues.push({ code: "custom", input: value, path: [...path], message });
  });

export type Settings = z.output<typeof settingsSchema>;
export type SettingsInput = z.input<typeof settingsSchema>;

/** `timeoutSeconds` is `timeout_s` in the file, and `baseUrl` is `base_url`. */
export function fileKey(option: string): string {
  return option.replace(/Seconds$/, "S").replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
