import type { Host } from "../../features/feature.ts";

/** What the routes of one listening server, or of a mounted dashboard, are given. */
export interface AdminParts extends Host {
  /** The address that the server listens on. */
  readonly host: string;
  /** Aborts when the server stops. */
  readonly closing: AbortSignal;
}
