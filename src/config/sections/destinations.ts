import { z } from "zod";
import { parseEntry } from "../../lib/host-patterns.ts";
import { checkedBy, seconds } from "../fields.ts";

/** Refuses a pattern that would match more than its author meant, or nothing. */
function patternError(pattern: string): string | undefined {
  const quoted = JSON.stringify(pattern);
  if (!/[\p{L}\p{N}]/u.test(pattern))
    return `${quoted} names nobody; to let every destination pass, set unknown: allow`;
  if (/^https?:\/\//i.test(pattern)) {
    if (/^https?:\/\/[^/]+\/./i.test(pattern)) return "has a path, but a URL is known by its host: leave the path out";
    return parseEntry(pattern) && !pattern.includes("@") ? undefined : `${quoted} is not a URL`;
  }
  if (/.@|^@.*\./.test(pattern)) {
    const isAddress = /^[^\s@<>,;]*@(\*\.)?[\p{L}\p{N}_-]+(\.[\p{L}\p{N}_-]+)*$/u.test(pattern);
    return isAddress
      ? undefined
      : `${quoted} is not an address, such as billing@example.com, *@example.com or *@*.example.com`;
  }
  return pattern.includes("*") && pattern.includes(".") && !parseEntry(pattern)
    ? `${quoted} would match other people's hosts; a host's wildcard is its whole first label, as in *.example.com`
    : undefined;
}

export const destinationsField = z
  .strictObject({
    known: z
      .array(checkedBy(patternError))
      .default([])
      .describe(
        'Recipients, accounts and hosts that need no approval, such as `"*@example.com"` and `"*.example.com"`.',
      ),
    unknown: z
      .enum(["approve", "deny", "allow"])
      .default("approve")
      .describe("What becomes of a model's call to a destination that is not known."),
    keepSeconds: seconds()
      .max(10 * 365 * 86_400)
      .default(30 * 86_400)
      .describe("How long a destination stays known to a caller after it was approved or vouched for."),
  })
  .prefault({})
  .describe("Where a model's calls may send money, data or access.");
