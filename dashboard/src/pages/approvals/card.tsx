import { type ReactNode, useId, useState } from "react";
import { Link } from "wouter";
import { isJsonObject } from "../../../../src/lib/json.ts";
import { path } from "../../api/client.ts";
import { useMayOpen } from "../../api/rights.ts";
import type { ApprovalRecord } from "../../api/types.ts";
import { Badge, RiskBadge } from "../../ui/badge.tsx";
import { Notice } from "../../ui/states.tsx";
import { Steady } from "../../ui/steady.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { Value } from "../../ui/value.tsx";
import { Decide } from "./decide.tsx";
import { NewDestinations } from "./destinations.tsx";
import { Gates } from "./gates.tsx";
import { StatusBadge } from "./history.tsx";
import { EffectPreview } from "./preview.tsx";

interface Props {
  request: ApprovalRecord;
  /** It arrived while the page was open. */
  isNew?: boolean;
  /** The gateway no longer has it. */
  isGone?: boolean;
  /** Gives it a box that selects it. */
  selection?: { isSelected: boolean; toggle(): void };
}

/** Who asks for what, and what was decided. */
export function RequestCard({ request, isNew, isGone = false, selection }: Props): ReactNode {
  const id = useId();
  const mayOpenCalls = useMayOpen("audit", request.person_id);
  const { tool, caller, caller_kind, person, risk, kind, status, expires_at, run_id } = request;
  // The last warning stays after the decision, so that the card does not shrink.
  const [warning, setWarning] = useState<string | null>(null);
  if (status === "pending" && request.warning !== warning) setWarning(request.warning);
  const look = status !== "pending" || isGone ? "decided" : kind === "question" ? kind : risk;
  const question = kind === "question" && isJsonObject(request.arguments) ? request.arguments : undefined;
  return (
    <article className={`card stack request ${look}`} tabIndex={-1} aria-labelledby={id}>
      <NewDestinations request={request} />
      <div className="stack tight">
        <div className="card-head">
          <div className="row">
            {selection && (
              <label className="check">
                <input
                  type="checkbox"
                  aria-label={`Select ${request.id}`}
                  aria-keyshortcuts="x"
                  disabled={!request.can_decide || isGone}
                  checked={selection.isSelected}
                  onChange={selection.toggle}
                />
              </label>
            )}
            <h2 id={id} className="row">
              <Link href={path`/approvals/${request.id}`} className="title">
                <Name>{tool}</Name>
              </Link>
              {question ? <Badge tone="info">question</Badge> : <RiskBadge risk={risk} />}
              {status !== "pending" && <StatusBadge request={request} />}
            </h2>
          </div>
          {expires_at && (
            <span className="muted small">
              expires <Time>{expires_at}</Time>
            </span>
          )}
        </div>
        <p className="muted">
          <strong>
            <Text>{caller}</Text>
          </strong>{" "}
          ({caller_kind}
          {person && person !== caller && (
            <>
              {" "}
              of{" "}
              <strong>
                <Text>{person}</Text>
              </strong>
            </>
          )}
          ) asked <Time>{request.created_at}</Time>
          {run_id && (
            <>, in {mayOpenCalls ? <Link href={path`/runs/${run_id}`}>an agent's run</Link> : "an agent's run"}</>
          )}
        </p>
      </div>
      {question ? (
        <blockquote className="stack tight">
          <Text>{String(question.question)}</Text>
          {typeof question.context === "string" && (
            <p className="muted">
              <Text>{question.context}</Text>
            </p>
          )}
        </blockquote>
      ) : (
        <>
          <p className="description">
            <Text>{request.description}</Text>
          </p>
          {request.edited_arguments === null ? (
            <Value label="Arguments" of={request.arguments} descriptions={request.descriptions} />
          ) : (
            <div>
              <Value label="Edited arguments" of={request.edited_arguments} descriptions={request.descriptions} />
              <details>
                <summary>What the caller sent</summary>
                <Value label="Arguments as sent" of={request.arguments} />
              </details>
            </div>
          )}
          {request.preview && <EffectPreview preview={request.preview} />}
          <Gates request={request} />
        </>
      )}
      {warning && (
        <Notice tone="warn">
          <Text>{warning}</Text>
        </Notice>
      )}
      <Steady isNew={isNew}>
        <Decide request={request} isGone={isGone} />
      </Steady>
    </article>
  );
}
