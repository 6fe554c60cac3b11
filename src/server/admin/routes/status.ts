import { type Context, Hono } from "hono";
import { addressOf } from "../../../config/address.ts";
import type { Settings } from "../../../config/settings.ts";
import { ApprovalListing } from "../../../features/approvals/listing.ts";
import { CallLog } from "../../../features/audit/calls.ts";
import { limitedTo, signedIn } from "../../../features/needs.ts";
import type { AdminEnv } from "../../../features/routes.ts";
import { isUnrestricted } from "../../../identity/directory.ts";
import type { Person } from "../../../identity/people.ts";
import { commandPrefix } from "../../../lib/command-line.ts";
import type { Tier } from "../../../model/principal.ts";
import { type Ability, accessOf, grantedTier } from "../../../model/roles.ts";
import { pendingChanges } from "../../../ops/mcp-servers.ts";
import { version } from "../../../package.ts";
import { mayRunPrograms } from "../access/programs.ts";
import type { AdminParts } from "../parts.ts";

export interface Status {
  name: string;
  version: string;
  operator: string;
  can: readonly Ability[];
  roles: readonly string[];
  /** The highest tier that those roles grant. Null if they grant no tool. */
  tier: Tier | null;
  /** The signed-in person, or the owner of the operator's token. */
  person: Pick<Person, "id" | "email" | "name"> | null;
  mcp_url: string;
  /** What a command for this gateway begins with. It names the config file only to those who can manage or audit. */
  cli: string;
  /** The operator's own, unless they can approve. */
  pending_approvals: number;
  /** How many tools of MCP servers are held back, as new or changed since they were pinned. 0 unless they can manage. */
  held_tools: number;
  /** False until the first call that the operator may read is in the audit trail. */
  has_calls: boolean;
  /** Whether any source uses people's own accounts. */
  has_own_accounts: boolean;
  auto_approve: boolean;
  can_edit_config: boolean;
  can_add_stdio: boolean;
  /** Whether a trial call may name its tier. Otherwise it runs with the operator's own rights. */
  can_choose_tier: boolean;
}

export function statusRoutes(parts: AdminParts): Hono<AdminEnv> {
  const approvals = new ApprovalListing(parts);
  return new Hono<AdminEnv>().get("/", signedIn, async (c) => {
    const settings = parts.settings();
    const { operator } = c.var;
    const { name, can, roles, person } = operator;
    const canManage = can.includes("manage");
    const servers = canManage ? settings.mcpServers : [];
    const changes = await Promise.all(servers.map((server) => pendingChanges(parts, server.name)));
    return c.json<Status>({
      name: settings.name,
      version,
      operator: name,
      can,
      roles,
      tier: grantedTier(accessOf(roles, settings.roles)) ?? null,
      person: person ? { id: person.id, email: person.email, name: person.name } : null,
      mcp_url: mcpUrlOf(c, settings),
      cli: commandPrefix(canManage || can.includes("audit") ? parts.config.file : undefined),
      pending_approvals: await approvals.pendingCount(limitedTo(operator, "approve")),
      held_tools: changes.flat().length,
      has_calls: await new CallLog(parts.store, limitedTo(operator, "audit")).hasAny(),
      has_own_accounts: [...settings.apis, ...settings.graphql, ...settings.mcpServers].some(({ perUser }) => perUser),
      auto_approve: can.length > 0 && settings.mcpProvider.autoApprove,
      can_edit_config: canManage && parts.config.file !== undefined,
      can_add_stdio: canManage && mayRunPrograms(c, parts),
      can_choose_tier: isUnrestricted(operator),
    });
  });
}

/** Without `public_url`, clients can reach the gateway where this request did. */
export function publicAddressOf(c: Context, settings: Settings): string {
  return settings.server.publicUrl ? addressOf(settings) : new URL(c.req.url).origin;
}

export function mcpUrlOf(c: Context, settings: Settings): string {
  return `${publicAddressOf(c, settings)}/mcp`;
}
