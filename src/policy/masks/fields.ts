import { maskMarker } from "../../model/mask.ts";
import { maskColumns } from "./tables.ts";

/** The field names and paths of some masks. `social_security`, `socialSecurity` and `Social Security` are one name. */
export class FieldNames {
  readonly #paths: readonly string[][];
  readonly #named?: RegExp;
  readonly #labelled?: RegExp;

  constructor(fields: readonly string[]) {
    this.#paths = fields.map(stepsOf).filter((steps) => steps.length > 0);
    const spelt = (steps: readonly string[]): string => [...steps.join("")].join("[ ._-]?");
    // Text shows no nesting, so the end of `card.number` counts alone, but not as the end of `order number`.
    const names = this.#paths
      .flatMap((steps) => [
        spelt(steps),
        ...(steps.length > 1 ? [String.raw`(?<!\p{L} )${spelt(steps.slice(-1))}`] : []),
      ])
      .join("|");
    // The value may stand indented on the next line.
    const space = String.raw`[ \t]{0,40}(?:\r?\n[ \t]{1,40})?`;
    const label = String.raw`(?:(?<![\p{L}\p{N}_])|(?<=\\[nrt]))(?:${names})[\\"'*)]{0,4}[ \t]{0,8}(?:=>?|:)\*{0,2}${space}`;
    const quoted = String.raw`\\"[^"\n]*"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;
    const bracketed = String.raw`\[(?=\s{0,40}\\?["'\d{])[^[\]]*\]|\{[^{}]*\}|(?<=\)=)\([^()\n]*\)`;
    const value = String.raw`${quoted}|${bracketed}|[^\s,;&}][^\r\n,;&}]*`;
    const element = String.raw`<(?:\w{1,32}:)?(?:${names})(?: [^<>]*)?>`;
    if (names) this.#named = new RegExp(names, "iu");
    if (names) this.#labelled = new RegExp(`(${label})(${value})|(${element})([^<]+)`, "giu");
  }

  /** Whether a mask names the field at the end of these keys. List indexes are no steps. */
  has(keys: readonly string[]): boolean {
    return this.#paths.some(
      (steps) => steps.length <= keys.length && steps.every((step, at) => step === keys.at(at - steps.length)),
    );
  }

  /** Masks what follows a field's name in text that is not JSON: `ssn: 1`, `ssn=1`, `"ssn": "1"`, `<ssn>1</ssn>`, or a table's column. */
  maskText(text: string, onHidden: (value: string) => void): string {
    if (!this.#labelled || !this.#named?.test(text)) return text;
    const isField = (heading: string): boolean => this.has(stepsOf(heading));
    return maskColumns(text, this.#named, isField, onHidden).replace(
      this.#labelled,
      (_match, label?: string, value?: string, tag?: string, inner?: string) => {
        const hidden = value ?? inner ?? "";
        const [quote = ""] = /^\\?["']/.exec(hidden) ?? [];
        onHidden(hidden.replace(/^\\?["']|\\?["']$/g, "").trim());
        return `${label ?? tag}${quote}${maskMarker()}${quote}`;
      },
    );
  }
}

/** The steps of a path or of a key, as `has` compares them. A flat key such as `customer.ssn` has two. */
export function stepsOf(path: string): string[] {
  return path
    .toLowerCase()
    .replace(/\[\d*\]/g, "")
    .split(".")
    .map((step) => step.replace(/[^\p{L}\p{N}]/gu, ""))
    .filter(Boolean);
}
