import { readlink } from "node:fs/promises";
import { dirname, isAbsolute, join, parse, sep } from "node:path";
import { ToolError } from "../../model/errors.ts";

const maxLinks = 40;
const separators = sep === "/" ? "/" : /[/\\]/;

export interface Trail {
  /** Where the path leads, with no link left in it. It need not exist. */
  real: string;
  /** The real path of each link that was followed. */
  links: string[];
}

/** Resolves a path from a real folder as the OS does, even if its end does not exist. */
export async function follow(from: string, path: string): Promise<Trail> {
  const links: string[] = [];
  const ahead: string[] = [];
  let real = from;
  const turnTo = (target: string): void => {
    const { root } = parse(target);
    if (isAbsolute(target)) real = root;
    ahead.push(...target.slice(root.length).split(separators).reverse());
  };
  turnTo(path);
  for (let step = ahead.pop(); step !== undefined; step = ahead.pop()) {
    real = join(real, step);
    const target = await readlink(real).catch(() => undefined);
    if (target === undefined) continue;
    if (links.push(real) > maxLinks) throw new ToolError("FORBIDDEN", `${path} leads through a loop of links.`);
    real = dirname(real);
    turnTo(target);
  }
  return { real, links };
}

/** Whether a normalized absolute path is the folder or lies under it. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The folders that hold an absolute path, nearest first. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}
