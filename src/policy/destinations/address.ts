import { domainToASCII, domainToUnicode } from "node:url";
import addressparser from "nodemailer/lib/addressparser";
import { canonicalHost } from "../../lib/host-patterns.ts";
import { escapeInvisible } from "../../lib/invisible.ts";
import type { Address } from "../../model/destination.ts";
import { accountIn, foldCase } from "./listed.ts";

/** Longer text is not understood, which also bounds what the parsers are given. */
const maxLength = 16_384;
const maxShownLength = 2000;

/** No `%`, `!` or quotes, by which mail is relayed onward, and nothing that would end the host of a URL. */
const mailbox = /^([\p{L}\p{N}\p{M}_.+'=&$~*^{}-]{1,254})@([\p{L}\p{N}\p{M}_.-]{1,254})$/u;
/** One `@` at most, and no backslash or escape in the host: parsers disagree about those. */
const plainUrl =
  /^[a-z][a-z\d+.-]*:\/\/(?:[^\s/?#@\\]*@)?(?:\[[\da-f:.]+\]|[\p{L}\p{N}\p{M}_.。．-]+)(?::\d*)?(?:[/?#]\S*)?$/iu;
const bareHost = /^(?:(?:[\p{L}\p{N}\p{M}_-]+\.)+\p{L}[\p{L}\p{N}\p{M}-]+\.?|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]\S*)?$/u;
const plainName = /^[@#]?[\p{L}\p{N}\p{M}_][\p{L}\p{N}\p{M} _.:/'&()+=-]*$/u;
/** Where a list that starts with a URL may be cut. A comma alone is common inside one. */
const afterUrl = /[,;|]?\s+|[,;|](?=[a-z][a-z\d+.-]{0,20}:\/\/|[^\s/,;|@]{1,254}@)/i;

/**
 * Reads the value of a destination argument, which may be a list in one string. Text that receivers could read in more
 * than one way is one opaque address. `isUrlField` says that no receiver would take it for an email address.
 */
export function addressesIn(sent: string, isUrlField: boolean = false): Address[] {
  const text = sent.trim();
  if (text === "") return [];
  if (text.length > maxLength || escapeInvisible(text) !== text) return [opaque(text)];
  const single = accountAddress(text);
  if (single) return [single];
  const found = itemsOf(text).map((item) => addressOf(item, isUrlField));
  if (found.length > 0 && found.every((address) => address !== undefined)) return found;
  return mailboxesIn(text) ?? [opaque(text)];
}

function itemsOf(text: string): string[] {
  if (text.includes("://"))
    return text.split(afterUrl).flatMap((item) => (item.includes("://") ? item : itemsOf(item)));
  if (bareHost.test(text) && text.includes("/") && !/[,;|]/.test(text)) return [text];
  const items = text.split(text.includes("@") ? /[\s,;]+/ : /[,;]/).map((item) => item.trim());
  // Beside an email address, a word is more likely to be a display name than a second receiver.
  const hasWords = text.includes("@") && items.some((item) => item !== "" && !item.includes("@"));
  return hasWords ? [text] : items.filter(Boolean);
}

function addressOf(item: string, isUrlField: boolean): Address | undefined {
  const email = emailAddress(item.replace(/^mailto:/i, ""));
  if (email) return email;
  if (plainUrl.test(item) || bareHost.test(item)) {
    // A mail server would deliver `https://example.com/@evil.test` to evil.test.
    const hasLateAt = /^[^/?#]*[/?#].*@/.test(item.replace("://", ""));
    return hasLateAt && !isUrlField ? undefined : urlAddress(item);
  }
  const account = accountAddress(item);
  if (account) return account;
  const isName = plainName.test(item) && !/\/\/|^(https?|ftp|wss?|file|data|javascript):/i.test(item);
  return isName ? { kind: "name", canonical: foldCase(item), value: item } : undefined;
}

/** Reads `Name <a@b>` and groups. Every `@` and `<` must belong to a mailbox, or another parser might find one more. */
function mailboxesIn(sent: string): Address[] | undefined {
  // An encoded word may hide another address.
  if (!sent.includes("@") || /:\/\/|=\?/.test(sent)) return undefined;
  const text = sent.replace(/(?<=^|[\s,;])"?([^\s"<>]{3,254})"? <\1>/g, "<$1>");
  const parsed = addressparser(text, { flatten: true });
  const found = parsed.flatMap(({ address }) => emailAddress(address) ?? []);
  const count = (character: string): number => text.normalize("NFKC").split(character).length - 1;
  const isWhole = found.length === parsed.length && count("@") === found.length && count("<") <= found.length;
  // The parser must have taken each address as it stands, and not mended or cut it.
  const written = new Set(text.split(/[,;:<>]/).map((item) => item.replace(/ \([^()]*\)$/, "").trim()));
  return isWhole && parsed.every(({ address }) => written.has(address)) ? found : undefined;
}

function emailAddress(text: string): Address | undefined {
  const [, local, written] = mailbox.exec(text) ?? [];
  if (!local || !written) return undefined;
  const spelt = written.toLowerCase().replace(/\.$/, "");
  const domain = domainToASCII(spelt);
  // Mail software does not agree on mapping a character such as a full-width letter to its plain twin.
  if (!domain || (domain !== spelt && domainToUnicode(domain) !== spelt)) return undefined;
  const canonical = `${foldCase(local)}@${domain}`;
  return { kind: "email", canonical, value: canonical };
}

/** Reads a URL, with or without its scheme. It is shown with its real host: in Punycode, and with no user name before it. */
export function urlAddress(text: string): Address | undefined {
  const whole = /^[a-z][a-z\d+.-]*:\/\//i.test(text) ? text : `https://${text}`;
  const url = URL.parse(whole);
  if (!url?.hostname) return undefined;
  const canonical = canonicalHost(url.hostname);
  const bare = Object.assign(new URL(url), { username: "", password: "" });
  const isPlain = bare.href === url.href && /^[!-~]+$/.test(text) && text.toLowerCase().includes(canonical);
  return { kind: "url", canonical, value: shown(isPlain ? text : bare.href), url };
}

function accountAddress(text: string): Address | undefined {
  const canonical = accountIn(text);
  return canonical ? { kind: "account", canonical, value: canonical } : undefined;
}

export function opaque(text: string): Address {
  return { kind: "opaque", canonical: text, value: shown(escapeInvisible(text.slice(0, maxShownLength + 1))) };
}

function shown(text: string): string {
  return text.length > maxShownLength ? `${text.slice(0, maxShownLength).toWellFormed()}…` : text;
}

/** Whether a text has the form of a URL, an IBAN or a phone number, or holds an email address. */
export function looksLikeAddress(text: string): boolean {
  if (
    /^\s*[a-z][a-z\d+.-]*:\/\/\S+\s*$/i.test(text) ||
    /\S@(?!\dx\.(?:png|jpe?g|webp)$)[^\s@]{1,253}\.\p{L}/u.test(text)
  )
    return true;
  return /^[A-Z+]/.test(accountIn(text) ?? "");
}
