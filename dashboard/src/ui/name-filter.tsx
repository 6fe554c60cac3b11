import { type ReactNode, useState } from "react";
import { useRead } from "../api/queries.ts";
import type { Filters } from "./filters.ts";
import { SearchBox } from "./search.tsx";

interface Props {
  filters: Filters;
  name: string;
  label: string;
  route?: string;
}

/** A filter by whole name. It suggests the names, or the emails, that `route` lists. */
export function NameFilter({ route, ...box }: Props): ReactNode {
  const [isUsed, setUsed] = useState(false);
  const known = useRead<{ name: string | null; email?: string | null }[]>(isUsed ? route : undefined).data ?? [];
  const text = box.filters.get(box.name);
  const suggestions = [...new Set(known.flatMap((each) => ("email" in each ? each.email : each.name) ?? []))]
    .filter((each) => each.includes(text))
    .slice(0, 50);
  return (
    <>
      <SearchBox {...box} className="narrow" list={`${box.name}-names`} onFocus={() => setUsed(true)} />
      <datalist id={`${box.name}-names`}>
        {suggestions.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </>
  );
}
