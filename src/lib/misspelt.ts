import { nameMatcher } from "./glob.ts";

/** One edit turns a shorter word into too many others. */
const minLetters = 5;

/**
 * The names that a pattern would match but for one slip: a character missing or added, two swapped, or another case or
 * separator. A changed letter is no slip, since `get_user` and `set_user` are two tools. `start` characters are taken as right.
 */
export function misspeltNames(pattern: string, names: readonly string[], start: number = 0): string[] {
  const typed = fold(pattern);
  const variants = [typed];
  if (typed.slice(start).replace(/[*?]/g, "").length >= minLetters) {
    for (let at = start; at <= typed.length; at++) {
      const [before, rest] = [typed.slice(0, at), typed.slice(at)];
      variants.push(`${before}?${rest}`, before + rest.replace(/^\w/, ""), before + rest.replace(/^(\w)(\w)/, "$2$1"));
    }
  }
  const matches = nameMatcher(variants);
  return names.filter((name) => matches(fold(name)));
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[.-]/g, "_");
}
