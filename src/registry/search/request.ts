import { proseWords } from "./entry.ts";
import type { Lexicon } from "./lexicon.ts";
import { type Intent, phrasalVerbs, plainVerbs, stopWords, tellingVerbs } from "./vocabulary.ts";
import { isPlural, stem } from "./words.ts";

/** A request, or one of the things that it asks for. */
export interface SearchRequest {
  /** One for each stem, with an emphasis from 0 to 1. A verb has less, since a tool of the right kind may word it otherwise. */
  readonly words: ReadonlyMap<string, number>;
  /** Absent when the request does not say. */
  readonly intent: Intent | undefined;
}

const maxQueryLength = 1000;
const maxWords = 32;
const maxParts = 4;
const emphasisOf = { plainVerb: 0.2, verb: 0.7, other: 1 };

/** Reads a request in a user's words: the whole of it, then each of its parts, if it has several. */
export function readRequest(query: string, lexicon: Lexicon): [SearchRequest, ...SearchRequest[]] {
  const text = phrasalVerbs.reduce(
    (plain, [phrase, verb]) => plain.replace(phrase, verb),
    query.slice(0, maxQueryLength),
  );
  const whole = requestOf(proseWords(text, lexicon));
  const parts = text
    .split(/[.?!;,]\s|\s(?:and|then|also)\s/i)
    .map((part) => requestOf(proseWords(part, lexicon)))
    .filter(({ words }) => words.size > 1);
  return parts.length > 1 ? [whole, ...parts.slice(0, maxParts)] : [whole];
}

/** The words that a request marks as a name, by a capital within a sentence or by quotes. */
export function namesIn(query: string): string[] {
  const names = query.slice(0, maxQueryLength).match(/(?<=[\p{Ll},] )\p{Lu}\p{L}+|(?<=\s["'“‘])\p{L}+/gu) ?? [];
  return names.map((name) => name.toLowerCase());
}

function requestOf(spoken: readonly string[]): SearchRequest {
  const verb = spoken.find((word) => intentOf(word));
  const telling = spoken.filter((word) => !stopWords.has(word) && !/^\d+$/.test(word));
  // "Who am I" has nothing but stop words.
  const said = telling.length === 0 && spoken.some((word) => word === "i" || word === "me") ? ["my"] : telling;
  const emphasis = (word: string): number => {
    if (word !== verb && word !== "new") return emphasisOf.other;
    return plainVerbs.has(word) ? emphasisOf.plainVerb : emphasisOf.verb;
  };
  const words = [...new Map(said.map((word) => [stem(word), word])).values()].slice(0, maxWords);
  const intent = verb === undefined ? undefined : intentOf(verb);
  // "Open issues" are a list, and "open an issue" is not.
  const isRead = !intent || intent === "read" || (verb === "open" && isPlural(spoken[1] ?? ""));
  return {
    words: new Map(words.map((word) => [word, emphasis(word)])),
    intent: isRead && said.some(isPlural) ? "list" : intent,
  };
}

function intentOf(word: string): Intent | undefined {
  return plainVerbs.get(word) ?? tellingVerbs.get(word);
}
