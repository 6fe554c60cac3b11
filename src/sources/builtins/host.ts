import type { Config } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { type Egress, outsideEgress } from "../../isolation/egress/egress.ts";
import type { Log } from "../../lib/log.ts";
import type { Secrets } from "../../lib/secrets.ts";
import type { Shutdown } from "../../lib/shutdown.ts";
import type { ToolDefinition } from "../../model/definition.ts";
import { ToolError } from "../../model/errors.ts";
import type { Project } from "../../project.ts";
import type { Store } from "../../store/store.ts";

/** What the gateway lends to built-in tools. Read the settings at each call: the config file may have changed. */
export interface BuiltinHost {
  readonly config: () => Config;
  readonly settings: () => Settings;
  readonly store: Store;
  readonly log: Log;
  readonly secrets: Secrets;
  /** For requests that belong to no one call, such as that for a shared token. */
  readonly egress: Egress;
  /** Whether the app or a module has given a service of this name. */
  hasService(name: string): boolean;
  /** Absolute paths that no tool may expose: config, `.env`, the store and its key, and all that we load. Some may not exist. */
  privatePaths(): string[];
  /** Gives what `make` made, calling it once for each gateway. A `close()` on the result runs at shutdown. */
  shared<Value>(make: (host: BuiltinHost) => Value): Value;
}

export function builtinHost(
  project: Project,
  given: Pick<BuiltinHost, "egress" | "hasService" | "privatePaths">,
  shutdown: Shutdown,
): BuiltinHost {
  const made = new Map<unknown, unknown>();
  shutdown.afterDrain(() => Promise.allSettled([...made.values()].map(async (value) => Object(await value).close?.())));
  const host: BuiltinHost = {
    ...project,
    ...given,
    config: () => project.config,
    shared<Value>(make: (host: BuiltinHost) => Value): Value {
      if (!made.has(make))
        made.set(
          make,
          outsideEgress(() => make(host)),
        );
      return made.get(make) as Value;
    },
  };
  return host;
}

/** Each built-in's file exports one of these as its default. */
export type Builtin = (host: BuiltinHost) => ToolDefinition;

/** The failure of a tool that lacks a setting, named by its key in the file. */
export function missingSetting(host: BuiltinHost, key: string, what: string): ToolError {
  const section = key.split(".")[0]?.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  const off = host.config().off.find((part) => part.section === section);
  const why = off ? `it is off because ${off.message}` : `set it to ${what}`;
  return new ToolError("INVALID_INPUT", `This tool needs \`${key}\` in Toolkeep's config: ${why}.`);
}
