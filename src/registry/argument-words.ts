import { isJsonObject } from "../lib/json.ts";
import type { JsonSchema } from "../model/schema/types.ts";

/** The names of a tool's arguments and their choices: "close an issue" is an edit whose `state` may be `closed`. */
export function argumentWordsOf({ properties }: JsonSchema): string {
  return Object.entries(properties ?? {})
    .map(([name, schema]) => [name, isJsonObject(schema) && Array.isArray(schema.enum) ? schema.enum.slice(0, 12) : ""])
    .join(" ");
}
