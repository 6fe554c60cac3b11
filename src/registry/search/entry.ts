import type { Tool } from "../../model/tool.ts";
import { argumentWordsOf } from "../argument-words.ts";
import { summaryOf } from "../summary.ts";
import type { Lexicon } from "./lexicon.ts";
import { type Intent, plainVerbs, stopWords, tellingVerbs } from "./vocabulary.ts";
import { isPlural, wordsOf } from "./words.ts";

export const fields = ["name", "summary", "path", "prose", "arguments"] as const;
export type Field = (typeof fields)[number];

/** What search reads of a tool. */
export interface Entry {
  /** Without stop words. */
  readonly words: Readonly<Record<Field, readonly string[]>>;
  readonly intent: Intent | undefined;
}

const maxProseLength = 600;

const methodIntents: Readonly<Record<string, Intent>> = {
  POST: "create",
  PUT: "update",
  PATCH: "update",
  DELETE: "delete",
};

export function entryOf(tool: Tool, lexicon: Lexicon): Entry {
  const hasPrefix = tool.name.startsWith(`${tool.origin.name}.`);
  const name = wordsOf(hasPrefix ? tool.name.slice(tool.origin.name.length) : tool.name);
  const sentence = summaryOf(tool.description);
  const summary = proseWords(sentence, lexicon);
  const prose = tool.description.trimStart().slice(sentence.length, maxProseLength);
  const fixedParts = tool.traits.route?.path.split("/").filter((part) => !/^[{:]/.test(part));
  const path = wordsOf([hasPrefix ? tool.origin.name : "", tool.group, tool.definition.title, fixedParts].join(" "));
  const kept = (words: string[]): string[] => words.filter((word) => !stopWords.has(word));
  const words = {
    name: kept([...new Set(name.flatMap((word) => [word, ...lexicon.partsOf(word)]))]),
    summary: kept(summary),
    path: [...new Set(path)].filter((word) => word === "me" || !stopWords.has(word)),
    prose: kept(proseWords(prose, lexicon)),
    arguments: kept([...new Set(wordsOf(argumentWords(tool)))]),
  };
  return { words, intent: intentOf(tool, name, summary) };
}

/** A word such as "PayPal" stays whole, and an identifier such as "createIssue" is split. */
export function proseWords(text: string, lexicon: Lexicon): string[] {
  return wordsOf(
    text.replace(/\b\w+[A-Z]\w*/g, (word) => (lexicon.has(word.toLowerCase()) ? word.toLowerCase() : word)),
  );
}

/** The method says most. The tool's own verb tells a list from a single read, and what a POST or a PUT really does. */
function intentOf({ traits: { route } }: Tool, name: string[], summary: string[]): Intent | undefined {
  const method = route?.method.toUpperCase();
  const words = [...summary.slice(0, method ? 1 : 0).map(uninflected), ...name];
  const said = words.flatMap((word) => plainVerbs.get(word) ?? []);
  const own = said[0] ?? words.flatMap((word) => tellingVerbs.get(word) ?? [])[0];
  if (method === "PUT" && said.includes("create")) return "create";
  const intent = method ? (method === "POST" && said[0]) || (methodIntents[method] ?? "read") : own;
  if (intent !== "read") return intent;
  return said.includes("list") || own === "list" || isPlural(name.at(-1) ?? "") ? "list" : "read";
}

/** Summaries often begin "Creates" or "Lists". */
export function uninflected(verb: string): string {
  return verb.replace(/(?<=ch)es$|s$/, "");
}

function argumentWords(tool: Tool): string {
  try {
    return tool.traits.argumentWords ?? argumentWordsOf(tool.input.original);
  } catch {
    return "";
  }
}
