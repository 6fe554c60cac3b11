import { z } from "zod";
import { path } from "../fields.ts";

export const codeSections = {
  tools: z.array(path()).default([]).describe("Files, folders and globs of modules that export tools."),
  middleware: z
    .array(path())
    .default([])
    .describe(
      "Modules whose default export is middleware, the outermost first. `./guards.ts#freeze` names another export.",
    ),
};

/** Splits an entry of `middleware:` into its file and the name of its export. */
export function middlewareEntry(entry: string): { file: string; name: string } {
  const [, file = entry, name = "default"] = /^(.*)#([\w$]+)$/.exec(entry) ?? [];
  return { file, name };
}
