import { UserPlus, Users } from "lucide-react";
import { type ReactNode, useDeferredValue, useState } from "react";
import { escapeInvisible } from "../../../../src/lib/invisible.ts";
import { path, request } from "../../api/client.ts";
import { useRead, useStatus } from "../../api/queries.ts";
import { useSignInMethods } from "../../api/rights.ts";
import type { PersonRecord } from "../../api/types.ts";
import { Badge, RoleBadges } from "../../ui/badge.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { useFilters } from "../../ui/filters.ts";
import { Select } from "../../ui/form.tsx";
import { whole } from "../../ui/format.ts";
import { Page } from "../../ui/page.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { More, Table } from "../../ui/table.tsx";
import { Preview, Text } from "../../ui/text.tsx";
import { TimeOrNever } from "../../ui/time.tsx";
import { CallsLink } from "../calls/link.tsx";
import { Invite } from "./invite.tsx";

const pageSize = 100;
const statusTones = { active: "good", lapsed: "warn", disabled: "bad" } as const;
/** No role's name has a space. */
const noRole = "no role";

export function PeoplePage(): ReactNode {
  const query = useRead<PersonRecord[]>("people", { everySeconds: 60 });
  const hasProvider = useSignInMethods()?.provider;
  const filters = useFilters();
  const [role, status] = ["role", "status"].map(filters.get);
  const words = useDeferredValue(filters.get("q")).toLowerCase().split(/\s+/).filter(Boolean);
  const [isInviting, setInviting] = useState(false);
  const [switching, setSwitching] = useState<PersonRecord>();

  function fits(person: PersonRecord): boolean {
    if (status && person.status !== status) return false;
    if (role && (role === noRole ? person.roles.length > 0 : !person.roles.includes(role))) return false;
    const text = [labelOf(person), person.name, ...person.groups, ...person.roles].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  }

  return (
    <Page
      title="People"
      lead="Everyone who has signed in, been invited or owns a token. Their roles come from the config."
      actions={
        hasProvider === false && (
          <button type="button" className="primary" onClick={() => setInviting(true)}>
            <UserPlus /> Invite
          </button>
        )
      }
    >
      <Loaded query={query}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="There are no people yet" Icon={Users}>
              {hasProvider
                ? "Each appears here at their first sign-in."
                : "Invite one, with a link that signs them in."}
            </Empty>
          ) : (
            <>
              <search className="filters">
                <SearchBox filters={filters} label="Search people" placeholder="Search emails, names and groups" />
                <Select
                  aria-label="Role"
                  blank="Any role"
                  options={[...[...new Set(all.flatMap(({ roles }) => roles))].sort(), [noRole, "No role"]]}
                  {...filters.bind("role")}
                />
                <Select
                  aria-label="Status"
                  blank="Any status"
                  options={Object.keys(statusTones)}
                  {...filters.bind("status")}
                />
              </search>
              <PeopleTable people={all.filter(fits)} total={all.length} onSwitch={setSwitching} />
            </>
          )
        }
      </Loaded>
      {isInviting && <Invite onClose={() => setInviting(false)} />}
      {switching && <ConfirmSwitch person={switching} onClose={() => setSwitching(undefined)} />}
    </Page>
  );
}

interface TableProps {
  people: PersonRecord[];
  total: number;
  /** Asks to disable the person, or to enable one who is disabled. */
  onSwitch: (person: PersonRecord) => void;
}

function PeopleTable({ people, total, onSwitch }: TableProps): ReactNode {
  const { person: self } = useStatus();
  const filters = useFilters();
  const [limit, setLimit] = useState(pageSize);
  if (people.length === 0) {
    return (
      <Empty title="Nobody matches">
        <button type="button" onClick={filters.clear}>
          Clear the filters
        </button>
      </Empty>
    );
  }
  return (
    <>
      <p className="muted small" role="status">
        {people.length < total && `${whole(people.length)} of `}
        {whole(total)} {total === 1 ? "person" : "people"}
      </p>
      <div className="card flush">
        <Table
          label="People"
          rows={people.toSorted((a, b) => (labelOf(a) < labelOf(b) ? -1 : 1)).slice(0, limit)}
          keyOf={({ id }) => id}
          columns={[
            {
              title: "Person",
              kind: "wide",
              cell: (person) => (
                <>
                  <CallsLink filter={{ person: person.email ?? person.id }} className="title">
                    <Text>{labelOf(person)}</Text>
                  </CallsLink>{" "}
                  {person.id === self?.id && <Badge tone="good">you</Badge>}
                  {person.name && <Preview of={person.name} />}
                </>
              ),
            },
            { title: "Roles", kind: "list", cell: ({ roles }) => <RoleBadges roles={roles} /> },
            {
              title: "Groups",
              needsTitle: true,
              cell: ({ groups }) =>
                groups.length > 0 && (
                  <span title={escapeInvisible(groups.join(", "))}>
                    <Text>{groups.join(", ")}</Text>
                  </span>
                ),
            },
            { title: "Status", cell: ({ status }) => <Badge tone={statusTones[status]}>{status}</Badge> },
            { title: "Last sign-in", needsTitle: true, cell: ({ signed_in_at: at }) => <TimeOrNever at={at} /> },
            {
              title: "Actions",
              kind: "actions",
              cell: (person) => (
                <button
                  type="button"
                  aria-label={`${verbOf(person)} ${labelOf(person)}`}
                  onClick={() => onSwitch(person)}
                >
                  {verbOf(person)}
                </button>
              ),
            },
          ]}
        />
      </div>
      {people.length > limit && <More onClick={() => setLimit(limit + pageSize)} />}
    </>
  );
}

function ConfirmSwitch({ person, onClose }: { person: PersonRecord; onClose: () => void }): ReactNode {
  const { person: self } = useStatus();
  const verb = verbOf(person);
  return (
    <Confirm
      title={`${verb} ${escapeInvisible(labelOf(person))}?`}
      verb={verb}
      isDanger={verb === "Disable"}
      action={() => request("POST", path`people/${person.id}/${verb.toLowerCase()}`)}
      refreshes={["people", "tokens", "status"]}
      onClose={onClose}
    >
      {person.id === self?.id && <strong>This is you, so you will be signed out. </strong>}
      {verb === "Disable"
        ? "Within a second, their sessions and connected clients end, the tokens that they own are revoked, and their requests that have not run are cancelled. Enabling them again brings none of these back."
        : "They can sign in again, with the roles that the config gives them. Their old sessions, clients and tokens stay ended."}
    </Confirm>
  );
}

function verbOf({ status }: PersonRecord): "Enable" | "Disable" {
  return status === "disabled" ? "Enable" : "Disable";
}

/** A provider may give no verified email. */
function labelOf({ email, subject, id }: PersonRecord): string {
  return email ?? subject ?? id;
}
