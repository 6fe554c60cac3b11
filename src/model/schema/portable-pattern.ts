/** RE2 refuses a larger count. */
const maxRepeats = 1000;

/** An escape, a whole character class, the start of a special group, or a count. */
const token = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?.|\{[\d,]+\}/gs;
const sharedEscape = /^\\[dDwWsSbBtnrfvx^$\\.*+?()[\]{}|/-]$/;

/**
 * Whether JavaScript, RE2, Rust and Python all read a pattern, as providers check schemas with any of them. That rules
 * out look-around, back-references, named groups, `\p{…}`, `\u…` and `\0`.
 */
export function isPortablePattern(pattern: string): boolean {
  try {
    new RegExp(pattern, "u");
  } catch {
    return false;
  }
  return (pattern.match(token) ?? []).every((text) => {
    if (text.startsWith("\\")) return sharedEscape.test(text);
    if (text.startsWith("[")) return isPortableClass(text.replace(/^\[\^?|\]$/g, ""));
    if (text.startsWith("(")) return text === "(?:";
    return (text.match(/\d+/g) ?? []).every((count) => Number(count) <= maxRepeats);
  });
}

/** Only JavaScript has `[]`, `[^]` and `[\b]`. Rust reads `[` and doubled signs as operations on sets. */
function isPortableClass(members: string): boolean {
  const escapes = members.match(/\\./gs) ?? [];
  return (
    members !== "" &&
    escapes.every((one) => one !== "\\b" && sharedEscape.test(one)) &&
    !/\[|&&|--|~~/.test(members.replace(/\\./gs, "x"))
  );
}
