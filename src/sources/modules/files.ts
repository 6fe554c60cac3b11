import { stat } from "node:fs/promises";
import { glob, isDynamicPattern } from "tinyglobby";

const modules = "**/*.{ts,mts,cts,js,mjs,cjs}";
const notModules = ["**/node_modules/**", "**/*.d.{ts,mts,cts}", "**/*.{test,spec}.*"];

/** The module files that an entry of `tools:` names, in a stable order. Throws when it names nothing. */
export async function moduleFiles(entry: string): Promise<string[]> {
  const found = await stat(entry).catch(() => undefined);
  if (found?.isFile()) return [entry];
  if (found) return (await glob(modules, { cwd: entry, absolute: true, ignore: notModules })).sort();
  // The folders above the first wildcard are a path, whatever brackets their names hold.
  const [, folder = "", pattern = ""] = /^([^*?{]*)[/\\](.*)$/.exec(entry) ?? [];
  const files = isDynamicPattern(pattern)
    ? await glob(pattern.replaceAll("\\", "/"), { cwd: folder, absolute: true, ignore: notModules })
    : [];
  if (files.length === 0) throw new Error(`tools: ${entry} names no file or folder.`);
  return files.filter((file) => /\.[cm]?[jt]s$/.test(file)).sort();
}

export async function toolFiles(entries: readonly string[]): Promise<string[]> {
  return [...new Set((await Promise.all(entries.map(moduleFiles))).flat())];
}
