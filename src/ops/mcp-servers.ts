import { setTimeout as sleep } from "node:timers/promises";
import { addressOf } from "../config/address.ts";
import { editConfig } from "../config/edit.ts";
import type { Config } from "../config/load.ts";
import type { McpServerSettings, TransportName } from "../config/sections/mcp-servers.ts";
import { accountKindOf } from "../config/sections/per-user.ts";
import { credentialsIn } from "../config/server-credentials.ts";
import { Accounts } from "../credentials/accounts/accounts.ts";
import type { SourceAccounts } from "../credentials/accounts/types.ts";
import { channelsOf } from "../features/approvals/notify/channels.ts";
import { People } from "../identity/people.ts";
import { Egress } from "../isolation/egress/egress.ts";
import { createLog } from "../lib/logger.ts";
import { didYouMean } from "../lib/suggest.ts";
import { isTool } from "../model/definition.ts";
import { ToolError } from "../model/errors.ts";
import { isPrompt } from "../model/prompt.ts";
import { isResource } from "../model/resource.ts";
import type { Definition, SourceHealth } from "../model/source.ts";
import type { Project } from "../project.ts";
import type { SourceStatus } from "../sources/manager.ts";
import { type ChangeRow, changeRows } from "../sources/upstream/difference.ts";
import type { ShowPage } from "../sources/upstream/oauth/sign-in.ts";
import type { Inspection } from "../sources/upstream/personal/inspect.ts";
import { PersonalPins } from "../sources/upstream/personal/pins.ts";
import { Pins } from "../sources/upstream/pins.ts";
import { forgetUpstream, type UpstreamParts, upstreamOf } from "../sources/upstream/upstream.ts";
import { type Actor, libraryActor, recordEvent } from "../store/events.ts";
import type { ServerEntry } from "./import/entry.ts";
import { type Imported, importClientFile } from "./import/import.ts";
import { addServerEntry, removeServerEntry } from "./import/server-entries.ts";

export type { ChangeRow, ServerEntry };

export interface ServerRow {
  name: string;
  /** Null, like `target`, while an unset variable keeps the entry from being read. */
  transport: TransportName | null;
  /** Its command line or URL, without credentials. */
  target: string | null;
  state: SourceHealth["state"];
  tools: number;
  /** In place of the count, for a server with `per_user`. */
  summary?: string;
  message: string | null;
  stderr: string | null;
}

export interface ServerReport extends Omit<ServerRow, "tools"> {
  protocol: string | null;
  tools: { name: string; description: string }[];
  resources: string[];
  prompts: string[];
  changes: ChangeRow[];
}

/** How long a listing waits for a server to start. A test waits in full. */
const listPatienceMs = 10_000;

/** Every configured server with its health: a running gateway's `statuses`, or else what a connection now finds. */
export async function listServers(project: Project, statuses?: readonly SourceStatus[]): Promise<ServerRow[]> {
  const rows = project.settings().mcpServers.map(async (settings) => {
    if (statuses) {
      const status = statuses.find(({ kind, name }) => kind === "upstream" && name === settings.name);
      return rowOf(project, settings, status ?? { state: "starting" }, status?.tools ?? 0);
    }
    const { health, definitions } = await tryServer(project, settings, listPatienceMs);
    return rowOf(project, settings, health, definitions.filter(isTool).length);
  });
  const unread = { transport: null, target: null, state: "off", tools: 0, stderr: null } as const;
  return [
    ...(await Promise.all(rows)),
    ...offServers(project).map(({ name, message }) => ({ name, ...unread, message })),
  ];
}

/**
 * Connects for real, even to a server that is not enabled, and says what it offers or why it does not. One with
 * `per_user` offers something only to a person, whom `email` names.
 */
