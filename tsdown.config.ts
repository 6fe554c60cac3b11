import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { globSync } from "tinyglobby";
import { defineConfig, type Rolldown } from "tsdown";
import { buildLexicon } from "./scripts/lexicon.ts";
import { licenses, packageFolderOf } from "./scripts/licenses.ts";
import { eagerBuiltins, startChunks } from "./scripts/start-chunks.ts";

/** Shared code lands at the top of dist/, so workers do too: `./name.worker.js` is then beside whatever starts it. */
const workers = globSync("src/**/*.worker.ts").map((file) => [basename(file, ".ts"), file]);
const adapters = globSync("src/adapters/*.ts").map((file) => [`adapters/${basename(file, ".ts")}`, file]);

/** `devDependencies` are bundled, and `dependencies` are installed. These are the exceptions. */
function isAlsoBundled(id: string, importer: string = ""): boolean {
  if (/\.d\.[cm]?ts$/.test(importer)) return false;
  const name = /^(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? id;
  // A start would load all of Zod's hundred files. Tool modules still get the installed copy, whole.
  if (name === "zod") return !/sources[/\\]modules[/\\]/.test(importer);
  // Likewise these. Copies of the OpenTelemetry API share their state through a global.
  if (name === "ipaddr.js" || (name === "@opentelemetry/api" && importer.includes("@modelcontextprotocol")))
    return true;
  // A bundled package may need another version than the one that is installed.
  const folder = packageFolderOf(importer);
  return folder !== undefined && existsSync(join(folder, "node_modules", name));
}

/** Rolldown names its own loaders `require_name`, so a package's variable of that name would hide one. */
const freeLoaderNames: Rolldown.Plugin = {
  name: "free-loader-names",
  transform: {
    filter: { id: /node_modules/, code: /\bconst require_\w+ = require\(/ },
    handler: (source) => source.replace(/\brequire_(?=\w)/g, "required_"),
  },
};

/** A strict `tsc` refuses the unused import that `keepNames` leaves, and loads Node's types only when asked. */
const cleanDeclarations: Rolldown.Plugin = {
  name: "clean-declarations",
  generateBundle(_options, bundle) {
    for (const file of Object.values(bundle)) {
      if (file.type !== "chunk" || !file.fileName.endsWith(".d.ts")) continue;
      const reference = file.code.includes('from "node:') ? '/// <reference types="node" />\n' : "";
      file.code = reference + file.code.replace(/^import \{ \w+ as __name \} from .*\n/m, "");
    }
  },
};

export default defineConfig({
  entry: { index: "src/index.ts", "cli/main": "src/cli/main.ts", ...Object.fromEntries([...workers, ...adapters]) },
  deps: { alwaysBundle: isAlsoBundled, onlyBundle: false },
  plugins: [eagerBuiltins(), freeLoaderNames, cleanDeclarations, licenses()],
  inputOptions: {
    preserveEntrySignatures: "allow-extension",
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
  },
  outputOptions: {
    codeSplitting: { groups: [startChunks()], includeDependenciesRecursively: false },
    comments: false,
    keepNames: true,
  },
  hooks: { "build:prepare": buildLexicon },
  fixedExtension: false,
  dts: { incremental: false },
});
