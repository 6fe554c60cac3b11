import type { Secrets } from "./secrets.ts";

/** The longest search text that the CLI and the admin API take. */
export const maxSearchLength = 200;

/** A shorter word, such as an amount, would be found in random ids by chance. */
const minIdPartLength = 6;

/** Finds records that hold every word of a text, in any letter case. No character has a special meaning. */
export class TextSearch {
  readonly #words: readonly string[];
  readonly #secrets: Secrets | undefined;
  /** Runs of ASCII letters and digits, longest first, that the lower-case JSON of every match holds. */
  readonly fragments: readonly string[];

  /** No part of any of the `secrets` is ever found. */
  constructor(text: string, secrets?: Secrets) {
    this.#secrets = secrets;
    this.#words = [...new Set(text.toLowerCase().match(/\S+/g))];
    this.fragments = [...new Set(text.match(/[a-z\d]{1,12}/gi))]
      .map((fragment) => fragment.toLowerCase())
      .sort((a, b) => b.length - a.length);
  }

  /** Whether each word is part of one of the ids, or of a key or a value somewhere in `content`. */
  matches(ids: readonly unknown[], content: unknown): boolean {
    const whole = textOf(content);
    const text = (this.#secrets?.scrub(whole) ?? whole).toLowerCase();
    const idText = textOf(ids).toLowerCase();
    return this.#words.every(
      (word) => text.includes(word) || (word.length >= minIdPartLength && idText.includes(word)),
    );
  }
}

function textOf(json: unknown): string {
  const lines: string[] = [];
  const add = (value: unknown): void => {
    if (value === null || value === undefined) return;
    if (typeof value !== "object") lines.push(String(value));
    else if (Array.isArray(value)) value.forEach(add);
    else Object.entries(value).forEach(add);
  };
  add(json);
  return lines.join("\n");
}
