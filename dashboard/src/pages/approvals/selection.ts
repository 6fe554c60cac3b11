import { useRef, useState } from "react";
import { type Parameters, request, withQuery } from "../../api/client.ts";
import type { ApprovalRecord, QueueSummary } from "../../api/types.ts";
import { whole } from "../../ui/format.ts";
import { toast } from "../../ui/toast.tsx";

/** One confirmation lists no more than this. */
export const maxSelected = 1000;

export interface Selection {
  /** Each request as it was when it was selected, by id. */
  requests: ReadonlyMap<string, ApprovalRecord>;
  isLoading: boolean;
  toggle(request: ApprovalRecord): void;
  /** Selects the matches that the operator can decide, and that were there when `summary` was read. */
  selectAll(summary: QueueSummary): Promise<void>;
  remove(ids: readonly string[]): void;
  clear(): void;
}

/** The requests chosen for one decision. It holds requests and never a filter, so nothing joins it later. */
export function useSelection(filter: Parameters): Selection {
  const [requests, setRequests] = useState<Selection["requests"]>(new Map());
  const [isLoading, setLoading] = useState(false);
  const reading = useRef<AbortController>(undefined);
  const remove = (ids: readonly string[]): void => {
    const removed = new Set(ids);
    setRequests((all) => new Map([...all].filter(([id]) => !removed.has(id))));
  };
  const clear = (): void => {
    reading.current?.abort();
    setLoading(false);
    setRequests(new Map());
  };

  // What was selected under another filter would be out of sight.
  const key = JSON.stringify(filter);
  const [selectedUnder, setSelectedUnder] = useState(key);
  if (key !== selectedUnder) {
    setSelectedUnder(key);
    clear();
  }

  async function selectAll({ newest_at: newest }: QueueSummary): Promise<void> {
    if (newest === null || isLoading) return;
    reading.current = new AbortController();
    const { signal } = reading.current;
    const until = new Date(Date.parse(newest) + 1).toISOString();
    const route = withQuery("approvals", { ...filter, status: "pending", mine: "true", until, limit: maxSelected + 1 });
    setLoading(true);
    try {
      const found = await request<ApprovalRecord[]>("GET", route, undefined, signal);
      setRequests(new Map(found.slice(0, maxSelected).map((each) => [each.id, each])));
      if (found.length === 0) toast(new Error("None of these is yours to decide."));
      if (found.length > maxSelected)
        toast(`The oldest ${whole(maxSelected)} are selected, which is the most at once.`);
    } catch (error) {
      if (!signal.aborted) toast(error as Error);
    }
    if (!signal.aborted) setLoading(false);
  }

  return {
    requests,
    isLoading,
    toggle: (each) =>
      requests.has(each.id) ? remove([each.id]) : setRequests((all) => new Map(all).set(each.id, each)),
    selectAll,
    remove,
    clear,
  };
}
