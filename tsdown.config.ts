import { basename } from "node:path";
import { globSync } from "tinyglobby";
import { defineConfig } from "tsdown";
import { buildLexicon } from "./scripts/lexicon.ts";

/** Each is hundreds of small files, and loading them one by one would double the time to start. */
const inlined = ["kysely", "yaml"];

/** Shared code lands at the top of dist/, so workers do too: `./name.worker.js` is then beside whatever starts it. */
const workers = globSync("src/**/*.worker.ts").map((file) => [basename(file, ".ts"), file]);
const adapters = globSync("src/adapters/*.ts").map((file) => [`adapters/${basename(file, ".ts")}`, file]);

export default defineConfig({
  entry: { index: "src/index.ts", "cli/main": "src/cli/main.ts", ...Object.fromEntries([...workers, ...adapters]) },
  deps: { alwaysBundle: (id, importer) => inlined.includes(id) && !importer?.endsWith(".d.ts"), onlyBundle: inlined },
  copy: inlined.map((name) => ({ from: `node_modules/${name}/LICENSE*`, to: `dist/licenses/${name}` })),
  hooks: { "build:prepare": buildLexicon },
  fixedExtension: false,
  dts: { incremental: false },
});
