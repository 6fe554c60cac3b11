import { z } from "zod";
import type { TransportName } from "../../config/sections/mcp-servers.ts";
import { readKeys, type Translated } from "./dialects/dialect.ts";

/** A server as `toolkeep.yaml` has it, with variables not expanded. */
export interface ServerEntry {
  name: string;
  enabled?: boolean;
  transport?: TransportName;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  oauth?: { client_id?: string; client_secret?: string; scope?: string; callback_port?: number };
  trust_annotations?: boolean;
  pin?: boolean;
  include?: string[];
  exclude?: string[];
  timeout_s?: number;
  start_timeout_s?: number;
}

const text = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const word = z.string().trim();
const texts = z.array(text, "must be a list");
const map = z
  .record(z.string(), text.nullable(), "must be an object")
  .transform((pairs) =>
    Object.fromEntries(Object.entries(pairs).filter((pair): pair is [string, string] => pair[1] !== null)),
  );
const scopes = z.union([z.string(), texts.transform((list) => list.join(" "))]);

/** The keys that are read. No other has any effect, so `alwaysAllow` or `trust` can never lift an approval. */
const foreign = z
  .object({
    type: word,
    transport: word,
    command: word,
    args: texts,
    env: map,
    envFile: word,
    cwd: word,
    url: word,
    serverUrl: word,
    httpUrl: word,
    headers: map,
    oauth: z.object({ clientId: z.string(), clientSecret: z.string(), callbackPort: z.int(), scopes }).partial(),
    // Cursor.
    auth: z.object({ CLIENT_ID: z.string(), CLIENT_SECRET: z.string(), scopes }).partial(),
    disabled: z.boolean(),
    enabled: z.boolean(),
    tools: texts,
    includeTools: texts,
    excludeTools: texts,
    disabledTools: texts,
  })
  .partial();

const transports: ReadonlyMap<string, TransportName | undefined> = new Map([
  ["stdio", "stdio"],
  ["local", "stdio"],
  // VS Code falls back from `http` to the old transport, as we do when none is named.
  ["http", undefined],
  ["streamablehttp", "http"],
  ["sse", "sse"],
]);

/** Converts another client's entry, and lists the keys that were ignored. Throws if it cannot be converted. */
export function entryFrom(
  name: string,
  { written, timeoutSeconds, startTimeoutSeconds, ignored = [] }: Translated,
): { entry: ServerEntry; envFile?: string; ignored: string[] } {
  const { data, rest } = readKeys(foreign, written);
  const { command, args, env, cwd, headers, oauth, auth } = data;
  const url = data.url ?? data.serverUrl ?? data.httpUrl;
  const type = (data.type ?? data.transport ?? (command ? "stdio" : "http")).toLowerCase().replace(/[_-]/g, "");
  if (!transports.has(type)) throw new Error(`its transport "${type}" is none of stdio, http and sse`);
  const transport = transports.get(type);
  if (!(transport === "stdio" ? command : url))
    throw new Error(`it has no ${transport === "stdio" ? "command" : "url"}`);
  const signIn = {
    client_id: oauth?.clientId ?? auth?.CLIENT_ID,
    client_secret: oauth?.clientSecret ?? auth?.CLIENT_SECRET,
    scope: oauth?.scopes ?? auth?.scopes,
    callback_port: oauth?.callbackPort,
  };
  const exclude = [...(data.excludeTools ?? []), ...(data.disabledTools ?? [])];
  const include = data.includeTools ?? data.tools;
  const entry: ServerEntry = {
    name,
    enabled: data.disabled || data.enabled === false ? false : undefined,
    ...(transport === "stdio"
      ? { transport, command, args: filled(args), env: filled(env), cwd }
      : { transport, url, headers: filled(headers), oauth: filled(signIn) }),
    include: include?.includes("*") ? undefined : include,
    exclude: filled(exclude),
    timeout_s: timeoutSeconds,
    start_timeout_s: startTimeoutSeconds,
  };
  return {
    entry,
    envFile: transport === "stdio" ? data.envFile : undefined,
    ignored: [...ignored, ...Object.keys(rest)],
  };
}

function filled<Value extends object>(value: Value | undefined): Value | undefined {
  return Object.values(value ?? {}).some((item) => item !== undefined) ? value : undefined;
}

/** The entry with each of its texts changed, but for its name. */
export function mapTexts(entry: ServerEntry, change: (text: string, key: string) => string): ServerEntry {
  const changed = JSON.parse(JSON.stringify(entry), (key, value) =>
    typeof value === "string" ? change(value, key) : value,
  );
  return { ...changed, name: entry.name, ...(entry.transport && { transport: entry.transport }) };
}
