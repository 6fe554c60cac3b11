import { domainToUnicode } from "node:url";
import type { Address } from "../../model/destination.ts";
import { asRendered, unescaped } from "./decode.ts";

/*
 * A value that a caller sent must not become known by coming back in a result. A piece is a word or a whole field of what
 * it sent, reduced to its letters and digits, so that spelling does not matter. A value was sent if pieces spell it.
 */

const maxPieceLength = 48;
const maxFieldLength = 512;
const chunkLength = 32_768;
/** Shorter words would soon spell anything. A whole field counts at any length. */
const minWordLength = 4;
/** Marks a piece that counts only as a whole value. */
const whole = "=";

const word = /[\p{L}\p{N}\p{M}@._+'-]+/gu;
const groupedNumber = /(?:\b[a-z]{2}\d\d(?: [a-z\d]{4}){2,7}(?: [a-z\d]{1,3}\b)?|\d[\d ().-]{5,40}\d)/gi;
const spokenMark = / ?[[(<{ ] ?(at|dot) ?[\])>} ] ?/gi;
const encoded = /[\w+/-]{12,}={0,2}/g;

/** Whether a piece was sent. */
export type WasSent = (piece: string) => boolean;

/** The test for one call's arguments. Those that are too long to read at once may have spelt anything. */
export function sentIn(sentJson: string): WasSent {
  if (sentJson.length > 4 * chunkLength) return () => true;
  const pieces = piecesOf(JSON.parse(sentJson));
  return (piece) => pieces.has(piece);
}

/** The pieces of a call's arguments. */
export function piecesOf(args: unknown): Set<string> {
  const pieces = new Set<string>();
  for (const _ of addPieces(args, pieces));
  return pieces;
}

/** Adds the pieces of a call's arguments to a set. It yields the length of each text that it has read, so that a long job can pause. */
export function* addPieces(value: unknown, pieces: Set<string>): Generator<number> {
  if (typeof value === "string") {
    for (let start = 0; start < value.length; start += chunkLength) {
      const chunk = value.slice(start, start + chunkLength + maxFieldLength);
      addText(chunk, pieces, 2);
      yield chunk.length;
    }
  } else if (typeof value === "number") pieces.add((Math.abs(value) < 1000 ? whole : "") + skeleton(`${value}`));
  else if (Array.isArray(value)) for (const item of value) yield* addPieces(item, pieces);
  else if (typeof value === "object" && value !== null) {
    for (const [key, child] of Object.entries(value)) {
      if (/^\w{1,32}$/.test(key)) pieces.add(whole + skeleton(key));
      else yield* addPieces(key, pieces);
      yield* addPieces(child, pieces);
    }
  }
}

function addText(sent: string, pieces: Set<string>, decodings: number): void {
  const text = sent.replace(encoded, (run) => {
    if (decodings > 0 && /.[\dA-Z]/.test(run)) {
      const decoded = Buffer.from(run, /^[\da-f]+$/i.test(run) ? "hex" : "base64").toString();
      // Text may have been cut within a character at either end.
      if (!decoded.slice(3, -1).includes("\uFFFD")) addText(decoded, pieces, decodings - 1);
    }
    // A long run is a file's bytes, which would crowd out everything else.
    return run.length > maxFieldLength ? " " : run;
  });
  const plain = asRendered(unescaped(text));
  const spoken = plain.replace(spokenMark, (_, mark: string) => (mark.length === 2 ? "@" : "."));
  for (const reading of new Set([text, plain, spoken])) {
    if (reading.length <= maxFieldLength) pieces.add(skeleton(reading));
    const words = reading.match(word) ?? [];
    for (const one of new Set(words)) {
      // The two halves of an address must not help to spell other addresses.
      if (one.includes("@")) for (const part of one.split("@")) pieces.add(whole + skeleton(part));
      const piece = skeleton(one);
      pieces.add(piece.length >= minWordLength || one === words[0] || one === words.at(-1) ? piece : whole + piece);
    }
    for (const [number] of reading.matchAll(groupedNumber)) {
      pieces.add(skeleton(number));
      // The last group of an IBAN may really be the next word.
      pieces.add(skeleton(number.slice(0, number.lastIndexOf(" "))));
    }
  }
}

/** Letters and digits alone, in lower case, without accents, and cut to a length that is still unmistakable. */
function skeleton(text: string): string {
  const plain = /[^ -~]/.test(text)
    ? text.normalize("NFKD").replace(/[^\p{L}\p{N}]+/gu, "")
    : text.replace(/[\W_]+/g, "");
  return plain.toLowerCase().slice(0, maxPieceLength);
}

/** Whether pieces that were sent spell an address. For a URL that is its host. */
export function wasSpelt({ canonical, kind }: Pick<Address, "canonical" | "kind">, wasSent: WasSent): boolean {
  const readable = canonical.replace(/[^@]*xn--[^@]*$/, domainToUnicode);
  const spellings = new Set([canonical, readable]);
  if (kind === "email") spellings.add(canonical.replace(/\+[^@]*@/, "@"));
  if (kind === "url") spellings.add(canonical.replace(/^www\./, ""));
  // A system may add a country's code to a phone number, in place of its leading zero.
  if (canonical.startsWith("+"))
    for (const digits of [2, 3, 4]) spellings.add(canonical.slice(digits)).add(`0${canonical.slice(digits)}`);
  const words = wordsIn(canonical);
  const isInText = (one: string): boolean => wasWritten(one, wasSent);
  const [local = "", domain] = canonical.split("@");
  return (
    (kind === "email" && isInText(local) && wasSent(skeleton(`${domain}`))) ||
    (words.length > 1 && words.every(isInText)) ||
    [...spellings].some((spelling) => isInText(spelling) || canJoin(spelling, wasSent))
  );
}

/** The words of a text that have a letter or a digit. An email address or a host is one word. */
export function wordsIn(text: string): string[] {
  return (text.match(word) ?? []).filter((one) => skeleton(one) !== "");
}

/** Whether a word was sent as a word. */
export function wasWritten(text: string, wasSent: WasSent): boolean {
  return wasSent(skeleton(text)) || wasSent(whole + skeleton(text));
}

/** Whether a text can be cut into pieces that were all sent. */
function canJoin(text: string, wasSent: WasSent): boolean {
  const letters = Array.from(text.slice(0, 320), skeleton).join("");
  const starts = new Set([0]);
  for (const start of starts) {
    for (let end = start + 1; end <= Math.min(letters.length, start + maxPieceLength); end++) {
      if (!wasSent(letters.slice(start, end))) continue;
      if (end === letters.length || end - start === maxPieceLength) return true;
      starts.add(end);
    }
  }
  return false;
}
