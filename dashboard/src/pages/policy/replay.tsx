import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { path, request } from "../../api/client.ts";
import { useChange } from "../../api/queries.ts";
import type { ReplayRecord } from "../../api/types.ts";
import { Command } from "../../ui/command.tsx";
import { type FieldReader, Form, Select, Submit } from "../../ui/form.tsx";
import { counted, whole } from "../../ui/format.ts";
import { Panel } from "../../ui/page.tsx";
import { Notice, Problem } from "../../ui/states.tsx";
import { type Column, More, Table } from "../../ui/table.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { EffectBadge } from "./effect.tsx";
import type { RulesProps } from "./trial.tsx";

const periods = [
  ["1d", "The last day"],
  ["7d", "The last 7 days"],
  ["30d", "The last 30 days"],
  ["", "The whole trail"],
] as const;
const pageSize = 50;

export function ReplayPanel({ draft, rules }: RulesProps): ReactNode {
  const replay = useChange(async (field: FieldReader) => ({
    result: await request<ReplayRecord>("POST", "policy/replay", { since: field("since") || undefined, yaml: draft }),
    rules,
  }));
  return (
    <Panel title={draft === undefined ? "Replay past calls" : "Replay past calls with the draft"}>
      <Form onSubmit={replay.mutate} onChange={replay.reset}>
        <div className="row">
          <Select name="since" aria-label="Which calls" options={periods} defaultValue="7d" />
          <Submit of={replay}>Replay</Submit>
          <span className="muted small">Shows the calls that would now be decided otherwise. Nothing runs.</span>
        </div>
      </Form>
      <div className="stack" aria-live="polite">
        <Problem error={replay.error} />
        {replay.data?.rules === rules && <ReplayView result={replay.data.result} />}
      </div>
    </Panel>
  );
}

function ReplayView({ result }: { result: ReplayRecord }): ReactNode {
  const { calls, undecidable, changed, changed_count: changedCount, reasons, undecidable_calls: undecided } = result;
  const why = new Map(reasons.map(({ reason, message }) => [reason, message]));
  return (
    <>
      <Notice tone={changedCount + undecidable > 0 ? "warn" : "good"}>
        Of {counted(calls, "call")}, {whole(changedCount)} would change, and {whole(undecidable)} cannot be decided.
      </Notice>
      <Calls
        label="Calls that would change"
        rows={changed}
        total={changedCount}
        columns={[
          { title: "Was", needsTitle: true, cell: ({ was }) => <EffectBadge effect={was} /> },
          { title: "Now", needsTitle: true, cell: ({ now }) => <EffectBadge effect={now} /> },
          { title: "Decided by", kind: "list", cell: ({ rules }) => <Name>{rules.join(", ")}</Name> },
        ]}
      />
      <Calls
        label="Calls that cannot be decided"
        rows={undecided}
        total={undecidable}
        columns={[{ title: "Why", kind: "list", cell: ({ reason }) => why.get(reason) }]}
      />
    </>
  );
}

interface CallsProps<Row> {
  label: string;
  rows: readonly Row[];
  /** How many there are, of which the gateway lists only the first. */
  total: number;
  columns: Column<Row>[];
}

function Calls<Row extends { id: string; tool: string; caller: string; at: string }>({
  label,
  rows,
  total,
  columns,
}: CallsProps<Row>): ReactNode {
  const [count, setCount] = useState(pageSize);
  if (rows.length === 0) return null;
  const link = ({ id, tool }: Row): ReactNode => (
    <Link href={path`/calls/${id}`}>
      <Name>{tool}</Name>
    </Link>
  );
  return (
    <>
      <h3>{label}</h3>
      <div className="card flush aligned">
        <Table
          label={label}
          rows={rows.slice(0, count)}
          keyOf={({ id }) => id}
          columns={[
            { title: "Call", kind: "list", cell: link },
            { title: "Caller", cell: ({ caller }) => <Text>{caller}</Text> },
            { title: "When", cell: ({ at }) => <Time>{at}</Time> },
            ...columns,
          ]}
        />
        {rows.length > count && <More onClick={() => setCount(count + pageSize)} />}
      </div>
      {total > rows.length && (
        <p className="muted small">
          These are the first {whole(rows.length)}. <Command>policy replay</Command> lists more.
        </p>
      )}
    </>
  );
}
