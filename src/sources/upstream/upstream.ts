import type { Config } from "../../config/load.ts";
import type { McpServerSettings } from "../../config/sections/mcp-servers.ts";
import { credentialsIn, isCredentialName } from "../../config/server-credentials.ts";
import { userReferencesIn } from "../../config/variables.ts";
import { canonicalJson } from "../../lib/json.ts";
import type { Log } from "../../lib/log.ts";
import { redactedMarker, type Scrubber, type Secrets } from "../../lib/secrets.ts";
import type { Store } from "../../store/store.ts";
import type { BuiltinHost } from "../builtins/host.ts";

export interface UpstreamParts {
  /** Where a command starts. */
  readonly folder: string;
  readonly config: Config;
  /** In a gateway, the config and the private paths as they are now. */
  readonly builtins?: Pick<BuiltinHost, "config" | "privatePaths">;
  readonly store: Store;
  readonly log: Log;
  readonly secrets: Secrets;
  /** The channels to notify when tools are held back. */
  readonly noticeChannels?: () => string[];
}

/** One `mcp_servers:` entry and its dependencies. */
export interface Upstream extends UpstreamParts {
  readonly name: string;
  readonly settings: McpServerSettings;
  /** Its command line or URL, without credentials. */
  readonly address: string;
  /** The address and a digest of the non-secret variables and headers. Approvals are bound to it. */
  readonly target: string;
  /** Scrubs what the server says. On a person's session it also knows their own credentials. */
  readonly scrubber: Scrubber;
}

export function upstreamOf(settings: McpServerSettings, parts: UpstreamParts): Upstream {
  const { store, secrets } = parts;
  const { name, command, args, url, env, headers } = settings;
  const credentials = credentialsIn(settings).flatMap(({ value }) => (userReferencesIn(value).length > 0 ? [] : value));
  for (const credential of credentials) secrets.add(credential);
  const masked = (text: string): string =>
    credentials.reduce((clean, credential) => clean.replaceAll(credential, redactedMarker), secrets.scrub(text));
  const address = masked(url ?? [command, ...args].join(" "));
  const plain = Object.entries({ ...env, ...headers })
    .filter(([key]) => !isCredentialName(key))
    .map(([key, value]) => [key, masked(value)]);
  const mark = plain.length > 0 ? ` #${store.cipher.digest(canonicalJson(Object.fromEntries(plain))).slice(0, 8)}` : "";
  return { ...parts, name, settings, address, target: address + mark, scrubber: secrets };
}

/** The topic on which logins and accepted changes are published. */
export function topicOf(name: string): string {
  return `upstream:${name}`;
}

/** Deletes what the store holds of a server: pins, lists, tokens, client and protocol era. */
export async function forgetUpstream({ db }: Store, name: string): Promise<void> {
  const personal = ["upstream_people", "upstream_lists", "upstream_changes", "upstream_clients"] as const;
  for (const table of ["upstream_pins", "upstream_eras", "upstream_logins", ...personal] as const) {
    await db.deleteFrom(table).where("server", "=", name).execute();
  }
}
