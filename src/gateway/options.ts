import type { SettingsInput } from "../config/settings.ts";
import type { Authenticate } from "../identity/authenticator.ts";
import type { LogSink } from "../lib/logger.ts";
import type { Services } from "../model/context.ts";
import type { ServiceDefinition } from "../model/service.ts";
import type { Definition } from "../model/source.ts";
import type { MapError } from "../pipeline/exceptions.ts";

/** A definition, or an instance with `@mcpTool` methods. */
export type Registrable = Definition | ServiceDefinition | object;

/** The options that only code can give. */
export interface CodeOptions {
  /** The path of a `toolkeep.yaml`. Options given beside it win, and `tools` adds to the file's. */
  config?: string;
  /** Definitions, and paths of modules that export them. */
  tools?: readonly (Registrable | string)[];
  /** What `ctx.service` gives, by name: an instance, or a `service()`. */
  services?: { [Name in keyof Services]?: Services[Name] | ServiceDefinition<Services[Name]> } & Record<
    string,
    unknown
  >;
  /** With `config`: also reloads the tool modules, the middleware and the API documents when their files change. */
  watch?: boolean;
  authenticate?: Authenticate;
  mapError?: MapError;
  /** Takes the log's lines in place of stderr. */
  onLog?: LogSink;
}

/** The config file's options in camelCase, with `Seconds` for `_s`, and those that only code can give. */
export type GatewayOptions = Omit<SettingsInput, "tools" | "builtins"> &
  CodeOptions & { builtins?: string | readonly string[] };

/** The options that are settings, as the config loader takes them. */
export function settingsIn(options: GatewayOptions): SettingsInput {
  const {
    config: _c,
    services: _s,
    authenticate: _a,
    mapError: _m,
    onLog: _l,
    watch: _w,
    tools = [],
    builtins,
    ...settings
  } = options;
  return {
    ...settings,
    builtins: builtins === undefined ? undefined : [builtins].flat(),
    tools: [tools].flat().filter((entry) => typeof entry === "string"),
  };
}
