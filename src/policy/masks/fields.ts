import { maskMarker } from "../../model/mask.ts";

/** The field names and paths of some masks. `social_security`, `socialSecurity` and `Social Security` are one name. */
export class FieldNames {
  readonly #paths: readonly string[][];
  readonly #labelled?: RegExp;

  constructor(fields: readonly string[]) {
    this.#paths = fields.map(stepsOf).filter((steps) => steps.length > 0);
    const names = this.#paths.map((steps) => [...(steps.at(-1) ?? "")].join("[ _-]?")).join("|");
    const label = String.raw`(?<![\p{L}\p{N}_])(?:${names})[\\"'*]{0,4}[ \t]{0,8}(?:=>?|:)\*{0,2}[ \t]{0,40}`;
    const value = String.raw`\\"[^"\n]*"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s,;&}][^\r\n,;&}]*`;
    const element = String.raw`<(?:\w{1,32}:)?(?:${names})(?: [^<>]*)?>`;
    if (names) this.#labelled = new RegExp(`(${label})(${value})|(${element})([^<]+)`, "giu");
  }

  /** Whether a mask names the field at the end of these keys. List indexes are no steps. */
  has(keys: readonly string[]): boolean {
    return this.#paths.some(
      (steps) => steps.length <= keys.length && steps.every((step, at) => step === keys.at(at - steps.length)),
    );
  }

  /** Masks what follows a field's name in text that is not JSON: `ssn: 1`, `ssn=1`, `"ssn": "1"`, `<ssn>1</ssn>`. */
  maskLabelled(text: string, onHidden: (value: string) => void): string {
    if (!this.#labelled) return text;
    return text.replace(this.#labelled, (_match, label?: string, value?: string, tag?: string, inner?: string) => {
      const hidden = value ?? inner ?? "";
      const [quote = ""] = /^\\?["']/.exec(hidden) ?? [];
      onHidden(hidden.replace(/^\\?["']|\\?["']$/g, "").trim());
      return `${label ?? tag}${quote}${maskMarker()}${quote}`;
    });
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
