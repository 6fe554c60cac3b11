import { isJsonObject, type JsonObject } from "../../../../src/lib/json.ts";
import { redactedMarker } from "../../../../src/lib/secrets.ts";
import { redact } from "../../../../src/model/redact.ts";
import { parsed } from "./fields.ts";

/** What has been done to some arguments in their form. It holds only what differs from them, except in `json`. */
export interface ArgumentsDraft {
  /** The arguments that were set or, with no value, removed before the last switch between the form and JSON. */
  changes: [name: string, value?: unknown][];
  /** The text of each field that was typed in since. */
  edits: [name: string, text: string][];
  /** The whole text, while the arguments are edited as JSON. */
  json?: string;
  /** Some change is missing, because it held a redacted value. */
  isPartial?: boolean;
}

export const emptyDraft: ArgumentsDraft = { changes: [], edits: [] };

/** A shorter value would be found in ordinary text by chance. */
const minSecretLength = 3;

export function changesBetween(initial: JsonObject, edited: JsonObject): ArgumentsDraft["changes"] {
  const [before, after] = [new Map(Object.entries(initial)), new Map(Object.entries(edited))];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name)))
    .map((name) => (after.has(name) ? [name, after.get(name)] : [name]));
}

export function withChanges(initial: JsonObject, changes: ArgumentsDraft["changes"]): JsonObject {
  const values = new Map(Object.entries(initial));
  for (const [name, value] of changes) values.set(name, value);
  return Object.fromEntries([...values].filter(([, value]) => value !== undefined));
}

/** A text without the values that the audit trail would redact from these arguments. */
export function storableText(text: string, args: unknown, paths: readonly string[]): string {
  return redactedValues(args, redact(args, paths))
    .filter(({ length }) => length >= minSecretLength)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length)
    .reduce((clean, secret) => clean.replaceAll(secret, redactedMarker), text);
}

/** A draft without its changes to any argument that holds a redacted value, before or after the change. */
export function storableDraft(draft: ArgumentsDraft, initial: JsonObject, paths: readonly string[]): ArgumentsDraft {
  const holdsSecret = (args: unknown): boolean => {
    const json = JSON.stringify(args);
    return json !== JSON.stringify(redact(args, paths)) || json !== storableText(json, initial, paths);
  };
  const isStorable = ([name, value]: [string, unknown?]): boolean =>
    value === undefined || !(holdsSecret({ [name]: value }) || holdsSecret({ [name]: initial[name] ?? null }));

  if (draft.json === undefined) {
    const changes = draft.changes.filter(isStorable);
    const edits = draft.edits.filter(isStorable);
    const isPartial = draft.isPartial || changes.length + edits.length < draft.changes.length + draft.edits.length;
    return { changes, edits, isPartial };
  }
  const args = parsed(draft.json, "The text", true);
  const changes = isJsonObject(args) ? changesBetween(initial, args) : draft.changes;
  const safe = storableDraft({ changes, edits: [], isPartial: draft.isPartial }, initial, paths);
  // `redact` looks into a text only if it starts as JSON does.
  const typed = isJsonObject(args) ? args : `{${draft.json}`;
  if (!holdsSecret(initial) && !holdsSecret(typed)) return { ...safe, json: draft.json };
  return isJsonObject(args) ? safe : { ...safe, isPartial: true };
}

/** The strings and numbers of a value that its redacted copy lacks. */
function redactedValues(value: unknown, redacted: unknown): string[] {
  if (typeof value !== "object" || value === null)
    return value !== redacted && ["string", "number"].includes(typeof value) ? [String(value)] : [];
  return Object.entries(value).flatMap(([key, child]) =>
    redactedValues(child, typeof redacted === "object" && redacted ? Reflect.get(redacted, key) : redacted),
  );
}
