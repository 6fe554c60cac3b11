import { stemmer } from "stemmer";
import { abbreviations } from "./vocabulary.ts";

/** Scripts without spaces give one word a character. Others break at punctuation and at a change of case. */
const word =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|\p{Lu}{2,}s?(?!\p{Ll})\d*|\p{Lu}?\p{Ll}+\d*|\p{Lu}\d*|\d+|\p{L}+/gu;

/** The words of prose or of an identifier: lower-case, without accents, and with abbreviations spelt out. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKD").replace(/\p{M}|['’]s\b/gu, "");
  const words: string[] = [];
  for (const found of plain.match(word) ?? []) {
    const lower = found.toLowerCase();
    const spelt = abbreviations.get(lower);
    if (spelt === undefined) words.push(lower);
    else words.push(...spelt.split(" "));
  }
  return words;
}

/** The form in which words are compared. Porter's rules alone leave "deploy" and "deployment" apart. */
export function stem(found: string): string {
  return stemmer(found.replace(/(?<=\w{4})ments?$/, "").replace(/(?<=status|alias)es$/, ""));
}

export function isPlural(found: string): boolean {
  return /[^isu]s$/.test(found);
}
