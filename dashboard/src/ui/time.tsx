import { type ReactNode, useEffect, useReducer } from "react";
import { exactTime, fromNow } from "./format.ts";

const tickMs = 15_000;

/** How long ago or how soon, kept up to date. Its tooltip has the exact time. `withSeconds` counts the first minute's seconds. */
export function Time({ children: iso, withSeconds }: { children: string; withSeconds?: boolean }): ReactNode {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(iso)) / 1000));
  const isInSeconds = withSeconds && seconds < 60;
  useEffect(() => {
    const timer = setInterval(tick, isInSeconds ? 1000 : tickMs);
    return () => clearInterval(timer);
  }, [isInSeconds]);
  return (
    <time dateTime={iso} title={exactTime(iso)}>
      {isInSeconds ? `${seconds} s ago` : fromNow(Date.parse(iso), Date.now())}
    </time>
  );
}

export function TimeOrNever({ at }: { at: string | null }): ReactNode {
  return at ? <Time>{at}</Time> : "never";
}
