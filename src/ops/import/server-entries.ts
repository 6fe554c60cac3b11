import type { ConfigEditor } from "../../config/edit.ts";
import { sourceName } from "../../config/fields.ts";
import { ConfigError } from "../../config/file.ts";
import type { KeyPath } from "../../config/normalize.ts";
import { isJsonObject } from "../../lib/json.ts";
import { fieldError } from "../../model/field-error.ts";
import type { ServerEntry } from "./entry.ts";

const section = "mcp_servers";

/** The names of the APIs and servers that are written, those that an unset variable turns off among them. */
export function sourceNames(editor: ConfigEditor): string[] {
  return ["apis", "graphql", section].flatMap((key) => namesIn(editor, key));
}

export function addServerEntry(editor: ConfigEditor, entry: ServerEntry): void {
  const [issue] = sourceName().safeParse(entry.name).error?.issues ?? [];
  if (issue) throw fieldError("name", `A server's name ${issue.message}.`);
  if (sourceNames(editor).includes(entry.name)) {
    throw fieldError(
      "name",
      `"${entry.name}" is the name of a source already. Remove that one, or choose another name.`,
    );
  }
  editor.append([section], entry);
}

export function removeServerEntry(editor: ConfigEditor, name: string): void {
  editor.remove(serverEntryPath(editor, name));
}

/** Where a server is written. Throws if it is not. */
export function serverEntryPath(editor: ConfigEditor, name: string): KeyPath {
  const index = namesIn(editor, section).indexOf(name);
  if (index === -1) throw new ConfigError(`The config file has no entry with "name: ${name}" under ${section}.`);
  return Array.isArray(editor.get([section])) ? [section, index] : [section];
}

function namesIn(editor: ConfigEditor, key: string): string[] {
  return [editor.get([key]) ?? []].flat().map((entry) => (isJsonObject(entry) ? String(entry.name) : ""));
}
