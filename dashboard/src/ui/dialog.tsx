import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { type Change, useChange } from "../api/queries.ts";
import { Buttons, type FieldReader, Form, Submit } from "./form.tsx";
import { Problem } from "./states.tsx";

interface DialogProps {
  title: string;
  onClose: () => void;
  isWide?: boolean;
  children: ReactNode;
}

/** Modal for as long as it is rendered. Closing it gives the keyboard back to what opened it. */
export function Dialog({ title, onClose, isWide, children }: DialogProps): ReactNode {
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, select, textarea")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={isWide ? "wide" : undefined}
      aria-labelledby={id}
      onCancel={onClose}
      // Escape closes the element even where `onClose` chose to keep the dialog.
      onClose={({ currentTarget }) => currentTarget.isConnected && !currentTarget.open && currentTarget.showModal()}
    >
      <div className="stack">
        <div className="card-head">
          <h2 id={id}>{title}</h2>
          <button type="button" className="quiet icon" aria-label="Close" onClick={onClose}>
            <X />
          </button>
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface ConfirmProps extends DialogProps {
  verb: string;
  action: () => Promise<unknown>;
  /** The sections to read again. */
  refreshes: string[];
  isDanger?: boolean;
}

/** Asks before a change that has consequences. */
export function Confirm({ verb, action, refreshes, isDanger = true, children, ...dialog }: ConfirmProps): ReactNode {
  const change = useChange(() => action().then(dialog.onClose), ...refreshes);
  return (
    <Dialog {...dialog}>
      <Form onSubmit={() => change.mutate()}>
        <p>{children}</p>
        <Problem error={change.error} />
        <Buttons onCancel={dialog.onClose}>
          <Submit of={change} isDanger={isDanger}>
            {verb}
          </Submit>
        </Buttons>
      </Form>
    </Dialog>
  );
}

interface SecretProps<Answer> extends DialogProps {
  verb: string;
  change: Change<FieldReader, Answer>;
  result: (answer: Answer) => ReactNode;
}

/** A form whose answer holds the only copy of a secret, so the dialog stays until that answer has come. */
export function SecretDialog<Answer>({
  title,
  verb,
  change,
  result,
  onClose,
  children,
}: SecretProps<Answer>): ReactNode {
  const cancel = (): void => {
    if (!change.isPending || change.isError) onClose();
  };
  return (
    <Dialog title={title} onClose={cancel}>
      {change.data ? (
        <>
          {result(change.data)}
          <div className="row buttons">
            <button type="button" className="primary" disabled={change.isPending} onClick={onClose}>
              Done
            </button>
          </div>
        </>
      ) : (
        <Form onSubmit={change.mutate} error={change.error}>
          {children}
          <Problem error={change.error} />
          <Buttons onCancel={cancel}>
            <Submit of={change}>{verb}</Submit>
          </Buttons>
        </Form>
      )}
    </Dialog>
  );
}
