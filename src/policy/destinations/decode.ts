import { decodeHTML } from "entities/decode";

/** Text as an HTML or Markdown reader shows it: with entities and escapes decoded, and no invisible characters. */
export function asRendered(text: string): string {
  if (!/[&\\]|=\s*["']|[^\n -~]/.test(text)) return text;
  return (
    decodeHTML(text)
      .replace(/\\(?=[.:/_-])/g, "")
      .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
      // A browser drops tabs and line breaks from an attribute's URL.
      .replace(/=\s{0,8}("[^"]*"|'[^']*')/g, (attribute) => attribute.replace(/[\t\r\n]/g, ""))
      .normalize("NFKC")
  );
}

/** Text with its percent escapes and `\u` escapes decoded, twice over. Broken ones stay. */
export function unescaped(text: string): string {
  const once = (escaped: string): string =>
    escaped
      .replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString())
      .replace(/\\u([\da-f]{4})/gi, (_, unit: string) => String.fromCharCode(Number.parseInt(unit, 16)));
  return /%|\\u/.test(text) ? once(once(text)) : text;
}
