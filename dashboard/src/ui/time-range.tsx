import { type ReactNode, useMemo } from "react";
import type { Filters } from "./filters.ts";
import { Select } from "./form.tsx";
import { Notice } from "./states.tsx";

const ranges = [
  ["1h", "Last hour", 1],
  ["24h", "Last 24 hours", 24],
  ["7d", "Last 7 days", 7 * 24],
  ["30d", "Last 30 days", 30 * 24],
] as const;

/** A recent span, or the days from one date to another. Choosing one kind clears the other. */
export function TimeRange({ filters }: { filters: Filters }): ReactNode {
  const [from, to] = [filters.get("from"), filters.get("to")];
  const day = (name: "from" | "to", label: string): ReactNode => (
    <label className="day">
      {label}
      <input
        type="date"
        max="9998-12-31"
        value={filters.get(name)}
        onChange={({ target }) => filters.update({ [name]: target.value, range: "" })}
      />
    </label>
  );
  return (
    <div className="time-range">
      <Select
        aria-label="Range"
        blank={from || to ? "These dates" : "Any time"}
        options={ranges.map(([name, title]) => [name, title] as const)}
        value={filters.get("range")}
        onChange={({ target }) => filters.update({ range: target.value, from: "", to: "" })}
      />
      {day("from", "From")}
      {day("to", "Until")}
      {to && from > to && <Notice tone="warn">The first day is after the last.</Notice>}
    </div>
  );
}

/** The range as the admin API takes it. Days are the browser's own, and the last one counts whole. */
export function useTimeRange(filters: Filters): { since?: string; until?: string } {
  const hours = ranges.find(([name]) => name === filters.get("range"))?.[2];
  const recent = useMemo(() => (hours ? new Date(Date.now() - hours * 3_600_000).toISOString() : undefined), [hours]);
  return { since: recent ?? midnight(filters.get("from"), 0), until: midnight(filters.get("to"), 1) };
}

/** Text that is no date is passed on, for the gateway to refuse. */
function midnight(date: string, daysLater: number): string {
  const time = new Date(`${date}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return time.toJSON() ?? date;
}
