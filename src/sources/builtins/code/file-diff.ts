import type { ToolContext } from "../../../model/context.ts";
import { ToolError } from "../../../model/errors.ts";
import { type PreviewResult, previewSeconds } from "../../../model/preview.ts";
import type { Principal } from "../../../model/principal.ts";
import type { Tool } from "../../../model/tool.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { decide } from "../../../policy/decide.ts";
import { maskValue } from "../../../policy/masks/masks.ts";
import { unifiedDiff } from "../unified-diff.ts";

/** The preview of a change to a file. `before` is `undefined` for a new one. */
export async function fileDiff(
  path: string,
  before: string | undefined,
  after: string,
  ctx: ToolContext,
): Promise<PreviewResult> {
  const { invocation, view } = (ctx as CallContext).running;
  const reader = view.catalogue.find("file_read");
  if (reader && before !== undefined) requireReadable(reader, path, invocation.caller);
  if (before === after) return `${path} would not change.`;
  const tools = [invocation.tool, reader ?? []].flat();
  // The texts are masked whole, since a hunk may hold only the middle of a private key.
  const masked = (text: string): string => tools.reduce((partly, tool) => maskValue(tool, undefined, partly), text);
  const names = [before === undefined ? "/dev/null" : `a/${path}`, `b/${path}`] as const;
  const options = { names, context: 3, timeoutMs: previewSeconds * 1000 };
  const diff = await unifiedDiff(masked(before ?? ""), masked(after), options);
  if (diff) return { diff };
  return before === undefined ? `${path} would be created, empty.` : `Only masked text in ${path} would change.`;
}

/** A diff quotes the file, and the requester may be its approver, so a rule that denies reading the file holds for it too. */
function requireReadable(reader: Tool, path: string, caller: Principal): void {
  const call = { caller, args: { path, start_line: 1 }, now: new Date() };
  const { effect, rule } = decide({ tier: "admin" }, reader, call);
  if (effect === "deny" && rule) throw new ToolError("FORBIDDEN", `The rule ${rule} denies reading ${path}.`);
}
