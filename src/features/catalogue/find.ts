import type { Tool } from "../../model/tool.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import { isManaged } from "../../registry/records.ts";
import type { Found, ToolIndex } from "../../registry/search/tool-index.ts";

/** One index serves every caller of a catalogue. It is made at the first search. */
const indexes = new WeakMap<Catalogue, Promise<ToolIndex>>();

/** The tools that best answer a request, among those that `admits` lets through. */
export async function findTools(
  catalogue: Catalogue,
  query: string,
  limit: number,
  admits: (tool: Tool) => boolean,
): Promise<Found> {
  return (await indexOf(catalogue)).search(query, limit, (tool) => catalogue.lists(tool) && admits(tool));
}

function indexOf(catalogue: Catalogue): Promise<ToolIndex> {
  const { base, ownTools } = catalogue;
  const index =
    indexes.get(catalogue) ??
    import("../../registry/search/tool-index.ts").then(async ({ ToolIndex }) =>
      ToolIndex.of(ownTools.filter(isManaged), base && (await indexOf(base))),
    );
  indexes.set(catalogue, index);
  return index;
}
