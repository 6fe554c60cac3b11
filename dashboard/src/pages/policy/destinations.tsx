import { Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { escapeInvisible } from "../../../../src/lib/invisible.ts";
import { path, request, withQuery } from "../../api/client.ts";
import { useRead } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { DestinationRecord } from "../../api/types.ts";
import { Confirm } from "../../ui/dialog.tsx";
import { useDebouncedFilter, useFilters } from "../../ui/filters.ts";
import { whole } from "../../ui/format.ts";
import { Page } from "../../ui/page.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Name, Preview, Text } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { policyTabs } from "./policy.tsx";

const reasons: Record<DestinationRecord["reason"], string> = {
  approved: "Approved in a call to",
  vouched: "Vouched for by",
};

export function DestinationsPage(): ReactNode {
  const filters = useFilters();
  const can = useCan();
  const filter = useDebouncedFilter({ q: filters.get("q") });
  const query = useRead<{ destinations: DestinationRecord[]; total: number }>(withQuery("destinations", filter), {
    keepLast: true,
    everySeconds: 10,
  });
  const [forgetting, setForgetting] = useState<DestinationRecord>();
  const forget = (row: DestinationRecord): ReactNode =>
    can.manage && (
      <button type="button" aria-label={`Forget ${row.value}`} onClick={() => setForgetting(row)}>
        Forget
      </button>
    );
  return (
    <Page
      title="Policy"
      lead="The recipients, accounts and hosts that each caller has come to know, and may use without approval."
      tabs={policyTabs}
    >
      <div className="filters">
        <SearchBox filters={filters} label="Search destinations" placeholder="Destination, caller or tool" />
      </div>
      <Loaded query={query}>
        {({ destinations, total }) =>
          total === 0 ? (
            <Empty title={filter.q ? "No destination matches" : "No destination has been learned"} Icon={Send}>
              One is learned when a human approves it, or a trusted field of a result holds it.
            </Empty>
          ) : (
            <>
              <div className="card flush aligned">
                <Table
                  label="Known destinations"
                  rows={destinations}
                  keyOf={({ id }) => id}
                  columns={[
                    {
                      title: "Destination",
                      kind: "wide",
                      cell: ({ value, reason, tool }) => (
                        <>
                          <span className="title">
                            <Name>{value}</Name>
                          </span>
                          <Preview of={`${reasons[reason]} ${tool}`} />
                        </>
                      ),
                    },
                    { title: "Caller", needsTitle: true, cell: ({ caller }) => <Text>{caller}</Text> },
                    { title: "Learned", needsTitle: true, cell: ({ at }) => <Time>{at}</Time> },
                    { title: "Expires", needsTitle: true, cell: ({ expires_at: at }) => <Time>{at}</Time> },
                    { title: "Actions", kind: "actions", cell: forget },
                  ]}
                />
              </div>
              {total > destinations.length && (
                <p className="muted small">
                  These are {whole(destinations.length)} of {whole(total)}. Search to find the others.
                </p>
              )}
            </>
          )
        }
      </Loaded>
      {forgetting && (
        <Confirm
          title={`Forget ${escapeInvisible(forgetting.value)}?`}
          verb="Forget"
          action={() => request("DELETE", path`destinations/${forgetting.id}`)}
          refreshes={["destinations"]}
          onClose={() => setForgetting(undefined)}
        >
          This caller's next call to it needs approval again, unless a trusted field vouches for it first.
        </Confirm>
      )}
    </Page>
  );
}
