import type { Settings } from "../../../../config/settings.ts";
import { version } from "../../../../package.ts";

type Web = Settings["web"];

const wikimedia =
  /(^|\.)(wik(ipedia|imedia|idata|tionary|ibooks|iquote|isource|inews|iversity|ivoyage|ifunctions)|mediawiki)\.org$/;

/** Wikimedia's policy asks for a contact. No other site is told it, but for the wiki that the config names. */
export function userAgentFor({ userAgent = `Toolkeep/${version}`, contact, wikipediaUrl }: Web, url: URL): string {
  const isWiki = wikimedia.test(url.hostname) || URL.parse(wikipediaUrl)?.origin === url.origin;
  return contact && isWiki ? `${userAgent} (${contact})` : userAgent;
}
