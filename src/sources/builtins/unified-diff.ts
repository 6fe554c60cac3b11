import type { StructuredPatch } from "diff";
import { ToolError } from "../../model/errors.ts";

const maxChanges = 5000;
const maxBlockingMs = 25;

export interface DiffOptions {
  /** What the header calls the two texts. */
  names: readonly [before: string, after: string];
  context: number;
  timeoutMs: number;
  ignoreWhitespace?: boolean;
  stripTrailingCr?: boolean;
}

/** Compares two texts line by line. Gives `undefined` when no line differs. */
export async function unifiedDiff(
  before: string,
  after: string,
  { names, timeoutMs, ...comparison }: DiffOptions,
): Promise<string | undefined> {
  const { formatPatch, structuredPatch } = await import("diff");
  const texts = [...names, before, after, undefined, undefined] as const;
  const options = { ...comparison, maxEditLength: maxChanges };
  // With a callback the search yields between its steps, so other calls go on. That costs a millisecond for each change.
  const patch =
    structuredPatch(...texts, { ...options, timeout: maxBlockingMs }) ??
    (await new Promise<StructuredPatch | undefined>((callback) =>
      structuredPatch(...texts, { ...options, timeout: timeoutMs, callback }),
    ));
  if (!patch) throw new ToolError("INVALID_INPUT", `More than ${maxChanges} lines differ. Compare smaller parts.`);
  return patch.hunks.length > 0 ? formatPatch(patch).replace(/^=+\n/, "") : undefined;
}
