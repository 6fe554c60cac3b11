import { canonicalJson, isJsonObject } from "../../../lib/json.ts";
import type { Preview } from "../../../model/preview.ts";

/** A preview as lines of plain text. Its reader must escape them for where they are shown. */
export function previewText(preview: Preview): string {
  return `Preview, taken at ${preview.taken_at}${preview.cut ? ", with long parts cut" : ""}\n${bodyOf(preview)}`;
}

function bodyOf({ kind, before, after, diff, value, error }: Preview): string {
  if (error !== undefined) return `Not available: ${error}`;
  if (kind === "diff") return String(diff).trimEnd();
  if (kind === "delete") return `This would be deleted:\n${shown(before)}`;
  if (kind === "value") return shown(value);
  if (before === null) return `This would be created:\n${shown(after)}`;
  const lines = changes(before, after, "");
  return `${lines.length > 0 ? `This would change:\n${lines.join("\n")}` : "No change shows."}\nIt is now:\n${shown(before)}`;
}

/** A line for each field that differs. */
function changes(before: unknown, after: unknown, path: string): string[] {
  if (isJsonObject(before) && isJsonObject(after))
    return Object.keys({ ...before, ...after }).flatMap((key) =>
      changes(before[key], after[key], path ? `${path}.${key}` : key),
    );
  const [old, fresh] = [before, after].map((value) => (value === undefined ? "(none)" : canonicalJson(value)));
  return old === fresh ? [] : [`  ${path && `${JSON.stringify(path).slice(1, -1)}: `}${old} → ${fresh}`];
}

function shown(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}
