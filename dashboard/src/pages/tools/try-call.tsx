import { Play } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Link } from "wouter";
import type { JsonObject } from "../../../../src/lib/json.ts";
import type { FieldMessages } from "../../../../src/model/errors.ts";
import { tiers } from "../../../../src/model/principal.ts";
import { ApiError, path, request } from "../../api/client.ts";
import { useChange, useRead, useStatus } from "../../api/queries.ts";
import type { ApprovalDetails, OutcomeRecord, ToolDetails } from "../../api/types.ts";
import { ArgumentsForm } from "../../ui/arguments/form.tsx";
import { Select, Submit } from "../../ui/form.tsx";
import { OutcomeView } from "../../ui/outcome.tsx";
import { Panel } from "../../ui/page.tsx";
import { Notice, Problem } from "../../ui/states.tsx";
import { StatusLine } from "../approvals/status-line.tsx";

export function TryCall({ tool }: { tool: ToolDetails }): ReactNode {
  const { can_choose_tier: canChooseTier } = useStatus();
  const [tier, setTier] = useState<string>(tool.tier === "admin" ? "admin" : "read_write");
  const call = useChange(
    (args: JsonObject) =>
      request<OutcomeRecord>("POST", path`tools/${tool.name}/call`, {
        arguments: args,
        tier: canChooseTier ? tier : undefined,
      }),
    "status",
  );
  const failure = call.data?.ok === false ? call.data.error : undefined;
  const refusal = useMemo(
    () =>
      failure?.code === "INVALID_INPUT" && failure.detail
        ? new ApiError(400, String(failure.error), failure.detail as FieldMessages)
        : undefined,
    [failure],
  );
  return (
    <Panel title="Try a call">
      <ArgumentsForm schema={tool.input_schema} refusal={refusal} onSubmit={call.mutate}>
        <Problem error={refusal} />
        <div className="row">
          <Submit of={call}>
            <Play /> Call
          </Submit>
          {canChooseTier && (
            <Select
              aria-label="The caller's tier"
              value={tier}
              options={tiers.map((each) => [each, `as tier ${each}`] as const)}
              onChange={({ target }) => setTier(target.value)}
            />
          )}
        </div>
        <p className="muted small">This is a real call, in your name. It passes every guard, and is audited.</p>
      </ArgumentsForm>
      <div className="stack" aria-live="polite">
        <Problem error={call.error} />
        {failure?.code === "APPROVAL_PENDING" ? (
          <Approval id={String(failure.approval_id)} />
        ) : (
          call.data && !refusal && <OutcomeView outcome={call.data} />
        )}
      </div>
    </Panel>
  );
}

/** Follows the request that the call made, up to its result. */
function Approval({ id }: { id: string }): ReactNode {
  const { data } = useRead<ApprovalDetails>(path`approvals/${id}`, { everySeconds: 10 });
  if (!data || data.status === "pending") {
    return (
      <Notice tone="warn">
        This call waits for approval. <Link href={path`/approvals/${id}`}>Open the request</Link>
      </Notice>
    );
  }
  return (
    <>
      <StatusLine request={data} isOvertaken={false} />
      {data.outcome?.ok && <OutcomeView outcome={data.outcome} />}
    </>
  );
}
