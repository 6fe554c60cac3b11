import { stemmer } from "stemmer";
import { abbreviations } from "./vocabulary.ts";

/** Scripts without spaces give one word a character. Others break at punctuation and at a change of case. */
const word =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|\p{Lu}{2,}s?(?!\p{Ll})\d*|\p{Lu}?\p{Ll}+\d*|\p{Lu}\d*|\d+|\p{L}+/gu;

/** The same for ASCII, which most text is. Unicode's classes are slow. */
const asciiWord = /[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+/g;

function split(text: string): string[] | null {
  if (!/[\u0080-\uffff]/.test(text)) return text.replace(/'s\b/g, "").match(asciiWord);
  return text
    .normalize("NFKD")
    .replace(/\p{M}|['’]s\b/gu, "")
    .match(word);
}

/** The words of prose or of an identifier: lower-case, without accents, and with abbreviations spelt out. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const found of split(text) ?? []) {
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
