import { homedir } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { isJsonObject, type JsonObject } from "../lib/json.ts";
import { isSecretName } from "../lib/secrets.ts";
import { didYouMean } from "../lib/suggest.ts";
import { optionalParts, pathFields, plainFields, secretFields } from "./fields.ts";
import { fileKey } from "./settings.ts";
import { expand, passwordsIn, secretsInVariable, userReferencesIn, type Variables } from "./variables.ts";

/** Keys as their author spelt them. */
export type KeyPath = readonly (string | number)[];

export interface ConfigIssue {
  path: KeyPath;
  message: string;
  /** The problem is in this key of the map at `path`, not in a value. */
  key?: string;
}

/** A part of the config that is left out because a variable is unset. */
export interface DisabledSection {
  /** The top-level key, as `createGateway` spells it. */
  section: string;
  /** The entry's name, where the section has several. */
  name?: string;
  message: string;
}

/** What only a file has: its keys are in snake_case, and its variables are expanded. */
interface FileParts {
  variables: Variables;
  /** A scalar as it was typed. */
  textAt(path: KeyPath): string | undefined;
  /** Whether code gives this setting too, by its path in the result. */
  isInCode(path: KeyPath): boolean;
}

/** Converts settings as people write them into the schema's input, by walking the schema. */
export class Normalizer {
  readonly problems: ConfigIssue[] = [];
  readonly off: DisabledSection[] = [];
  readonly secrets: string[] = [];
  /** Where each setting was written, by its path in the result. They differ in spelling, and where an entry is off. */
  readonly places = new Map<string, KeyPath>();
  readonly #folder: string;
  readonly #file: FileParts | undefined;
  #unset: ConfigIssue[] = [];

  constructor(folder: string, file?: FileParts) {
    this.#folder = folder;
    this.#file = file;
  }

