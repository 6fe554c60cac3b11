import type { Tool as ListedTool } from "@modelcontextprotocol/server";
import { cutResultKey } from "../../features/catalogue/results/cap.ts";
import type { Principal } from "../../model/principal.ts";
import type { JsonSchema } from "../../model/schema/types.ts";
import type { Tool } from "../../model/tool.ts";
import type { Listing } from "../../policy/listing.ts";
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

const lists = { legacy: new WeakMap<Listing, ToolList>(), modern: new WeakMap<Listing, ToolList>() };

export function spellingOf({ settings }: McpParts): Spelling {
  return settings().mcpProvider.toolNames === "dotted" ? "name" : "portableName";
}

/** What `tools/list` gives a caller. It is made once for all who share a view. */
export function toolList(parts: McpParts, caller: Principal, isModern: boolean): ToolList {
  const listing = parts.pipeline.listing(parts.pipeline.view(caller, "mcp"));
  const spelling = spellingOf(parts);
  // Only the 2025 revisions mark the tools that can run as tasks. Without any, both eras share a list.
  const marksTasks = !isModern && listing.tools.some(({ traits }) => traits.mayBeTask);
  const cache = marksTasks ? lists.legacy : lists.modern;
  const known = cache.get(listing);
  if (known?.spelling === spelling) return known;
  const json = parts.secrets.scrubJson(
    JSON.stringify(listing.tools.map((tool) => entryOf(tool, spelling, marksTasks))),
  );
  const list = { spelling, tools: JSON.parse(json), json: Buffer.from(json) };
  cache.set(listing, list);
  return list;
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

function entryOf(tool: Tool, spelling: Spelling, marksTasks: boolean): object {
  const name = tool[spelling];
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
