import { Plus, SlidersHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { escapeInvisible } from "../../../../src/lib/invisible.ts";
import { path, request } from "../../api/client.ts";
import { useRead, useStatus } from "../../api/queries.ts";
import type { OverrideRecord } from "../../api/types.ts";
import { Badge } from "../../ui/badge.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { counted, summaryOf } from "../../ui/format.ts";
import { Page } from "../../ui/page.tsx";
import { Empty, Loaded, NoConfigFile, Notice } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Name, Preview } from "../../ui/text.tsx";
import { OverrideDialog } from "./override-dialog.tsx";
import { toolTabs } from "./tools.tsx";

export function OverridesPage(): ReactNode {
  const query = useRead<OverrideRecord[]>("overrides");
  const { can_edit_config: canEdit } = useStatus();
  const [editing, setEditing] = useState<Partial<OverrideRecord>>();
  const [removing, setRemoving] = useState<string>();
  const actions = (override: OverrideRecord): ReactNode => (
    <>
      <button type="button" aria-label={`Edit ${override.pattern}`} onClick={() => setEditing(override)}>
        Edit
      </button>
      <button type="button" aria-label={`Remove ${override.pattern}`} onClick={() => setRemoving(override.pattern)}>
        Remove
      </button>
    </>
  );
  return (
    <Page
      title="Tools"
      lead="Policy by name or glob. Among globs the strictest wins; an exact name wins over them."
      tabs={toolTabs}
      actions={
        canEdit && (
          <button type="button" className="primary" onClick={() => setEditing({})}>
            <Plus /> New override
          </button>
        )
      }
    >
      {!canEdit && <NoConfigFile />}
      <Loaded query={query}>
        {(overrides) =>
          overrides.length === 0 ? (
            <Empty title="There are no overrides" Icon={SlidersHorizontal}>
              An override gates a tool, raises its tier, limits it or turns it off.
            </Empty>
          ) : (
            <div className="card flush">
              <Table
                label="Overrides"
                rows={overrides}
                keyOf={({ pattern }) => pattern}
                columns={[
                  {
                    title: "Tool or glob",
                    kind: "wide",
                    cell: ({ pattern, keys, exempt }) => (
                      <>
                        <span className="title">
                          <Name>{pattern}</Name>
                        </span>
                        <Preview of={summaryOf(keys)} />
                        {exempt && (
                          <Notice tone="warn">
                            Can still run without approval: <Name>{exempt.join(", ")}</Name>
                          </Notice>
                        )}
                      </>
                    ),
                  },
                  {
                    title: "Matches",
                    cell: ({ matches }) =>
                      matches > 0 ? counted(matches, "tool") : <Badge tone="warn">matches no tool</Badge>,
                  },
                  { title: "Actions", kind: "actions", cell: (override) => canEdit && actions(override) },
                ]}
              />
            </div>
          )
        }
      </Loaded>
      {editing && (
        <OverrideDialog pattern={editing.pattern} keys={editing.keys} onClose={() => setEditing(undefined)} />
      )}
      {removing !== undefined && (
        <Confirm
          title={`Remove the override of ${escapeInvisible(removing)}?`}
          verb="Remove"
          action={() => request("DELETE", path`overrides/${removing}`)}
          refreshes={["overrides", "tools"]}
          onClose={() => setRemoving(undefined)}
        >
          Its tools go back to their own policy at once, which may lift an approval gate.
        </Confirm>
      )}
    </Page>
  );
}
