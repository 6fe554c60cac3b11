import { createHash } from "node:crypto";
import type { ContentBlock } from "../../model/content.ts";
import { portableName } from "../../registry/names.ts";
import type { Offering } from "./offering.ts";

const maxNameLength = 128;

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

/** Resource URIs are prefixed, since two servers may use the same one. */
export function uriPrefix(server: string): string {
  return `mcp://${server}/`;
}

export type Relink = (block: ContentBlock) => ContentBlock;

/** Adds the prefix to links to the server's own resources. */
export function relinker(server: string, { resources, templates }: Offering): Relink {
  const fixed = new Set(resources.map(({ uri }) => uri));
  const stems = templates.map(({ uri }) => uri.split("{", 1)[0] ?? "");
  const ours = (uri: string): string =>
    fixed.has(uri) || stems.some((stem) => uri.startsWith(stem)) ? uriPrefix(server) + uri : uri;
  return (block) => {
    if (block.type === "resource_link") return { ...block, uri: ours(block.uri) };
    if (block.type === "resource") return { ...block, resource: { ...block.resource, uri: ours(block.resource.uri) } };
    return block;
  };
}
