import { unescape as percentDecode } from "node:querystring";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { Issue } from "./issues.ts";
import { namesMentioned, Place } from "./place.ts";
import { isPortableName, plainName } from "./property-names.ts";
import type { JsonSchema } from "./types.ts";
import { mapSubschemas, resolveRef, subschemasOf, unescapePointer } from "./walk.ts";

type Names = ReadonlyMap<string, string>;

const maxIssues = 20;

/**
 * The portable names under which a model sees properties such as `$top` and `filter[name]`. No alias is a name that the
 * schema has anywhere, so arguments may use either spelling. Past the pipeline's entrance, only the original exists.
 */
export class Aliases {
  readonly #root: JsonSchema;
  readonly #aliasOf: Names;
  readonly #originalOf: Names;
  #mentions?: RegExp;

  private constructor(root: JsonSchema, aliasOf: Names) {
    this.#root = root;
    this.#aliasOf = aliasOf;
    this.#originalOf = new Map([...aliasOf].map(([name, alias]) => [alias, name]));
  }

  /** Gives `undefined` if all of a schema's names are portable. */
  static of(root: JsonSchema): Aliases | undefined {
    const taken = allNames(root);
    const aliasOf = new Map<string, string>();
    const lastNumbers = new Map<string, number>();
    // Sorted, so that a server which lists its properties in another order gets the same aliases.
    for (const name of [...taken].filter((one) => !isPortableName(one)).sort()) {
      const plain = plainName(name.normalize("NFKD").replace(/\p{M}/gu, ""));
      let [alias, number] = [plain, lastNumbers.get(plain) ?? 1];
      while (taken.has(alias)) alias = `${plain}_${++number}`;
      lastNumbers.set(plain, number);
      taken.add(alias);
      aliasOf.set(name, alias);
    }
    return aliasOf.size > 0 ? new Aliases(root, aliasOf) : undefined;
  }

