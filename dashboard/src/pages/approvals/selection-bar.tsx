import { Check, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { whole } from "../../ui/format.ts";
import { BulkDialog } from "./bulk.tsx";
import type { Action } from "./bulk-send.ts";
import type { Selection } from "./selection.ts";

/** Floats over the queue while any request is selected, so that no card moves when it appears. */
export function SelectionBar({ selection }: { selection: Selection }): ReactNode {
  const { requests, isLoading } = selection;
  const [action, setAction] = useState<Action>();
  const [listed, setListed] = useState<{ action: Action; requests: typeof requests }>();
  if (action && !isLoading) {
    setAction(undefined);
    if (requests.size > 0) setListed({ action, requests });
  }
  return (
    <>
      {(requests.size > 0 || isLoading) && (
        <section className="selection-bar" aria-label="Selection">
          <strong role="status">{isLoading ? "Selecting…" : `${whole(requests.size)} selected`}</strong>
          <button type="button" className="primary" aria-keyshortcuts="Shift+A" onClick={() => setAction("approve")}>
            <Check /> Approve selected
          </button>
          <button type="button" aria-keyshortcuts="Shift+R" onClick={() => setAction("reject")}>
            <X /> Reject selected
          </button>
          <button type="button" className="quiet" aria-keyshortcuts="Escape" onClick={selection.clear}>
            Select none
          </button>
        </section>
      )}
      {listed && (
        <BulkDialog
          action={listed.action}
          selected={[...listed.requests.values()]}
          onAnswered={selection.remove}
          onClose={() => setListed(undefined)}
        />
      )}
    </>
  );
}
