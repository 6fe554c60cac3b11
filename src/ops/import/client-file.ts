import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { ConfigError } from "../../config/file.ts";
import { messageOf } from "../../lib/errors.ts";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { codex } from "./dialects/codex.ts";
import { type Dialect, objectAt } from "./dialects/dialect.ts";
import { gemini, isGeminiFile } from "./dialects/gemini.ts";
import { isOpencodeServer, opencode, opencodeServers } from "./dialects/opencode.ts";
import { entryFrom, mapTexts, type ServerEntry } from "./entry.ts";
import { readSettings } from "./read.ts";

/** One server of another client's file. */
export interface Found {
  name: string;
  /** Absent if it cannot be imported; `notes` then says why. */
  entry?: ServerEntry;
  /** The path of a file with further variables for its program. */
  envFile?: string;
  notes: string[];
}

/** Where a file's servers belong, and how they are spelt. */
interface Place {
  readonly root: unknown;
  readonly workspace: string;
  /** Whether the client starts its programs in the workspace. */
  readonly startsThere: boolean;
  readonly dialect: Dialect;
}

const common: Dialect = (_name, written) => ({ written });

/** Reads the servers in a config file of Claude, Codex, Cursor, Gemini CLI, opencode, VS Code or a client like them. */
export async function readClientFile(path: string): Promise<Found[]> {
  const root = await readSettings(path);
  const place = await placeOf(resolve(path), root);
  const convertAll = (servers: [string, unknown][], differences: Partial<Place> = {}): Found[] =>
    servers.map(([name, written]) => convert(name, written, { ...place, ...differences }));
  const found = [
    ...convertAll(serversIn(root)),
    ...convertAll(Object.entries(objectAt(root, "mcp_servers")), { dialect: codex }),
    ...convertAll(opencodeServers(root), { dialect: opencode }),
    // Claude Code's ~/.claude.json lists projects by path.
    ...Object.entries(objectAt(root, "projects")).flatMap(([workspace, settings]) =>
      convertAll(
        serversIn(settings).map(([name, written]) => [name, asSwitched(name, written, settings)]),
        { workspace, startsThere: true },
      ),
    ),
  ];
  if (!found.some(({ entry }) => entry) && isBareMap(root)) return convertAll(Object.entries(root));
  if (found.length > 0) return found;
  throw new ConfigError(
    `${path} names no MCP server, under "mcpServers", "mcp_servers", "servers" or "mcp", or at its top.`,
  );
}

async function placeOf(path: string, root: unknown): Promise<Place> {
  const folder = dirname(path);
  const workspace = /^\.(vscode|cursor|gemini|codex|opencode)$/.test(basename(folder)) ? dirname(folder) : folder;
  // A project's own file starts its servers in the project.
  const isInProject = workspace !== folder || (/^opencode\.jsonc?$/.test(basename(path)) && !isUsersOpencode(folder));
  const startsThere = basename(path) === ".mcp.json" || (isInProject && workspace !== homedir());
  if (!isGeminiFile(path, root)) return { root, workspace, startsThere, dialect: common };
  const enablement = join(folder, "mcp-server-enablement.json");
  return { root, workspace, startsThere, dialect: gemini(existsSync(enablement) && (await readSettings(enablement))) };
}

function isUsersOpencode(folder: string): boolean {
  return folder === join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
}

function serversIn(root: unknown): [string, unknown][] {
  // VS Code's settings.json has them where opencode does.
  const inSettings = Object.entries(objectAt(objectAt(root, "mcp"), "servers"));
  return [
    ...Object.entries(objectAt(root, "mcpServers")),
    ...Object.entries(objectAt(root, "servers")),
    ...inSettings.filter(([, written]) => !isOpencodeServer(written)),
  ];
}

/** Servers by name with nothing around them, as in a Claude Code plugin's `.mcp.json`. */
function isBareMap(root: unknown): root is JsonObject {
  const entries = isJsonObject(root) && !root.mcpServers ? Object.values(root) : [];
  const isServer = (entry: JsonObject): boolean =>
    ["command", "url", "serverUrl", "httpUrl"].some((key) => typeof entry[key] === "string");
  return entries.every(isJsonObject) && entries.some(isServer);
}

/** Claude Code keeps a project's switched-off servers in a list beside them. */
function asSwitched(name: string, written: unknown, project: unknown): unknown {
  const off = isJsonObject(project) ? project.disabledMcpServers : undefined;
  return isJsonObject(written) && Array.isArray(off) && off.includes(name) ? { ...written, disabled: true } : written;
}

function convert(theirName: string, written: unknown, { root, workspace, startsThere, dialect }: Place): Found {
  const name = nameFor(theirName);
  const notes = name === theirName ? [] : [`it was called ${JSON.stringify(theirName)}`];
  try {
    if (!isJsonObject(written)) throw new Error("it is not an object");
    const theirs = dialect(theirName, written, root);
    const { entry, envFile, ignored } = entryFrom(name, theirs);
    notes.push(...(theirs.notes ?? []));
    if (ignored.length > 0) notes.push(`not read: ${ignored.join(", ")}`);
    const translated = mapTexts(entry, (text) => withOurVariables(text, workspace));
    const { command, cwd } = translated;
    if (command && (cwd ? !/^[~$]/.test(cwd) : startsThere)) translated.cwd = resolve(workspace, cwd ?? "");
    if (entry.oauth?.client_id) {
      const uri = `http://127.0.0.1:${entry.oauth.callback_port ?? "<oauth.callback_port>"}/callback`;
      notes.push(`its OAuth client must allow the redirect URI ${uri}`);
    }
    if (written.sandboxEnabled) {
      translated.enabled = false;
      notes.push("it ran in a sandbox, and would not here; set enabled: true to accept that");
    }
    return {
      name,
      entry: translated,
      envFile: envFile && resolve(workspace, withOurVariables(envFile, workspace)),
      notes,
    };
  } catch (error) {
    return { name, notes: [messageOf(error)] };
  }
}

/** `io.github.acme/notes` is known by its last part. */
function nameFor(name: string): string {
  const plain = (name.split("/").at(-1) ?? "").normalize("NFKD").replace(/\p{M}/gu, "");
  const joined = plain.replace(/[^\w-]+/g, "-").replace(/^-+|-+$/g, "");
  return joined.slice(0, 32) || "server";
}

/** `${VAR}` and `${env:VAR}` are ours too. An editor's paths are filled in, and its prompts become variables. */
function withOurVariables(text: string, workspace: string): string {
  const known = new Map([
    ["workspaceFolder", workspace],
    ["workspaceFolderBasename", basename(workspace)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  return text.replace(/(?<!\$)\$\{([^}]*)\}/g, (whole: string, inner: string) => {
    // Cursor also takes `${env:api-key}`, which no shell can set.
    const [, words] = /^input:(.*)$/.exec(inner) ?? /^env:(\w*[.-][\w.-]*)$/.exec(inner) ?? [];
    if (words !== undefined) return `\${${variableName(words)}}`;
    if (/^(command|config|workspaceFolder):(?!-)/.test(inner)) throw new Error(`only its editor can fill in ${whole}`);
    return known.get(inner) ?? whole;
  });
}

export function variableName(words: string): string {
  const name = words.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/\W+/g, "_");
  return name.replace(/^(?=\d|$)/, "_").toUpperCase();
}
