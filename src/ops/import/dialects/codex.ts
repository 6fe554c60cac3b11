import { z } from "zod";
import { type Dialect, literally, readKeys, secondsIn, withTexts } from "./dialect.ts";

const table = z.record(z.string(), z.unknown(), "must be a table");
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be a variable's name");
const duration = z.number().positive();

/** A key that is passed on as it is gets its check with the common spelling. */
const own = z
  .object({
    command: z.unknown(),
    args: z.unknown(),
    cwd: z.unknown(),
    env: table,
    env_vars: z.array(z.union([variable, z.object({ name: variable }).transform(({ name }) => name)])),
    url: z.unknown(),
    http_headers: table,
    env_http_headers: z.record(z.string(), variable),
    bearer_token_env_var: variable,
    oauth: z.object({ client_id: z.string(), client_secret: z.string(), callback_port: z.int() }).partial(),
    scopes: z.unknown(),
    enabled: z.boolean(),
    enabled_tools: z.unknown(),
    disabled_tools: z.unknown(),
    startup_timeout_sec: duration,
    startup_timeout_ms: duration,
    tool_timeout_sec: duration,
  })
  .partial();

/** A table under `mcp_servers` in Codex's `config.toml`. */
export const codex: Dialect = (_name, written) => {
  const { data, rest } = readKeys(own, withTexts(written, literally));
  const { command, args, cwd, url, oauth, bearer_token_env_var: token } = data;
  const references = (pairs: [string, string][]): object =>
    Object.fromEntries(pairs.map(([key, name]) => [key, `\${${name}}`]));
  const isElsewhere = (rest.environment_id ?? rest.experimental_environment ?? "local") !== "local";
  return {
    written: {
      type: command === undefined ? "streamable-http" : "stdio",
      command,
      args,
      cwd,
      env: { ...references((data.env_vars ?? []).map((name) => [name, name])), ...data.env },
      url,
      headers: {
        ...data.http_headers,
        ...references(Object.entries(data.env_http_headers ?? {})),
        ...(token && { Authorization: `Bearer \${${token}}` }),
      },
      oauth: {
        clientId: oauth?.client_id,
        clientSecret: oauth?.client_secret,
        callbackPort: oauth?.callback_port,
        scopes: data.scopes,
      },
      enabled: isElsewhere ? false : data.enabled,
      includeTools: data.enabled_tools,
      excludeTools: data.disabled_tools,
    },
    timeoutSeconds: data.tool_timeout_sec,
    startTimeoutSeconds: data.startup_timeout_sec ?? secondsIn(data.startup_timeout_ms),
    ignored: Object.keys(rest),
    notes: isElsewhere ? ["it ran on another machine, and would run here; set enabled: true to accept that"] : [],
  };
};
