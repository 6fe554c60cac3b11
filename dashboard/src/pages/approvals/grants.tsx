import { Ticket } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { path, request } from "../../api/client.ts";
import { useRead } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { GrantRecord } from "../../api/types.ts";
import { Confirm } from "../../ui/dialog.tsx";
import { whole } from "../../ui/format.ts";
import { Page } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Caller, Name, Text } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { approvalTabs } from "./history.tsx";

export function GrantsPage(): ReactNode {
  // Neither a use nor an expiry comes with an event.
  const query = useRead<GrantRecord[]>("grants", { everySeconds: 10 });
  const [revoking, setRevoking] = useState<GrantRecord>();
  return (
    <Page title="Approvals" lead="A grant lets one caller's calls to one tool run without asking." tabs={approvalTabs}>
      <Loaded query={query}>
        {(grants) =>
          grants.length === 0 ? (
            <Empty title="No grant is in force" Icon={Ticket}>
              Choose “Leave a grant” on a request, and further calls like it need no approval for a while.
            </Empty>
          ) : (
            <div className="card flush">
              <GrantTable grants={grants} onRevoke={setRevoking} />
            </div>
          )
        }
      </Loaded>
      {revoking && (
        <Confirm
          title="Revoke this grant?"
          verb="Revoke"
          action={() => request("DELETE", path`grants/${revoking.id}`)}
          refreshes={["grants"]}
          onClose={() => setRevoking(undefined)}
        >
          Calls by <Text>{revoking.caller}</Text> to <Name>{revoking.tool}</Name> will need approval again.
        </Confirm>
      )}
    </Page>
  );
}

function GrantTable({
  grants,
  onRevoke,
}: {
  grants: GrantRecord[];
  onRevoke: (grant: GrantRecord) => void;
}): ReactNode {
  const can = useCan();
  return (
    <Table
      label="Grants"
      rows={grants}
      keyOf={({ id }) => id}
      columns={[
        {
          title: "Tool",
          kind: "wide",
          cell: ({ tool, approval_id, rules, when }) => (
            <>
              {can.approve ? (
                <Link href={path`/approvals/${approval_id}`} className="title">
                  <Name>{tool}</Name>
                </Link>
              ) : (
                <span className="title">
                  <Name>{tool}</Name>
                </span>
              )}
              <p className="muted small">
                Passes <Name>{rules.join(", ")}</Name>
                {when && (
                  <>
                    {" "}
                    when <Name>{when}</Name>
                  </>
                )}
              </p>
            </>
          ),
        },
        { title: "Caller", needsTitle: true, cell: (grant) => <Caller of={grant} /> },
        {
          title: "Granted by",
          kind: "list",
          needsTitle: true,
          cell: (grant) => <Text>{grant.granted_by.join(", ")}</Text>,
        },
        {
          title: "Uses left",
          needsTitle: true,
          cell: ({ uses, uses_left: left }) =>
            uses === null || left === null ? "no limit" : `${whole(left)} of ${whole(uses)}`,
        },
        { title: "Ends", needsTitle: true, cell: ({ expires_at }) => <Time>{expires_at}</Time> },
        {
          title: "Actions",
          kind: "actions",
          cell: (grant) => (
            <button
              type="button"
              aria-label={`Revoke ${grant.tool} for ${grant.caller}`}
              onClick={() => onRevoke(grant)}
            >
              Revoke
            </button>
          ),
        },
      ]}
    />
  );
}
