import { Download, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { errorCodes } from "../../../../src/model/errors.ts";
import { withQuery } from "../../api/client.ts";
import { useCan } from "../../api/rights.ts";
import type { CallPage } from "../../api/types.ts";
import { cursorParameter, useDebouncedFilter, useFilters } from "../../ui/filters.ts";
import { Select } from "../../ui/form.tsx";
import { exactTime } from "../../ui/format.ts";
import { NameFilter } from "../../ui/name-filter.tsx";
import { Page } from "../../ui/page.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import { TimeRange, useTimeRange } from "../../ui/time-range.tsx";
import { Trail } from "../../ui/trail.tsx";
import { CallTable } from "./table.tsx";

export function CallsPage(): ReactNode {
  const can = useCan();
  const filters = useFilters();
  const range = useTimeRange(filters);
  const countedSince = filters.get("counted_since");
  const filter = {
    q: filters.get("q"),
    tool: filters.get("tool"),
    caller: filters.get("caller"),
    person: filters.get("person"),
    code: filters.get("code"),
    ...range,
    ...(countedSince && { since: countedSince, counted: "true" }),
  };
  // An export takes the filter as it stands, without waiting for a pause.
  const searched = { ...useDebouncedFilter(filter), before: filters.get(cursorParameter) };
  const download = (format: string, title: string): ReactNode => (
    <a
      className="button"
      href={withQuery("api/calls/export", { ...filter, format })}
      download
      aria-label={`Export ${title}`}
    >
      <Download /> {title}
    </a>
  );
  return (
    <Page
      title="Calls"
      lead={`${can.audit ? "The audit trail" : "Your calls and those of your tokens"}, newest first. An export holds every call that matches.`}
      actions={
        <>
          {download("csv", "CSV")}
          {download("jsonl", "JSON Lines")}
        </>
      }
    >
      <search className="filters">
        <SearchBox filters={filters} label="Search calls" placeholder="Search ids and arguments" />
        <NameFilter filters={filters} name="tool" label="Tool" route="tools" />
        <NameFilter filters={filters} name="caller" label="Caller" route={can.manage ? "tokens" : undefined} />
        {(can.audit || filter.person) && (
          <NameFilter filters={filters} name="person" label="Person" route={can.manage ? "people" : undefined} />
        )}
        <Select
          aria-label="Outcome"
          blank="Any outcome"
          options={[["ok", "Succeeded"], ["failed", "Failed"], ["unfinished", "Unfinished"], ...errorCodes]}
          {...filters.bind("code")}
        />
        {!countedSince && <TimeRange filters={filters} />}
      </search>
      {countedSince && (
        <Notice tone="info">
          These are the calls that the Overview counts: those since {exactTime(countedSince)} that have ended, each
          once.{" "}
          <button type="button" className="link" onClick={() => filters.set("counted_since", "")}>
            Show all calls
          </button>
        </Notice>
      )}
      <Trail
        key={JSON.stringify(searched)}
        isPaged
        route="calls"
        filter={searched}
        rowsOf={(page: CallPage) => page.calls}
      >
        {(calls) =>
          calls.length > 0 ? (
            <div className="card flush">
              <CallTable calls={calls} />
            </div>
          ) : filters.areSet ? (
            <Empty title="No call matches">
              A tool or a caller is matched by its whole name, and a person by their email. A redacted value is never
              found.
              <button type="button" onClick={filters.clear}>
                Clear the filters
              </button>
            </Empty>
          ) : (
            <Empty title="There are no calls yet" Icon={ScrollText}>
              Every call is recorded here, whichever way it came in and however it ended.
            </Empty>
          )
        }
      </Trail>
    </Page>
  );
}