export async function testServer(
  project: Project,
  name: string,
  by: Actor = libraryActor,
  email?: string,
): Promise<ServerReport> {
  const settings = { ...serverNamed(project, name), enabled: true };
  const { health, definitions, protocol } = await (email
    ? tryServerAs(project, settings, email)
    : tryServer(project, settings));
  await recordEvent(project.store.db, by, "server.test", name, { state: health.state, person: email });
  return scrubbed(project, {
    ...rowOf(project, settings, health, 0),
    protocol: protocol ?? null,
    tools: definitions.filter(isTool).map(({ name, description }) => ({ name, description })),
    resources: definitions.filter(isResource).map(({ uri }) => uri),
    prompts: definitions.filter(isPrompt).map(({ name }) => name),
    changes: await pendingChanges(project, name),
  });
}

/** Writes a server into the config file, as given. Returns a warning for each likely mistake. */
export async function addServer(project: Pick<Project, "config">, entry: ServerEntry): Promise<string[]> {
  return entryWarnings(entry, await editConfig(configFile(project), (editor) => addServerEntry(editor, entry)));
}

export function entryWarnings(entry: ServerEntry, { off }: Config): string[] {
  const plain = credentialsIn(entry).filter(({ value }) => !value.includes("${"));
  return [
    ...off.filter(({ name }) => name === entry.name).map(({ message }) => `It is off, as ${message}.`),
    ...plain.map(({ label }) => `${label} is in the config file as plain text. Put it in .env, and write '\${NAME}'.`),
  ];
}

export function recordAddition({ store }: Project, entry: ServerEntry, by: Actor): Promise<void> {
  return recordEvent(store.db, by, "server.add", entry.name, placeOf(entry));
}

/** For the trail: only a server's program or host, since its arguments, variables, headers and path may hold a credential. */
export function placeOf({ command, url = "" }: Pick<ServerEntry, "command" | "url">): {
  program?: string;
  host?: string;
} {
  return { program: command?.split(/[\s=]/, 1)[0], host: URL.canParse(url) ? new URL(url).host : undefined };
}

/** Throws `NOT_FOUND` unless the config has this server, on or off. */
export function requireServer(project: Project, name: string): void {
  if (!offServers(project).some((server) => server.name === name)) serverNamed(project, name);
}

/** Takes a server out of the config file, and its tokens and pins out of the store. */
export async function removeServer(project: Project, name: string, by: Actor = libraryActor): Promise<void> {
  requireServer(project, name);
  await editConfig(configFile(project), (editor) => removeServerEntry(editor, name));
  await recordEvent(project.store.db, by, "server.remove", name);
  await forgetUpstream(project.store, name);
}

export function importServers(project: Pick<Project, "config">, path: string): Promise<Imported[]> {
  return importClientFile(configFile(project), path);
}

/** Signs in to a remote server. `show` gets the page that a person must open, unless the grant needs nobody. */
export async function loginServer(
  project: Project,
  name: string,
  show: ShowPage,
  by: Actor = libraryActor,
): Promise<void> {
  const upstream = upstreamOf(serverNamed(project, name), { ...project, folder: project.config.folder });
  const [{ signIn }, { reasonOf }] = await Promise.all([
    import("../sources/upstream/oauth/sign-in.ts"),
    import("../sources/upstream/errors.ts"),
  ]);
  const publicUrl = project.settings().server.publicUrl && addressOf(project.settings());
  await signIn(upstream, show, publicUrl).catch((error: unknown) => {
    throw new ToolError("UPSTREAM_ERROR", project.secrets.scrub(`Cannot sign in to ${name}: ${reasonOf(error)}.`));
  });
  await recordEvent(project.store.db, by, "server.login", name);
}

/** The tools that differed from their pins when the server was last listed, by any process. */
export async function pendingChanges(project: Project, name: string): Promise<ChangeRow[]> {
  return changeRows(await pinsOf(project, name).pending(), project.secrets);
}

/** Accepts the pending changes, and gives them. Running gateways serve the tools at once. */
export async function acceptChanges(project: Project, name: string, by: Actor = libraryActor): Promise<ChangeRow[]> {
  const accepted = changeRows(await pinsOf(project, name).accept(), project.secrets);
  await recordEvent(project.store.db, by, "server.accept", name, { tools: accepted.map(({ tool }) => tool) });
  return accepted;
}

