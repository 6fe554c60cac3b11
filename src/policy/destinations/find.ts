import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { type Address, type Destination, keyOf } from "../../model/destination.ts";
import { ToolError } from "../../model/errors.ts";
import { branchesOf, childOf } from "../../model/schema/walk.ts";
import type { Tool } from "../../model/tool.ts";
import { destinationPaths } from "../../registry/destinations/paths.ts";
import { describesReceiver, isSender, roleOf, unknownAct } from "../../registry/destinations/vocabulary.ts";
import { addressesIn, looksLikeAddress, opaque } from "./address.ts";
import { linksIn } from "./links.ts";

/** The most distinct destinations that one call may name, known or not. */
export const maxDestinations = 5000;
/** The most that are read, repeats included. */
const maxMentions = 20_000;
const maxDepth = 200;
/** Limits on the work for one call: the characters of its destination arguments, and the dots in its other text. */
const maxFieldsLength = 500_000;
const maxDots = 50_000;
/** These hold the ids of mails, which have the form of an address. */
const messageIdField = /^(references|in[-_]?reply[-_]?to|(message|content)[-_]?ids?|cid)$/i;

/** A `data:` URL goes nowhere, unless it is a page or a script, which could fetch something. */
const inlineFile = /^data:(?:text\/plain|image\/(?:png|jpeg|gif|webp)|(?:audio|video)\/\w+);base64,[A-Za-z\d+/=]*$/;

/** Where a value stands in the arguments. */
interface Place {
  readonly keys: readonly string[];
  /** What is left of each destination path that leads here. An empty one means that the value is a destination. */
  readonly paths: readonly string[];
  readonly isItem?: boolean;
}

