import { isDeepStrictEqual } from "node:util";
import type { ConfigEditor } from "../../config/edit.ts";
import type { KeyPath } from "../../config/normalize.ts";
import type { JsonObject } from "../../lib/json.ts";
import { redactedMarker, type Scrubber } from "../../lib/secrets.ts";
import { fieldError } from "../../model/field-error.ts";
import type { ServerEntry } from "../import/entry.ts";
import { textsOf, withoutSecrets } from "./shown.ts";

export type EditableKeys = Omit<ServerEntry, "name" | "cwd" | "oauth">;

/** Each key replaces the entry's own, and null removes it. A text with `[redacted]`, as it was shown, stays as it is. */
export type ServerPatch = { [Key in keyof EditableKeys]?: EditableKeys[Key] | null };

/** What a patch does to an entry. */
export interface ServerChange {
  /** The keys that differ, with their whole new values. */
  readonly changed: ServerPatch;
  /** It changes what a program is started with, or turns one on. */
  readonly runsProgram: boolean;
  /** The texts that the operator wrote, as opposed to those that stay. */
  readonly typed: readonly string[];
  /** Where the server would be another host or program: the keys whose credentials would go there. */
  readonly carried: readonly string[];
}

export function changeOf(written: JsonObject, patch: ServerPatch, secrets: Scrubber): ServerChange {
  const stored = textsOf(written);
  const shown = withoutSecrets(stored, secrets);
  const typed: string[] = [];
  const kept = new Set<string>();

  function resolved(field: string, text: string, was?: string, wasShown?: string): string {
    if (was !== undefined && text === wasShown) {
      if (was !== wasShown || was.includes("${")) kept.add(field);
      return was;
    }
    if (text.includes(redactedMarker))
      throw fieldError(
        field,
        `${redactedMarker} keeps a secret only in a value that is unchanged. Type the whole value.`,
      );
    typed.push(text);
    return text;
  }
  const pairs = (key: "env" | "headers", given: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(given).map(([name, text]) => [
        name,
        resolved(`${key}.${name}`, text, stored[key]?.[name], shown[key]?.[name]),
      ]),
    );
  function items(key: "args" | "include" | "exclude", given: readonly string[]): string[] {
    const unused: (string | undefined)[] = [...(shown[key] ?? [])];
    const alike = (texts: readonly string[] = [], text: string): number => texts.filter((each) => each === text).length;
    return given.map((text) => {
      // Of two arguments that both read `[redacted]`, nothing says which one was removed.
      const isClear = !text.includes(redactedMarker) || alike(given, text) === alike(shown[key], text);
      const index = isClear ? unused.indexOf(text) : -1;
      if (index >= 0) unused[index] = undefined;
      return resolved(key, text, stored[key]?.[index], shown[key]?.[index]);
    });
  }

  const wanted = { ...shown, ...patch };
  const after: ServerPatch = {
    ...patch,
    command: wanted.command && resolved("command", wanted.command, stored.command, shown.command),
    url: wanted.url && resolved("url", wanted.url, stored.url, shown.url),
    env: wanted.env && pairs("env", wanted.env),
    headers: wanted.headers && pairs("headers", wanted.headers),
    args: wanted.args && items("args", wanted.args),
    include: wanted.include && items("include", wanted.include),
    exclude: wanted.exclude && items("exclude", wanted.exclude),
  };
  const before: JsonObject = { ...written, ...stored };
  const changed = Object.fromEntries(
    Object.entries(after).filter(
      ([key, value]) => value !== undefined && !isDeepStrictEqual(value, before[key] ?? null),
    ),
  );
  const isMoved = ["command", "args", "url"].some((key) => key in changed);
  const unshown = ["oauth", "per_user"].filter((key) => written[key] !== undefined && written[key] !== null);
  const isTurnedOn = stored.command !== undefined && "enabled" in changed && changed.enabled !== false;
  const runsProgram = isTurnedOn || ["command", "args", "env"].some((key) => key in changed);
  return { changed, runsProgram, typed, carried: isMoved ? [...kept, ...unshown] : [] };
}

/** Writes only what differs, so that the rest keeps its comments and its spelling. */
export function applyChange(editor: ConfigEditor, entry: KeyPath, changed: ServerPatch): void {
  const stored = textsOf(editor.get(entry) as JsonObject);
  const remove = (...keys: string[]): void => {
    editor.remove([...entry, ...keys]);
    if (editor.get([...entry, ...keys]) !== undefined)
      throw fieldError(keys.join("."), "This comes from a YAML merge (<<), so remove it in the config file.");
  };
  for (const [key, value] of Object.entries(changed)) {
    if (value === null) remove(key);
    else if (Array.isArray(value)) editor.setList([...entry, key], value);
    else if (typeof value === "object") {
      const before = stored[key as "env" | "headers"] ?? {};
      for (const [name, text] of Object.entries(value))
        if (text !== before[name]) editor.set([...entry, key, name], text);
      for (const name of Object.keys(before)) if (!Object.hasOwn(value, name)) remove(key, name);
    } else editor.set([...entry, key], value);
  }
}
