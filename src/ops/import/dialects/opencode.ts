import { basename } from "node:path";
import { z } from "zod";
import { isJsonObject } from "../../../lib/json.ts";
import { type Dialect, literally, objectAt, readKeys, secondsIn, withTexts } from "./dialect.ts";
import { toolChoice } from "./opencode-tools.ts";

const ms = z.number().positive();

/** Version 1 has `enabled`, one `timeout` and OAuth keys in camel case. Version 2 has the others. */
const own = z
  .object({
    type: z.enum(["local", "remote"]),
    command: z.array(z.unknown(), "must be a list"),
    cwd: z.unknown(),
    environment: z.unknown(),
    url: z.unknown(),
    headers: z.unknown(),
    oauth: z.union([z.literal(false).transform(() => undefined), z.record(z.string(), z.unknown())]),
    enabled: z.boolean(),
    disabled: z.boolean(),
    timeout: z.union([
      ms.transform((request) => ({ request, startup: undefined })),
      z.object({ request: ms, startup: ms }).partial(),
    ]),
  })
  .partial();

export function isOpencodeServer(written: unknown): boolean {
  return isJsonObject(written) && (written.type === "remote" || Array.isArray(written.command));
}

/** Version 1 has its servers right under `mcp`, and version 2 under `mcp.servers`. */
export function opencodeServers(root: unknown): [string, unknown][] {
  const section = objectAt(root, "mcp");
  return [...Object.entries(section), ...Object.entries(objectAt(section, "servers"))].filter(([, written]) =>
    isOpencodeServer(written),
  );
}

export const opencode: Dialect = (name, written, root) => {
  const notes: string[] = [];
  // A file is not read, since a config from someone else could name any of the user's.
  const withVariables = (text: string): string =>
    text.replace(
      /\$\{(?!env:|file:)|\$?\{(env|file):([^}]+)\}/g,
      (whole: string, kind?: string, target: string = "") => {
        if (!kind) return literally(whole);
        if (kind === "env") return `\${env:${target}}`;
        notes.push(`a variable stands for the text of ${target}`);
        return `\${input:${name}-${basename(target)}}`;
      },
    );
  const { data, rest } = readKeys(own, withTexts(written, withVariables));
  const { type, command: [command, ...args] = [], cwd, environment: env, url, headers, oauth = {}, timeout } = data;
  const servers = opencodeServers(root).map(([each]) => each);
  const { include, exclude, asks } = toolChoice(name, servers, root);
  if (asks) notes.push("opencode asked before some of its tools ran; tool_overrides can ask here too");
  const hasNoTools = include?.length === 0;
  if (hasNoTools) notes.push("all its tools were switched off");
  return {
    written: {
      type: type === "remote" ? "http" : "stdio",
      command,
      args,
      cwd,
      env,
      url,
      headers,
      oauth: {
        clientId: oauth.clientId ?? oauth.client_id,
        clientSecret: oauth.clientSecret ?? oauth.client_secret,
        callbackPort: oauth.callbackPort ?? oauth.callback_port,
        scopes: oauth.scope,
      },
      disabled: data.disabled || data.enabled === false || hasNoTools,
      includeTools: hasNoTools ? undefined : include,
      excludeTools: exclude,
    },
    timeoutSeconds: secondsIn(timeout?.request),
    startTimeoutSeconds: secondsIn(timeout?.startup),
    ignored: Object.keys(rest),
    notes,
  };
};
