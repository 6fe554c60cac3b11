import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { withQuery } from "../api/client.ts";
import { cursorParameter, useFilters } from "./filters.ts";

/**
 * Turns the pages of a list that is newest first. The address holds the id before which the page starts, so new rows
 * do not shift it. The history entry holds the pages that led there; a shared link has none, and leads back to the first.
 */
export function Pager({ next }: { next: string | undefined }): ReactNode {
  const [path, navigate] = useLocation();
  const current = useFilters().get(cursorParameter);
  const newer: string[] = (current && history.state?.newer) || [];
  function turnTo(cursor: string | undefined, pages: string[]): void {
    const parameters = { ...Object.fromEntries(new URLSearchParams(location.search)), [cursorParameter]: cursor };
    navigate(withQuery(path, parameters), { state: { newer: pages } });
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
  return (
    (current || next) && (
      <nav className="row" aria-label="More rows">
        {current && (
          <button type="button" onClick={() => turnTo(newer.at(-1), newer.slice(0, -1))}>
            {newer.length > 0 ? "Newer" : "Newest"}
          </button>
        )}
        {next && (
          <button type="button" onClick={() => turnTo(next, [...newer, current])}>
            Older
          </button>
        )}
      </nav>
    )
  );
}
