import type { Tool as ListedTool } from "@modelcontextprotocol/server";
import { cutResultKey } from "../../features/catalogue/results/cap.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { JsonSchema } from "../../model/schema/types.ts";
import type { Tool } from "../../model/tool.ts";
import type { View } from "../../policy/view.ts";
import type { McpParts } from "./parts.ts";

/** A list depends on its caller. A client that hears no notices is at most this stale. */
export const listCaching = { ttlMs: 60_000, cacheScope: "private" } as const;

export type Spelling = "name" | "portableName";

export interface ToolList {
  readonly spelling: Spelling;
  readonly tools: ListedTool[];
  /** `tools`, serialised. */
  readonly json: Buffer;
}

/** A tool under one name. `meta` replaces its own `_meta`. */
export interface Entry {
  readonly tool: Tool;
  readonly name: string;
  readonly meta?: JsonObject;
}

const lists = { legacy: new WeakMap<object, ToolList>(), modern: new WeakMap<object, ToolList>() };

export function spellingOf({ settings }: McpParts): Spelling {
  return settings().mcpProvider.toolNames === "dotted" ? "name" : "portableName";
}

/** What `tools/list` gives: the view's listing, or the entries for a host of apps. It is made once for all who share a view. */
export function toolList(parts: McpParts, view: View, isModern: boolean, forHost?: readonly Entry[]): ToolList {
  const listing = parts.pipeline.listing(view);
  const spelling = spellingOf(parts);
  const cache = isModern ? lists.modern : lists.legacy;
  const known = cache.get(forHost ?? listing);
  if (known?.spelling === spelling) return known;
  // Only the 2025 revisions mark the tools that can run as tasks. Without any, both eras share a list.
  const isShared = !isModern && !forHost && !listing.tools.some(({ traits }) => traits.mayBeTask);
  const entryOf = (tool: Tool): Entry => ({ tool, name: tool[spelling] });
  const list = isShared ? toolList(parts, view, true) : listOf(parts, forHost ?? listing.tools.map(entryOf), !isModern);
  cache.set(forHost ?? listing, list);
  return list;
}

function listOf(parts: McpParts, entries: readonly Entry[], marksTasks: boolean): ToolList {
  const json = parts.secrets.scrubJson(JSON.stringify(entries.map((entry) => listed(entry, marksTasks))));
  return { spelling: spellingOf(parts), tools: JSON.parse(json), json: Buffer.from(json) };
}

/** 2025 clients take only an object as structured content, so any other result stands under `result`. */
export function isWrapped(output: JsonSchema): boolean {
  return output.type !== "object";
}

/**
 * Clients reject structured content that does not match the listed schema, so this one also allows a page of a
 * truncated result, and `{}` for an unstructured one.
 */
function listedOutput(output: JsonSchema): JsonSchema {
  if (isWrapped(output)) return { type: "object", properties: { result: output, [cutResultKey]: { type: "object" } } };
  const { title, description, properties, patternProperties, additionalProperties } = output;
  return {
    type: "object",
    title,
    description,
    properties: { ...Object(properties), [cutResultKey]: Object(properties)[cutResultKey] ? {} : { type: "object" } },
    additionalProperties: patternProperties ? undefined : additionalProperties,
  };
}

/** A marker fits few schemas, and a client would refuse the whole result over one. */
function withoutValueRules({ type, title, description, properties }: JsonSchema): JsonSchema {
  if (type !== "object") return { title, description };
  const described = Object.entries(Object(properties)).map(([name, schema]) => [
    name,
    { description: Object(schema).description },
  ]);
  return { type, title, description, properties: Object.fromEntries(described) };
}

function listed({ tool, name, meta }: Entry, marksTasks: boolean): object {
  const output = tool.output?.advertised;
  return {
    name,
    title: tool.definition.title ?? (name === tool.name ? undefined : tool.name),
    description: tool.description,
    inputSchema: tool.input.advertised,
    outputSchema: output && listedOutput(tool.masks ? withoutValueRules(output) : output),
    annotations: annotationsOf(tool),
    execution: marksTasks && tool.traits.mayBeTask ? { taskSupport: "optional" } : undefined,
    ...tool.traits.listing,
    ...(meta && { _meta: meta }),
  };
}

/** MCP assumes that a write is destructive unless its author says otherwise. */
function annotationsOf({ writes, risk, definition: { annotations = {} } }: Tool): object {
  const openWorldHint = annotations.openWorldHint === false ? false : undefined;
  if (!writes) return { readOnlyHint: true, openWorldHint };
  return {
    readOnlyHint: false,
    destructiveHint: risk === "high" || annotations.destructiveHint,
    idempotentHint: annotations.idempotentHint || undefined,
    openWorldHint,
  };
}
