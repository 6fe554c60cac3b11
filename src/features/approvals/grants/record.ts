import { personOf } from "../../../model/principal.ts";
import type { Grant } from "./grant.ts";

/** A grant as an operator sees it. Times are ISO 8601. */
export interface GrantRecord {
  id: string;
  tool: string;
  caller: string;
  /** The person whom the caller acts for: their email, or their name if they have none. */
  person: string | null;
  /** The gates that it passes. */
  rules: string[];
  granted_by: string[];
  /** The CEL condition that a call must meet. */
  when: string | null;
  /** Both are null when only time limits it. */
  uses: number | null;
  uses_left: number | null;
  created_at: string;
  expires_at: string;
  /** The request whose approvers gave it. */
  approval_id: string;
}

export function grantRecord({ id, row, scope }: Grant): GrantRecord {
  const { caller, gates, granters, conditions } = scope;
  return {
    id,
    tool: row.tool,
    caller: caller.name ?? caller.id,
    person: personOf(caller) ?? null,
    rules: gates.map(({ rule }) => rule),
    granted_by: granters.map(({ name }) => name),
    when: conditions.length > 1 ? conditions.map((text) => `(${text})`).join(" && ") : (conditions[0] ?? null),
    uses: row.uses,
    uses_left: row.uses_left,
    created_at: new Date(row.created_at).toISOString(),
    expires_at: new Date(row.expires_at).toISOString(),
    approval_id: row.approval_id,
  };
}
