import type { Feature, Host } from "../feature.ts";

/** Serves the client ID metadata documents by which MCP servers' authorization servers know the gateway. */
export function clientDocumentsFeature(host: Host): Feature {
  return { publicRoutes: async () => (await import("./routes.ts")).clientDocumentRoutes(host) };
}
