import type { Context } from "hono";
import type { AdminEnv } from "../../../features/routes.ts";
import { isLocalOnly } from "../../../identity/local-request.ts";
import type { AdminParts } from "../parts.ts";

/**
 * Whether an operator may add a server that is a program. Unless the config says, only while nothing shows that the
 * gateway is reached from another machine.
 */
export function mayRunPrograms(c: Context<AdminEnv>, { host, settings }: AdminParts): boolean {
  return settings().dashboard.allowStdio ?? isLocalOnly(c, settings(), host);
}
