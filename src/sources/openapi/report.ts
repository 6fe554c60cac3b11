import { escapeInvisible } from "../../lib/invisible.ts";
import type { Converted } from "./tools.ts";

const maxLines = 20;

/** Summarizes a conversion's problems, for the log and for the source's health. */
export function report({ skipped, warnings }: Converted<unknown>): { lines: string[]; message: string | undefined } {
  const all = [...skipped, ...warnings];
  const lines = all.slice(0, maxLines).map(escapeInvisible);
  if (all.length > maxLines) lines.push(`there are ${all.length - maxLines} more such faults`);
  return { lines, message: all.length > 1 ? `${lines[0]}; and ${all.length - 1} more, in the log` : lines[0] };
}
