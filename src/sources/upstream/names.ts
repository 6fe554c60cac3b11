import { createHash } from "node:crypto";
import type { ContentBlock } from "../../model/content.ts";
import { portableName } from "../../registry/names.ts";
import type { Offering } from "./offering.ts";

const maxNameLength = 128;
const appScheme = "ui://";

/** Maps a server's names to `<server>.<name>`, replacing illegal characters. */
export function namespaced(server: string, names: readonly string[]): (name: string) => string {
  const plain = (name: string): string => plainName(server, name);
  const spellings = new Map<string, number>();
  for (const name of new Set(names)) {
    const spelling = portableName(plain(name));
    spellings.set(spelling, (spellings.get(spelling) ?? 0) + 1);
  }
  return (name) => {
    const ours = plain(name);
    const clashes = /[^\w-]/.test(name) && spellings.get(portableName(ours)) !== 1;
    if (!clashes && ours.length <= maxNameLength && /^[ -~]*$/.test(name)) return ours;
    return `${ours.slice(0, maxNameLength - 7)}_${createHash("sha256").update(name).digest("hex").slice(0, 6)}`;
  };
}

/** The name that `namespaced` gives where it adds no hash. */
export function plainName(server: string, name: string): string {
  return `${server}.${name.replace(/[^\w.-]/g, "_")}`;
}

/** The URI at which the gateway serves a resource. Two servers may use the same one, and a host shows only `ui://` as an app. */
export function ourUri(server: string, uri: string): string {
  return uri.startsWith(appScheme) ? `${appScheme}${server}/${uri.slice(appScheme.length)}` : `mcp://${server}/${uri}`;
}

/** The reverse of `ourUri`. */
export function theirUri(server: string, uri: string): string {
  const rest = uri.slice(uri.indexOf("//") + `//${server}/`.length);
  return uri.startsWith(appScheme) ? appScheme + rest : rest;
}

export type Relink = (block: ContentBlock) => ContentBlock;

/** Adds the prefix to links to the server's own resources. */
export function relinker(server: string, { resources, templates }: Offering): Relink {
  const fixed = new Set(resources.map(({ uri }) => uri));
  const stems = [appScheme, ...templates.map(({ uri }) => uri.split("{", 1)[0] ?? "")];
  const ours = (uri: string): string =>
    fixed.has(uri) || stems.some((stem) => uri.startsWith(stem)) ? ourUri(server, uri) : uri;
  return (block) => {
    if (block.type === "resource_link") return { ...block, uri: ours(block.uri) };
    if (block.type === "resource") return { ...block, resource: { ...block.resource, uri: ours(block.resource.uri) } };
    return block;
  };
}
