import type { Settings } from "../../config/settings.ts";
import { isJsonObject } from "../../lib/json.ts";
import { isForModels } from "../../model/app.ts";
import type { Hints } from "../../model/definition.ts";
import { risks } from "../../model/gate.ts";
import { compileSchema } from "../../model/schema/schema.ts";
import type { Tool } from "../../model/tool.ts";
import type { Listing } from "../../policy/listing.ts";
import { mayChange } from "../../policy/read-only.ts";
import type { View } from "../../policy/view.ts";
import { destinationPaths } from "../../registry/destinations/paths.ts";
import { type Group, gather, isFoldable } from "./groups.ts";
import { actionsIn } from "./tools/dispatcher.ts";

export interface Dispatcher {
  readonly group: Group;
  readonly tool: Tool;
}

/** Some clients warn past this many tools, and some take few more. */
const maxListed = 80;
const maxNamesLength = 600;

/** The tools that a model is offered, on each of the four surfaces. */
export function listingOf(
  view: View,
  { mcpProvider: { surface }, runCode }: Settings,
  dispatchers: readonly Dispatcher[],
): Listing {
  const offered = view.tools.filter(isForModels);
  const foldable = offered.filter(isFoldable);
  const reached = offered.filter(({ traits }) => traits.role !== "meta");
  const alwaysListed = reached.filter(
    (tool) =>
      !isFoldable(tool) &&
      (!tool.traits.accompanies ||
        reached.some((other) => tool.traits.accompanies?.(other, () => destinationPaths(other).paths.length > 0))),
  );
  // Where nothing writes, `call_tool` and the dispatchers are themselves annotated read-only.
  const isMixed = reached.some(({ writes }) => writes) && !foldable.every(mayChange);
  const metaTools = view.tools
    .filter(({ name, traits }) => traits.role === "meta" && (runCode.enabled || name !== "run_code"))
    .filter(({ traits }) => !traits.onlyReads || isMixed)
    .map((tool) => lean(tool.traits.relays ? standingFor(tool, reached) : tool));
  const reader = metaTools.filter(({ name }) => name === "read_result");

  const groups = dispatchers.flatMap((dispatcher) => listedDispatcher(dispatcher, view));
  if (groups.length > 0) {
    const forReads = metaTools.flatMap((tool) => (tool.traits.onlyReads ? { ...tool, description: groupReads } : []));
    return { tools: [...groups, ...forReads, ...alwaysListed, ...reader], instructions: dispatchAdvice };
  }

  const folded = surface === "search" ? foldable : surface === "auto" ? overflowOf(foldable) : [];
  if (folded.length > 0 || surface === "search") {
    const isFolded = new Set(folded);
    const sources = sourcesOf([...folded, ...foldable.filter(({ traits }) => traits.standsFor)]);
    const named = metaTools.map((tool) =>
      sources && tool.name === "search_tools" ? { ...tool, description: `Find ${sources} tools by action.` } : tool,
    );
    const others = alwaysListed.map((tool) => (tool.traits.role === "status" ? lean(tool) : tool));
    const tools = [...named, ...foldable.filter((tool) => !isFolded.has(tool)), ...others];
    return { tools, instructions: sources ? `Use search_tools for ${sources}.` : undefined };
  }
  const mayBeCut = reached.some(({ traits }) => traits.role !== "status");
  return { tools: [...foldable, ...alwaysListed, ...(mayBeCut ? reader : [])] };
}

/** The tools to hide so that the rest fit, largest source first. Hand-written tools count as one source. */
function overflowOf(tools: readonly Tool[]): Tool[] {
  const sources = gather(tools, ({ origin }) => (origin.kind === "code" ? "" : `${origin.kind}:${origin.name}`));
  let folded: Tool[] = [];
  for (const source of [...sources.values()].sort((a, b) => b.length - a.length)) {
    if (tools.length - folded.length > maxListed) folded = folded.concat(source);
  }
  return folded;
}

/** A module's path would tell a model nothing, so hand-written tools and built-ins go by their groups. */
function sourcesOf(tools: readonly Tool[]): string {
  const names = tools.map(({ origin, group }) => (/^(code|builtin)$/.test(origin.kind) ? group : origin.name));
  return firstOf([...new Set(names)]);
}

const groupReads =
  "Run a group's help, or an action that help marks readonly. name is the group's tool, and arguments is {action, params}.";

const dispatchAdvice =
  'A group\'s tool runs one action, with params as its arguments; select (JMESPath) keeps part of the result. The action "help" gives signatures, in which untyped arguments are strings. Its params are {query} to search the group, or {action} for a whole schema.';

function listedDispatcher({ group, tool }: Dispatcher, view: View): Tool[] {
  const actions = actionsIn(group, view);
  if (actions.size === 0) return [];
  const description = `${tool.description} Actions: help (gives signatures), ${firstOf([...actions.keys()])}.`;
  return [lean({ ...standingFor(tool, [...actions.values()]), description })];
}

function firstOf(names: readonly string[]): string {
  let length = 0;
  const listed = names.filter((name) => {
    length += name.length + 2;
    return length <= maxNamesLength;
  });
  return listed.join(", ") + (listed.length < names.length ? ` and ${names.length - listed.length} more` : "");
}

/** A copy of a relaying tool, with annotations that cover every tool that this caller can reach through it. */
function standingFor(relay: Tool, reached: readonly Tool[]): Tool {
  const writers = relay.traits.onlyReads ? [] : reached.filter(({ writes }) => writes);
  const allDeny = (tools: readonly Tool[], hint: keyof Hints): false | undefined =>
    tools.length > 0 && tools.every(({ definition }) => definition.annotations?.[hint] === false) ? false : undefined;
  const annotations = {
    destructiveHint: allDeny(writers, "destructiveHint"),
    openWorldHint: allDeny(reached, "openWorldHint"),
  };
  return {
    ...relay,
    writes: writers.length > 0,
    risk: risks.findLast((risk) => writers.some((tool) => tool.risk === risk)) ?? "low",
    definition: { ...relay.definition, annotations },
  };
}

/** A copy that advertises only its arguments' types, since every conversation pays for this list. Calls are checked in full. */
function lean(tool: Tool): Tool {
  const { properties } = tool.input.advertised;
  const types = Object.entries(properties ?? {}).map(([name, schema]) => [
    name,
    { type: isJsonObject(schema) ? schema.type : undefined },
  ]);
  return {
    ...tool,
    input: compileSchema({ type: "object", properties: Object.fromEntries(types) }, "input"),
  };
}
