import { relative } from "node:path";
import * as zod from "zod";
import { middlewareEntry } from "../../config/sections/code.ts";
import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../lib/errors.ts";
import type { ServiceDefinition } from "../../model/service.ts";
import type { Definition } from "../../model/source.ts";
import type { Middleware } from "../../pipeline/stages/middleware.ts";
import { definitionsIn } from "./exports.ts";
import { toolFiles } from "./files.ts";
import { type Exports, hasPackage, isProjectFile, type Loader } from "./loader.ts";
import { middlewareIn } from "./middleware.ts";

export interface LoadedModule {
  /** Absolute. */
  file: string;
  /** The project's other files that loading it brought in, as far as the loader saw them. */
  imported: string[];
  /** Relative to the project, for messages and listings. */
  label: string;
  definitions: (Definition | ServiceDefinition)[];
}

export interface LoadedModules {
  readonly modules: readonly LoadedModule[];
  /** In the order of the config. */
  readonly middleware: readonly Middleware[];
}

/** Packages that a module gets from us where its project lacks them: by name, then by specifier. */
type Fallbacks = Readonly<Record<string, Readonly<Record<string, unknown>>>>;

/** Imports the modules under `tools:` and `middleware:`. Only the first give definitions. */
export async function loadModules(
  settings: Pick<Settings, "tools" | "middleware">,
  folder: string,
  loader: Loader,
  library: object,
): Promise<LoadedModules> {
  const fallbacks: Fallbacks = { toolkeep: { toolkeep: library }, zod: { zod, "zod/v4": zod } };
  const tools = await toolFiles(settings.tools);
  const entries = settings.middleware.map(middlewareEntry);
  const files = [...new Set([...tools, ...entries.map(({ file }) => file)])];
  const lacking = Object.keys(fallbacks).filter((name) => files.some((file) => !hasPackage(file, name)));
  Object.assign(loader.virtualModules, ...lacking.map((name) => fallbacks[name]));
  const labelOf = (file: string): string => relative(folder, file).replaceAll("\\", "/");
  const modules: LoadedModule[] = [];
  const exports = new Map<string, Exports>();
  for (const file of files) {
    try {
      const known = new Set([file, ...loader.files()]);
      const exported = await loader.import(file);
      const values = tools.includes(file) ? [exported.default, ...Object.values(exported)] : [];
      const imported = loader.files().filter((path) => !known.has(path));
      exports.set(file, exported);
      modules.push({ file, imported, label: labelOf(file), definitions: [...new Set(definitionsIn(values))] });
    } catch (cause) {
      const [, path, line] = placeOf(cause, folder) ?? [];
      const place = path ? ` (at ${labelOf(path)}:${line})` : "";
      throw new Error(`Cannot load ${labelOf(file)}: ${messageOf(cause).replace(/\s*\n\s*/g, " ")}${place}`, { cause });
    }
  }
  const middleware = entries.flatMap(({ file, name }) => middlewareIn(exports.get(file) ?? {}, name, labelOf(file)));
  return { modules, middleware };
}

/** The innermost line of the project's own in an error's stack. A syntax error's message has its place already. */
function placeOf(error: unknown, folder: string): RegExpMatchArray | undefined {
  if (messageOf(error).startsWith("ParseError")) return undefined;
  const frames = String(Object(error).stack).matchAll(/^ +at (?:.*? \(|async )?(?:file:\/\/)?(.+):(\d+):\d+\)?$/gm);
  return [...frames].find(([, path = ""]) => path.startsWith(folder) && isProjectFile(path));
}
