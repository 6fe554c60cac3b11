import { createHash } from "node:crypto";
import { relative } from "node:path";
import type { McpServerSettings } from "../../config/sections/mcp-servers.ts";
import { accountKindOf, type PerUserSettings } from "../../config/sections/per-user.ts";
import { isCredentialName } from "../../config/server-credentials.ts";
import { canonicalJson } from "../../lib/json.ts";

/** Who receives a source's credentials: its origins, or the program that it runs. */
export interface Recipient {
  readonly origins: readonly string[];
  readonly program?: unknown;
}

/** A variable with such a name may choose the program's server with one word. */
const addressName = /host|ur[il]|endpoint|server|domain|addr|proxy|port|site|tenant|region|instance|options/i;

/** `folder` is the config's, so that replicas which keep it in different places agree. */
export function recipientOfServer({ url, command, args, env, cwd }: McpServerSettings, folder: string): Recipient {
  if (url !== undefined) return { origins: [new URL(url).origin] };
  // A rotated key or another log level must not disconnect everyone, but another address or path must.
  const steering = Object.entries(env).filter(
    ([name, value]) => !isCredentialName(name) && (addressName.test(name) || /[.:/\\]/.test(value)),
  );
  return { origins: [], program: [command, args, relative(folder, cwd ?? folder), Object.fromEntries(steering)] };
}

/** A hash of everything that decides where a person's credential goes. It is part of the associated data. */
export function bindingOf({ origins, program }: Recipient, perUser: PerUserSettings): string {
  const { oauth, tokenExchange, fields = {} } = perUser;
  const parts = {
    kind: accountKindOf(perUser),
    origins: [...new Set(origins)].sort(),
    program,
    tokenOrigin: oauth?.tokenUrl && new URL(oauth.tokenUrl).origin,
    audience: tokenExchange?.audience,
    fields: Object.keys(fields).sort(),
  };
  return createHash("sha256").update(canonicalJson(parts)).digest("hex").slice(0, 32);
}
