import { existsSync } from "node:fs";
import { appendFile, readFile } from "node:fs/promises";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { decodeText } from "../lib/text.ts";

/** Reads a settings file. One with a byte that is not text is refused, since a value or a later edit would lose it. */
export async function readText(path: string): Promise<string> {
  const text = decodeText(await readFile(path));
  const at = text.search(/[\0\uFFFD]/);
  if (at < 0) return text;
  throw new Error(`line ${text.slice(0, at).split("\n").length} is not UTF-8 text. Save the file as UTF-8`);
}

/** Encodes a file's new text as its old bytes were, with the same byte-order mark. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  return encode(original, getBOMEncoding(original) ? `\uFEFF${text}` : text);
}

/** Adds lines to a file, in its own encoding and with its own line endings. `mode` applies if the file is new. */
export async function appendLines(path: string, lines: readonly string[], mode?: number): Promise<void> {
  if (lines.length === 0) return;
  const original = existsSync(path) ? await readFile(path) : Buffer.alloc(0);
  const text = decodeText(original);
  const ending = text.includes("\r\n") ? "\r\n" : "\n";
  const added = (/[^\n]$/.test(text) ? ending : "") + lines.join(ending) + ending;
  await appendFile(path, encode(original, added), { mode });
}

function encode(original: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(original) ?? "utf-8";
  return encoding === "utf-16be" ? Buffer.from(text, "utf-16le").swap16() : Buffer.from(text, encoding);
}
