import { RE2JS } from "re2js";

/**
 * Tests in linear time, with RE2, wherever it reads the pattern as ECMAScript does. The pattern itself runs if it has
 * a look-ahead, a back-reference, a count above 1,000 or a Unicode property that RE2 lacks.
 */
export function linearTest(pattern: RegExp): (text: string) => boolean {
  let linear: RE2JS;
  try {
    // Outside the Unicode mode, `\A`, `\p{L}` and `[[:alpha:]]` are plain characters, though not to RE2. These throw.
    if (!pattern.unicode) {
      if (/\\[pP]|\\u\{|\\ud[89a-f]/i.test(pattern.source)) throw new SyntaxError();
      new RegExp(
        pattern.source.replace(/\\(.)/gs, (whole, char) => (/[a-z\d]/i.test(char) ? whole : "_")),
        "u",
      );
    }
    linear = RE2JS.compile(RE2JS.translateRegExp(pattern), RE2JS.LOOKBEHINDS);
  } catch {
    return (text) => pattern.test(text);
  }
  // RE2 always reads a surrogate pair as one character.
  return (text) => (pattern.unicode || !/[\ud800-\udfff]/.test(text + pattern.source) ? linear : pattern).test(text);
}