/** Every receiver that a call names: in its destination arguments and, for a write, in its other text. */
export function findDestinations(tool: Tool, args: JsonObject): Destination[] {
  const { paths, isOpen } = destinationPaths(tool);
  const found = new Map<string, Destination>();
  const texts: [path: string, text: string][] = [];
  let mentions = 0;
  let fieldsLength = 0;

  function add(address: Address, path: string, isLink: boolean, list?: string): void {
    // A read may follow one link to a host and not another.
    const key = !tool.writes && address.url ? address.url.href : `${keyOf(address)} ${address.url?.port ?? ""}`;
    if (!found.has(key)) found.set(key, { ...address, path, isLink, list });
    if (found.size > maxDestinations || ++mentions > maxMentions) throw tooMany();
  }

  function addField(text: string, { keys }: Place): void {
    const isUrlField = roleOf(keys.at(-1) ?? "", unknownAct) === "location";
    if (inlineFile.test(text) && (isUrlField || hasUrlFormat(tool, keys))) return;
    fieldsLength += Math.min(text.length, 20_000);
    if (fieldsLength > maxFieldsLength) throw tooMany();
    const addresses = addressesIn(text, isUrlField);
    for (const address of addresses) add(address, keys.join("."), false, addresses.length > 1 ? text : undefined);
  }

  function visit(value: unknown, place: Place, depth: number): void {
    const { keys, paths } = place;
    if (depth > maxDepth) add(unread("nested too deeply to read"), keys.join("."), false);
    else if (Array.isArray(value) || value instanceof Set) {
      // `*` stands for an index as well as for a key.
      const items = { keys, paths: [...new Set([...paths, ...stepInto(paths, "*")])], isItem: true };
      for (const item of value) visit(item, items, depth + 1);
    } else if (value instanceof Map) visit(Object.fromEntries(value), place, depth);
    else if (value instanceof URL) visit(value.href, place, depth);
    else if (isJsonObject(value)) visitObject(value, place, depth);
    else if (typeof value === "string") visitText(value, place, depth);
    else if ((typeof value === "number" || typeof value === "bigint") && paths.includes(""))
      addField(String(value), place);
  }

  function visitObject(object: JsonObject, { keys, paths }: Place, depth: number): void {
    if (ArrayBuffer.isView(object)) return;
    const isReceiver = paths.includes("");
    const entries = Object.entries(object);
    const holdsAddress = ([key, child]: [string, unknown]): boolean =>
      typeof child === "string" && !describesReceiver(key, true) && looksLikeAddress(child);
    const hasAddress = isReceiver && entries.some(holdsAddress);
    for (const [key, child] of entries) {
      if (depth === 0 && key === tool.traits.selector) continue;
      const below = stepInto(paths, key.toLowerCase());
      const isKeyAddress = isReceiver && looksLikeAddress(key);
      if (isKeyAddress) addField(key, { keys, paths });
      else if (isReceiver && (typeof child === "object" || !describesReceiver(key, hasAddress))) below.push("");
      if (keys.length > 0) texts.push([keys.join("."), key]);
      visit(child, { keys: [...keys, key.slice(0, 100)], paths: below }, depth + 1);
    }
  }

  function visitText(text: string, place: Place, depth: number): void {
    const { keys, paths } = place;
    const parsed = paths.length > 0 || tool.writes ? jsonIn(text) : undefined;
    if (parsed) visit(parsed, place, depth + 1);
    // Text where a path expects an object cannot be understood, so it counts too.
    else if (paths.some((path) => !path.startsWith("*")) || isStray(text, place)) addField(text, place);
    // JSON is also read as text, since parsers differ over a key that comes twice.
    if (parsed || !paths.includes("")) texts.push([keys.join("."), text]);
    if (parsed && paths.length > 0 && hasRepeatedKey(text, parsed)) add(opaque(text), keys.join("."), false);
  }

  /** An address that no path names: in an attachment or a nested body, or in a field that the schema leaves open. */
  function isStray(text: string, { keys, isItem = false }: Place): boolean {
    const isNested = paths.length > 0 && (keys.length > 1 || isItem);
    if (!tool.writes || !(isNested || isOpen)) return false;
    const [key = "", parent = ""] = keys.toReversed();
    const role = roleOf(key, unknownAct);
    if (role === "location") return isOpen && /[.:/]/.test(text);
    if (keys.some(isSender) || messageIdField.test(key)) return false;
    // `to` may as well be a state or a date.
    if (role && (text.includes("@") || (isOpen && key !== "to"))) return true;
    const isNamed = role !== undefined || roleOf(parent, unknownAct) !== undefined;
    const isWhole = isNamed || (isNested && !text.includes(" "));
    return isWhole && /@|\d\d/.test(text) && !text.includes("://") && looksLikeAddress(text);
  }

  visit(args, { keys: [], paths: paths.map((path) => path.toLowerCase()) }, 0);
  let dots = 0;
  for (const [path, text] of tool.writes && (paths.length > 0 || found.size > 0) ? texts : []) {
    dots += text.split(/[.。．&]/, maxDots + 2).length - 1;
    for (const link of dots > maxDots ? [unread("too much text to check for links")] : linksIn(text))
      add(link, path, true);
    if (dots > maxDots) break;
  }
  return [...found.values()];
}

function hasUrlFormat({ input }: Tool, keys: readonly string[]): boolean {
  const schema = keys.reduce<unknown>((parent, key) => childOf(parent, key), input.original);
  return branchesOf(schema).some(({ format }) => format === "uri" || format === "url");
}

/** Stands for what was not read. Like any text that was cut, it is never learned from an approval. */
function unread(why: string): Address {
  return opaque(`${why}…`);
}

/** The rest of each path that goes through a key. Case is ignored, as some servers ignore it. */
function stepInto(paths: readonly string[], key: string): string[] {
  return paths.flatMap((path) => {
    const step = [key, "*"].find((one) => one !== "" && (path === one || path.startsWith(`${one}.`)));
    return step ? path.slice(step.length + 1) : [];
  });
}

/** An object or a list that was sent as JSON text. */
function jsonIn(text: string): object | undefined {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function hasRepeatedKey(json: string, parsed: object): boolean {
  const quotesIn = (text: string): number => text.replace(/\\./g, "").split('"').length;
  try {
    return quotesIn(json) !== quotesIn(JSON.stringify(parsed));
  } catch {
    return true;
  }
}

function tooMany(): ToolError {
  const message = `The call names more than ${maxDestinations} recipients and links. Split it into smaller calls.`;
  return new ToolError("INVALID_INPUT", message);
}
