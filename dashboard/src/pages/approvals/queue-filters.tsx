import type { ReactNode } from "react";
import { escapeInvisible } from "../../../../src/lib/invisible.ts";
import type { QueueSummary } from "../../api/types.ts";
import type { Filters } from "../../ui/filters.ts";
import { Check, Select } from "../../ui/form.tsx";
import { whole } from "../../ui/format.ts";
import { SearchBox } from "../../ui/search.tsx";

/** The queue's filter, as the admin API takes it. The address has the same names. */
export function queueFilterOf(filters: Filters): Record<string, string> {
  return Object.fromEntries(["q", "caller", "tool", "rule", "mine"].map((name) => [name, filters.get(name)]));
}

export function QueueFilters({ filters, summary }: { filters: Filters; summary?: QueueSummary }): ReactNode {
  function choice(name: string, label: string, counts: QueueSummary["callers"] = []): ReactNode {
    const chosen = filters.get(name);
    const isListed = !chosen || counts.some((each) => each.name === chosen);
    const options = (isListed ? counts : [...counts, { name: chosen, count: 0 }]).map(
      (each) => [each.name, `${escapeInvisible(each.name)} (${whole(each.count)})`] as const,
    );
    return <Select aria-label={label} blank={`Any ${name}`} options={options} {...filters.bind(name)} />;
  }
  return (
    <search className="filters">
      <SearchBox
        filters={filters}
        label="Search requests"
        placeholder="Search ids and arguments"
        aria-keyshortcuts="/"
      />
      {choice("caller", "Caller", summary?.callers)}
      {choice("tool", "Tool", summary?.tools)}
      {choice("rule", "Rule", summary?.rules)}
      <Check
        label="Mine to decide"
        checked={filters.get("mine") === "true"}
        onChange={({ target }) => filters.set("mine", target.checked ? "true" : "")}
      />
    </search>
  );
}
