import { type Command, InvalidArgumentError } from "commander";
import { z } from "zod";
import { maxSearchLength } from "../lib/text-search.ts";
import { duration } from "./arguments.ts";

/** Adds `--search`, `--since` and `--until`, which the lists of calls and of requests share. */
export function withSearchOptions(command: Command): Command {
  return command
    .option("--search <words>", "only those with all these words in their id, tool, caller or arguments", searchText)
    .option("--since <time>", "only those from this time on: how long ago, such as 2h, or an ISO 8601 time", pastTime)
    .option("--until <time>", "only those before this time", pastTime);
}

function searchText(text: string): string {
  if (text.length <= maxSearchLength) return text;
  throw new InvalidArgumentError(`Give at most ${maxSearchLength} characters.`);
}

/** A date alone is its midnight in UTC, the zone in which the lists print times. */
function pastTime(text: string): Date {
  if (!/^\d{4}-/.test(text)) return new Date(Date.now() - duration(text));
  if (z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text).success) return new Date(text);
  throw new InvalidArgumentError("Give a date or a time with its zone, such as 2026-01-31 or 2026-01-31T09:00:00Z.");
}
