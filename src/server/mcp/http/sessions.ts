import { PerCaller } from "../per-caller.ts";
import type { Session } from "../session.ts";

export const sessionHeader = "mcp-session-id";
/** Begins the id of a session whose client shows MCP Apps, so that every replica knows it. */
export const appsSessionPrefix = "ses_apps";
export const maxSessions = 10_000;
/** Our ids are shorter, but a client may bring its own after a restart. */
export const maxSessionIdLength = 128;

/** The sessions of 2025 clients, by `Mcp-Session-Id`. */
export type Sessions = PerCaller<Session>;

export function newSessions(): Sessions {
  return new PerCaller({ max: maxSessions, maxPerCaller: 1000, onDrop: (session) => session.close() });
}