  read(schema: z.ZodType, value: unknown): JsonObject {
    const settings = this.#any(schema, value ?? {}, [], []);
    this.problems.push(...this.#unset);
    if (isJsonObject(settings)) return settings;
    this.problems.push({ path: [], message: "must be a map of settings, such as `tools: [./tools]`" });
    return {};
  }

  #any(outer: z.core.$ZodType, value: unknown, from: KeyPath, to: KeyPath): unknown {
    if (value === null || value === undefined) return undefined;
    this.places.set(JSON.stringify(to), from);
    const layers = layersOf(outer, value);
    // Code replaces all but a map. A map cannot be turned off under it: code's half would serve without the file's limits.
    if (to.length > 0 && this.#file?.isInCode(to)) {
      return isJsonObject(value) && !(layers.at(-1) instanceof z.ZodArray)
        ? this.#value(layers, value, from, to)
        : undefined;
    }
    if (!layers.some((layer) => isMarked(layer, optionalParts))) return this.#value(layers, value, from, to);
    const before = this.#unset;
    this.#unset = [];
    const part = this.#value(layers, value, from, to);
    const messages = new Set(this.#unset.map(({ message }) => message));
    this.#unset = before;
    if (messages.size === 0) return part;
    // The next entry takes this one's index.
    for (const place of this.places.keys())
      if (place.startsWith(`${JSON.stringify(to).slice(0, -1)},`)) this.places.delete(place);
    const name =
      from.length > 1
        ? String((isJsonObject(part) && typeof from.at(-1) === "number" ? part.name : undefined) ?? from.at(-1))
        : undefined;
    this.off.push({ section: String(to[0]), name, message: [...messages].join("; ") });
    return undefined;
  }

  #value(layers: readonly z.core.$ZodType[], value: unknown, from: KeyPath, to: KeyPath): unknown {
    const schema = layers.at(-1);
    if (schema instanceof z.ZodArray) {
      const name = firstNameIn(value, schema.element);
      if (name !== undefined) {
        this.problems.push({ path: from, message: `must be a list of entries, each with its name: - name: ${name}` });
        return [];
      }
      const items: unknown[] = [];
      for (const [index, item] of (Array.isArray(value) ? value : [value]).entries()) {
        const read = this.#any(schema.element, item, Array.isArray(value) ? [...from, index] : from, [
          ...to,
          items.length,
        ]);
        if (read !== undefined) items.push(read);
      }
      return items;
    }
    if (schema instanceof z.ZodObject && isJsonObject(value)) return this.#object(schema, value, from, to);
    if (schema instanceof z.ZodRecord && isJsonObject(value)) {
      const entries = Object.entries(value).map(([key, item]) => [
        key,
        this.#any(schema.valueType, item, [...from, key], [...to, key]),
      ]);
      return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
    }
    return this.#scalar(layers, value, from);
  }

  #object({ shape }: z.ZodObject, value: JsonObject, from: KeyPath, to: KeyPath): JsonObject {
    const options = new Map(Object.keys(shape).map((option) => [this.#file ? fileKey(option) : option, option]));
    const result: JsonObject = {};
    for (const [key, item] of Object.entries(value)) {
      const option = options.get(key);
      if (option === undefined) {
        const hint = didYouMean(key, options.keys()) || didYouMean(fileKey(key), options.keys());
        this.problems.push({
          path: from,
          key,
          message: `unknown key "${key}"${hint || `; the keys here are ${[...options.keys()].join(", ")}`}`,
        });
        continue;
      }
      const read = this.#any(shape[option], item, [...from, key], [...to, option]);
      if (read !== undefined) result[option] = read;
    }
    return result;
  }

  #scalar(layers: readonly z.core.$ZodType[], value: unknown, from: KeyPath): unknown {
    const schema = layers.at(-1);
    const wantsText = schema?._zod.def.type === "string";
    // `version: 1.10` and `pin: 0123` are numbers to YAML, but their author meant the text.
    const isTypedText = wantsText && (typeof value === "number" || typeof value === "boolean");
    const written = isTypedText ? (this.#file?.textAt(from) ?? String(value)) : value;
    if (typeof written !== "string") return written;
    const text = this.#expand(written, from);
    const word = text.trim().toLowerCase();
    if (schema instanceof z.ZodNumber) return word !== "" && Number.isFinite(Number(word)) ? Number(word) : text;
    if (schema instanceof z.ZodBoolean) return flags.get(word) ?? text;
    if (schema instanceof z.ZodEnum) {
      const plain = (choice: unknown): string => String(choice).toLowerCase().replace(/[ _-]/g, "");
      return schema.options.find((choice) => plain(choice) === plain(word)) ?? text;
    }
    const isIn = (fields: z.core.$ZodRegistry): boolean => layers.some((layer) => isMarked(layer, fields));
    const isSecret = isIn(secretFields) || (isSecretName(String(from.at(-1))) && !isIn(plainFields));
    if (isSecret && userReferencesIn(text).length === 0) {
      // The credential in "Bearer abc" may come back without its scheme.
      this.secrets.push(text, text.slice(text.indexOf(" ") + 1));
    }
    this.secrets.push(...passwordsIn(text));
    const isPath = isIn(pathFields) && !/^([a-z][a-z0-9+.-]+:\/\/|(sqlite3?|file):|:memory:$|$)/i.test(text);
    return isPath ? resolve(this.#folder, text.replace(/^~(?=[/\\]|$)/, homedir())) : text;
  }

  #expand(template: string, path: KeyPath): string {
    if (!this.#file) return template;
    const { text, used, unset } = expand(template, this.#file.variables);
    for (const [name, value] of used) this.secrets.push(...secretsInVariable(name, value));
    for (const name of unset)
      this.#unset.push({ path, message: `the variable ${name} is not set, in the environment or in .env` });
    return text;
  }
}

const flags: ReadonlyMap<string, boolean> = new Map([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);

/** A schema and those that it wraps, down to the one that says what the value is. Of a union, the member that fits. */
function layersOf(schema: z.core.$ZodType, value: unknown): z.core.$ZodType[] {
  const { def } = schema._zod;
  if (schema instanceof z.ZodUnion) {
    const kind = Array.isArray(value) ? "array" : isJsonObject(value) ? "object" : typeof value;
    const members = schema.options.map((option) => layersOf(option, value));
    const kindOf = (layers: z.core.$ZodType[]): string | undefined =>
      layers.at(-1)?._zod.def.type.replace("record", "object").replace("enum", "string");
    return [schema, ...(members.find((layers) => kindOf(layers) === kind) ?? members[0] ?? [])];
  }
  const inner =
    schema instanceof z.ZodPipe ? schema.in : "innerType" in def ? (def.innerType as z.core.$ZodType) : undefined;
  return inner ? [schema, ...layersOf(inner, value)] : [schema];
}

/** `.describe()` and `.min()` copy a schema, and the copy remembers the one that was marked. */
function isMarked(schema: z.core.$ZodType | undefined, marks: z.core.$ZodRegistry): boolean {
  return schema !== undefined && (marks.has(schema) || isMarked(schema._zod.parent, marks));
}

/** MCP clients' files key their servers by name, so people write our lists that way too. */
function firstNameIn(value: unknown, element: z.core.$ZodType): string | undefined {
  const entry = layersOf(element, value).at(-1);
  const takesName = entry instanceof z.ZodObject && "name" in entry.shape;
  if (!takesName || !isJsonObject(value) || !Object.values(value).every(isJsonObject)) return undefined;
  return Object.keys(value)[0];
}
