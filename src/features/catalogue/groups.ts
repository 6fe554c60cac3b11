import type { Settings } from "../../config/settings.ts";
import { nameMatcher } from "../../lib/glob.ts";
import { isForModels } from "../../model/app.ts";
import type { Tool } from "../../model/tool.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import { portableName } from "../../registry/names.ts";

/** The tools behind one dispatcher. */
export interface Group {
  readonly name: string;
  /** A portable name that no tool has. */
  readonly dispatcher: string;
  readonly description: string | undefined;
  /** Each tool by its action: its name, without a prefix that the whole group shares. */
  readonly actions: ReadonlyMap<string, Tool>;
}

/** Whether a tool may stand behind a dispatcher or the meta-tools. The agent and Toolkeep's own tools never do. */
export function isFoldable({ traits }: Tool): boolean {
  return traits.role === undefined;
}

export function groupsOf(catalogue: Catalogue, declared: Settings["groups"]): Group[] {
  const matchers = Object.entries(declared).map(([name, { tools }]) => ({ name, matches: nameMatcher(tools) }));
  const members = gather(
    catalogue.tools.filter(isFoldable).filter(isForModels),
    (tool) => matchers.find(({ matches }) => matches(tool.name))?.name ?? tool.group,
  );
  const taken = new Set(catalogue.tools.map((tool) => tool.portableName));
  return [...members].map(([name, tools]) => {
    let dispatcher = portableName(name.replace(/^\W*$/, "group"));
    while (taken.has(dispatcher)) dispatcher = portableName(`${dispatcher}_tools`);
    taken.add(dispatcher);
    const description = Object.hasOwn(declared, name) ? declared[name]?.description : undefined;
    return { name, dispatcher, description, actions: actionsOf(tools) };
  });
}

function actionsOf(tools: readonly Tool[]): Map<string, Tool> {
  const prefix = /^[^.]+\./.exec(tools[0]?.name ?? "")?.[0] ?? "";
  const isShared = tools.every(({ name }) => name.startsWith(prefix));
  return new Map(
    tools.map((tool) => {
      const short = isShared ? tool.name.slice(prefix.length) : tool.name;
      return [short === "help" || short === "" ? tool.name : short, tool];
    }),
  );
}

/** `Map.groupBy`, which Node 20 lacks. */
export function gather<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
