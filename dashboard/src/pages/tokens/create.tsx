import { type ReactNode, useState } from "react";
import { tierReaches, tiers } from "../../../../src/model/principal.ts";
import { request } from "../../api/client.ts";
import { useChange, useRead, useStatus } from "../../api/queries.ts";
import type { CreatedToken, RoleRecord } from "../../api/types.ts";
import { SecretDialog } from "../../ui/dialog.tsx";
import { Check, Field, type FieldReader, Select } from "../../ui/form.tsx";
import { Problem } from "../../ui/states.tsx";
import { Created } from "./created.tsx";

const powers: Record<string, string> = {
  "": "Calls the tools that its roles grant.",
  read: "Calls tools that only read.",
  read_write: "Calls tools that read or write. Gated ones still need approval.",
  admin: "Calls tools of every tier, but cannot approve or open this dashboard.",
  operator:
    "Opens this dashboard and the admin API, but not MCP. With no role and no owner, it has every ability. You can give only abilities that you have.",
};

const lifetimes = [
  ["1", "In a day"],
  ["7", "In 7 days"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
] as const;

/** With `isOwn`, the token is the signed-in person's, and never has more rights than they do. */
export function CreateToken({ isOwn, onClose }: { isOwn?: boolean; onClose: () => void }): ReactNode {
  const { roles: ownRoles, tier: ownTier } = useStatus();
  const configured = useRead<RoleRecord[]>(isOwn ? undefined : "roles");
  const offered: { name: string; hint?: string }[] = isOwn
    ? ownRoles.map((name) => ({ name }))
    : (configured.data ?? []).map((role) => ({ name: role.name, hint: summaryOf(role) }));
  const [tier, setTier] = useState(isOwn ? "" : "read");
  function create(field: FieldReader): Promise<CreatedToken> {
    // The commas of `{a,b}` belong to the glob.
    const tools = field("tools").trim() ? (field("tools").match(/(?:\{[^}]*\}|[^,\s])+/g) ?? []) : undefined;
    const roles = offered.map(({ name }) => name).filter((name) => field(`role ${name}`));
    return request("POST", isOwn ? "me/tokens" : "tokens", {
      name: field("name").trim(),
      expires_in_s: Number(field("days")) * 86_400 || undefined,
      roles: roles.length > 0 ? roles : undefined,
      owner: field("owner").trim() || undefined,
      ...(tier === "operator" ? { operator: true } : { tier: tier || undefined, tools }),
    });
  }
  const change = useChange(create, "tokens", "me");
  const isCap = isOwn && tier !== "";
  return (
    <SecretDialog
      title={change.data ? "Your new token" : "Create a token"}
      verb="Create"
      change={change}
      onClose={onClose}
      result={(created) => <Created {...created} />}
    >
      <Field label="Name" hint="What the audit trail calls it.">
        <input name="name" required maxLength={64} autoComplete="off" placeholder="support-bot" />
      </Field>
      <Field label="Tier" hint={isCap ? "Calls the tools that its roles grant, up to this tier." : powers[tier]}>
        <Select
          name="tier"
          blank={offered.length > 0 ? "As its roles grant" : undefined}
          options={isOwn ? tiers.filter((each) => ownTier && tierReaches(ownTier, each)) : [...tiers, "operator"]}
          value={tier}
          onChange={({ target }) => setTier(target.value)}
        />
      </Field>
      <Problem error={configured.error} />
      {offered.length > (isOwn ? 1 : 0) && (
        <fieldset className="checks">
          <legend>Roles</legend>
          {offered.map(({ name, hint }) => (
            <Check key={name} name={`role ${name}`} label={name} hint={hint} />
          ))}
          <small>
            {isOwn
              ? "With none chosen, it has all of yours, as they change."
              : "A tier, if it has one, caps its roles."}
          </small>
        </fieldset>
      )}
      {!isOwn && (
        <Field
          label="Owner"
          hint="Optional. It acts for this person, and ends when they are disabled. Given no tier and no role, it has their roles."
        >
          <input
            name="owner"
            inputMode="email"
            autoComplete="off"
            autoCapitalize="off"
            placeholder="name@example.com"
          />
        </Field>
      )}
      {tier !== "operator" && (
        <Field
          label="Allow-list"
          hint="Dotted names or globs, between commas. Empty means every tool within its rights."
        >
          <input
            name="tools"
            className="name"
            autoComplete="off"
            autoCapitalize="off"
            placeholder="orders.*, kb_search"
          />
        </Field>
      )}
      <Field label="Expires">
        <Select name="days" blank="Never" options={lifetimes} defaultValue="90" />
      </Field>
    </SecretDialog>
  );
}

function summaryOf({ tier, tools, can }: RoleRecord): string {
  const access = tier && `${tier}: ${tools?.join(", ") ?? "every tool"}`;
  return [access, can.length > 0 && `can ${can.join(", ")}`].filter(Boolean).join("; ");
}
