import { plainPath } from "../../model/destination.ts";
import { missingArgument } from "../../model/schema/paths.ts";
import { listingError, type Tool } from "../../model/tool.ts";
import { inferDestinations } from "./infer.ts";
import { actOf } from "./vocabulary.ts";

/** Where a tool's arguments name receivers. */
export interface DestinationPaths {
  readonly paths: readonly string[];
  /** Those of them that were inferred from the schema. */
  readonly inferred: readonly string[];
  /** Nothing is declared, and the schema has open parts, whose fields can be judged only in a call. */
  readonly isOpen: boolean;
}

const none: DestinationPaths = { paths: [], inferred: [], isOpen: false };
const byTool = new WeakMap<Tool, DestinationPaths>();

/** What a tool and its overrides declare, and what is inferred for a write that declares nothing. Worked out at first use. */
export function destinationPaths(tool: Tool): DestinationPaths {
  if (!tool.writes && !tool.destinations) return none;
  const cached = byTool.get(tool);
  if (cached) return cached;
  const { declared, added = [] } = tool.destinations ?? {};
  const { paths: inferred, isOpen } = declared || !tool.writes ? none : infer(tool);
  // A glob names the arguments of several tools.
  const own = added.filter((path) => listingError(tool) || !missingArgument(tool.input.inlined, plainPath(path)));
  const paths = [...new Set([...(declared ?? []), ...inferred, ...own].map(plainPath))];
  const found = { paths, inferred, isOpen };
  byTool.set(tool, found);
  return found;
}

/** Whether some call to the tool could name a destination. */
export function mayHaveDestinations(tool: Tool): boolean {
  const { paths, isOpen } = destinationPaths(tool);
  return isOpen || paths.length > 0;
}

function infer(tool: Tool): Pick<DestinationPaths, "paths" | "isOpen"> {
  // The reader of a resource or a prompt has a colon in its name, and only reads, whatever tier it needs.
  if (tool.name.includes(":")) return none;
  if (listingError(tool)) return { paths: [], isOpen: true };
  const { name, origin, traits, input } = tool;
  // A source's name says nothing of what one of its tools does.
  const ownName = name.startsWith(`${origin.name}.`) ? name.slice(origin.name.length) : name;
  return inferDestinations(input.inlined, actOf(ownName, traits.route?.method));
}
