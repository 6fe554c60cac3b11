import { createHash } from "node:crypto";
import { canonicalJson, type JsonObject } from "../../../lib/json.ts";
import type { Preview } from "../../../model/preview.ts";
import type { PreviewContent } from "./sanitize.ts";

/** What the `preview` column of a request holds. */
export interface StoredPreview {
  takenAt: string;
  /** Identifies the arguments that it was taken for. */
  argsDigest: string;
  content: PreviewContent;
  /** The content under the tool's `redact`, where that hides anything. */
  redacted?: PreviewContent;
}

export function digestOf(args: JsonObject): string {
  return createHash("sha256").update(canonicalJson(args)).digest("base64url");
}

/** The preview to show for a request that would now run with `args`. */
export function shownPreview(stored: StoredPreview | undefined, args: JsonObject, isRedacted: boolean): Preview | null {
  if (!stored) return null;
  const { takenAt: taken_at, argsDigest, content, redacted = content } = stored;
  if (argsDigest === digestOf(args)) return { taken_at, ...(isRedacted ? redacted : content) };
  return { taken_at, kind: content.kind, stale: true, error: "The arguments were edited after the preview was taken." };
}
