import { countrySpecs } from "ibantools";
import { type DetectorName, maskMarker } from "../../model/mask.ts";

/** Finds one kind of value. No pattern may take more than linear time, since outsiders write the text. */
interface Detector {
  readonly candidates: RegExp;
  /** How much of a candidate, from its start, is such a value: 0 for none. Without it, all of it is. */
  lengthIn?(candidate: string): number;
  /** Whether a value, found from `start` to `end`, is only a stretch of some longer id that passes its checksum by chance. */
  isChance?(text: string, start: number, end: number): boolean;
}

/** What people and programs put between groups of digits. */
const gap = String.raw`(?: \p{Pd} |[\p{Zs}\t]{1,2}|[./_+\p{Pd}\u200b]|\r?\n|%20|&nbsp;|&#160;)`;
const gaps = new RegExp(gap, "gu");
const gapHere = new RegExp(gap, "uy");
const lastGroup = new RegExp(String.raw`${gap}\d+$`, "u");
/** An escape ends in a letter or a digit, yet a value may begin right after it. */
const escapeSequence = String.raw`%[0-7][\da-fA-F]|\\[nrt]|\\u[\da-fA-F]{4}`;

const cardGroups = String.raw`\d{4}(?:${gap}\d{4}){2}${gap}\d{1,4}(?:${gap}\d{1,3})?|\d{4}${gap}\d{6}${gap}\d{4,5}`;
/** The first digits and the lengths that the card networks give out. */
const cardNumber =
  /^(4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7]|8[12])\d{14}|3[47]\d{13}|3[0689]\d{12,17}|35\d{14,17}|(5[06-8]|6\d)\d{11,17})$/;

