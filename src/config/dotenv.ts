import { existsSync, statSync } from "node:fs";
import { parse } from "dotenv";
import { ConfigError } from "./file.ts";
import { readText } from "./text-file.ts";
import type { Variables } from "./variables.ts";

/** The text of a `.env` file, or none if it is absent. A folder of that name is a Python virtual environment. */
export async function readEnvText(path: string): Promise<string> {
  if (!existsSync(path) || statSync(path).isDirectory()) return "";
  return readText(path).catch((cause: Error) => {
    throw new ConfigError(`Cannot read ${path}: ${cause.message}.`, { cause });
  });
}

export async function readDotenv(path: string): Promise<Record<string, string>> {
  return parse(await readEnvText(path));
}

/** A `.env` file's variables, overridden by the environment's. */
export async function readVariables(path: string): Promise<Variables> {
  return { ...(await readDotenv(path)), ...process.env };
}
