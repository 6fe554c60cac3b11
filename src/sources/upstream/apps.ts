import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { type AppTraits, appMimeType } from "../../model/app.ts";
import { ourUri } from "./names.ts";
import type { ListedResource, ListedTool, Offering } from "./offering.ts";

/** Besides `ui.resourceUri`: its deprecated spelling, and ChatGPT's. */
const flatKeys = ["ui/resourceUri", "openai/outputTemplate"];

/** The URIs of the apps that a tool's `_meta` names. */
export function appUrisOf({ _meta }: ListedTool): string[] {
  return [...new Set([Object(_meta?.ui).resourceUri, ...flatKeys.map((key) => _meta?.[key])].filter(isAppUri))];
}

/** What is pinned of a tool's `_meta`: a change could bring code to run, or show a model an app's tool. */
export function pinnedAppOf(tool: ListedTool): JsonObject | undefined {
  const [uris, { visibility }] = [appUrisOf(tool), Object(tool._meta?.ui)];
  return uris.length > 0 || visibility !== undefined ? { uris, visibility } : undefined;
}

/** A server's apps, listed or only named by a tool. Those of tools that are left out are among them, so none is read as a plain resource. */
export function appsIn({ tools, filtered, resources }: Offering): Map<string, ListedResource> {
  const listed = new Map(resources.map((resource) => [resource.uri, resource]));
  const uris = [...tools, ...filtered].flatMap(appUrisOf);
  return new Map(
    uris.map((uri) => [uri, listed.get(uri) ?? { uri, name: uri.slice("ui://".length), mimeType: appMimeType }]),
  );
}

export function appTraitsOf(tool: ListedTool, serverHasApps: boolean): AppTraits | undefined {
  const { visibility } = Object(tool._meta?.ui);
  const isFor = (whom: string): boolean => !Array.isArray(visibility) || visibility.includes(whom);
  if (!serverHasApps && isFor("model")) return undefined;
  const hasApp = appUrisOf(tool).length > 0;
  return { hasApp, ownName: tool.name, isForModels: isFor("model"), isForApps: serverHasApps && isFor("app") };
}

/** A `_meta` whose apps have the URIs that the gateway serves them at. */
export function withOurAppUris(meta: JsonObject, server: string): JsonObject {
  const copy = { ...meta };
  for (const key of flatKeys) if (isAppUri(copy[key])) copy[key] = ourUri(server, copy[key]);
  if (isJsonObject(copy.ui) && isAppUri(copy.ui.resourceUri))
    copy.ui = { ...copy.ui, resourceUri: ourUri(server, copy.ui.resourceUri) };
  return copy;
}

/** With braces it would be served as a template. */
function isAppUri(value: unknown): value is string {
  return typeof value === "string" && /^ui:\/\/[^{}]{1,2000}$/.test(value);
}
