import { type FileHandle, open, readFile, realpath, rename, rm, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Document, isCollection, isNode, isScalar, isSeq, type Node, visit } from "yaml";
import { ConfigError, ConfigFile } from "./file.ts";
import { rewritten } from "./layout.ts";
import { type Config, configFrom } from "./load.ts";
import type { KeyPath } from "./normalize.ts";
import { encodeLike } from "./text-file.ts";

/** No edit takes this long, so an older lock was left by a process that died. */
const staleLockMs = 10_000;

/** A config file's values as they are written: keys in snake_case, and variables not expanded. */
export class ConfigEditor {
  readonly #document: Document;

  constructor(document: Document) {
    this.#document = document;
  }

  get(path: KeyPath): unknown {
    return path.reduce(
      (value, key) => (Object.hasOwn(value ?? {}, key) ? value[key] : undefined),
      this.#document.toJS(),
    );
  }

  /** Makes any map above it that is missing or empty. */
  set(path: KeyPath, value: unknown): void {
    const document = this.#document;
    this.#open(path);
    const node = document.createNode(value, { aliasDuplicateObjects: false });
    // `args: [-y, server]`, as people write it.
    visit(node, {
      Seq(_, list) {
        list.flow = !list.items.some(isCollection);
      },
    });
    document.setIn(path, isCollection(node) ? withCommentsOf(document.getIn(path, true), node) : value);
  }

  /** Sets a list of texts. An item that stays keeps its comment and its quotes. */
  setList(path: KeyPath, texts: readonly string[]): void {
    const list = this.#document.getIn(path, true);
    if (isSeq(list) && !list.anchor) {
      const old = list.items.filter(isScalar);
      list.items = texts.map((text) => {
        const index = old.findIndex(({ value }) => String(value) === text);
        return index < 0 ? this.#document.createNode(text) : old.splice(index, 1)[0];
      });
    } else this.set(path, texts);
  }

  /** Puts a parsed node in place as it is, with its own comments and layout. */
  setNode(path: KeyPath, node: Node): void {
    this.#open(path);
    this.#document.setIn(path, node);
  }

  /** Adds an item to a list. A lone value, which the config reads as a list of one, becomes its first item. */
  append(path: KeyPath, value: unknown): void {
    const items = this.get(path) ?? [];
    if (!Array.isArray(items)) this.set(path, [this.#document.getIn(path, true), value]);
    else if (items.length === 0) this.set(path, [value]);
    else this.set([...path, items.length], value);
  }

  /** Removes a key or an item, and each map or list above it that is then empty. */
  remove(path: KeyPath): void {
    if (path.length === 0 || this.get(path) === undefined) return;
    this.#open(path);
    const above = path.slice(0, -1);
    const holder = this.#document.getIn(above, true);
    this.#document.deleteIn(path);
    if (isCollection(holder) && holder.items.length === 0 && !holder.comment && !holder.commentBefore)
      this.remove(above);
  }

  /** Ensures that a path's parents are maps or lists. An alias is copied, so its anchor is unchanged. */
  #open(path: KeyPath): void {
    const document = this.#document;
    for (const above of path.map((_, length) => path.slice(0, length))) {
      const node = document.getIn(above, true);
      if (isCollection(node)) {
        if (node.items.length === 0) node.flow = false;
        continue;
      }
      const made = document.createNode(this.get(above) ?? {}, { aliasDuplicateObjects: false });
      document.setIn(above, withCommentsOf(node, made));
    }
  }
}

function withCommentsOf(old: unknown, made: Node): Node {
  if (isNode(old)) made.commentBefore = [old.commentBefore, old.comment].filter(Boolean).join("\n") || undefined;
  return made;
}

/**
 * Changes a config file in one step, and gives the config that it now holds. Lines that the change does not touch stay
 * as they are. If the file does not parse, `change` throws, the result is no valid config or `verify` throws for it,
 * nothing is written.
 */
export async function editConfig(
  path: string,
  change: (editor: ConfigEditor) => unknown,
  verify?: (config: Config) => void,
): Promise<Config> {
  await ConfigFile.read(path);
  const real = await realpath(path);
  const lockPath = `${real}.lock`;
  const cannotWrite = (cause: NodeJS.ErrnoException): never => {
    const why = `a new file cannot take its place (${cause.code}). Make its folder writable, or edit it by hand`;
    throw new ConfigError(`${path} is left as it is, since ${why}.`, { cause });
  };
  const lock = await takeLock(lockPath).catch(cannotWrite);
  try {
    const file = await ConfigFile.read(path);
    const edited: Document = file.document.clone();
    await change(new ConfigEditor(edited));
    const text = rewritten(file, edited);
    const config = await configFrom(new ConfigFile(path, text)).catch((cause: Error) => {
      const issues = cause instanceof ConfigError ? cause.issues : [];
      const message = `${path} is left as it is, since it would not be valid:\n${cause.message}`;
      throw new ConfigError(message, { cause, issues });
    });
    verify?.(config);
    const [before, { mode, uid, gid }] = await Promise.all([readFile(real), stat(real)]);
    await lock.chmod(mode);
    if (process.getuid?.() === 0) await lock.chown(uid, gid);
    await lock.writeFile(encodeLike(before, text));
    await lock.sync();
    await lock.close();
    await rename(lockPath, real).catch(cannotWrite);
    return config;
  } catch (error) {
    await lock.close();
    await rm(lockPath, { force: true });
    throw error;
  }
}

/** The new text is written to the lock file itself, so renaming it into place releases the lock. */
async function takeLock(path: string): Promise<FileHandle> {
  for (;;) {
    try {
      return await open(path, "wx", 0o600);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    const held = await stat(path).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > staleLockMs) await rm(path, { force: true });
    else await sleep(20);
  }
}
