import type { ToolContext } from "../../../model/context.ts";
import { type PreviewResult, previewSeconds } from "../../../model/preview.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { maskValue } from "../../../policy/masks/masks.ts";
import { unifiedDiff } from "../unified-diff.ts";

/** The preview of a change to a file. `before` is `undefined` for a new one. */
export async function fileDiff(
  path: string,
  before: string | undefined,
  after: string,
  ctx: ToolContext,
): Promise<PreviewResult> {
  if (before === after) return `${path} would not change.`;
  const { invocation, view } = (ctx as CallContext).running;
  const tools = [invocation.tool, view.catalogue.find("file_read") ?? []].flat();
  // The texts are masked whole, since a hunk may hold only the middle of a private key.
  const masked = (text: string): string => tools.reduce((partly, tool) => maskValue(tool, undefined, partly), text);
  const names = [before === undefined ? "/dev/null" : `a/${path}`, `b/${path}`] as const;
  const options = { names, context: 3, timeoutMs: previewSeconds * 1000 };
  const diff = await unifiedDiff(masked(before ?? ""), masked(after), options);
  if (diff) return { diff };
  return before === undefined ? `${path} would be created, empty.` : `Only masked text in ${path} would change.`;
}
