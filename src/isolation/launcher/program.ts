import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { foldersAbove, follow } from "../paths/links.ts";
import type { Program } from "./process-group.ts";

const interpreter = /^(node(js)?|bun|deno|tsx|python[\d.]*|ruby|perl|php|java|(ba|da|z)?sh)$/;
const packageRunner = /^(p?npx|p?npm|bunx|yarn)$/;

export function noSuchProgram(command: string): Error {
  const hint = /\s/.test(command) ? "put its arguments under args" : "install it, or give its full path";
  return new Error(`there is no program "${command}"; ${hint}`);
}

/** The file that the system would run for a command, if there is one. */
export function findProgram({ command, cwd, env }: Omit<Program, "args">): string | undefined {
  const folders = command.includes("/") ? [""] : (env?.PATH ?? "/usr/bin:/bin").split(delimiter);
  const files = folders.map((folder) => resolve(cwd, folder, command)).filter(isFile);
  return files.find(isExecutable) ?? files[0];
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The npm package that a program runs from, where some servers keep their data. */
export function packageOf(program: Program): string | undefined {
  const entry = entryOf(program) ?? findProgram(program);
  return entry && /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(realpathSync(entry))?.[0];
}

/**
 * The paths that a program needs in order to run: itself, its interpreter, its script and their libraries. Some may not
 * exist. A file that `isUntrusted` could have been rewritten to name any path as its interpreter, so it is not read.
 */
export async function pathsNeededBy(program: Program, isUntrusted: (path: string) => boolean): Promise<string[]> {
  const paths = new Set<string>();
  async function addProgram(file: string | undefined): Promise<void> {
    if (file === undefined || paths.has(file)) return;
    const { real, links } = await follow("", file);
    for (const path of [file, ...[file, ...links, real].flatMap(installationOf), ...modulesOf(real)]) paths.add(path);
    if (isUntrusted(real)) return;
    for (const command of await interpretersOf(real)) await addProgram(findProgram({ ...program, command }));
  }
  await addProgram(findProgram(program));
  const entry = entryOf(program);
  return entry ? [...paths, entry, ...[entry, realpathSync(entry)].flatMap(modulesAbove)] : [...paths];
}

/** The script that an interpreter is given, or the installed package that a runner such as `npx` is. */
function entryOf({ command, args, cwd }: Program): string | undefined {
  const words = args.filter((arg) => !arg.startsWith("-"));
  if (interpreter.test(basename(command))) return words.map((word) => resolve(cwd, word)).find(isFile);
  if (!packageRunner.test(basename(command))) return undefined;
  const names = words.map((word) => word.replace(/(?<=.)@.*/, "")).filter((word) => /^[@\w]/.test(word));
  const places = (name: string): string[] =>
    foldersAbove(join(cwd, "package.json")).flatMap((folder) =>
      [join(name, "package.json"), join(".bin", name)].map((path) => join(folder, "node_modules", path)),
    );
  return names.flatMap(places).find(isFile);
}

/** What is installed with a program in a `bin` folder, as by nvm or in a Python environment, or behind pyenv's shims. */
function installationOf(file: string): string[] {
  const prefix = dirname(dirname(file));
  if (basename(dirname(file)) === "shims") return [prefix];
  return basename(dirname(file)) === "bin"
    ? ["bin", "lib", "lib64", "pyvenv.cfg"].map((name) => join(prefix, name))
    : [];
}

function modulesOf(file: string): string[] {
  return foldersAbove(file).filter((folder) => basename(folder) === "node_modules");
}

function modulesAbove(script: string): string[] {
  return foldersAbove(script).flatMap((folder) => [join(folder, "node_modules"), join(folder, "package.json")]);
}

/** The commands on a script's `#!` line. */
async function interpretersOf(file: string): Promise<string[]> {
  const handle = await open(file).catch(() => undefined);
  const head = await handle?.read(Buffer.alloc(256)).finally(() => handle.close());
  const [, first, second] = /^#! *(\S+)(?:(?: +-\S+)* +([^\s\0]+))?/.exec(String(head?.buffer)) ?? [];
  if (first === undefined) return [];
  return basename(first) === "env" && second ? [first, second] : [first];
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
