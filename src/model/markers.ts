import { isJsonObject } from "../lib/json.ts";
import { redactedMarker } from "../lib/secrets.ts";
import { detectorNames, maskMarker } from "./mask.ts";
import type { Issue } from "./schema/issues.ts";

const markers = [redactedMarker, maskMarker(), ...detectorNames.map(maskMarker)];
/** What ends a text or a list that was shortened for a model. */
const cutMarker = String.raw`… \(\d+ (?:characters|more)\)(?=\\*"|$)`;
const anyMarker = new RegExp([...markers.flatMap(spellingsOf), cutMarker].join("|"));

/**
 * Finds where arguments hold a marker that Toolkeep puts in place of data. A write of one would destroy that data.
 * `json` is the arguments' text, which spares most calls the walk.
 */
export function markerIssues(args: unknown, json: string): Issue[] {
  return anyMarker.test(json) ? issuesIn(args, []) : [];
}

function issuesIn(value: unknown, path: readonly string[]): Issue[] {
  if (Array.isArray(value) || isJsonObject(value)) {
    for (const [key, child] of Object.entries(value)) {
      const issues = [...issuesIn(key, path), ...issuesIn(child, [...path, key])];
      if (issues.length > 0) return issues;
    }
  }
  const [found] = (typeof value === "string" && anyMarker.exec(value)) || [];
  if (!found) return [];
  const what = /^[[…]/.test(found) ? JSON.stringify(found) : "an encoded marker";
  const message = `holds ${what}, which only stands in for data that was hidden or cut, so writing it would destroy that data. Leave this field out, or send only what changes`;
  return [{ path: path.join("."), message }];
}

/** Patterns for a marker as it is, escaped for a URL, HTML or Markdown, and in base64 at each of the three offsets. */
function spellingsOf(marker: string): string[] {
  const inBase64 = [0, 1, 2].map((offset) =>
    Buffer.from(" ".repeat(offset) + marker)
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + marker.length) * 4) / 3)),
  );
  const words = marker.slice(1, -1).replace(" ", "(?:[ +]|%20)");
  const inText = String.raw`(?:\[|%5[Bb]|&#91;)${words}(?:\\{0,4}\]|%5[Dd]|&#93;)`;
  return [inText, ...inBase64.map((text) => text.replaceAll("+", "\\+"))];
}
