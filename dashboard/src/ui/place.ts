import { useEffect } from "react";
import { useLocation, useSearch } from "wouter";

/** The query with which each list was last shown, by its path. */
const lastQueries = new Map<string, string>();

/** The address of a list, with the filters and the page that it was left with. */
export function lastAddressOf(path: string): string {
  return path + (lastQueries.get(path) ?? "");
}

export function forgetPlaces(): void {
  lastQueries.clear();
}

/**
 * Returns to where a list was scrolled to, after Back or a reload. The browser cannot, because the rows come later.
 * `isReady` says that they are there.
 */
export function usePlace(isReady: boolean): void {
  const [path] = useLocation();
  const search = useSearch();
  useEffect(() => {
    lastQueries.set(path, location.search);
    if (!isReady) return;
    const address = location.href;
    const top = history.state?.scrollY;
    // After the frame has scrolled to the top, as it does for every new page.
    let timer = setTimeout(() => top && scrollTo(0, top));
    const save = (): void => {
      if (location.href === address && scrollY !== (history.state?.scrollY ?? 0))
        history.replaceState({ ...history.state, scrollY }, "");
    };
    const saveSoon = (): void => {
      clearTimeout(timer);
      timer = setTimeout(save, 300);
    };
    const listening = new AbortController();
    addEventListener("scroll", saveSoon, { signal: listening.signal });
    addEventListener("click", save, { signal: listening.signal, capture: true });
    return () => {
      clearTimeout(timer);
      listening.abort();
    };
  }, [isReady, path, search]);
}
