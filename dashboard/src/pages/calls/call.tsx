import type { ReactNode } from "react";
import { Link } from "wouter";
import { path, withQuery } from "../../api/client.ts";
import { useRead } from "../../api/queries.ts";
import { useMayOpen } from "../../api/rights.ts";
import type { CallDetails } from "../../api/types.ts";
import { RoleBadges } from "../../ui/badge.tsx";
import { duration, exactTime } from "../../ui/format.ts";
import { Facts, Page, Panel } from "../../ui/page.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { Value } from "../../ui/value.tsx";
import { CallBadge, CallTable } from "./table.tsx";

export function CallPage({ id }: { id: string }): ReactNode {
  const query = useRead<CallDetails>(path`calls/${id}`, { everySeconds: 10 });
  return (
    <Page title={query.data?.tool ?? "Call"} isName={query.isSuccess} back={{ href: "/calls", title: "Calls" }}>
      <Loaded query={query}>{(call) => <Call call={call} />}</Loaded>
    </Page>
  );
}

function Call({ call }: { call: CallDetails }): ReactNode {
  const {
    id,
    tool: _,
    caller,
    caller_id,
    caller_kind,
    person,
    person_id,
    roles,
    client,
    address,
    entry,
    started_at,
    duration_ms,
    code,
    parent_id,
    run_id,
    nested,
    descriptions,
    ...facts
  } = call;
  const { arguments: args, error, outcome_unknown, approval_id, decided_by, rules, ...others } = facts;
  const mayOpenRequest = useMayOpen("approve", person_id);
  // The call that began a run is given its id only when it ends.
  const runId = run_id ?? nested[0]?.run_id;
  return (
    <>
      <div className="card stack">
        <Facts
          of={{
            Outcome: <CallBadge call={call} />,
            Caller: (
              <>
                <Link href={withQuery("/calls", { caller })} title={caller_id}>
                  <Text>{caller}</Text>
                </Link>{" "}
                ({caller_kind})
              </>
            ),
            Person: person && (
              <Link href={withQuery("/calls", { person })} title={person_id ?? undefined}>
                <Text>{person}</Text>
              </Link>
            ),
            Roles: roles?.length && <RoleBadges roles={roles} />,
            Client: client && <Text>{client}</Text>,
            Address: address && <Name>{address}</Name>,
            Rules: Array.isArray(rules) && rules.length > 0 && (
              <ul>
                {rules.map(String).map((rule) => (
                  <li key={rule}>
                    <Name>{rule}</Name>
                  </li>
                ))}
              </ul>
            ),
            "Came in by": entry,
            Started: exactTime(started_at),
            Took: duration_ms !== null && duration(duration_ms),
            "Made by": parent_id && <Link href={path`/calls/${parent_id}`}>The call above it</Link>,
            "Agent run": runId && <Link href={path`/runs/${runId}`}>Open the run</Link>,
            Approval: mayOpenRequest && typeof approval_id === "string" && (
              <Link href={path`/approvals/${approval_id}`}>Open the request</Link>
            ),
            "Decided by": typeof decided_by === "string" && <Text>{decided_by}</Text>,
            Id: <code>{id}</code>,
          }}
        />
        {typeof error === "string" && (
          <Notice tone={code === "APPROVAL_PENDING" || duration_ms === null ? "warn" : "bad"}>
            <Text>{error}</Text>
          </Notice>
        )}
        {outcome_unknown === true && (
          <Notice tone="warn">This write may have taken effect. Look before it is repeated.</Notice>
        )}
        <Value label="Arguments" of={args} descriptions={descriptions} />
        {Object.keys(others).length > 0 && <Value label="Also recorded" of={others} />}
      </div>
      {nested.length > 0 && (
        <Panel title={nested.length < 1000 ? "Calls under it" : "The latest 1,000 calls under it"} isFlush>
          <CallTable calls={nested} />
        </Panel>
      )}
    </>
  );
}
