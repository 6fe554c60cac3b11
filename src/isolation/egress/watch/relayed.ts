import { targetOf } from "../../../lib/host-patterns.ts";
import type { ToolError } from "../../../model/errors.ts";
import type { Rules } from "../rules.ts";

/** Returns the error if a request asks a proxy of the client's own choosing for a target that is blocked. */
export function relayRefusal({ method, path }: { method: string; path: string }, rules: Rules): ToolError | undefined {
  const url = method === "CONNECT" ? `https://${path}` : path;
  return /^https?:/i.test(url) && URL.canParse(url) ? rules.proxiedRefusal(targetOf(new URL(url)), []) : undefined;
}
