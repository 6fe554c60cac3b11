import { countrySpecs } from "ibantools";
import { type DetectorName, maskMarker } from "../../model/mask.ts";

/** Finds one kind of value. No pattern may take more than linear time, since outsiders write the text. */
interface Detector {
  readonly candidates: RegExp;
  /** How much of a candidate, from its start, is such a value: 0 for none. Without it, all of it is. */
  lengthIn?(candidate: string): number;
}

/** What people and programs put between groups of digits. */
const gap = String.raw`(?:[\p{Zs}\t]{1,2}|[.\p{Pd}]|\r?\n)`;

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
    candidates: new RegExp(String.raw`(?<!\d|\d\.)(?:\d{13,19}|${cardGroups})(?!\d)`, "gu"),
    lengthIn: cardLength,
  },
  iban: {
    candidates: new RegExp(String.raw`(?<=^|[^a-z\d]|iban)[a-z]{2} ?\d{2}(?:${gap}?[a-z\d]){11,31}`, "giu"),
    lengthIn: ibanLength,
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
  const { candidates, lengthIn } = detectors[name];
  let masked = "";
  let from = 0;
  candidates.lastIndex = 0;
  for (let match = candidates.exec(text); match; match = candidates.exec(text)) {
    const length = lengthIn ? lengthIn(match[0]) : match[0].length;
    // A real value may begin inside a candidate that is none.
    candidates.lastIndex = match.index + (length || 1);
    if (length === 0) continue;
    masked += text.slice(from, match.index) + maskMarker(name);
    from = match.index + length;
  }
  return masked + text.slice(from);
}

/** A candidate's last group may be an expiry date or a security code, so it is tried without that too. */
function cardLength(candidate: string): number {
  const isCard = (text: string): boolean => {
    const digits = text.replace(/\D/g, "");
    return cardNumber.test(digits) && passesLuhn(digits);
  };
  return [candidate, candidate.replace(/\D+\d+$/, "")].find(isCard)?.length ?? 0;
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
  const characters = length ? [...candidate.matchAll(/[a-z\d]/gi)].slice(0, length) : [];
  if (characters.length !== length) return 0;
  let remainder = 0;
  for (const [character] of [...characters.slice(4), ...characters.slice(0, 4)]) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return remainder === 1 ? (characters.at(-1)?.index ?? 0) + 1 : 0;
}
