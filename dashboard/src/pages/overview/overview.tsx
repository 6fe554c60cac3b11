import type { ReactNode } from "react";
import { Link } from "wouter";
import { withQuery } from "../../api/client.ts";
import { useRead, useStatus } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { Overview } from "../../api/types.ts";
import { HealthBadge } from "../../ui/badge.tsx";
import { useFilters } from "../../ui/filters.ts";
import { counted, duration, whole } from "../../ui/format.ts";
import { Page, Panel } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { CallsLink } from "../calls/link.tsx";
import { useIsNewGateway, Welcome } from "../tokens/welcome.tsx";
import { Charts } from "./charts.tsx";

const ranges = { "1h": "Hour", "24h": "24 hours", "7d": "7 days", "30d": "30 days" };

const kinds: Record<Overview["sources"][number]["kind"], string> = {
  system: "System",
  code: "Code",
  builtin: "Built-ins",
  api: "REST API",
  graphql: "GraphQL API",
  upstream: "MCP server",
  routes: "App routes",
};

export function OverviewPage(): ReactNode {
  const filters = useFilters();
  const range = filters.get("range") || "24h";
  const query = useRead<Overview>(withQuery("overview", { range }), { everySeconds: 10, keepLast: true });
  const can = useCan();
  const isNewGateway = useIsNewGateway();
  return (
    <Page
      title="Overview"
      lead="What has passed through the gateway, and how its sources are."
      actions={
        <fieldset className="segments" aria-label="Range">
          {Object.entries(ranges).map(([name, title]) => (
            <button key={name} type="button" aria-pressed={name === range} onClick={() => filters.set("range", name)}>
              {title}
            </button>
          ))}
        </fieldset>
      }
    >
      <Loaded query={query}>
        {(overview) => (
          <>
            {!isNewGateway ? (
              <>
                <Headlines total={overview.total} since={overview.since} />
                <Charts overview={overview} />
              </>
            ) : (
              <Welcome />
            )}
            <div className="columns">
              <BusiestTools tools={overview.busiest_tools} since={overview.since} />
              {can.manage && <Sources sources={overview.sources} />}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Headlines({ total, since }: { total: Overview["total"]; since: string }): ReactNode {
  const { pending_approvals: pending } = useStatus();
  const can = useCan();
  const share = (total.failures / (total.calls || 1)).toLocaleString("en", {
    style: "percent",
    maximumSignificantDigits: 2,
  });
  const headline = (title: string, figure: string, note: ReactNode): ReactNode => (
    <div className="card">
      <dt>{title}</dt>
      <dd className="figure">{figure}</dd>
      <dd>{note}</dd>
    </div>
  );
  return (
    <dl className="headlines">
      {headline(
        "Calls",
        whole(total.calls),
        can.audit && <Link href={withQuery("/calls", { counted_since: since })}>See the calls</Link>,
      )}
      {headline(
        "Failed",
        share,
        <CallsLink filter={{ counted_since: since, code: "failed" }}>{counted(total.failures, "failure")}</CallsLink>,
      )}
      {headline(
        "Median latency",
        duration(total.p50_ms),
        total.p95_ms === null ? "No calls" : `95% within about ${duration(total.p95_ms)}`,
      )}
      {can.approve && headline("Waiting now", whole(pending), <Link href="/approvals">Open the queue</Link>)}
    </dl>
  );
}

function BusiestTools({ tools, since }: { tools: Overview["busiest_tools"]; since: string }): ReactNode {
  return (
    <Panel title="Busiest tools" isFlush>
      {tools.length === 0 ? (
        <Empty title="No calls in this range" />
      ) : (
        <Table
          label="Busiest tools"
          rows={tools}
          keyOf={({ name }) => name}
          columns={[
            {
              title: "Tool",
              kind: "wide",
              cell: ({ name, calls }) => (
                <>
                  <CallsLink filter={{ tool: name, counted_since: since }} className="title">
                    <Name>{name}</Name>
                  </CallsLink>
                  <span className="share" style={{ width: `${(100 * calls) / (tools[0]?.calls ?? 1)}%` }} />
                </>
              ),
            },
            { title: "Calls", kind: "end", needsTitle: true, cell: ({ calls }) => whole(calls) },
            { title: "Failed", kind: "end", needsTitle: true, cell: ({ failures }) => whole(failures) },
            { title: "Mean", kind: "end", needsTitle: true, cell: ({ mean_ms }) => duration(mean_ms) },
          ]}
        />
      )}
    </Panel>
  );
}

function Sources({ sources }: { sources: Overview["sources"] }): ReactNode {
  return (
    <Panel title="Sources" isFlush>
      {sources.length === 0 ? (
        <Empty title="No source gives tools yet">
          <Link href="/servers">Add an MCP server</Link>
        </Empty>
      ) : (
        <Table
          label="Sources"
          rows={sources.toSorted((a, b) => Number(b.state === "failing") - Number(a.state === "failing"))}
          keyOf={({ kind, name }) => `${kind} ${name}`}
          columns={[
            {
              title: "Source",
              kind: "wide",
              cell: ({ name, kind, message }) => (
                <>
                  <Link
                    href={kind === "upstream" ? "/servers" : withQuery("/tools", { source: name })}
                    className="title"
                  >
                    <Name>{name}</Name>
                  </Link>
                  <p className="muted small description">
                    <Text>{[kinds[kind] ?? kind, message].filter(Boolean).join(": ")}</Text>
                  </p>
                </>
              ),
            },
            { title: "Health", cell: ({ state, unverified }) => <HealthBadge state={state} unverified={unverified} /> },
            {
              title: "Tools",
              kind: "end",
              needsTitle: true,
              cell: ({ tools, personal }) => (personal ? "per person" : whole(tools)),
            },
          ]}
        />
      )}
    </Panel>
  );
}
