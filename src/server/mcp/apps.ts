import { type CallToolResult, CLIENT_CAPABILITIES_META_KEY } from "@modelcontextprotocol/server";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { isForModels, showsApps } from "../../model/app.ts";
import { isContent } from "../../model/content.ts";
import { isNamespaced } from "../../model/source.ts";
import { listingError, type Tool } from "../../model/tool.ts";
import type { View } from "../../policy/view.ts";
import { mayBeOf, portableName } from "../../registry/names.ts";
import { ourUri } from "../../sources/upstream/names.ts";
import type { Ended } from "./calls.ts";
import type { Exchange } from "./exchange.ts";
import type { McpParts } from "./parts.ts";
import { findResource, type Match } from "./resources.ts";
import { type Entry, spellingOf } from "./tool-list.ts";
import { toolResult } from "./tool-result.ts";

/** A host shows an app only for a tool in its list, so this many are listed even if they are folded. */
const maxUnfolded = 20;

const known = new WeakMap<View, Apps | undefined>();

type Asking = Pick<Exchange, "peer" | "isModern" | "meta">;

/** Whether a request is from a client that shows apps. */
export function isFromHost({ peer, isModern, meta }: Asking): boolean {
  return isModern
    ? showsApps(meta?.[CLIENT_CAPABILITIES_META_KEY])
    : (peer.showsApps ?? peer.session?.showsApps) === true;
}

/** The apps of a view, for a client that shows them. Absent for any other client, or if the view has none. */
export function appsFor(parts: McpParts, view: View, asking: Asking): Apps | undefined {
  if (!isFromHost(asking)) return undefined;
  if (!known.has(view))
    known.set(view, view.resources.some(({ reader }) => reader.usedBy) ? new Apps(parts, view) : undefined);
  return known.get(view);
}

/**
 * What a host of MCP Apps is listed, and what its apps can call. An app knows its server's own names for tools, and the
 * host forwards its calls as any other. So a call by a name that no model is listed counts as an app's.
 */
export class Apps {
  readonly entries: Entry[];
  /** The servers that have an app within reach, each with its own names for its tools. */
  readonly servers = new Map<string, readonly string[]>();
  readonly #view: View;
  readonly #modelNames: ReadonlySet<string>;
  readonly #byOwnName = new Map<string, Tool>();
  readonly #owners = new Map<string, string[]>();

  constructor(parts: McpParts, view: View) {
    this.#view = view;
    for (const { reader } of view.resources)
      if (reader.traits.page) this.servers.set(reader.origin.name, reader.traits.page.ownNames);
    for (const [server, names] of this.servers)
      for (const name of names) this.#owners.set(name, [...(this.#owners.get(name) ?? []), server]);

    const { catalogue } = view;
    const isCallable = ({ origin, traits }: Tool): boolean =>
      traits.app?.isForApps === true && this.servers.has(origin.name);
    const isFree = freeNames(parts, view);
    for (const tool of catalogue.tools.filter(isCallable)) {
      const name = tool.traits.app?.ownName ?? "";
      if (this.#owners.get(name)?.length === 1 && isFree(name, tool.origin.name)) this.#byOwnName.set(name, tool);
    }

    const listed = parts.pipeline.listing(view).tools;
    const names = new Set(listed.map(({ name }) => name));
    const ofApps = view.tools.filter((tool) => tool.traits.app && !listingError(tool));
    const unfolded = ofApps.filter((tool) => tool.traits.app?.hasApp && isForModels(tool) && !names.has(tool.name));
    const spelling = spellingOf(parts);
    const forModels = [...listed, ...unfolded.slice(0, maxUnfolded)].map((tool) => ({
      tool,
      name: tool[spelling],
      // To the host this is all one server, whose every tool an app could call.
      meta: isCallable(tool) ? undefined : visibleTo("model", tool.traits.listing?._meta),
    }));
    const forApps = ofApps.filter(isCallable).flatMap((tool): Entry[] => {
      const name = tool.traits.app?.ownName ?? "";
      const isListable = this.#byOwnName.get(name) === tool && /^[\w-]{1,64}$/.test(name);
      if (!isForModels(tool)) return [{ tool, name: isListable ? name : tool[spelling] }];
      return isListable ? [{ tool, name, meta: visibleTo("app") }] : [];
    });
    this.#modelNames = new Set(forModels.map(({ name }) => name));
    this.entries = [...forModels, ...forApps];
  }

  /** The tool that a name means, and whether only an app would call it so. */
  find(name: string): { tool: Tool | undefined; isByApp: boolean } {
    const tool = this.#view.catalogue.find(name) ?? this.#byOwnName.get(name);
    return { tool, isByApp: tool !== undefined && !this.#modelNames.has(name) };
  }

  /** The resource that an app means by its server's own URI, if only one of these servers has it. */
  findResource(uri: string): Match | undefined {
    const matches = [...this.servers.keys()].flatMap((server) => findResource(this.#view, ourUri(server, uri)) ?? []);
    return matches.length === 1 ? matches[0] : undefined;
  }

  /** Why an app's own name for a tool means none here, if that is because several servers have it. */
  clash(name: string): string | undefined {
    const owners = this.#owners.get(name) ?? [];
    if (owners.length < 2) return undefined;
    return `${owners.join(" and ")} each have an app and a tool "${name}", and it is not known whose app is calling.`;
  }
}

/** An app reads structured content whole. It has been masked and scrubbed, and its host keeps it from the model. */
export function appResult(ended: Ended): CallToolResult {
  const result = toolResult(ended);
  const { outcome, info } = ended.result;
  const whole = info.uncut ?? outcome;
  const structured = outcome.ok && whole.ok && isContent(whole.value) && whole.value.structured;
  return isJsonObject(structured) ? { ...result, structuredContent: structured } : result;
}

/** A server must not get the calls that are meant for another source's tool, even one that is disabled or not loaded yet. */
function freeNames({ settings }: McpParts, { catalogue }: View): (name: string, server: string) => boolean {
  const taken = new Set(catalogue.names.map(portableName));
  const loaded = catalogue.tools.flatMap(({ origin }) => (isNamespaced(origin) ? origin.name : []));
  const { mcpServers, apis, graphql } = settings();
  const configured = [...mcpServers, ...apis, ...graphql].map(({ name }) => name);
  const sources = [...new Set([...loaded, ...configured, ...catalogue.outages.keys()])];
  return (name, server) =>
    !taken.has(portableName(name)) &&
    !catalogue.find(name) &&
    !sources.some((source) => source !== server && mayBeOf(name, source));
}

function visibleTo(whom: "model" | "app", meta?: unknown): JsonObject {
  return { ...Object(meta), ui: { ...Object(Object(meta).ui), visibility: [whom] } };
}
