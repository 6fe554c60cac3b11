import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Config, envFileIn } from "../config/load.ts";
import { middlewareEntry } from "../config/sections/code.ts";
import { foldersAbove } from "../isolation/paths/links.ts";
import { codeRoot } from "../package.ts";
import { inMemory, isPostgresUrl } from "../store/database.ts";
import { keyFileOf, newKeyFileOf } from "../store/key.ts";
import { marksFolderOf } from "../store/restores.ts";
import { userCacheFolder } from "./openapi/cache-folders.ts";

/** The config, `.env`, the store and its key, the caches, the skills, and all the code that is loaded. */
export function ownPaths(config: Config, storeUrl: string, moduleFiles: readonly string[]): string[] {
  return [...projectPaths(config, moduleFiles), ...storePaths(storeUrl), ...userCacheFolder(), ...installationPaths()];
}

/** A folder or a glob under `tools:` is private as a whole, since a file put there would be loaded at the next start. */
function projectPaths({ file, folder, settings }: Config, loaded: readonly string[]): string[] {
  const code = [
    ...settings.tools.map((entry) => entry.replace(/[/\\][^/\\]*[*?{].*$/, "")),
    ...settings.middleware.map((entry) => middlewareEntry(entry).file),
    ...loaded,
  ];
  return [
    file ?? [],
    envFileIn(folder),
    [".toolkeep", "node_modules"].map((name) => join(folder, name)),
    code,
    // Either, in any folder above a module, can decide what its imports load.
    [...new Set(code.flatMap(foldersAbove))].flatMap((above) => [
      join(above, "node_modules"),
      join(above, "package.json"),
    ]),
    settings.skills ?? [],
  ].flat();
}

export function storePaths(url: string): string[] {
  if (url === inMemory || isPostgresUrl(url)) return [];
  // SQLite follows a link, and puts its journals beside the file itself.
  const file = existsSync(url) ? realpathSync(url) : url;
  return [url, `${file}-wal`, `${file}-shm`, `${file}-journal`, keyFileOf(url), newKeyFileOf(url), marksFolderOf(file)];
}

/** Our own code, and every folder that its dependencies may come from. */
function installationPaths(): string[] {
  return [
    fileURLToPath(codeRoot).replace(/[/\\]$/, ""),
    ...(createRequire(import.meta.url).resolve.paths("zod") ?? []),
  ];
}