/** The documented prefixes of widely used keys and tokens. */
const keyShapes = [
  String.raw`(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
  String.raw`gh[pousr]_\w{36,}|github_pat_\w{22,}|glpat-[\w.-]{20,}|npm_\w{36,}`,
  String.raw`xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,}`,
  String.raw`[sr]k_(?:live|test)_\w{16,}|whsec_[\w+/=]{24,}|sk-[\w-]{32,}`,
  String.raw`AIza[\w-]{35}|SG\.[\w-]{22}\.[\w-]{43}`,
  String.raw`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`,
].join("|");
const privateKey = "-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^]*?(?:-----END [A-Z ]{0,40}-----|$)";
const urlPassword = String.raw`(?<=://[^\s/:@]{0,64}:)[^\s/@]{1,256}(?=@)`;

const detectors: Readonly<Record<DetectorName, Detector>> = {
  card: {
    candidates: new RegExp(
      String.raw`(?=[2-68]\d{3})(?:(?<!\d|\d\.)|(?<=${escapeSequence}))(?:\d{13,19}|${cardGroups})(?!\d)`,
      "gu",
    ),
    lengthIn: cardLength,
    isChance: isInHexId,
  },
  iban: {
    candidates: new RegExp(
      String.raw`(?=[a-z]{2} ?\d\d)(?<=^|[^a-z\d]|iban|${escapeSequence})[a-z]{2} ?\d{2}(?:${gap}?[a-z\d]){11,31}`,
      "giu",
    ),
    lengthIn: ibanLength,
    isChance: (...place) => isInHexId(...place) || isInBase64(...place),
  },
  ssn: { candidates: /(?<![\d-])(?!000|666|9)\d{3}([\p{Pd} ])(?!00)\d{2}\1(?!0000)\d{4}(?!-?\d)/gu },
  email: {
    candidates: /(?<![\p{L}\p{N}_.+'-])[\p{L}\p{N}_.+'-]{1,64}(?:@|%40)(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}/gu,
  },
  phone: {
    candidates:
      /(?<![\w+])(?:\+[1-9](?:[\p{Zs}().-]{0,2}\d){7,14}|(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})(?!\d)/gu,
  },
  secret: { candidates: new RegExp(String.raw`(?<![\w-])(?:${keyShapes})|${privateKey}|${urlPassword}`, "g") },
};

/** An IBAN's digits can look like a card, and a URL's password like the start of an address. */
const order: readonly DetectorName[] = ["secret", "iban", "card", "ssn", "phone", "email"];

/** The text with a marker in place of each value of these kinds. */
export function maskDetected(text: string, names: ReadonlySet<DetectorName>): string {
  return order.reduce((masked, name) => (names.has(name) ? maskKind(masked, name) : masked), text);
}

function maskKind(text: string, name: DetectorName): string {
  const { candidates, lengthIn, isChance } = detectors[name];
  let masked = "";
  let from = 0;
  candidates.lastIndex = 0;
  for (let match = candidates.exec(text); match; match = candidates.exec(text)) {
    let length = lengthIn ? lengthIn(match[0]) : match[0].length;
    if (length > 0 && isChance?.(text, match.index, match.index + length)) length = 0;
    // A real value may begin inside a candidate that is none.
    candidates.lastIndex = match.index + (length || 1);
    if (length === 0) continue;
    masked += text.slice(from, match.index) + maskMarker(name);
    from = match.index + length;
  }
  return masked + text.slice(from);
}

/** In a UUID or a hash. A card's track data is hexadecimal too, but has fewer letters. */
function isInHexId(text: string, start: number, end: number): boolean {
  const [before = ""] = /[\da-f-]*$/i.exec(text.slice(Math.max(0, start - 40), start)) ?? [];
  const [after = ""] = /^[\da-f-]*/i.exec(text.slice(end, end + 40)) ?? [];
  const value = text.slice(start, end);
  const uuid = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i.exec(before + value + after);
  if (uuid && uuid.index <= before.length && uuid.index + uuid[0].length >= before.length + value.length) return true;
  const rest = `${before.split("-").at(-1)}${after.split("-")[0]}`;
  return /^[\da-f]+$/i.test(value) && rest.length + value.length >= 24 && rest.replace(/\d/g, "").length >= 3;
}

function isInBase64(text: string, start: number, end: number): boolean {
  const value = text.slice(start, end);
  return /[a-z]/.test(value) && /[A-Z]/.test(value) && /[\w+/]/.test(text.charAt(end));
}

/** A candidate's last group may be an expiry date or a security code, so it is tried without that too. */
function cardLength(candidate: string): number {
  const isCard = (text: string): boolean => {
    const digits = text.replace(gaps, "");
    // A line may wrap once within a card. More breaks make it a column of numbers.
    return cardNumber.test(digits) && passesLuhn(digits) && !isBarcode(digits) && !/\n.*\r?\n/.test(text);
  };
  if (isCard(candidate)) return candidate.length;
  const shorter = candidate.replace(lastGroup, "");
  return shorter !== candidate && isCard(shorter) ? shorter.length : 0;
}

/** An EAN-13 can look like one of the 13-digit cards that Visa once gave out. */
function isBarcode(digits: string): boolean {
  return (
    digits.length === 13 && [...digits].reduce((sum, digit, at) => sum + Number(digit) * (at % 2 ? 3 : 1), 0) % 10 === 0
  );
}

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (place % 2 ? 2 : 1);
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

/** The country gives the length. Its own check digits are not tested: a mask should err towards hiding. */
function ibanLength(candidate: string): number {
  const length = countrySpecs[candidate.slice(0, 2).toUpperCase()]?.chars;
  if (!length) return 0;
  const values: number[] = [];
  let end = 0;
  while (values.length < length && end < candidate.length) {
    const code = candidate.charCodeAt(end);
    const value =
      code >= 48 && code <= 57 ? code - 48 : (code | 32) >= 97 && (code | 32) <= 122 ? (code | 32) - 87 : -1;
    if (value >= 0) values.push(value);
    gapHere.lastIndex = end;
    end = value < 0 && gapHere.test(candidate) ? gapHere.lastIndex : end + 1;
  }
  if (values.length < length) return 0;
  // The country and the check digits count last.
  values.push(...values.splice(0, 4));
  return values.reduce((remainder, value) => (remainder * (value > 9 ? 100 : 10) + value) % 97, 0) === 1 ? end : 0;
}
