import { readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createJiti, type Jiti, type ModuleCache, type TransformOptions } from "jiti";
import { fileVersion } from "../../lib/file-version.ts";
import { type Exports, isOwnFile, jitiOptions, type Loader } from "./loader.ts";

type Import = (specifier: string, options?: object) => Promise<unknown>;

const linker = "toolkeep:link";
/** jiti compiles each import to a call of `jitiImport`. This puts ours in its place, and keeps the line numbers. */
const relink = `"use strict";jitiImport = require("${linker}").link(__filename, jitiImport);`;
const script = /\.[cm]?[jt]s$/;
const byPath = /^(\.|#|file:)/;

const requireCache = createRequire(import.meta.url).cache;
const compiler: Jiti = createJiti(import.meta.url, jitiOptions);
/** The last compilation of each file, so that a reload compiles only what was edited. */
const compiled = new Map<string, { key: string; code: string }>();
/** The JSON and CommonJS files that a loader has had Node read, and that the next must have it forget. */
const required = new Set<string>();
/** Every name that each file has ever exported. */
const exported = new Map<string, Set<string>>();

/**
 * Evaluates its own copy of each of the project's files. Node can never forget an ES module, so JavaScript is compiled
 * as TypeScript is. Packages are loaded as usual, and shared.
 */
export class FreshLoader implements Loader {
  readonly virtualModules: Record<string, unknown> = {
    [linker]: { link: (parent: string, usual: Import) => this.#importFrom(parent, usual) },
  };
  readonly versions = new Map<string, string>();
  readonly awaited = new Set<string>();
  readonly #cache: ModuleCache = {};
  readonly #evaluations = new Map<string, Promise<unknown>>();
  readonly #jiti: Jiti;

  constructor() {
    for (const file of required) delete requireCache[file];
    const { virtualModules } = this;
    this.#jiti = createJiti(import.meta.url, { ...jitiOptions, virtualModules, moduleCache: false, transform });
  }

  async import(file: string): Promise<Exports> {
    const known = new Set(Object.keys(requireCache));
    this.#note(file);
    try {
      return (await this.#evaluate(realpathSync(file))) as Exports;
    } finally {
      const byNode = Object.keys(requireCache).filter((path) => !known.has(path) && isOwnFile(path));
      for (const path of byNode) required.add(path);
      for (const path of [...byNode, ...Object.keys(this.#cache).filter(isOwnFile)]) this.#note(path);
    }
  }

  files(): string[] {
    return [...this.versions.keys()];
  }

  #note(file: string): void {
    if (!this.versions.has(file)) this.versions.set(file, fileVersion(file));
  }

  #evaluate(file: string): Promise<unknown> {
    const evaluate = async (): Promise<unknown> => {
      this.#note(file);
      const options = { filename: file, async: true, forceTranspile: true, cache: this.#cache };
      return this.#jiti.evalModule(readFileSync(file, "utf8"), options);
    };
    const evaluation = this.#evaluations.get(file) ?? evaluate();
    this.#evaluations.set(file, evaluation);
    return evaluation;
  }

  #importFrom(parent: string, usual: Import): Import {
    return async (specifier, options) => {
      const file = this.#resolve(specifier, parent);
      if (file) this.#note(file);
      if (file?.endsWith(".json")) required.add(file);
      if (!file || !script.test(file)) return usual(specifier, options);
      // While its importer is still loading, a file that is under way is part of a cycle, and gives what it has so far.
      const isCycle = this.#cache[file]?.loaded === false && this.#cache[parent]?.loaded === false;
      if (isCycle) return usual(file, options);
      return refusingLostExports((await this.#evaluate(file)) as Exports, file);
    };
  }

  /** The project's file that a specifier names, if it names one. */
  #resolve(specifier: string, parent: string): string | undefined {
    if (!isOwnFile(parent) || !(byPath.test(specifier) || isAbsolute(specifier))) return undefined;
    const url = createJiti(parent, jitiOptions).esmResolve(specifier, { parentURL: pathToFileURL(parent), try: true });
    if (!url) this.awaited.add(dirname(resolve(dirname(parent), specifier)));
    const file = url?.startsWith("file:") ? realpathSync(fileURLToPath(url)) : undefined;
    return file && isOwnFile(file) ? file : undefined;
  }
}

function transform(options: TransformOptions): { code: string } {
  const { filename = "", source, async } = options;
  const key = `${async} ${source}`;
  const last = compiled.get(filename);
  if (last?.key === key) return last;
  const code = compiler.transform(options);
  const next = { key, code: code.includes("jitiImport") ? relink + code : code };
  compiled.set(filename, next);
  return next;
}

/** Compiled code reads a missing export as `undefined`. Halfway through a rename, `risk: RISK` would so lose its gate. */
function refusingLostExports(exports: Exports, file: string): Exports {
  if (typeof exports !== "object" || exports === null) return exports;
  const names = exported.get(file) ?? new Set();
  exported.set(file, names);
  for (const name of Object.keys(exports)) names.add(name);
  const lost = new Set<string | symbol>([...names].filter((name) => !(name in exports)));
  if (lost.size === 0) return exports;
  return new Proxy(exports, {
    get(target, name) {
      if (lost.has(name)) throw new Error(`${relative("", file)} no longer exports ${String(name)}.`);
      return Reflect.get(target, name);
    },
  });
}
