import { isJsonObject } from "./json.ts";
import { minLength, SubstringSet } from "./substring-set.ts";

export const redactedMarker = "[redacted]";

const secretWord =
  /(^|_)(pass|pwd|secret|token|authorization|cookie|credentials?|(api|access|private|secret|signing)_?key)$/;
/** Forms ask for a password twice. */
const password = /pass(word|wd|phrase)_?(\d|confirm(ation|ed)?|again|repeat|retype|hash)?$/;

/** Whether a field, header or variable has the name of a credential: `password`, `X-Api-Key`, `accessToken`. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .replace(/[-.[ $@]/g, "_")
    .replaceAll("]", "")
    .toLowerCase();
  return password.test(words) || (secretWord.test(words) && !/(page|next|continuation)_token$/.test(words));
}

type Range = [start: number, end: number];

/** Keeps a set of credentials out of text. */
export abstract class Scrubber {
  /** The ranges of a text that credentials cover, in order and apart. */
  abstract rangesIn(text: string): Range[];

  areIn(text: string): boolean {
    return this.rangesIn(text).length > 0;
  }

  scrub(text: string): string {
    let clean = "";
    let from = 0;
    for (const [start, end] of this.rangesIn(text)) {
      clean += text.slice(from, start) + redactedMarker;
      from = end;
    }
    return clean + text.slice(from);
  }

  /** Scrubs the strings and keys of a JSON text, which stays valid JSON. */
  scrubJson(json: string): string {
    if (!this.areIn(json)) return json;
    return JSON.stringify(JSON.parse(json), (_key, value: unknown) => {
      if (typeof value === "string") return this.scrub(value);
      if (!isJsonObject(value)) return value;
      return Object.fromEntries(Object.entries(value).map(([key, child]) => [this.scrub(key), child]));
    });
  }
}

/** The credentials that this gateway was given, kept out of results, errors, logs and the audit trail. */
export class Secrets extends Scrubber {
  readonly #spellings = new CountedSet();
  readonly #added = new Set<string>();
  readonly #people = new Map<string, PersonalSecrets>();
  #pasted?: PastedSecrets;

  /** Ignores a value so short that it would match ordinary words. */
  add(secret: string): void {
    if (this.#added.size < this.#added.add(secret).size) this.#spellings.count(spellingsOf([secret]), 1);
  }

  /** Stops looking for a credential that has been replaced, such as an expired access token. */
  remove(secret: string): void {
    if (this.#added.delete(secret)) this.#spellings.count(spellingsOf([secret]), -1);
  }

  /** Scrubs tokens that an issuer chose, from everyone's text, until the returned function is called. */
  hold(secrets: readonly string[]): () => void {
    this.#spellings.count(spellingsOf(secrets), 1);
    return () => this.#spellings.count(spellingsOf(secrets), -1);
  }

  /**
   * Scrubs values that a person chose, until the returned function is called. They are cut from that person's own text
   * and from the log only, or anyone could blank out a word in other people's results by pasting it.
   */
  holdFor(personId: string, secrets: readonly string[]): () => void {
    const spellings = spellingsOf(secrets);
    const own = this.#people.get(personId) ?? new PersonalSecrets(this);
    this.#people.set(personId, own);
    own.held.add(spellings);
    this.#pasted ??= new PastedSecrets();
    this.#pasted.spellings.count(spellings, 1);
    return () => {
      own.held.delete(spellings);
      if (own.held.size === 0) this.#people.delete(personId);
      this.#pasted?.spellings.count(spellings, -1);
    };
  }

  /** What scrubs the text of one person's calls. Ask at each use, since it changes as their accounts are loaded. */
  of(personId: string | undefined): Scrubber {
    return (personId !== undefined && this.#people.get(personId)) || this;
  }

  /** Every active person's pasted values, for the log. */
  get pasted(): Scrubber | undefined {
    return this.#pasted;
  }

  rangesIn(text: string): Range[] {
    return this.#spellings.rangesIn(text);
  }
}

class PastedSecrets extends Scrubber {
  readonly spellings = new CountedSet();

  rangesIn(text: string): Range[] {
    return this.spellings.rangesIn(text);
  }
}

/** The shared credentials, and the few that one person pasted. */
class PersonalSecrets extends Scrubber {
  readonly held = new Set<readonly string[]>();
  readonly #shared: Scrubber;

  constructor(shared: Scrubber) {
    super();
    this.#shared = shared;
  }

  rangesIn(text: string): Range[] {
    const found = this.#shared.rangesIn(text);
    for (const spellings of this.held) {
      for (const spelling of spellings) {
        for (let at = text.indexOf(spelling); at >= 0; at = text.indexOf(spelling, at + spelling.length))
          found.push([at, at + spelling.length]);
      }
    }
    const ranges: Range[] = [];
    for (const range of found.sort(([a], [b]) => a - b)) {
      const last = ranges.at(-1);
      if (last && range[0] < last[1]) last[1] = Math.max(last[1], range[1]);
      else ranges.push(range);
    }
    return ranges;
  }
}

/** A string stays in it until everyone who added it has taken it out. */
class CountedSet extends SubstringSet {
  readonly #counts = new Map<string, number>();

  count(strings: readonly string[], change: 1 | -1): void {
    for (const string of strings) {
      const count = (this.#counts.get(string) ?? 0) + change;
      if (count > 0) {
        this.#counts.set(string, count);
        this.add(string);
      } else if (this.#counts.delete(string)) this.delete(string);
    }
  }
}

/** Each secret as it is, in JSON, in JSON inside JSON, and in a URL. */
function spellingsOf(secrets: readonly string[]): string[] {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const spellings = secrets
    .filter((secret) => secret.length >= minLength)
    .flatMap((secret) => [
      secret,
      escaped(secret),
      escaped(escaped(secret)),
      encodeURIComponent(secret.toWellFormed()),
    ]);
  return [...new Set(spellings)];
}
