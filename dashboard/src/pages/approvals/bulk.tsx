import { memo, type ReactNode, useEffect, useRef, useState } from "react";
import { useChange } from "../../api/queries.ts";
import type { ApprovalRecord } from "../../api/types.ts";
import { Badge, RiskBadge } from "../../ui/badge.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Buttons, Field, Form, Submit } from "../../ui/form.tsx";
import { counted, whole } from "../../ui/format.ts";
import { Notice } from "../../ui/states.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";
import { DescriptionList } from "../../ui/value.tsx";
import { type Action, type BulkResult, decideAll } from "./bulk-send.ts";
import { NewDestinations } from "./destinations.tsx";
import { argumentsOf, useTextDraft } from "./drafts.ts";
import { EffectPreview } from "./preview.tsx";

interface Props {
  action: Action;
  selected: ApprovalRecord[];
  /** Gets the ids that the gateway has decided or refused. */
  onAnswered: (ids: string[]) => void;
  onClose: () => void;
}

/** Lists the requests, decides exactly those after one confirmation, and then lists any that failed. */
export function BulkDialog({ action, selected, onAnswered, onClose }: Props): ReactNode {
  const isApproval = action === "approve";
  const verb = isApproval ? "Approve" : "Reject";
  const [requests] = useState(() => selected.filter(({ kind }) => !isApproval || kind === "call"));
  const reason = useTextDraft("selection reason", requests);
  const [done, setDone] = useState(0);
  const change = useChange(
    async () => {
      const results = await decideAll(requests, { action, reason: isApproval ? undefined : reason.value }, setDone);
      onAnswered(results.flatMap(({ id, isUnanswered }) => (isUnanswered ? [] : id)));
      if (results.every(({ ok }) => ok)) {
        if (!isApproval) reason.onChange({ target: { value: "" } });
        toast(summaryOf(action, results));
        onClose();
      }
      return results;
    },
    "approvals",
    "status",
  );
  const isSending = change.status === "pending";
  const cancel = (): void => {
    if (!isSending) onClose();
  };

  if (change.data) {
    const errors = new Map(change.data.flatMap(({ id, ok, error }) => (ok ? [] : [[id, error ?? ""] as const])));
    return (
      <Dialog title={`${whole(errors.size)} of ${counted(requests.length, "request")} failed`} isWide onClose={onClose}>
        <Notice tone="bad">{summaryOf(action, change.data)} These failed:</Notice>
        <RequestList requests={requests.filter(({ id }) => errors.has(id))} errors={errors} takesFocus />
        <div className="row buttons">
          <button type="button" className="primary" onClick={onClose}>
            Done
          </button>
        </div>
      </Dialog>
    );
  }
  const questions = selected.length - requests.length;
  const toStrangers = requests.filter((request) => request.destinations.length > 0).length;
  const warned = requests.filter(({ warning }) => warning).length;
  return (
    <Dialog title={`${verb} ${counted(requests.length, "request")}?`} isWide onClose={cancel}>
      <Form onSubmit={() => requests.length > 0 && change.mutate()}>
        <p className="muted">
          Only these are decided. One that is edited or decided meanwhile is left as it is.
          {questions > 0 && ` Left out: ${counted(questions, "question")}, since a question needs its own answer.`}
        </p>
        {isApproval && toStrangers + warned > 0 && (
          <Notice tone="warn">
            {toStrangers > 0 && `With a new destination: ${counted(toStrangers, "request")}. `}
            {warned > 0 && `With a warning: ${counted(warned, "request")}. `}
            These are listed first.
          </Notice>
        )}
        <RequestList requests={requests} takesFocus={isApproval} />
        {!isApproval && (
          <Field label="Reason" hint="Every caller is told this.">
            <input required autoComplete="off" {...reason} />
          </Field>
        )}
        <Buttons onCancel={cancel}>
          {requests.length > 0 && (
            <Submit of={change} isDanger={!isApproval}>
              {isSending
                ? `${whole(done)} of ${whole(requests.length)}…`
                : `${verb} ${counted(requests.length, "request")}`}
            </Submit>
          )}
        </Buttons>
      </Form>
    </Dialog>
  );
}

function summaryOf(action: Action, results: readonly BulkResult[]): string {
  const decided = results.filter(({ ok }) => ok);
  const waiting = decided.filter(({ status }) => status === "pending").length;
  const text = `${action === "approve" ? "Approved" : "Rejected"} ${counted(decided.length, "request")}.`;
  return waiting > 0 ? `${text} Still waiting for other approvers: ${whole(waiting)}.` : text;
}

interface ListProps {
  requests: readonly ApprovalRecord[];
  errors?: ReadonlyMap<string, string>;
  /** The list has the keyboard, not the button, so that a stray Enter or space confirms nothing. */
  takesFocus: boolean;
}

const RequestList = memo(function RequestList({ requests, errors, takesFocus }: ListProps): ReactNode {
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    if (takesFocus) ref.current?.focus();
  }, [takesFocus]);
  const isAlarming = (request: ApprovalRecord): number => Number(request.destinations.length > 0 || !!request.warning);
  const sorted = requests.toSorted((a, b) => isAlarming(b) - isAlarming(a));
  const described = new Set<string>();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <section ref={ref} className="request-list" tabIndex={0} aria-label="Requests">
      <ol>
        {sorted.map((request) => {
          const key = JSON.stringify([request.tool, request.descriptions]);
          const isDescribed = !described.has(key);
          described.add(key);
          return <Row key={request.id} request={request} error={errors?.get(request.id)} isDescribed={isDescribed} />;
        })}
      </ol>
    </section>
  );
});

function Row({
  request,
  error,
  isDescribed,
}: {
  request: ApprovalRecord;
  error?: string;
  isDescribed: boolean;
}): ReactNode {
  const { id, tool, caller, person, kind, risk, progress, warning, preview } = request;
  const [showsPreview, setShowsPreview] = useState(false);
  return (
    <li className="stack tight">
      <div className="row">
        <strong>
          <Name>{tool}</Name>
        </strong>
        {kind === "call" && <RiskBadge risk={risk} />}
        {request.edited_arguments !== null && <Badge tone="info">edited</Badge>}
        <small>
          <Text>
            {[person && person !== caller ? `${caller} for ${person}` : caller, progress, id]
              .filter(Boolean)
              .join(" · ")}
          </Text>
        </small>
      </div>
      {error !== undefined && (
        <p className="error">
          <Text>{error}</Text>
        </p>
      )}
      <NewDestinations request={request} />
      <code>
        <Text>{JSON.stringify(argumentsOf(request))}</Text>
      </code>
      {isDescribed && <DescriptionList of={request.descriptions} />}
      {warning && (
        <Notice tone="warn">
          <Text>{warning}</Text>
        </Notice>
      )}
      {preview && (
        <details onToggle={({ currentTarget }) => setShowsPreview(currentTarget.open)}>
          <summary className="small">Preview</summary>
          {showsPreview && <EffectPreview preview={preview} />}
        </details>
      )}
    </li>
  );
}
