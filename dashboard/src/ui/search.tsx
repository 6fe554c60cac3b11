import type { ComponentProps, ReactNode } from "react";
import { maxSearchLength } from "../../../src/lib/text-search.ts";
import type { Filters } from "./filters.ts";

interface Props extends ComponentProps<"input"> {
  filters: Filters;
  /** The parameter of the address that holds the text. */
  name?: string;
  label: string;
}

export function SearchBox({ filters, name = "q", label, ...input }: Props): ReactNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={maxSearchLength}
      {...input}
      {...filters.bind(name)}
    />
  );
}
