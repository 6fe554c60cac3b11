import { readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createJiti } from "jiti";
import { isWithin } from "../../isolation/paths/links.ts";
import { isOwnFile, jitiOptions } from "./loader.ts";

/** What the text of some modules, and of all the project's files that they import, shows. */
export interface ImportScan {
  /** Each file that an import loads, and each missing one that it would load instead if it were made. */
  readonly paths: ReadonlySet<string>;
  /** Every word, and so the name of each variable that the code spells out. */
  readonly words: ReadonlySet<string>;
}

const typeImport = /\b(?:import|export)\s+type\s+(?:\{[^{}]*\}|\*\s+as\s+\w+|\w+)\s*from\b/g;
const importByPath = /\b(?:from|import|require)\s*(?:\(\s*)?["'`]((?:\.\.?(?=[/"'`])|[/#])[^"'`\n?]*)/g;
const script = /\.[cm]?[jt]sx?$/;
/** In the order in which the loader tries them. */
const extensions = [".js", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".mtsx", ".ctsx", ".json", ".node"];

/**
 * Follows imports without running anything. A loader sees neither what Node imports as an ES module, nor what a handler
 * will import later. Missing paths inside `covered` are left out, since those folders are private as a whole.
 */
export function scanImports(entries: readonly string[], covered: readonly string[]): ImportScan {
  const paths = new Set(entries);
  const words = new Set<string>();
  for (const path of paths) {
    if (!script.test(path) || !statOf(path)?.isFile()) continue;
    const file = realpathSync(path);
    const text = readFileSync(file, "utf8");
    for (const word of text.match(/\w+/g) ?? []) words.add(word);
    for (const [, specifier = ""] of text.replace(typeImport, "").matchAll(importByPath)) {
      for (const tried of pathsTried(specifier, file).filter(isOwnFile))
        if (!covered.some((folder) => isWithin(folder, tried)) || statOf(tried)) paths.add(tried);
    }
  }
  return { paths, words };
}

/** The paths that an import tries, up to the one that it finds. */
function pathsTried(specifier: string, importer: string): string[] {
  if (specifier.startsWith("#")) {
    const url = createJiti(importer, jitiOptions).esmResolve(specifier, {
      parentURL: pathToFileURL(importer),
      try: true,
    });
    return url?.startsWith("file:") ? [fileURLToPath(url)] : [];
  }
  const base = resolve(dirname(importer), specifier);
  const endings = (stem: string): string[] => extensions.map((extension) => stem + extension);
  const asTypeScript = /^\.[cm]?jsx?$/.test(extname(base)) ? [base.replace(/j(sx?)$/, "t$1")] : [];
  const all = statOf(base)?.isDirectory()
    ? [...endings(base), ...endings(join(base, "index")), ...asTypeScript]
    : [base, ...endings(base), ...asTypeScript];
  const found = all.findIndex((path) => statOf(path)?.isFile());
  // Text such as `from "/api/orders"` is seldom an import.
  if (found < 0) return specifier.startsWith("/") ? [] : all;
  return all.slice(0, found + 1);
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
