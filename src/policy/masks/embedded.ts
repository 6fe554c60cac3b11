import { isUtf8 } from "node:buffer";
import { parseExactJson } from "../../lib/exact-json.ts";

/** The data that a string encodes, and the way to write changed data back. */
export interface Embedded {
  readonly data: unknown;
  encode(data: unknown): string;
}

/** Opens a string that is JSON, as an MCP server's text often is, or text in base64, as a file's content often is. */
export function embeddedIn(text: string): Embedded | undefined {
  return /^\s*[[{]/.test(text) ? jsonIn(text) : base64In(text);
}

function jsonIn(text: string): Embedded | undefined {
  try {
    return { data: parseExactJson(text), encode: (data) => JSON.stringify(data) };
  } catch {
    return undefined;
  }
}

function base64In(text: string): Embedded | undefined {
  if (text.length < 16 || /[^A-Za-z\d+/=\r\n]/.test(text)) return undefined;
  const bytes = Buffer.from(text, "base64");
  if (!isUtf8(bytes)) return undefined;
  return { data: bytes.toString(), encode: (data) => Buffer.from(String(data)).toString("base64") };
}
