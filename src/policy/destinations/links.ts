import { parse } from "tldts";
import type { Address } from "../../model/destination.ts";
import { addressesIn, opaque, urlAddress } from "./address.ts";
import { asRendered } from "./decode.ts";

/*
 * A linkifier leaves out whatever is doubtful, such as a very long host, and an attacker would choose just that. So these
 * patterns find all that some client would follow. `test/destinations/links.test.ts` holds them against linkify-it.
 */
const inAttribute = String.raw`(?<=[=("'<]\s{0,8})`;
const linkStarts = [
  String.raw`https?:[/\\]+|(?<![a-z])(?:ftp|wss?):[/\\]+|[a-z]:\/\/`,
  // A browser needs no slashes, but `rows:5` and `HTTP:1.1` are no links.
  String.raw`${inAttribute}(?:https?|ftp|wss?):|https?:(?=[^\s/:]{1,255}[.。]\p{L})`,
  // Nor does it need a scheme, but `"\\d+"` and `(//todo` name no host outside.
  String.raw`${inAttribute}[/\\]{2,8}(?=[\d[]|[^\s/?#\\]{0,1024}[.。%@]|[^\s/?#\\]{1024})`,
];
const schemeLink = new RegExp(String.raw`(?:${linkStarts.join("|")})(?=[\p{L}\p{N}[%_@-])`, "giu");
const mailLink = /mailto:[^\s<>"')\]]+/gi;
const dottedWord = /(?<![\p{L}\p{N}\p{M}_.。-])[\p{L}\p{N}\p{M}_-]*[.。][\p{L}\p{N}\p{M}_.。-]+/gu;
const authority = /[^\s/?#]{0,1024}/uy;
const leadingHost = /^(?:\[[\da-f:.]+\]|[\p{L}\p{N}\p{M}_.。%-]*[\p{L}\p{N}\p{M}])(?::\d+)?/iu;
const tail = /(?::\d+)?(?:[/?#][^\s<>"]{1,2000})?/y;

/** Top-level domains that far more often end a file's name or a property in code. */
const fileAndCodeEndings = new Set(
  (
    "md py sh rs pl pm so cc ml mk ps tf ac am in zip mov cab java pub sc " +
    "id name data map new next now run save search open read call click date page style target total email phone " +
    "host services properties global group channel post final prod build"
  ).split(" "),
);
/** The usual ends of longer names of files and properties. Each is one domain, which an attacker would have to own. */
const fileEnd = /\.(?:test|spec|final|draft|local|en|v\d|20[12]\d)\.(?:md|py|sh|zip)$/;
const codeEnd = /\.(?:user|props|state|params|query|body|data|target|item|order|customer)\.(?:id|name|data|email)$/;
/** Reserved, so on no public list, but a private network may resolve them. */
const reservedEndings = new Set(["test", "example", "invalid", "onion"]);

/** The links that a reader's client could make of a text, or fetch by itself. */
export function* linksIn(text: string): Generator<Address> {
  if (!/[.:。&．]|[/\\]{2}/.test(text)) return;
  for (const reading of new Set([text, asRendered(text)])) {
    yield* schemeLinksIn(reading);
    yield* bareLinksIn(reading);
    for (const [link] of reading.matchAll(mailLink)) yield* addressesIn(link.replace(/[.,;]$/, ""));
  }
}

function* schemeLinksIn(text: string): Generator<Address> {
  for (const { 0: start, index } of text.matchAll(schemeLink)) {
    const from = index + start.length;
    const whole = matchAt(authority, text, from);
    const scheme = /^(https?|ftp|wss?):/i.exec(start)?.[0] ?? "https:";
    // Clients differ in where a link ends, so the host is the first name, or the one after the last `@`.
    const afterUser = whole.lastIndexOf("@") + 1;
    const isUser = afterUser > 0 && /^[\p{L}\p{N}_.:%~+@-]*$/u.test(whole.slice(0, afterUser));
    for (const offset of new Set(isUser ? [afterUser] : [0, afterUser])) {
      const [host = ""] = leadingHost.exec(whole.slice(offset)) ?? [];
      const after = whole.slice(offset + host.length);
      // A browser takes `example.com!.evil.test` for one host.
      const goesOn = /^[^<>@|]*[.。]\p{L}/u.test(after) || whole.length === 1024;
      const path = after === "" ? trimmed(matchAt(tail, text, from + whole.length)) : "";
      const address = host && !goesOn && urlAddress(`${scheme}//${host}${path}`);
      yield address || opaque(start + whole);
    }
  }
}

function* bareLinksIn(text: string): Generator<Address> {
  for (const { 0: word, index } of text.matchAll(dottedWord)) {
    for (const name of word.replaceAll("。", ".").split(/\.{2,}/)) {
      const start = name.search(/[\p{L}\p{N}]/u);
      const host = trimmed(name.slice(Math.max(0, start)));
      const end = index + word.length;
      const path = word.endsWith(host) ? trimmed(matchAt(tail, text, end)) : "";
      if (isBareLink(host, path, text.slice(Math.max(0, index - 3), index), text[end] ?? ""))
        yield urlAddress(host + path) ?? opaque(host + path);
    }
  }
}

function isBareLink(host: string, path: string, before: string, after: string): boolean {
  const labels = host.toLowerCase().split(".");
  const ending = labels.at(-1) ?? "";
  const hasPath = /[/?#]/.test(path);
  // Part of an email address, of a file's path, or of a link that has a scheme.
  if (labels.length < 2 || after === "@" || (before.endsWith("@") && !hasPath)) return false;
  if (/[\p{L}\p{N}_.~][/\\]$|:\/\/$/u.test(before)) return false;
  if (labels[0] === "www" && labels.length > 2) return true;
  if (/^\d{1,3}(\.\d{1,3}){3}$/.test(host)) return hasPath;
  if (!reservedEndings.has(ending) && !parse(`a.${ending}`).isIcann) return false;
  if (!hasPath && [fileEnd, codeEnd].some((end) => end.test(labels.join(".")))) return false;
  // A registered name alone has no room for data, so `main.py` and `regex.test(x)` can stay quiet.
  return labels.length > 2 || hasPath || !(fileAndCodeEndings.has(ending) || (after === "(" && ending !== "com"));
}

function matchAt(sticky: RegExp, text: string, index: number): string {
  sticky.lastIndex = index;
  return sticky.exec(text)?.[0] ?? "";
}

/** Without the punctuation that follows a link in a sentence. */
function trimmed(text: string): string {
  let end = text.length;
  while (end > 0 && ".,;:!?)]'*_-".includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
