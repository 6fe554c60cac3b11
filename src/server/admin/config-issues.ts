import { ConfigError } from "../../config/file.ts";
import type { KeyPath } from "../../config/normalize.ts";
import { ToolError } from "../../model/errors.ts";
import { invalid } from "../../model/schema/issues.ts";

export const anyIndex = -1;

/**
 * For `catch`, after an edit of one entry of the config file. Problems that all lie in that entry are put in the words
 * of the request's fields, without the file's name and lines. `entry` is its path, where `anyIndex` is any place in a list.
 */
export function asFieldErrors(entry: KeyPath): (error: unknown) => never {
  return (error) => {
    const issues = error instanceof ConfigError ? error.issues : [];
    const place = entry.map((key, depth) => (key === anyIndex ? Number(issues[0]?.path[depth]) : key));
    const isOwn = issues.length > 0 && issues.every(({ path }) => place.every((key, index) => path[index] === key));
    if (!isOwn) throw error;
    const own = issues.map(({ path, message }) => ({ path: path.slice(place.length).join(".") || "entry", message }));
    throw ToolError.from(invalid(own).error);
  };
}
