import { Pencil, ScrollText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { path, withQuery } from "../../api/client.ts";
import { useRead, useStatus } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { OverrideRecord, ToolDetails, ToolRow } from "../../api/types.ts";
import { RiskBadge, TierBadge } from "../../ui/badge.tsx";
import { Facts, Page, Panel } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Block, Name, Text } from "../../ui/text.tsx";
import { approversOf, EffectBadge } from "../policy/effect.tsx";
import { OverrideDialog } from "./override-dialog.tsx";
import { TryCall } from "./try-call.tsx";

const gates = {
  wait: "the call stays open for up to 45 s, and after that the caller collects its result later",
  suspend: "the caller collects its result later",
};

export function ToolPage({ name }: { name: string }): ReactNode {
  const query = useRead<ToolDetails>(path`tools/${name}`);
  const can = useCan();
  const overrides = useRead<OverrideRecord[]>(can.manage ? "overrides" : undefined).data;
  const { can_edit_config: canEdit } = useStatus();
  const [isEditing, setEditing] = useState(false);
  const [, navigate] = useLocation();
  const dotted = query.data?.name ?? name;
  const row = useRead<ToolRow[]>("tools").data?.find((each) => each.name === dotted);
  // Only an operator who manages tools is shown some that their roles do not grant.
  const isOutOfReach = row?.in_reach === false;
  const keys = overrides?.find(({ pattern }) => pattern === dotted)?.keys;
  return (
    <Page
      title={dotted}
      isName
      back={{ href: "/tools", title: "Tools" }}
      actions={
        <>
          <Link href={withQuery("/calls", { tool: dotted })} className="button">
            <ScrollText /> Its calls
          </Link>
          {can.manage && canEdit && (
            <button type="button" disabled={!overrides || !query.data} onClick={() => setEditing(true)}>
              <Pencil /> Change policy
            </button>
          )}
        </>
      }
    >
      <Loaded query={query}>
        {(tool) => (
          <>
            <div className="card stack">
              <p>
                <Text>{tool.description}</Text>
              </p>
              <Facts
                of={{
                  Tier: <TierBadge tier={tool.tier} />,
                  Risk: <RiskBadge risk={tool.risk} />,
                  Approval: approvalOf(tool, row),
                  "Only when": tool.when.length > 0 && <Name>{tool.when.join(", or ")}</Name>,
                  Source: (
                    <Link href={withQuery("/tools", { source: tool.source })}>
                      <Name>{tool.source}</Name>
                    </Link>
                  ),
                  Group: <Name>{tool.group}</Name>,
                  "Portable name": <Name>{tool.portable_name}</Name>,
                  Timeout: `${tool.timeout_s} s`,
                  "Rate limit": tool.rate_limit && `${tool.rate_limit.calls} in ${tool.rate_limit.per_s} s`,
                  "Result projection": tool.select && <Name>{tool.select}</Name>,
                  Destinations: tool.destinations.length > 0 && <Name>{tool.destinations.join(", ")}</Name>,
                  "Vouches for": tool.vouches?.length && <Name>{tool.vouches.join(", ")}</Name>,
                  Masks: tool.masks?.length && (
                    <Name>
                      {tool.masks.flatMap(({ fields = [], detect = [] }) => [...fields, ...detect]).join(", ")}
                    </Name>
                  ),
                  Uses: tool.uses?.length && <Name>{tool.uses.join(", ")}</Name>,
                }}
              />
              {tool.rules && <Rules rules={tool.rules} />}
            </div>
            <div className="columns top">
              {!isOutOfReach && <TryCall tool={tool} />}
              <Panel title="Schema">
                <Block label="Input schema">{JSON.stringify(tool.input_schema, null, 2)}</Block>
                {tool.output_schema && (
                  <>
                    <h3>Output</h3>
                    <Block label="Output schema">{JSON.stringify(tool.output_schema, null, 2)}</Block>
                  </>
                )}
              </Panel>
            </div>
          </>
        )}
      </Loaded>
      {isEditing && (
        <OverrideDialog
          pattern={dotted}
          keys={keys}
          onClose={(saved) => (saved?.enabled === false ? navigate("/overrides") : setEditing(false))}
        />
      )}
    </Page>
  );
}

function approvalOf({ hitl_mode: mode, when, destinations }: ToolDetails, row: ToolRow | undefined): string {
  const besides = destinations.length > 0 ? ". A new destination may still need it." : "";
  if (mode === "none") return `Not needed${besides}`;
  const which = when.length > 0 ? "Needed for some calls" : row?.conditional ? "Only where a rule asks" : "Needed";
  return `${which}; ${gates[mode]}${row?.conditional ? besides : ""}`;
}

function Rules({ rules }: { rules: NonNullable<ToolDetails["rules"]> }): ReactNode {
  return (
    <ul className="stack tight" aria-label="Rules">
      {rules.map((rule) => (
        <li key={rule.name}>
          Rule{" "}
          <Link href="/policy">
            <Name>{rule.name}</Name>
          </Link>{" "}
          <EffectBadge effect={rule.effect} /> {rule.effect === "approve" && `of ${approversOf(rule)}`}{" "}
          {rule.when && (
            <>
              when <Name>{rule.when}</Name>
            </>
          )}
        </li>
      ))}
    </ul>
  );
}
