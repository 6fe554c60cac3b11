import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { createJiti, type Jiti, type JitiOptions } from "jiti";
import { codeRoot } from "../../package.ts";

export type Exports = Record<string, unknown>;

/** Imports users' modules, TypeScript too, with no build step. It evaluates each file once. */
export interface Loader {
  /** Packages by specifier, which modules get in place of their project's. */
  readonly virtualModules: Record<string, unknown>;
  import(file: string): Promise<Exports>;
  /** The project's files that have been loaded, as far as the loader saw them. */
  files(): string[];
  /** The version that each file had when it was read, if this loader keeps them. */
  readonly versions?: ReadonlyMap<string, string>;
  /** The folders in which a file that could not be found would appear. */
  readonly awaited?: ReadonlySet<string>;
}

/** jiti's cache of compiled code would sit in a shared temporary folder, where another user could replace it. */
export const jitiOptions: JitiOptions = { interopDefault: true, fsCache: false, sourceMaps: false };

export function isProjectFile(path: string): boolean {
  return !path.includes("node_modules");
}

/** Whether a file is the user's: neither a package's nor Toolkeep's. */
export function isOwnFile(path: string): boolean {
  return isProjectFile(path) && !path.startsWith(fileURLToPath(codeRoot));
}

/** Uses the process's own module cache, so a program and its tool modules share the files that both import. */
export function sharedLoader(): Loader {
  const virtualModules = {};
  const jiti: Jiti = createJiti(import.meta.url, { ...jitiOptions, virtualModules });
  return {
    virtualModules,
    import: (file) => jiti.import<Exports>(file),
    files: () => Object.keys(jiti.cache).filter(isProjectFile),
  };
}

export function hasPackage(file: string, name: string): boolean {
  try {
    return Boolean(createRequire(file).resolve(name));
  } catch {
    return false;
  }
}
