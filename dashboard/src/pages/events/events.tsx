import { History } from "lucide-react";
import type { ReactNode } from "react";
import type { EventPage, EventRecord } from "../../api/types.ts";
import { Badge } from "../../ui/badge.tsx";
import { useDebouncedFilter, useFilters } from "../../ui/filters.ts";
import { exactTime, summaryOf } from "../../ui/format.ts";
import { Page } from "../../ui/page.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { Empty } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Name, Preview, Text } from "../../ui/text.tsx";
import { Trail } from "../../ui/trail.tsx";
import { Value } from "../../ui/value.tsx";

export function EventsPage(): ReactNode {
  const filters = useFilters();
  const filter = useDebouncedFilter({
    actor: filters.get("actor"),
    action: filters.get("action"),
    target: filters.get("target"),
  });
  return (
    <Page title="Events" lead="Every administrative act, from the CLI, the API or this dashboard, newest first.">
      <search className="filters">
        <SearchBox filters={filters} name="actor" label="Actor" />
        <SearchBox filters={filters} name="action" label="Action" placeholder="Action, such as token or token.create" />
        <SearchBox filters={filters} name="target" label="Target" />
      </search>
      <Trail
        key={JSON.stringify(filter)}
        route="audit-events"
        filter={filter}
        rowsOf={(page: EventPage) => page.events}
      >
        {(events) =>
          events.length > 0 ? (
            <div className="card flush">
              <EventTable events={events} />
            </div>
          ) : filters.areSet ? (
            <Empty title="No event matches">
              An actor or a target is matched by its whole name.
              <button type="button" onClick={filters.clear}>
                Clear the filters
              </button>
            </Empty>
          ) : (
            <Empty title="There are no events yet" Icon={History}>
              Each change to tokens, people, servers and overrides is recorded here, with who made it.
            </Empty>
          )
        }
      </Trail>
    </Page>
  );
}

function EventTable({ events }: { events: readonly EventRecord[] }): ReactNode {
  return (
    <Table
      label="Events"
      rows={events}
      keyOf={({ id }) => id}
      columns={[
        {
          title: "Action",
          kind: "wide",
          cell: ({ action, target, details }) => (
            <>
              <span className="title">
                <Name>{action}</Name>
              </span>{" "}
              <Text>{target}</Text>
              {Object.keys(details ?? {}).length > 0 && (
                <details className="row-details">
                  <summary>
                    <Preview of={summaryOf(details ?? {})} />
                  </summary>
                  <Value label="Details" of={details} />
                </details>
              )}
            </>
          ),
        },
        { title: "Actor", cell: ({ actor }) => <Text>{actor}</Text> },
        { title: "Via", cell: ({ via }) => <Badge>{via}</Badge> },
        { title: "When", kind: "end", cell: ({ at }) => <time dateTime={at}>{exactTime(at)}</time> },
      ]}
    />
  );
}
