import { domainToUnicode } from "node:url";
import { LinkifyIt } from "linkify-it";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { type Address, overflowed, ranCommand, type Sighting } from "../../model/destination.ts";
import { shapesOf } from "../../model/schema/paths.ts";
import { childOf, namesIn } from "../../model/schema/walk.ts";
import type { Tool } from "../../model/tool.ts";
import { destinationPaths } from "../../registry/destinations/paths.ts";
import { unescaped } from "./decode.ts";
import { sentIn, type WasSent, wasSpelt, wasWritten, wordsIn } from "./pieces.ts";

/** A result that a caller got. */
export interface Seen {
  readonly tool: Tool;
  readonly callId: string;
  readonly at: number;
  readonly text: string;
  /** The call's arguments. */
  readonly sentJson: string;
  readonly isError: boolean;
}

/** What is stored of a result. */
export interface Excerpt extends Sighting {
  /** Where the tool's text comes from: the web, the workspace's files, or a system that the caller may write to. */
  readonly source: "web" | "workspace" | "system";
  /** The hosts that the call fetched from. */
  readonly sites: readonly string[];
  /** The URLs that may be followed, each with whatever stood right after it. */
  readonly links: readonly string[];
  /** Other addresses, which serve only to say where a value came from. */
  readonly mentions: readonly string[];
}

