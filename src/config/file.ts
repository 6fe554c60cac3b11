import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { messageOf } from "../lib/errors.ts";
import type { ConfigIssue, KeyPath } from "./normalize.ts";
import { readText } from "./text-file.ts";

/** A config that cannot be used. The message has one line for each problem. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  /** The problems in the file's settings, where the message is about those. */
  readonly issues: readonly ConfigIssue[];

  constructor(message: string, { issues = [], ...options }: ErrorOptions & { issues?: readonly ConfigIssue[] } = {}) {
    super(message, options);
    this.issues = issues;
  }
}

/** A parsed `toolkeep.yaml`, which knows the line of each key. */
export class ConfigFile {
  readonly path: string;
  readonly text: string;
  readonly document: Document.Parsed;
  readonly #lines = new LineCounter();

  /** Throws when the text is not YAML. */
  constructor(path: string, text: string) {
    this.path = path;
    this.text = text;
    // A lone CR ends a line in YAML, but not for the parser.
    this.document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
      lineCounter: this.#lines,
      prettyErrors: false,
      merge: true,
    });
    const [error] = this.document.errors;
    const misread = this.#misreadGuard();
    if (misread) throw new ConfigError(misread);
    if (!error) return;
    if (error.code === "MULTIPLE_DOCS")
      throw new ConfigError(`${this.#place(error.pos[0])} A second document begins here; remove the line of ---`);
    const hint = hintFor(text, text.split("\n")[this.#lines.linePos(error.pos[0]).line - 1] ?? "");
    throw new ConfigError(`${this.#place(error.pos[0])} ${error.message}${hint}`);
  }

  static async read(path: string): Promise<ConfigFile> {
    const text = await readText(path).catch((cause: NodeJS.ErrnoException) => {
      const why =
        cause.code === "ENOENT"
          ? "there is no such file. Run `toolkeep init`, or name one with --config"
          : cause.message;
      throw new ConfigError(`Cannot read ${path}: ${why}.`, { cause });
    });
    return new ConfigFile(path, text);
  }

  get value(): unknown {
    try {
      return this.document.toJS();
    } catch (cause) {
      const hint = /unresolved alias/i.test(messageOf(cause)) ? quoteGlob : "";
      throw new ConfigError(`${this.path}: ${messageOf(cause)}${hint}`, { cause });
    }
  }

  textAt(path: KeyPath): string | undefined {
    const node = this.document.getIn(path, true);
    return isScalar(node) ? node.source : undefined;
  }

  /** `file:line:column` of a problem, or of the nearest thing above it that was written. */
  locate({ path, key }: ConfigIssue): string {
    for (let length = path.length; length >= 0; length--) {
      const node = this.document.getIn(path.slice(0, length), true);
      const found = (length === path.length && memberOf(node, key)) || node;
      if (isNode(found) && found.range) return this.#place(found.range[0]);
    }
    return this.path;
  }

  /** Finds what YAML would read as a looser guard than the one written, with no error of its own. */
  #misreadGuard(): string | undefined {
    let problem: string | undefined;
    visit(this.document, {
      Pair: (_, { key, value }) => {
        if (!isScalar(key)) return;
        const message = misreading(key.value, value);
        if (message) problem ??= `${this.#place(key.range?.[0] ?? 0)} ${key.value}: ${message}`;
      },
    });
    return problem;
  }

  #place(offset: number): string {
    const { line, col } = this.#lines.linePos(offset);
    return `${this.path}:${line}:${col}`;
  }
}

/** A leading `!` is taken for a tag and dropped, and a key with no value is as if left out. */
function misreading(key: unknown, value: unknown): string | undefined {
  if (key === "when" && isNode(value) && value.tag?.startsWith("!"))
    return `YAML does not read a leading ! as text${quoteCondition}`;
  const isEmpty = !value || (isScalar(value) && value.value === null);
  return isEmpty && (key === "approvers" || key === "quorum") ? "has no value; give it one, or remove it" : undefined;
}

/** A map's key, or a list's item. */
function memberOf(node: unknown, key: string | undefined): unknown {
  if (isMap(node)) return node.items.find((pair) => String(pair.key) === key)?.key;
  return isSeq(node) ? node.items[Number(key)] : undefined;
}

const quoteCondition = "; put single quotes around the whole condition";
const quoteGlob = "; put quotes around a glob that starts with *";

/** Replacements for the YAML messages that do not say how to fix the mistake. */
function hintFor(text: string, line: string): string {
  const pasted = pasteHint(text);
  if (pasted) return pasted;
  if (/^ *\t/.test(line)) return "; indent with spaces, not tabs";
  if (/\bwhen:\s+(["![(]|.*\s\?\s.*:\s)/.test(line)) return quoteCondition;
  if (/[[{].*\$\{/.test(line)) return "; inside [ ] or { }, put quotes around a value with a variable";
  return /(^|[\s[,{])\*/.test(line) ? quoteGlob : "";
}

/** Advice for YAML that was damaged by copying from a web page, if it looks so. */
export function pasteHint(text: string): string {
  if (/^```/m.test(text)) return "; remove the lines of ``` that came with a pasted example";
  const noBreak = text.split("\n").findIndex((each) => /(^ *|:)\u00a0/.test(each));
  return noBreak >= 0 ? `; line ${noBreak + 1} has a no-break space, so type a plain one there` : "";
}
