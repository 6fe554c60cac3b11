import { Wrench } from "lucide-react";
import { type ReactNode, useDeferredValue, useState } from "react";
import { Link } from "wouter";
import { risks } from "../../../../src/model/gate.ts";
import { tiers } from "../../../../src/model/principal.ts";
import { path } from "../../api/client.ts";
import { useRead, useStatus } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { TokenRecord, TokenView, ToolRow } from "../../api/types.ts";
import { Badge, RiskBadge, TierBadge } from "../../ui/badge.tsx";
import { useFilters } from "../../ui/filters.ts";
import { Select } from "../../ui/form.tsx";
import { counted, whole } from "../../ui/format.ts";
import { Page } from "../../ui/page.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { Empty, Loaded, Notice, Warnings } from "../../ui/states.tsx";
import { More, Table } from "../../ui/table.tsx";
import { Name, Preview } from "../../ui/text.tsx";
import { searched } from "./search.ts";

export const toolTabs = { "/tools": "Catalogue", "/overrides": "Overrides" };

const pageSize = 100;

export function ToolsPage(): ReactNode {
  const filters = useFilters();
  const { held_tools: held } = useStatus();
  const can = useCan();
  const token = can.manage && filters.get("token");
  const [source, tier, risk] = ["source", "tier", "risk"].map(filters.get);
  const words = useDeferredValue(filters.get("q"));
  const tools = useRead<ToolRow[]>("tools");
  const tokens = useRead<TokenRecord[]>(can.manage ? "tokens" : undefined, { everySeconds: 10 }).data?.filter(
    ({ kind, status }) => kind === "caller" && status === "active",
  );
  // A token's rights change with its roles and its owner, which no event announces.
  const view = useRead<TokenView>(token ? path`tokens/${token}/view` : undefined, { everySeconds: 5 });

  function results(all: readonly ToolRow[], seen?: TokenView): ReactNode {
    const reachable = seen && new Set(seen.reachable);
    const fits = (tool: ToolRow): boolean =>
      (!source || tool.source === source) &&
      (!tier || tool.tier === tier) &&
      (!risk || tool.risk === risk) &&
      (reachable?.has(tool.name) ?? true);
    const found = searched(all.filter(fits), words);
    return (
      <>
        {seen && <ViewSummary view={seen} />}
        <Warnings of={seen?.warnings} />
        {found.length > 0 ? (
          <ToolTable tools={found} total={all.length} listed={seen && new Set(seen.listed)} />
        ) : (
          <Empty title="No tool matches">
            <button type="button" onClick={filters.clear}>
              Clear the filters
            </button>
          </Empty>
        )}
      </>
    );
  }

  return (
    <Page
      title="Tools"
      lead={`All that ${can.manage ? "callers" : "you"} can reach through the gateway, with the policy in force.`}
      tabs={can.manage ? toolTabs : undefined}
    >
      {can.manage && held > 0 && (
        <Notice tone="warn">
          Held back, as new or changed: {counted(held, "tool")}. <Link href="/servers">Review the changes</Link>
        </Notice>
      )}
      <Loaded query={tools}>
        {(all) =>
          all.length === 0 && !can.manage ? (
            <Empty title="You reach no tools" Icon={Wrench}>
              None of your roles grants a tool. <Link href="/account">See your roles</Link>
            </Empty>
          ) : all.length === 0 ? (
            <Empty title="There are no tools yet" Icon={Wrench}>
              <p>
                Name modules, APIs or built-ins in <code>toolkeep.yaml</code>, or{" "}
                <Link href="/servers">add an MCP server</Link>.
              </p>
            </Empty>
          ) : (
            <>
              <search className="filters">
                <SearchBox filters={filters} label="Search tools" placeholder="Search names and descriptions" />
                <Select
                  aria-label="Source"
                  blank="Any source"
                  options={[...new Set(all.map((tool) => tool.source))]}
                  {...filters.bind("source")}
                />
                <Select aria-label="Tier" blank="Any tier" options={tiers} {...filters.bind("tier")} />
                <Select aria-label="Risk" blank="Any risk" options={risks} {...filters.bind("risk")} />
                {can.manage && (
                  <Select
                    aria-label="See as a token"
                    blank="See as a token…"
                    options={tokens?.map(({ id, name }) => [id, `As ${name}`] as const) ?? []}
                    {...filters.bind("token")}
                  />
                )}
              </search>
              {token ? <Loaded query={view}>{(seen) => results(all, seen)}</Loaded> : results(all)}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function ViewSummary({ view: { reachable, listed, listed_tokens } }: { view: TokenView }): ReactNode {
  const managed = new Set(reachable);
  const others = listed.filter((name) => !managed.has(name));
  return (
    <Notice tone="info">
      This token can call {counted(reachable.length, "tool")}. Its client sees a list of {whole(listed.length)}, which
      takes about {whole(listed_tokens)} tokens of a model's context
      {others.length > 0 && (
        <>
          , and includes the gateway's own <Name>{others.join(", ")}</Name>
        </>
      )}
      .
    </Notice>
  );
}

function ToolTable({
  tools,
  total,
  listed,
}: {
  tools: ToolRow[];
  total: number;
  listed?: ReadonlySet<string>;
}): ReactNode {
  const [limit, setLimit] = useState(pageSize);
  return (
    <>
      <p className="muted small" role="status">
        {tools.length < total && `${whole(tools.length)} of `}
        {counted(total, "tool")}
      </p>
      <div className="card flush">
        <Table
          label="Tools"
          rows={tools.slice(0, limit)}
          keyOf={({ name }) => name}
          columns={[
            {
              title: "Tool",
              kind: "wide",
              cell: ({ name, description, in_reach: isInReach }) => (
                <>
                  <Link href={path`/tools/${name}`} className="title">
                    <Name>{name}</Name>
                  </Link>{" "}
                  {listed?.has(name) === false && <Badge>not listed</Badge>}
                  {!listed && !isInReach && <Badge>not in your roles</Badge>}
                  <Preview of={description} />
                </>
              ),
            },
            { title: "Tier", cell: ({ tier }) => <TierBadge tier={tier} /> },
            { title: "Risk", cell: ({ risk }) => <RiskBadge risk={risk} /> },
            {
              title: "Approval",
              cell: ({ hitl_mode, conditional }) =>
                hitl_mode !== "none" && <Badge tone="warn">{conditional ? "some calls" : "gated"}</Badge>,
            },
            { title: "Source", cell: ({ source }) => <Name>{source}</Name> },
          ]}
        />
      </div>
      {tools.length > limit && <More onClick={() => setLimit(limit + pageSize)} />}
    </>
  );
}
