import { matchesAny } from "../lib/glob.ts";
import { type Tier, type ToolAccess, tierReaches, tiers } from "./principal.ts";

/** What a role may do in the dashboard and the admin API. */
export const abilities = ["approve", "audit", "manage"] as const;
export type Ability = (typeof abilities)[number];

export interface Role extends Partial<ToolAccess> {
  /** Emails and email globs in lower case, and `group:NAME`. */
  readonly members: readonly string[];
  readonly can: readonly Ability[];
}

export type Roles = Readonly<Record<string, Role>>;

export const groupPrefix = "group:";

/** The names of the roles that a person is a member of. `email` must be verified, and in lower case. */
export function rolesOf(
  { email, groups }: { email: string | null; groups: readonly string[] },
  roles: Roles,
): string[] {
  const isMember = ({ members }: Role): boolean =>
    groups.some((group) => members.includes(groupPrefix + group)) ||
    (email !== null && !email.startsWith(groupPrefix) && matchesAny(members, email));
  return Object.entries(roles).flatMap(([name, role]) => (isMember(role) ? name : []));
}

/** The tools that the named roles grant, at no tier above `maxTier`. A name that is no role grants nothing. */
export function accessOf(names: readonly string[], roles: Roles, maxTier: Tier = "admin"): ToolAccess[] {
  return named(names, roles).flatMap(({ tier, tools }) =>
    tier ? { tier: tierReaches(maxTier, tier) ? tier : maxTier, ...(tools && { tools }) } : [],
  );
}

export function abilitiesOf(names: readonly string[], roles: Roles): Ability[] {
  return abilities.filter((ability) => named(names, roles).some(({ can }) => can.includes(ability)));
}

/** The highest tier at which `access` grants the tool of this name or, given no name, any tool. */
export function grantedTier(access: readonly ToolAccess[], name?: string): Tier | undefined {
  let highest = -1;
  for (const { tier, tools } of access) {
    if (!tools || name === undefined || matchesAny(tools, name)) highest = Math.max(highest, tiers.indexOf(tier));
  }
  return tiers[highest];
}

function named(names: readonly string[], roles: Roles): Role[] {
  return Object.entries(roles).flatMap(([name, role]) => (names.includes(name) ? role : []));
}
