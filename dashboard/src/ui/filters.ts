import { useEffect, useState } from "react";
import { useSearchParams } from "wouter";
import type { Parameters } from "../api/client.ts";

/** Where the page of a list starts. It is no filter, and a change of any filter resets it. */
export const cursorParameter = "before";

export interface Filters {
  /** Empty when it is not set. */
  get(name: string): string;
  set(name: string, value: string): void;
  update(values: Record<string, string>): void;
  /** The props that tie a control to a filter. */
  bind(name: string): { value: string; onChange(event: { target: { value: string } }): void };
  clear(): void;
  areSet: boolean;
}

/** Filters that live in the address, so that a reload or a shared link shows the same. */
export function useFilters(): Filters {
  const [parameters, setParameters] = useSearchParams();
  const get = (name: string): string => parameters.get(name) ?? "";
  const update = (values: Record<string, string>): void => {
    const next = new URLSearchParams(location.search);
    next.delete(cursorParameter);
    for (const [name, value] of Object.entries(values)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setParameters(next, { replace: true });
  };
  const set = (name: string, value: string): void => update({ [name]: value });
  return {
    get,
    set,
    update,
    bind: (name) => ({ value: get(name), onChange: ({ target }) => set(name, target.value) }),
    clear: () => setParameters({}, { replace: true }),
    areSet: parameters.size > 0,
  };
}

/** The value as it was when it last stayed the same for a moment, such as a text at a pause in the typing. */
export function useDebounced<Value extends string | number>(value: Value, pauseMs: number): Value {
  const [paused, setPaused] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setPaused(value), pauseMs);
    return () => clearTimeout(timer);
  }, [value, pauseMs]);
  return paused;
}

/** A filter as it was at the last pause, since a search may read a whole trail. */
export function useDebouncedFilter<Filter extends Parameters>(filter: Filter): Filter {
  return JSON.parse(useDebounced(JSON.stringify(filter), 250));
}