  /** Arguments with their original names: the same value if they hold no alias. Keys of free-form objects stay. */
  restore(args: unknown): unknown {
    return renamed(args, new Place(this.#root), this.#originalOf, true);
  }

  /** Refuses each alias that `restore` left, which it does beside the original. Rules would see only one of the two. */
  issuesIn(args: unknown): Issue[] {
    const issues: Issue[] = [];
    const visit = (value: unknown, place: Place, path: string): void => {
      if (typeof value !== "object" || value === null || place.isFree) return;
      for (const [key, child] of Object.entries(value)) {
        if (issues.length === maxIssues) return;
        const original = this.#originalOf.get(key);
        if (original !== undefined && place.names.has(original))
          issues.push({ path: path + key, message: `is another name for ${original}; send only that one` });
        else if (typeof child === "object")
          visit(child, Array.isArray(value) ? place.item(Number(key)) : place.property(key), `${path}${key}.`);
      }
    };
    visit(args, new Place(this.#root), "");
    return issues;
  }

  /** A dotted path as it is, and with any of its names as aliases. */
  spellingsOf(path: string): string[] {
    return [...this.#aliasOf].reduce(
      (paths, [name, alias]) =>
        paths.flatMap((one) => (name && one.includes(name) ? [one, one.replaceAll(name, alias)] : one)),
      [path],
    );
  }

  /** The schema, or a form of it, with the aliases in place of the original names. */
  inSchema(root: JsonSchema): JsonSchema {
    const alias = (name: unknown): unknown => (typeof name === "string" && this.#aliasOf.get(name)) || name;
    const aliases = (names: unknown): unknown => (Array.isArray(names) ? names.map(alias) : names);
    const convert = (schema: JsonSchema): JsonSchema => {
      const value = (one: unknown): unknown => renamed(one, new Place(root, [schema]), this.#aliasOf, false);
      const keyed = (map: unknown, child: (one: unknown, name: string) => unknown): JsonObject =>
        Object.fromEntries(Object.entries(Object(map)).map(([name, one]) => [alias(name), child(one, name)]));
      const entries = Object.entries(mapSubschemas(schema, convert)).map(([keyword, held]) => {
        if (keyword === "properties") return [keyword, keyed(held, (one, name) => this.#explained(one, name))];
        if (/^(dependent(Required|Schemas)|dependencies)$/.test(keyword)) return [keyword, keyed(held, aliases)];
        if (keyword === "required") return [keyword, aliases(held)];
        if (/^(default|const|example)$/.test(keyword)) return [keyword, value(held)];
        if (/^(enum|examples)$/.test(keyword) && Array.isArray(held)) return [keyword, held.map(value)];
        return [keyword, keyword === "$ref" && typeof held === "string" ? this.#inPointer(held) : held];
      });
      return Object.fromEntries(entries);
    };
    return convert(root);
  }

  /** An issue in the names that a model was shown. */
  inIssue({ path, message }: Issue): Issue {
    this.#mentions ??= mentionsOf([...this.#aliasOf.keys()]);
    const mentions = this.#mentions;
    const translate = (text: string): string => text.replace(mentions, (name) => this.#aliasOf.get(name) ?? name);
    const listsNames = /^(is not accepted|must have propert)/.test(message);
    return { path: translate(path), message: listsNames ? translate(message) : message };
  }

  /** An alias that lost words of its name, as one in another script does, has the name in its description. */
  #explained(property: unknown, name: string): unknown {
    const alias = this.#aliasOf.get(name);
    const words = name.match(/[\p{L}\p{N}]+/gu) ?? [];
    if (!alias || !isJsonObject(property) || words.every((word) => alias.includes(word))) return property;
    return { ...property, description: property.description ? `${name}: ${property.description}` : name };
  }

  #inPointer(ref: string): string {
    return ref.replace(
      /(?<=\/properties\/)[^/]+/g,
      (step) => this.#aliasOf.get(unescapePointer(percentDecode(step))) ?? step,
    );
  }
}

function allNames(root: JsonSchema): Set<string> {
  const schemas = new Set([root]);
  const refs = new Set<unknown>();
  for (const schema of schemas) {
    const target = typeof schema.$ref === "string" && !refs.has(schema.$ref) && resolveRef(root, schema.$ref);
    refs.add(schema.$ref);
    for (const child of [target, ...subschemasOf(schema)]) if (isJsonObject(child)) schemas.add(child);
  }
  return new Set([...schemas].flatMap(namesMentioned));
}

/** Renames the keys that the schema names at their place. A key whose new name is there already is left as it is. */
function renamed(value: unknown, place: Place, names: Names, isToOriginal: boolean): unknown {
  if (typeof value !== "object" || value === null || place.isFree) return value;
  const within = (child: unknown, at: () => Place): unknown =>
    typeof child === "object" ? renamed(child, at(), names, isToOriginal) : child;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => within(item, () => place.item(index)));
    return items.some((item, index) => !Object.is(item, value[index])) ? items : value;
  }
  let hasChanged = false;
  const entries = Object.entries(value).map(([key, child]) => {
    const other = names.get(key) ?? key;
    const name = place.names.has(isToOriginal ? other : key) && !Object.hasOwn(value, other) ? other : key;
    const converted = within(child, () => place.property(isToOriginal ? name : key));
    hasChanged ||= name !== key || !Object.is(converted, child);
    return [name, converted];
  });
  return hasChanged ? Object.fromEntries(entries) : value;
}

/** Finds names as steps of a dotted path, or in a list. */
function mentionsOf(names: readonly string[]): RegExp {
  const choices = names.toSorted((a, b) => b.length - a.length).map((name) => name.replace(/\W/g, "\\$&") || "(?!)");
  return new RegExp(`(?<=^|[. ])(?:${choices.join("|")})(?=$|[., ])`, "g");
}
