import { isIP } from "node:net";
import { domainToASCII } from "node:url";
import { matches as covers, parseEntry, targetOf } from "../../lib/host-patterns.ts";
import { destinationOf } from "../../lib/ip-addresses.ts";
import type { Address } from "../../model/destination.ts";

/** Lowers ASCII letters only: Unicode's rules would turn look-alikes, such as the Kelvin sign, into plain letters. */
export function foldCase(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** An IBAN, or a phone or account number, without the marks that only group its characters. */
export function accountIn(text: string): string | undefined {
  if (text.length > 64) return undefined;
  const compact = text.replace(/^(iban:? |iban:|tel:)/i, "").replace(/[\s-]/g, "");
  if (/^[a-z]{2}\d{2}[a-z\d]{10,30}$/i.test(compact) || /^\d{10,}$/.test(compact)) return compact.toUpperCase();
  const phone = compact.replace(/[().]/g, "");
  return /^\+\d{6,15}$/.test(phone) ? phone : undefined;
}

/** Returns the test of whether `policy.destinations.known`, or a host in `egress.allow`, covers an address. */
export function listedIn(known: readonly string[], egressAllow: readonly string[]): (address: Address) => boolean {
  const mailboxes = known.filter((pattern) => /.@|^@.*\./.test(pattern)).map(mailboxPattern);
  const others = known.filter((pattern) => !/.@|^@.*\./.test(pattern));
  const names = others.filter((pattern) => !pattern.startsWith("*.")).map((one) => foldCase(accountIn(one) ?? one));
  const hosts = [...others.filter((one) => !accountIn(one) && !/^\d+$/.test(one)), ...egressAllow];
  const entries = hosts.flatMap((host) => parseEntry(host) ?? []);
  return ({ kind, canonical, url }) => {
    if (url) {
      const address = isIP(canonical) ? destinationOf(canonical) : undefined;
      return entries.some((entry) => covers(entry, { ...targetOf(url), host: canonical }, address));
    }
    if (kind === "email") return mailboxes.some((pattern) => matches(pattern, canonical));
    // A wildcard does not reach past a space or a slash, where a second name or another place could begin.
    const isOneWord = /^[\w@#:+-]+$/.test(canonical);
    const name = foldCase(canonical);
    return kind !== "opaque" && names.some((pattern) => pattern === name || (isOneWord && matches(pattern, name)));
  };
}

function mailboxPattern(pattern: string): string {
  const [local, domain = ""] = pattern.split("@");
  const wildcard = domain.startsWith("*.") ? "*." : "";
  return `${foldCase(local || "*")}@${wildcard}${domainToASCII(domain.slice(wildcard.length)).replace(/\.$/, "")}`;
}

/** Matches `*` against any run of characters, without backtracking. */
function matches(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return pattern === text;
  let at = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}
