import { didYouMean } from "../lib/suggest.ts";
import { roleLiterals } from "../model/condition/check.ts";
import { requester } from "../model/decision.ts";
import type { Roles } from "../model/roles.ts";
import type { ToolOverride } from "./sections/overrides.ts";
import type { RuleSettings } from "./sections/rules.ts";

interface Issue {
  readonly path: (string | number)[];
  readonly message: string;
}

interface Sections {
  readonly roles: Roles;
  readonly policy: { readonly rules: readonly RuleSettings[] };
  readonly toolOverrides: Readonly<Record<string, ToolOverride>>;
}

/** Finds the roles that rules and conditions name and `roles` does not have, and approvers who cannot approve. */
export function roleIssues({ roles, policy, toolOverrides }: Sections): Issue[] {
  const names = Object.keys(roles);
  const unknown = (name: string, others: readonly string[] = []): string =>
    `"${name}", which is not a role${didYouMean(name, [...names, ...others]) || "; add it under roles"}`;

  const inCondition = (when: string | undefined, path: Issue["path"]): Issue[] =>
    (when === undefined ? [] : roleLiterals(when))
      .filter((name) => !names.includes(name))
      .map((name) => ({ path: [...path, "when"], message: `compares caller.roles with ${unknown(name)}` }));

  function approverProblem(name: string): string | undefined {
    if (name === requester) return undefined;
    if (!names.includes(name)) return `names ${unknown(name, [requester])}`;
    if (roles[name]?.can.includes("approve")) return undefined;
    return `names "${name}", which cannot approve; add \`can: [approve]\` to that role`;
  }

  return [
    ...Object.entries(toolOverrides).flatMap(([pattern, { when, mask }]) => [
      ...inCondition(when, ["toolOverrides", pattern]),
      ...(mask?.exceptRoles ?? [])
        .filter((name) => !names.includes(name))
        .map((name) => ({
          path: ["toolOverrides", pattern, "mask", "exceptRoles"],
          message: `names ${unknown(name)}`,
        })),
    ]),
    ...policy.rules.flatMap(({ when, approvers = [] }, index) => [
      ...inCondition(when, ["policy", "rules", index]),
      ...approvers.flatMap((name, place) => {
        const message = approverProblem(name);
        return message ? { path: ["policy", "rules", index, "approvers", place], message } : [];
      }),
    ]),
  ];
}
