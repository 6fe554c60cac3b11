import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { path, withQuery } from "../../api/client.ts";
import { useRead } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { ApprovalRecord } from "../../api/types.ts";
import { Badge, type Tone } from "../../ui/badge.tsx";
import { cursorParameter, useDebouncedFilter, useFilters } from "../../ui/filters.ts";
import { Select } from "../../ui/form.tsx";
import { NameFilter } from "../../ui/name-filter.tsx";
import { Page } from "../../ui/page.tsx";
import { Pager } from "../../ui/pager.tsx";
import { usePlace } from "../../ui/place.ts";
import { SearchBox } from "../../ui/search.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Caller, Name, Preview, Text } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { TimeRange, useTimeRange } from "../../ui/time-range.tsx";

export const approvalTabs = { "/approvals": "Queue", "/approvals/history": "History", "/approvals/grants": "Grants" };

const pageSize = 50;

const outcomes = [
  ["done", "Done"],
  ["rejected", "Rejected"],
  ["expired", "Expired"],
  ["cancelled", "Withdrawn"],
  ["interrupted", "Interrupted"],
] as const;

export function HistoryPage(): ReactNode {
  const can = useCan();
  const filters = useFilters();
  const filter = useDebouncedFilter({
    q: filters.get("q"),
    tool: filters.get("tool"),
    caller: filters.get("caller"),
    rule: filters.get("rule"),
    status: filters.get("status"),
    ...useTimeRange(filters),
  });
  const page = { which: "ended", after: filters.get(cursorParameter), limit: pageSize + 1 };
  const ended = useRead<ApprovalRecord[]>(withQuery("approvals", { ...filter, ...page }));
  usePlace(ended.isSuccess);
  return (
    <Page
      title="Approvals"
      lead={`${can.approve ? "Requests" : "Your requests"} that have ended, the latest decision first.`}
      tabs={approvalTabs}
    >
      <search className="filters">
        <SearchBox filters={filters} label="Search requests" placeholder="Search ids, arguments and reasons" />
        <NameFilter filters={filters} name="tool" label="Tool" route="tools" />
        <NameFilter filters={filters} name="caller" label="Caller" route={can.manage ? "tokens" : undefined} />
        <NameFilter filters={filters} name="rule" label="Rule" />
        <Select aria-label="Outcome" blank="Any outcome" options={outcomes} {...filters.bind("status")} />
        <TimeRange filters={filters} />
      </search>
      <Loaded query={ended}>
        {(requests) => (
          <>
            {requests.length > 0 ? (
              <div className="card flush">
                <RequestTable requests={requests.slice(0, pageSize)} />
              </div>
            ) : filters.areSet ? (
              <Empty title="No request matches">
                A tool, a caller or a rule is matched by its whole name. A redacted value is never found.
                <button type="button" onClick={filters.clear}>
                  Clear the filters
                </button>
              </Empty>
            ) : (
              <Empty title="No request has ended yet" Icon={Inbox}>
                Each one is kept here with who decided it and how its call went.
              </Empty>
            )}
            <Pager next={requests.length > pageSize ? requests[pageSize - 1]?.id : undefined} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function RequestTable({ requests }: { requests: readonly ApprovalRecord[] }): ReactNode {
  return (
    <Table
      label="Requests"
      rows={requests}
      keyOf={({ id }) => id}
      columns={[
        {
          title: "Tool",
          kind: "wide",
          cell: (request) => (
            <>
              <Link href={path`/approvals/${request.id}`} className="title">
                <Name>{request.tool}</Name>
              </Link>
              <Preview
                of={
                  request.warning ?? request.reason ?? request.answer ?? request.edited_arguments ?? request.arguments
                }
              />
            </>
          ),
        },
        { title: "Outcome", cell: (request) => <StatusBadge request={request} /> },
        { title: "Asked by", needsTitle: true, cell: (request) => <Caller of={request} /> },
        { title: "Decided by", needsTitle: true, cell: ({ decided_by: by }) => by && <Text>{by}</Text> },
        { title: "When", kind: "end", cell: (request) => <Time>{request.decided_at ?? request.updated_at}</Time> },
      ]}
    />
  );
}

const tones: Record<ApprovalRecord["status"], Tone> = {
  pending: "warn",
  approved: "info",
  running: "info",
  done: "good",
  rejected: "bad",
  interrupted: "bad",
  expired: "plain",
  cancelled: "plain",
};

export function StatusBadge({
  request: { status, code, kind, edited_arguments },
}: {
  request: ApprovalRecord;
}): ReactNode {
  if (status !== "done") return <Badge tone={tones[status]}>{status}</Badge>;
  if (code) return <Badge tone="bad">approved, then {code}</Badge>;
  return <Badge tone="good">{kind === "question" ? "answered" : edited_arguments ? "ran as edited" : "ran"}</Badge>;
}
