import { isJsonObject } from "../../../lib/json.ts";
import { objectAt } from "./dialect.ts";

export interface ToolChoice {
  include?: string[];
  exclude: string[];
  /** Whether opencode asked its user about some of the tools. */
  asks: boolean;
}

/** `tools` and `permission` switch tools off by patterns of `<server>_<tool>`, and the last that matches wins. */
export function toolChoice(name: string, servers: readonly string[], root: unknown): ToolChoice {
  const prefix = prefixOf(name);
  const longer = servers.map(prefixOf).filter((other) => other.length > prefix.length);
  let choice: ToolChoice = { exclude: [], asks: false };
  for (const [pattern, action] of rulesIn(root)) {
    if (longer.some((other) => pattern.startsWith(other))) continue;
    const isOff = action === false || action === "deny";
    const tails = tailsOf(pattern, prefix);
    if (tails.includes("*")) choice = { include: isOff ? [] : undefined, exclude: [], asks: false };
    else {
      // An `exclude` must match a tool unless it begins with `*`, and such a pattern may be meant for another server.
      const isOurs = pattern.startsWith(prefix) && !longer.some((other) => tailsOf(pattern, other).includes("*"));
      const excluded = isOurs ? tails : tails.map((tail) => tail.replace(/^\*?/, "*"));
      const kept = choice.exclude.filter((each) => !excluded.includes(each));
      choice.exclude = isOff ? [...new Set([...kept, ...excluded])] : kept;
      if (!isOff) choice.include?.push(...tails);
    }
    if (action === "ask" && tails.length > 0) choice.asks = true;
  }
  return choice;
}

function prefixOf(server: string): string {
  return `${server.replace(/[^\w-]/g, "_")}_`;
}

/** `permission` may be one action for all, and an action may be given by input, which for these tools is `*`. */
function rulesIn(root: unknown): [pattern: string, action: unknown][] {
  const { permission } = Object(root);
  const permissions = typeof permission === "string" ? { "*": permission } : objectAt(root, "permission");
  return [objectAt(root, "tools"), permissions]
    .flatMap(Object.entries)
    .map(([pattern, action]): [string, unknown] => [pattern, isJsonObject(action) ? action["*"] : action])
    .filter(([, action]) => action !== undefined);
}

/** The patterns for what may follow `prefix` in a name that matches: `*_rm` after `git_` gives `*_rm` and `rm`. */
function tailsOf(pattern: string, prefix: string): string[] {
  const step = (tail: string, letter: string): string[] => {
    if (tail.startsWith("*")) return [tail, ...step(tail.slice(1), letter)];
    return tail.startsWith(letter) || tail.startsWith("?") ? [tail.slice(1)] : [];
  };
  let tails = [pattern.replace(/\*+/g, "*")];
  for (const letter of prefix) tails = [...new Set(tails.flatMap((tail) => step(tail, letter)))];
  return tails.filter((tail) => tail !== "");
}