function pinsOf(project: Project, name: string): Pins | PersonalPins {
  return new (serverNamed(project, name).perUser ? PersonalPins : Pins)(project.store, name);
}

/** What an attempt of our own needs. It logs nothing, but held tools are announced. */
function partsOf(project: Project): UpstreamParts {
  const log = createLog(project.settings().log, project.secrets, () => undefined);
  const noticeChannels = (): string[] => channelsOf(project.settings(), project.store).map(({ key }) => key);
  return { ...project, folder: project.config.folder, log, noticeChannels };
}

async function tryServerAs(project: Project, settings: McpServerSettings, email: string): Promise<Inspection> {
  const person = (await new People(project.store).allWithEmail(email)).at(-1);
  if (!settings.perUser)
    throw new ToolError("INVALID_INPUT", `${settings.name} has no per_user, so it is the same for everyone.`);
  if (!person) throw new ToolError("NOT_FOUND", `Nobody has the email ${JSON.stringify(email)}.`);
  const { inspectAs } = await import("../sources/upstream/personal/inspect.ts");
  const egress = new Egress(() => ({ ...project.settings().egress, maxBytes: project.settings().limits.fetchBytes }));
  const accounts = new Accounts(project, egress);
  try {
    return await inspectAs(
      upstreamOf(settings, partsOf(project)),
      accounts.ofServer(settings) as SourceAccounts,
      person.id,
    );
  } finally {
    await accounts.close();
    await egress.close();
  }
}

/** Runs the source that a gateway would, for one attempt. */
async function tryServer(
  project: Project,
  settings: McpServerSettings,
  patienceMs: number = 2 ** 31 - 1,
): Promise<Inspection> {
  if (settings.perUser) {
    const { inspect } = await import("../sources/upstream/personal/inspect.ts");
    return inspect(upstreamOf(settings, partsOf(project)), accountKindOf(settings.perUser));
  }
  const { upstreamSource } = await import("../sources/upstream/source.ts");
  const source = upstreamSource(settings, partsOf(project));
  const done = new AbortController();
  let definitions: readonly Definition[] = [];
  const offer = (offered: readonly Definition[]): void => {
    definitions = offered.filter(({ traits }) => !traits?.holdReason);
  };
  try {
    const started = source.start({ offer, resourceUpdated: () => undefined });
    await Promise.race([started, sleep(patienceMs, undefined, { signal: done.signal })]);
    return { health: source.health(), definitions, protocol: source.protocol };
  } finally {
    done.abort();
    await source.close();
  }
}

function rowOf(project: Project, settings: McpServerSettings, health: SourceHealth, tools: number): ServerRow {
  return {
    name: settings.name,
    transport: settings.transport ?? (settings.url ? "http" : "stdio"),
    target: upstreamOf(settings, { ...project, folder: project.config.folder }).address,
    state: health.state,
    tools,
    summary: health.summary,
    message: health.message ?? null,
    stderr: health.stderr ?? null,
  };
}

function scrubbed<Value>({ secrets }: Project, value: Value): Value {
  return JSON.parse(secrets.scrubJson(JSON.stringify(value)));
}

function serverNamed(project: Project, name: string): McpServerSettings {
  const servers = project.settings().mcpServers;
  const settings = servers.find((server) => server.name === name);
  if (settings) return settings;
  const off = offServers(project).find((server) => server.name === name);
  if (off) throw new ToolError("INVALID_INPUT", `${name} is off: ${off.message}.`);
  const names = [...servers, ...offServers(project)].map((server) => server.name);
  throw new ToolError("NOT_FOUND", `There is no MCP server ${JSON.stringify(name)}${didYouMean(name, names) || "."}`);
}

function offServers({ config }: Project): { name: string; message: string }[] {
  return config.off
    .filter(({ section }) => section === "mcpServers")
    .map(({ name = "", message }) => ({ name, message }));
}

export function configFile({ config }: Pick<Project, "config">): string {
  if (config.file) return config.file;
  throw new ToolError("INVALID_INPUT", "This gateway was started without a config file, so there is none to edit.");
}