/** A URL without a scheme starts with `www.` or has a path. It may follow an escaped line break. */
const bareStart = String.raw`(?<=^|[\s"'(<[*]|\\[nrt])(?:www\.|(?=(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}/))`;
/** A URL ends before the target of a Markdown link, which is a URL of its own. */
const token = new RegExp(
  String.raw`(?:https?://|${bareStart})(?:[^\s"<>\\\]]|\](?!\()){1,2048}|@[^\s"<>\\@,;]{3,254}|\b[A-Z]{2}\d\d(?: ?[A-Z\d]){10,30}`,
  "g",
);
const urlInArguments = /(?:https?:\/\/|www\.|(?<![\w.@/-])(?=[\w-]{1,63}\.[\w.-]{2,253}[/?]))[^\s"<>\\]{1,2048}/gi;
/** These built-ins give back whatever their arguments compute. */
const computing = /^run_|_query$|^text_diff$/;

const linkify = new LinkifyIt({ fuzzyEmail: false, urlAuth: true });

/** The addresses in a result, up to `maxSize` characters. With `withLinks`, its URLs may be followed, but for those that the call's arguments supplied. */
export function excerptOf(seen: Seen, withLinks: boolean, maxSize: number): Excerpt | undefined {
  const { tool, callId, at, sentJson, isError } = seen;
  const text = seen.text.includes("\\")
    ? seen.text.replace(/\\{1,4}(\/|u0026)/g, (_, mark) => (mark === "/" ? "/" : "&"))
    : seen.text;
  const [urls, mentions] = [new Set<string>(), new Set<string>()];
  let room = maxSize;
  for (const { 0: found, index } of text.matchAll(token)) {
    room -= found.length + 16;
    if (room < 0) break;
    if (/^[^@].*[./]/.test(found)) urls.add(found);
    else mentions.add(found.startsWith("@") ? localPartBefore(text, index) + found : found);
  }
  if (urls.size + mentions.size === 0) return undefined;
  const source = sourceOf(tool);
  const canFollow =
    withLinks && urls.size > 0 && !isError && !(tool.origin.kind === "builtin" && computing.test(tool.name));
  const { sites, others } = canFollow ? urlsSentBy(seen) : { sites: [], others: [] };
  const named = new Set(others.filter(hasScheme).map(hostOf));
  let wasSent: WasSent | undefined;
  const isEcho = (origin: string): boolean => {
    const host = hostOf(origin);
    if (source === "web" && hasScheme(origin)) return named.has(host);
    wasSent ??= sentIn(sentJson);
    return wasSpelt({ kind: "url", canonical: host }, wasSent);
  };
  const links: string[] = [];
  const mayFollow = new Map<string, boolean>();
  for (const url of urls) {
    const origin = originOf(url);
    if (canFollow && !mayFollow.has(origin)) mayFollow.set(origin, sites.includes(hostOf(origin)) || !isEcho(origin));
    if (mayFollow.get(origin)) links.push(url);
    else mentions.add(origin);
  }
  return { tool: tool.name, callId, at, source, sites, links, mentions: [...mentions] };
}

function localPartBefore(text: string, index: number): string {
  let start = index;
  while (start > Math.max(0, index - 64) && /[\w.+'-]/.test(text.charAt(start - 1))) start--;
  return text.slice(text[start - 1] === "\\" ? start + 1 : start, index);
}

function sourceOf(tool: Tool): Excerpt["source"] {
  const isBuiltin = tool.origin.kind === "builtin";
  if (isBuiltin && /^(file|git)_/.test(tool.name)) return "workspace";
  const isOpenWorld = isBuiltin ? tool.definition.annotations?.openWorldHint : destinationPaths(tool).paths.length > 0;
  return isOpenWorld && !tool.writes ? "web" : "system";
}

/** The hosts that a read fetches from, and the other URLs in a call's arguments, which a result may echo. */
export function urlsSentBy({ tool, sentJson }: Pick<Seen, "tool" | "sentJson">): { sites: string[]; others: string[] } {
  const sites: string[] = [];
  const fields = tool.writes ? [] : destinationPaths(tool).paths;
  const rest = JSON.stringify(JSON.parse(sentJson), (key, value: unknown) => {
    if (!fields.includes(key) || typeof value !== "string" || !/^\s*https?:\/\//i.test(value)) return value;
    sites.push(hostOf(value));
    return value.trim().slice(originOf(value.trim()).length);
  });
  return { sites, others: unescaped(rest).match(urlInArguments) ?? [] };
}

function hasScheme(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

function originOf(url: string): string {
  return /^(?:https?:\/\/)?(?:[^/?#@]*@)?(?:\[[^\]]*\]|[^/?#:)\]',;*]*)/i.exec(url)?.[0] ?? url;
}

function hostOf(url: string): string {
  const origin = originOf(url.trim());
  return URL.parse(hasScheme(origin) ? origin : `https://${origin}`)?.hostname.replace(/\.$/, "") ?? "";
}

/**
 * Whether a result held a URL, and the caller had no hand in it. `sentAt` gives the time at which the caller first sent a
 * piece: what it sent after the result cannot have shaped that result.
 */
export function wasHeld(url: URL, excerpts: readonly Excerpt[], sentAt: ReadonlyMap<string, number>): boolean {
  const host = url.hostname.replace(/\.$/, "");
  const spellings = [host, domainToUnicode(host) || host];
  return excerpts.some(({ links, source, sites, at }) => {
    const isHeld = links.some(
      (link) => spellings.some((one) => link.toLowerCase().includes(one)) && isLinkTo(link, url),
    );
    // A site that links to itself learns nothing that it was not sent already.
    if (!isHeld || sites.includes(host)) return isHeld;
    const wasSent: WasSent = (piece) => (sentAt.get(piece) ?? Number.POSITIVE_INFINITY) <= at;
    const isHostSent = wasSpelt({ kind: "url", canonical: host }, wasSent);
    const words = wordsIn(unescaped(url.pathname + url.search));
    if (source === "web") return !(isHostSent && words.every((word) => wasWritten(word, wasSent)));
    if (isHostSent || wasSent(overflowed) || (source === "workspace" && wasSent(ranCommand))) return false;
    // Someone else's link may have had a blank that the caller filled in.
    const blanks = [...words.filter((word) => /\d/.test(word)), ...[...url.searchParams.values()].flatMap(wordsIn)];
    return !blanks.some((word) => word.length >= 6 && wasWritten(word, wasSent));
  });
}

/** The fragment may be left out, but not changed: a page's script can read it. */
function isLinkTo(link: string, url: URL): boolean {
  if (!hasScheme(link)) return ["https://", "http://"].some((scheme) => isLinkTo(scheme + link, url));
  return [...new Set([link, link.replaceAll("&amp;", "&")])]
    .flatMap((text) => [text, linkify.matchAtStart(text)?.raw ?? ""])
    .map((text) => URL.parse(text)?.href)
    .some((href) => href === url.href || href?.split("#", 1)[0] === url.href);
}

/** Whether a read has other arguments that could travel with its URL, such as headers. It then does more than follow a link. */
export function addsData(tool: Tool, args: JsonObject): boolean {
  if (tool.origin.kind === "builtin") {
    const isUsual = ([name, value]: [string, unknown]): boolean =>
      /^accept: (\*\/\*|(application|text)\/(json|xml|html|plain|csv))$/i.test(`${name}: ${value}`);
    return !Object.entries(args.headers ?? {}).every(isUsual);
  }
  const { paths } = destinationPaths(tool);
  const hasText = (value: unknown, path: string, schema: unknown): boolean => {
    if (paths.includes(path)) return false;
    const shapes = { anyOf: shapesOf(schema) };
    if (typeof value === "string")
      return (
        value !== "" && !shapes.anyOf.some((shape) => [shape.enum, shape.const, shape.default].flat().includes(value))
      );
    if (Array.isArray(value)) return value.some((item) => hasText(item, path, schema));
    return Object.entries(isJsonObject(value) ? value : {}).some(
      ([key, child]) =>
        !namesIn(shapes).includes(key) || hasText(child, path ? `${path}.${key}` : key, childOf(shapes, key)),
    );
  };
  return hasText(args, "", tool.input.inlined);
}

/** For each address, the earliest result that held it. */
export function firstSightings(
  addresses: readonly Address[],
  results: readonly Seen[],
  excerpts: readonly Excerpt[],
): (Sighting | undefined)[] {
  const texts = [
    ...results.map(({ tool, callId, at, text }) => ({ tool: tool.name, callId, at, text })),
    ...excerpts.map(({ tool, callId, at, links, mentions }) => ({
      tool,
      callId,
      at,
      text: [...links, ...mentions].join("\n"),
    })),
  ]
    .map((one) => ({ ...one, text: one.text.toLowerCase() }))
    .sort((a, b) => a.at - b.at);
  return addresses.map((address) => {
    const pattern = patternFor(address);
    const first = texts.find(({ text }) => pattern.test(text));
    return first && { tool: first.tool, callId: first.callId, at: first.at };
  });
}

/** Matches an address in lower-case text or JSON, as a whole word, and an account however its characters are grouped. */
function patternFor({ kind, canonical }: Address): RegExp {
  const literal = (text: string): string =>
    text.replace(/[^\p{L}\p{N}]/gu, (mark) => (mark > "~" ? mark : `\\${mark}`));
  const plain = canonical.slice(0, 256).toLowerCase();
  const spellings = new Set([plain, plain.replace(/[^@]*xn--[^@]*$/, (host) => domainToUnicode(host) || host)]);
  const source =
    kind === "account" ? [...plain].map(literal).join("[ ().-]{0,2}") : [...spellings].map(literal).join("|");
  return new RegExp(`(?:${source})(?<=(?:^|[^a-z\\d]|\\\\[nrt])(?:${source}))(?![a-z\\d])`);
}
