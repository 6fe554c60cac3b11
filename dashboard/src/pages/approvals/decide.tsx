import { Check, Pencil, Ticket, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { JsonObject } from "../../../../src/lib/json.ts";
import { destinationRule } from "../../../../src/model/destination.ts";
import { path, request as send } from "../../api/client.ts";
import { useChange, useRead, useStatus } from "../../api/queries.ts";
import type { ApprovalDetails, ApprovalRecord } from "../../api/types.ts";
import { type ArgumentsDraft, storableDraft } from "../../ui/arguments/draft.ts";
import { ArgumentsForm } from "../../ui/arguments/form.tsx";
import { unstoreDrafts, useDraft } from "../../ui/drafts.ts";
import { useDebounced } from "../../ui/filters.ts";
import { Buttons, Field, Form, Submit } from "../../ui/form.tsx";
import { Loaded, Notice, Problem } from "../../ui/states.tsx";
import { Text } from "../../ui/text.tsx";
import { argumentsOf, useTextDraft } from "./drafts.ts";
import { GrantFields, type GrantTerms, grantTermsOf } from "./grant-fields.tsx";
import { StatusLine } from "./status-line.tsx";

type Decision = { reason: string } | { answer?: string; arguments?: JsonObject; grant?: GrantTerms };
type Mode = "edit" | "reject" | "grant";

/** A decision this soon after someone else's edit was meant for the arguments before it, and is refused. */
const readEditMs = 1500;

/**
 * The buttons and forms that decide a request. Once it is decided, here or elsewhere, its status takes the place of
 * the buttons. An open form stays, with its text and its focus.
 */
export function Decide({ request, isGone }: { request: ApprovalRecord; isGone: boolean }): ReactNode {
  const { id, kind } = request;
  const { can, operator, person } = useStatus();
  const reason = useTextDraft(`${id} reason`, [request]);
  const answer = useTextDraft(`${id} answer`, [request]);
  const edit = useDraft(`${id} arguments`, (draft: ArgumentsDraft) =>
    storableDraft(draft, argumentsOf(request), request.redact),
  );
  const [openMode, setOpenMode] = useDraft(`${id} form`, (form: Mode) => form);
  const [mode, setMode] = useState(request.status === "pending" ? openMode : undefined);
  const takesFocus = useRef(false);
  const revision = useDebounced(request.revision, readEditMs);
  const [decidedOn, setDecidedOn] = useState<ApprovalRecord>();
  const [hasTyped, setTyped] = useState(request.status === "pending" && answer.value !== "");
  const holder = useRef<HTMLDivElement>(null);
  const details = useRead<ApprovalDetails>(mode === "edit" ? path`approvals/${id}` : undefined);
  const change = useChange(
    (decision: Decision) =>
      send<ApprovalRecord>("POST", path`approvals/${id}/${"reason" in decision ? "reject" : "approve"}`, {
        ...decision,
        revision,
      }),
    "approvals",
    "status",
  );
  // The answer to a decision stands in only until the next read, since a request can become pending again. It then
  // has a warning, so one that had a warning before may read exactly as it did.
  const isUnread = request === decidedOn && (change.isPending || request.warning === null);
  const latest = (isUnread && change.data) || request;
  const isDecided = isGone || latest.status !== "pending";
  const focusCard = (): void => holder.current?.closest<HTMLElement>(".request")?.focus({ preventScroll: true });

  function decide(decision: Decision): void {
    if (isDecided) return;
    setDecidedOn(request);
    change.mutate(decision, {
      onSuccess: ({ status }) => {
        if (hasFocus(holder.current)) focusCard();
        setOpenMode(undefined);
        if (status !== "pending") return;
        // The vote counted, and others are awaited.
        setMode(undefined);
        edit[1](undefined);
      },
    });
    // The pressed button is about to be disabled, which would lose the operator's place in the queue.
    if (holder.current?.querySelector("button:focus")) focusCard();
  }
  function switchTo(next: typeof mode): void {
    if (isDecided || change.status === "pending") return;
    change.reset();
    setMode(next);
    setOpenMode(next);
    takesFocus.current = true;
    if (!next) focusCard();
  }
  useEffect(() => {
    if (isDecided) unstoreDrafts(`${id} `);
  }, [isDecided, id]);
  const isFormReady = mode !== undefined && (mode !== "edit" || details.data !== undefined);
  useEffect(() => {
    if (isFormReady && takesFocus.current)
      holder.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
  }, [isFormReady]);

  // Where no answer came, the decision may well be this operator's own.
  const isOvertaken = change.isIdle ? mode !== undefined || hasTyped : change.error?.isRefusal === true;
  const footer = (buttons: ReactNode): ReactNode => (
    <>
      {!isDecided && <Problem error={change.error} />}
      <div className="decision" aria-live="polite">
        {isDecided ? <StatusLine request={latest} isOvertaken={isOvertaken} /> : buttons}
      </div>
    </>
  );
  const reject = (
    <button type="button" aria-keyshortcuts="r" disabled={change.isPending} onClick={() => switchTo("reject")}>
      <X /> Reject
    </button>
  );
  if (isDecided && !mode && !hasTyped) return footer(null);
  if (!latest.can_decide && !isDecided && !mode) {
    // Whoever has approved may still refuse, while others are awaited.
    const hasApproved = latest.gates.some(({ approved_by }) => approved_by.includes(person?.email ?? operator));
    const isOutsider = !can.includes("approve") && !hasApproved;
    return (
      <div ref={holder} className="stack">
        {footer(
          <div className="row waiting">
            <Notice tone="plain">
              {isOutsider && "This waits for someone who can approve it. "}
              <Text>{latest.why_not ?? ""}</Text>
            </Notice>
            {hasApproved && reject}
          </div>,
        )}
      </div>
    );
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Escape comes up from the form's own controls.
    <div ref={holder} className="stack" onKeyDown={({ key }) => key === "Escape" && switchTo(undefined)}>
      {mode === "reject" && (
        <Form onSubmit={(field) => decide({ reason: field("reason") })} error={change.error}>
          <Field label="Reason" hint="The caller is told this.">
            <input name="reason" required autoComplete="off" {...reason} />
          </Field>
          {footer(
            <Buttons onCancel={() => switchTo(undefined)}>
              <Submit of={change} isDanger>
                Reject
              </Submit>
            </Buttons>,
          )}
        </Form>
      )}
      {mode === "edit" && (
        <Loaded query={details.data ? { ...details, error: null } : details}>
          {({ schema }) => (
            <ArgumentsForm
              schema={schema}
              initial={argumentsOf(request)}
              descriptions={request.descriptions}
              draft={edit}
              refusal={change.error}
              onSubmit={(args) => decide({ arguments: args })}
            >
              {footer(
                <Buttons onCancel={() => switchTo(undefined)}>
                  <Submit of={change}>Approve as edited</Submit>
                </Buttons>,
              )}
            </ArgumentsForm>
          )}
        </Loaded>
      )}
      {mode === "grant" && (
        <Form onSubmit={(field) => decide({ grant: grantTermsOf(field) })} error={change.error}>
          <GrantFields request={request} />
          {footer(
            <Buttons onCancel={() => switchTo(undefined)}>
              <Submit of={change}>Approve and grant</Submit>
            </Buttons>,
          )}
        </Form>
      )}
      {!mode && kind === "question" && (
        <Form onSubmit={(field) => decide({ answer: field("answer") })} error={change.error}>
          <Field label="Answer">
            <textarea
              name="answer"
              required
              rows={2}
              aria-keyshortcuts="a"
              onClick={({ currentTarget }) => currentTarget.focus()}
              onInput={() => setTyped(true)}
              {...answer}
            />
          </Field>
          {footer(
            <div className="row buttons">
              <Submit of={change}>Send answer</Submit>
              {reject}
            </div>,
          )}
        </Form>
      )}
      {!mode &&
        kind === "call" &&
        footer(
          <div className="row buttons">
            <button
              type="button"
              className="primary"
              aria-keyshortcuts="a"
              disabled={change.isPending}
              onClick={() => decide({})}
            >
              <Check /> Approve
            </button>
            <button type="button" aria-keyshortcuts="e" disabled={change.isPending} onClick={() => switchTo("edit")}>
              <Pencil /> Edit
            </button>
            {reject}
            {request.rules.some((rule) => rule !== destinationRule) && (
              <button
                type="button"
                className="quiet"
                aria-label="Leave a grant"
                disabled={change.isPending}
                onClick={() => switchTo("grant")}
              >
                <Ticket /> <span className="long">Leave a grant</span> <span className="short">Grant</span>
              </button>
            )}
          </div>,
        )}
    </div>
  );
}

function hasFocus(element: Element | null): boolean {
  return element?.contains(document.activeElement) ?? false;
}
