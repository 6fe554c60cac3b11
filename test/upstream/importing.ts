import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { importClientFile } from "../../src/ops/import/import.ts";
import { folderWith } from "../support/gateway.ts";

/** Imports a client's file, given as text or as JSON, into a new config. */
export async function imported(content, path = "client.json", files = {}) {
  const folder = folderWith({
    "keep/toolkeep.yaml": "# Ours.\n",
    [path]: typeof content === "string" ? content : JSON.stringify(content),
    ...files,
  });
  const config = join(folder, "keep/toolkeep.yaml");
  const results = await importClientFile(config, join(folder, path));
  const text = readFileSync(config, "utf8");
  return {
    folder,
    config,
    results,
    text,
    written: parse(text),
    notes: results.flatMap(({ notes }) => notes).join("\n"),
  };
}
