import type { JsonObject } from "../lib/json.ts";

export const appsExtension = "io.modelcontextprotocol/ui";
export const appMimeType = "text/html;profile=mcp-app";
/** The `extensions` of a client that shows MCP Apps. */
export const appsCapability: Record<string, { mimeTypes: string[] }> = {
  [appsExtension]: { mimeTypes: [appMimeType] },
};

/** How a tool stands to its server's apps. */
export interface AppTraits {
  /** Whether an app shows its results. */
  readonly hasApp: boolean;
  /** The server's own name for it, which is the one that its apps call. */
  readonly ownName: string;
  readonly isForModels: boolean;
  readonly isForApps: boolean;
}

/** What makes a resource an app. */
export interface PageTraits {
  /** The names of the tools whose results it shows. */
  readonly usedBy: readonly string[];
  /** The server's own names for all its tools, served or not. */
  readonly ownNames: readonly string[];
}

/** Whether a client's capabilities say that it shows apps. */
export function showsApps(capabilities: unknown): boolean {
  const mimeTypes = (capabilities as { extensions?: Record<string, JsonObject> } | undefined)?.extensions?.[
    appsExtension
  ]?.mimeTypes;
  return Array.isArray(mimeTypes) && mimeTypes.includes(appMimeType);
}

export function isForModels({ traits }: { readonly traits: { readonly app?: AppTraits } }): boolean {
  return traits.app?.isForModels !== false;
}
