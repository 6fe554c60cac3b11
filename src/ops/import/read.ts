import { extname } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { ConfigError } from "../../config/file.ts";
import { readText } from "../../config/text-file.ts";

/** Parses another client's file: TOML by its extension, and otherwise JSON with comments. */
export async function readSettings(path: string): Promise<unknown> {
  const text = await readText(path).catch((cause: NodeJS.ErrnoException) => {
    throw new ConfigError(`Cannot read ${path}: ${cause.code === "ENOENT" ? "there is no such file" : cause.message}.`);
  });
  return extname(path).toLowerCase() === ".toml" ? parseToml(path, text) : parseJson(path, text);
}

function parseJson(path: string, text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  const line = text.slice(0, first.offset).split("\n").length;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  throw new ConfigError(`${path}:${line} is not JSON: ${problem.toLowerCase()}.`);
}

async function parseToml(path: string, text: string): Promise<unknown> {
  const { parse, TomlError } = await import("smol-toml");
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold a credential.
    const problem = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
    throw new ConfigError(`${path}:${error.line} is not TOML: ${problem}.`);
  }
}
