import type { ReactNode } from "react";
import { useStatus } from "../api/queries.ts";

/** A command as it must be typed on the gateway's machine. */
export function Command({ children: words }: { children: string }): ReactNode {
  return <code>{`${useStatus().cli} ${words}`}</code>;
}
