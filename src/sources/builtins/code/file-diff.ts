import { type PreviewResult, previewSeconds } from "../../../model/preview.ts";
import { unifiedDiff } from "../unified-diff.ts";

/** The preview of a change to a file. `before` is `undefined` for a new one. */
export async function fileDiff(path: string, before: string | undefined, after: string): Promise<PreviewResult> {
  const names = [before === undefined ? "/dev/null" : `a/${path}`, `b/${path}`] as const;
  const diff = await unifiedDiff(before ?? "", after, { names, context: 3, timeoutMs: previewSeconds * 1000 });
  if (diff) return { diff };
  return before === undefined ? `${path} would be created, empty.` : `${path} would not change.`;
}
