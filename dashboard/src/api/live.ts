import { useEffect } from "react";
import { refresh } from "./queries.ts";

const sectionsOf: Record<string, string[]> = {
  approvals: ["approvals", "grants", "status"],
  rights: ["status"],
  tools: ["tools", "overrides", "policy", "servers", "status", "tokens", "overview"],
};

const reopenMs = 3000;
const restMs = 300;

const due = new Set<string>();
let isRefreshing = false;

/** A refresh cancels the reads of the one before, so on a busy gateway each must wait for the last to end. */
async function refreshInTurn(sections: readonly string[]): Promise<void> {
  for (const section of sections) due.add(section);
  if (isRefreshing) return;
  isRefreshing = true;
  while (due.size > 0) {
    const next = [...due];
    due.clear();
    await Promise.race([refresh(...next), sleep(reopenMs)]);
    await sleep(restMs);
  }
  isRefreshing = false;
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Follows the gateway's changes. A hidden tab lets go, since a browser opens only six connections to a server. */
export function useLiveUpdates(): void {
  useEffect(() => {
    let events: EventSource | undefined;
    const follow = (): void => {
      if (document.hidden) events?.close();
      else if (!events || events.readyState === EventSource.CLOSED) {
        events = new EventSource("api/events");
        events.onopen = () => refresh("approvals", "status");
        events.onerror = () => refresh("status");
        events.onmessage = ({ data }) => refreshInTurn(sectionsOf[data] ?? []);
      }
    };
    follow();
    // A browser gives up for good after an error page, such as a proxy's during a restart.
    const timer = setInterval(follow, reopenMs);
    document.addEventListener("visibilitychange", follow);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", follow);
      events?.close();
    };
  }, []);
}
