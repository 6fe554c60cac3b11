import { ConfigEditor, editConfig } from "../../config/edit.ts";
import { ConfigFile } from "../../config/file.ts";
import type { Config } from "../../config/load.ts";
import type { KeyPath } from "../../config/normalize.ts";
import { canonicalJson, type JsonObject } from "../../lib/json.ts";
import { ToolError } from "../../model/errors.ts";
import type { Project } from "../../project.ts";
import { type Actor, recordEvent } from "../../store/events.ts";
import { serverEntryPath } from "../import/server-entries.ts";
import { configFile, entryWarnings, placeOf, requireServer } from "../mcp-servers.ts";
import { applyChange, changeOf, type EditableKeys, type ServerChange, type ServerPatch } from "./change.ts";
import { textsOf, withoutSecrets } from "./shown.ts";

/** A server as the config file has it, without its secrets. */
export interface ShownServer {
  name: string;
  keys: EditableKeys;
  /** The names of its other keys, which an edit leaves as they are. */
  other_keys: string[];
  /** Changes whenever the entry does. */
  revision: string;
}

interface Edit {
  patch: ServerPatch;
  /** The `revision` that the patch was made from. */
  expected?: string;
  /** Throws to refuse the change. */
  check(change: ServerChange): void;
}

const flags = ["enabled", "pin", "trust_annotations"] as const;

export async function showServer(project: Project, name: string): Promise<ShownServer> {
  requireServer(project, name);
  const editor = new ConfigEditor((await ConfigFile.read(configFile(project))).document);
  const written = editor.get(serverEntryPath(editor, name)) as JsonObject;
  // A flag that is written as a variable cannot be shown as a box to tick.
  const plain = flags.filter((key) => typeof (written[key] ?? false) === "boolean");
  const keys = {
    ...withoutSecrets(textsOf(written), project.secrets),
    ...Object.fromEntries(plain.map((key) => [key, written[key] ?? undefined])),
  };
  const others = Object.keys(written).filter((key) => key !== "name" && !Object.hasOwn(keys, key));
  return { name, keys, other_keys: others, revision: revisionOf(project, written) };
}

/** Changes a server's entry in the config file. Gives the config that it then holds, and a warning for each likely mistake. */
export async function editServer(
  project: Project,
  name: string,
  { patch, expected, check }: Edit,
  by: Actor,
): Promise<{ config: Config; warnings: string[] }> {
  requireServer(project, name);
  let change: ServerChange = { changed: {}, runsProgram: false, typed: [], carried: [] };
  const config = await editConfig(configFile(project), (editor) => {
    const path = serverEntryPath(editor, name);
    const written = editor.get(path) as JsonObject;
    if (expected !== undefined && expected !== revisionOf(project, written))
      throw new ToolError("ALREADY_EXISTS", `${name} has been changed meanwhile, so nothing was saved.`);
    change = changeOf(written, patch, project.secrets);
    check(change);
    const rest = outside(editor, path);
    applyChange(editor, path, change.changed);
    // What an anchor shares may hold credentials of its own, which `check` has not seen.
    if (outside(editor, path) !== rest) {
      const why = `Other settings share this part of ${name} through a YAML anchor, and would change too.`;
      throw new ToolError("INVALID_INPUT", `${why} Edit it in the config file.`);
    }
  });
  const { changed, carried } = change;
  const texts = textsOf(changed);
  if (Object.keys(changed).length > 0) {
    const details = {
      keys: Object.keys(changed),
      ...placeOf(texts),
      carried: carried.length > 0 ? carried : undefined,
    };
    await recordEvent(project.store.db, by, "server.edit", name, details);
  }
  return { config, warnings: entryWarnings({ name, ...texts }, config) };
}

/** The whole config but one entry, as a text to compare. */
function outside(editor: ConfigEditor, entry: KeyPath): string {
  const all = JSON.parse(JSON.stringify(editor.get([])));
  delete entry.slice(0, -1).reduce((holder, key) => holder[key], all)[String(entry.at(-1))];
  return canonicalJson(all);
}

function revisionOf({ store }: Project, written: JsonObject): string {
  return store.cipher.digest(canonicalJson(written)).slice(0, 16);
}
