import type { Settings } from "../config/settings.ts";
import { type Principal, tierReaches } from "../model/principal.ts";
import { grantedTier } from "../model/roles.ts";
import { compileOverrides, overrideFor } from "../registry/overrides.ts";
import { decide } from "./decide.ts";
import type { View } from "./view.ts";

/**
 * Tests a skill's name against `tool_overrides` and the rules, which govern `skill_read` and the agent as they do its prompt.
 * Where roles decide, one role must grant both the skill's tier and either its name or `skill_read`.
 */
export function skillsWithin(
  { reach, catalogue }: View,
  caller: Principal,
  { toolOverrides }: Settings,
): (name: string) => boolean {
  const { tier, access } = reach;
  const call = { caller, args: {}, now: new Date() };
  const denied = [...catalogue.prompts, ...catalogue.resources]
    .filter(({ reader }) => reader.traits.skill && decide({ tier: "admin" }, reader, call).effect === "deny")
    .map(({ definition }) => definition.name);
  const overrides = compileOverrides(toolOverrides);
  return (name) => {
    if (denied.includes(name)) return false;
    const { enabled = true, tier: needed = "read" } = overrideFor(name, overrides);
    const granted = access ? [grantedTier(access, name), grantedTier(access, "skill_read")] : [tier];
    return enabled && tierReaches(tier, needed) && granted.some((each) => each && tierReaches(each, needed));
  };
}
