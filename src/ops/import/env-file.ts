import { isDeepStrictEqual } from "node:util";
import { parse } from "dotenv";
import { readEnvText } from "../../config/dotenv.ts";
import { credentialsIn } from "../../config/server-credentials.ts";
import { appendLines, readText } from "../../config/text-file.ts";
import { expand, type Variables } from "../../config/variables.ts";
import { variableName } from "./client-file.ts";
import { mapTexts, type ServerEntry } from "./entry.ts";

/** The `.env` beside a config file. Imported credentials go there, since the config file is often shared. */
export class EnvFile {
  readonly #path: string;
  readonly #text: string;
  readonly #addedLines: string[] = [];

  private constructor(path: string, text: string) {
    this.#path = path;
    this.#text = text;
  }

  static async read(path: string): Promise<EnvFile> {
    return new EnvFile(path, await readEnvText(path));
  }

  get variables(): Variables {
    return { ...this.#parseWith(), ...process.env };
  }

  /** The entry with a variable in place of each credential, and the names of those variables. */
  take(entry: ServerEntry): { entry: ServerEntry; names: string[] } {
    const secret = entry.oauth?.client_secret;
    const credentials = [...credentialsIn(entry), ...(secret ? [{ label: "client_secret", value: secret }] : [])];
    const names = new Map<string, string>();
    for (const { label, value } of credentials) {
      const hasVariable = /(?<!\$)\$\{/.test(value);
      if (!hasVariable && !names.has(value))
        names.set(value, this.#add(`${entry.name}_${label}`, expand(value, {}).text));
    }
    const replace = (text: string): string =>
      [...names].reduce((changed, [value, name]) => {
        // Only as a whole value, or a short one would be found inside other words.
        const whole = new RegExp(`(?<=^|[ =:])${value.replace(/[^\w\s]/g, "\\$&")}(?=$|[&#@])`, "g");
        return changed.replace(whole, () => `\${${name}}`);
      }, text);
    return { entry: { ...mapTexts(entry, replace), command: entry.command }, names: [...names.values()] };
  }

  /** The entry with the variables of its own env file too. Any may be a credential, so the config gets none of the values. */
  async merge(entry: ServerEntry, path: string): Promise<ServerEntry> {
    const text = await readText(path).catch(({ code, message }: NodeJS.ErrnoException) => {
      throw new Error(`its envFile ${path} cannot be read: ${code ?? message}`);
    });
    const references = Object.entries(parse(text))
      .filter(([key]) => entry.env?.[key] === undefined)
      .map(([key, value]) => [key, `\${${this.#add(path === this.#path ? key : `${entry.name}_${key}`, value)}}`]);
    return { ...entry, env: { ...Object.fromEntries(references), ...entry.env } };
  }

  /** Runs the import of one server, and drops the variables that it added if it fails. */
  async allOrNothing<Result>(work: () => Promise<Result>): Promise<Result> {
    const { length } = this.#addedLines;
    try {
      return await work();
    } catch (error) {
      this.#addedLines.length = length;
      throw error;
    }
  }

  /** Adds the new variables. A new file is for its owner alone. */
  async save(): Promise<void> {
    await appendLines(this.#path, this.#addedLines, 0o600);
  }

  #add(words: string, value: string): string {
    const { variables } = this;
    const base = variableName(words);
    let name = base;
    for (let count = 2; (variables[name] ?? value) !== value; count++) name = `${base}_${count}`;
    if (variables[name] !== undefined) return name;
    // A quote can close one on an earlier line, so the whole file is read back, not just the new line.
    const expected = { ...this.#parseWith(), [name]: value };
    const line = ["'", '"', "`", ""]
      .map((quote) => `${name}=${quote}${value}${quote}`)
      .find((candidate) => isDeepStrictEqual(this.#parseWith(candidate), expected));
    if (!line || /[\0\uFFFD]/.test(value.toWellFormed()))
      throw new Error(`${base} cannot be written in a .env file; add this server by hand`);
    this.#addedLines.push(line);
    return name;
  }

  #parseWith(...lines: string[]): Record<string, string> {
    return parse([this.#text, ...this.#addedLines, ...lines].join("\n"));
  }
}
