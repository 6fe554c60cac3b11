import type { GraphqlSettings } from "../../config/sections/graphql.ts";
import { takeTurn } from "../../lib/take-turns.ts";
import type { ToolDefinition } from "../../model/definition.ts";
import type { Source } from "../../model/source.ts";
import { type ApiContext, httpSource, type LoadParts } from "../openapi/http-source.ts";
import { sender } from "../openapi/send.ts";
import type { Converted, Destination } from "../openapi/tools.ts";
import { loadSchema } from "./schema/load.ts";
import { Schema } from "./schema/schema.ts";
import { toolOf } from "./tool.ts";

const toolsPerTurn = 200;

/** The source for one `graphql:` entry. */
export function graphqlSource(settings: GraphqlSettings, context: ApiContext): Source {
  return httpSource("graphql", settings, context, async (parts) => ({
    result: await loadTools(settings, parts),
    isComplete: true,
  }));
}

async function loadTools(settings: GraphqlSettings, parts: LoadParts<GraphqlSettings>): Promise<Converted> {
  const { credentials, reachability } = parts;
  const { types, tools: operations, ...rest } = await loadSchema(settings, parts);
  const { origin, pathname } = new URL(settings.url);
  const base = origin + pathname;
  credentials.locate(origin);
  const destination: Destination = {
    base,
    traits: { egress: [origin], needsRequest: credentials.forwarded.length > 0 },
    send: sender(base, credentials, settings.retries, reachability),
  };
  const schema = new Schema(types);
  const tools: ToolDefinition[] = [];
  for (const operation of operations) {
    if (tools.push(toolOf(operation, schema, destination, settings.timeoutSeconds)) % toolsPerTurn === 0)
      await takeTurn();
  }
  return { ...rest, tools, probe: { url: base, json: JSON.stringify({ query: "{__typename}" }) } };
}
