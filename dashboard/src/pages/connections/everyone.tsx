import { Link2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { escapeInvisible } from "../../../../src/lib/invisible.ts";
import { path, request } from "../../api/client.ts";
import { useRead } from "../../api/queries.ts";
import type { StoredConnection } from "../../api/types.ts";
import { Confirm } from "../../ui/dialog.tsx";
import { useFilters } from "../../ui/filters.ts";
import { Panel } from "../../ui/page.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { More, Table } from "../../ui/table.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { TimeOrNever } from "../../ui/time.tsx";
import { StateBadge } from "./card.tsx";

const pageSize = 100;

const whose = ({ email, person }: StoredConnection): string => email ?? person;

/** Who has connected what, for those who manage the gateway. */
export function EveryonesConnections(): ReactNode {
  const query = useRead<StoredConnection[]>("connections");
  const filters = useFilters();
  const [count, setCount] = useState(pageSize);
  const [revoking, setRevoking] = useState<StoredConnection>();
  const wanted = filters.get("q").trim().toLowerCase();
  const rows = query.data?.filter((row) => `${whose(row)} ${row.source}`.toLowerCase().includes(wanted)) ?? [];
  const revoke = (row: StoredConnection): ReactNode => (
    <button type="button" aria-label={`Revoke ${row.source} of ${whose(row)}`} onClick={() => setRevoking(row)}>
      Revoke
    </button>
  );
  return (
    <Panel title="Everyone's accounts" isFlush aside={<SearchBox filters={filters} label="Search accounts" />}>
      <Loaded query={query}>
        {() =>
          rows.length === 0 ? (
            <Empty title={wanted ? "No account matches" : "Nobody has connected an account"} Icon={Link2} />
          ) : (
            <div className="aligned">
              <Table
                label="Everyone's accounts"
                rows={rows.slice(0, count)}
                keyOf={({ source, person }) => `${source} ${person}`}
                columns={[
                  { title: "Person", kind: "wide", cell: (row) => <Text>{whose(row)}</Text> },
                  { title: "Source", cell: ({ source }) => <Name>{source}</Name> },
                  { title: "State", cell: ({ state }) => <StateBadge state={state} /> },
                  { title: "Last used", needsTitle: true, cell: ({ last_used_at: at }) => <TimeOrNever at={at} /> },
                  { title: "Actions", kind: "actions", cell: revoke },
                ]}
              />
              {rows.length > count && <More onClick={() => setCount(count + pageSize)} />}
            </div>
          )
        }
      </Loaded>
      {revoking && (
        <Confirm
          title={`Revoke ${revoking.source} of ${escapeInvisible(whose(revoking))}?`}
          verb="Revoke"
          action={() => request("DELETE", path`connections/${revoking.source}/${revoking.person}`)}
          refreshes={["connections", "me"]}
          onClose={() => setRevoking(undefined)}
        >
          The gateway deletes the credential. Its owner can connect again, unless you also disable them.
        </Confirm>
      )}
    </Panel>
  );
}
