import { isJsonObject, isLongerThan, type JsonObject, toJson } from "../../../lib/json.ts";
import { redactedMarker, type Scrubber } from "../../../lib/secrets.ts";
import { isContent } from "../../../model/content.ts";
import type { Preview } from "../../../model/preview.ts";
import { redact } from "../../../model/redact.ts";

/** A preview without its time. */
export type PreviewContent = Omit<Preview, "taken_at">;

/** A larger value is refused before the work of scrubbing it. */
const maxInputLength = 2_000_000;
const maxLength = 32_768;
/** Tried in turn, until the preview fits. */
const cuts = [
  { characters: 30_000, items: 100 },
  { characters: 2000, items: 50 },
  { characters: 200, items: 10 },
  { characters: 100, items: 2 },
];
/** Past this, searching for each would be slow, and the preview is hidden whole. */
const maxHiddenValues = 100;
const parts = ["before", "after", "diff", "value", "error"] as const;

/** Makes plain JSON of what a tool's `preview` gave, without the gateway's secrets or fields named like credentials. */
export function contentOf(given: unknown, secrets: Scrubber): PreviewContent {
  if (isLongerThan(given, maxInputLength)) return tooLarge(maxInputLength);
  const keys = isJsonObject(given) ? Object.keys(given).sort().join() : "";
  const { before = null, after = null, diff } = Object(given);
  const content: PreviewContent =
    keys === "after,before"
      ? { kind: "update", before, after }
      : keys === "before"
        ? { kind: "delete", before }
        : keys === "diff" && typeof diff === "string"
          ? { kind: "diff", diff }
          : { kind: "value", value: given };
  return mapParts(content, (part) =>
    isContent(part) ? "(binary content)" : redact(JSON.parse(secrets.scrubJson(toJson(part)))),
  );
}

/**
 * Hides what `redact` hides in the arguments: the same paths, and the same values wherever they appear. A diff has no
 * paths, and quotes an argument line by line, so it is hidden whole.
 */
export function redacted(content: PreviewContent, args: JsonObject, paths: readonly string[]): PreviewContent {
  const hidden = hiddenValues(args, redact(args, paths));
  if (content.diff !== undefined && hidden.length > 0) return { ...content, diff: redactedMarker };
  if (hidden.length > maxHiddenValues) return mapParts(content, () => redactedMarker);
  // A REST tool's `body.card` is the resource's `card`.
  const allPaths = paths.flatMap((path) => [path, path.replace(/^body\./, "")]);
  const hide = (_key: string, value: unknown): unknown =>
    (typeof value === "string" || typeof value === "number") && hidden.some((text) => quotes(String(value), text))
      ? redactedMarker
      : value;
  return mapParts(content, (part) => JSON.parse(JSON.stringify(redact(part, allPaths), hide)));
}

/** Shortens long texts and lists until the preview is small enough to store and to list. */
export function bounded(content: PreviewContent): PreviewContent {
  if (toJson(content).length <= maxLength) return content;
  for (const { characters, items } of cuts) {
    const shorten = (_key: string, value: unknown): unknown => {
      if (typeof value === "string" && value.length > characters)
        return `${value.slice(0, characters).toWellFormed()}… (${value.length} characters)`;
      return Array.isArray(value) && value.length > items
        ? [...value.slice(0, items), `… (${value.length} items)`]
        : value;
    };
    const shortened = mapParts(content, (part) => JSON.parse(JSON.stringify(part, shorten)));
    if (toJson(shortened).length <= maxLength) return { ...shortened, cut: true };
  }
  return tooLarge(maxLength);
}

/** A copy with each of `before`, `after`, `diff`, `value` and `error` changed. */
export function mapParts(content: PreviewContent, change: (part: unknown) => unknown): PreviewContent {
  const changed = parts.flatMap((name) => (content[name] === undefined ? [] : [[name, change(content[name])]]));
  return { ...content, ...Object.fromEntries(changed) };
}

/** The strings and numbers in `value` that its redacted copy lacks, as text. */
function hiddenValues(value: unknown, shown: unknown): string[] {
  if (typeof value === "string" || typeof value === "number")
    return value === shown || value === "" ? [] : [`${value}`];
  if (typeof value !== "object" || value === null) return [];
  const below = typeof shown === "object" ? Object(shown) : {};
  return Object.entries(value).flatMap(([key, child]) => hiddenValues(child, below[key]));
}

/** A very short value would be found in almost any text, so it must be the whole of it. A long one may have been cut. */
function quotes(text: string, value: string): boolean {
  return value.length < 3 ? text === value : text.includes(value.slice(0, 100));
}

function tooLarge(limit: number): PreviewContent {
  return { kind: "value", error: `The preview is too large to show: it has more than ${limit} characters.` };
}
