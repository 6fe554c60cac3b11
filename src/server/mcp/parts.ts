import type { Host } from "../../features/feature.ts";

/** What the MCP server needs of a gateway. */
export type McpParts = Pick<
  Host,
  "pipeline" | "accounts" | "registry" | "features" | "authenticator" | "store" | "secrets" | "settings" | "log"
>;
