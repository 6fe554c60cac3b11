import { foldersAbove, isWithin } from "../../paths/links.ts";
import type { OwnFile } from "./own-files.ts";

/** `scratch` is a new folder in memory, `empty` a read-only one, and `unreadable` a file that cannot be opened. */
export type Access = "read" | "write" | "scratch" | "empty" | "unreadable";

const scratchBytes = 2 ** 30;

/** What a server sees of the host's files. Each real path stays where it is, and the nearest entry above it applies. */
export class View {
  readonly #entries = new Map<string, Access>();

  set(real: string, access: Access): void {
    this.#entries.set(real, access);
  }

  has(real: string): boolean {
    return this.#entries.has(real);
  }

  accessTo(real: string): Access {
    const nearest = [real, ...foldersAbove(real)].find((path) => this.#entries.has(path));
    return this.#entries.get(nearest ?? "") ?? "empty";
  }

  shows(real: string): boolean {
    return ["read", "write"].includes(this.accessTo(real));
  }

  /** Whether a server could read this secret, or change this code, if nothing were mounted on it. */
  exposes({ real, isSecret }: OwnFile): boolean {
    return isSecret ? this.shows(real) : this.accessTo(real) === "write";
  }

  /** Returns a copy in which the secrets are hidden and the code is read-only. */
  guarding(files: readonly OwnFile[]): View {
    const guarded = new View();
    const secrets = files.filter(({ isSecret }) => isSecret);
    for (const [path, access] of this.#entries) {
      if (!secrets.some(({ real }) => path !== real && isWithin(real, path))) guarded.set(path, access);
    }
    for (const file of files.toSorted((a, b) => a.real.length - b.real.length)) {
      if (guarded.exposes(file))
        guarded.set(file.real, !file.isSecret ? "read" : file.isFolder ? "empty" : "unreadable");
    }
    return guarded;
  }

  /** The folders that a server could rename, to move one of the files from where the gateway looks for it. */
  movableFolders(files: readonly OwnFile[]): string[] {
    const folders = new Set(files.flatMap(({ real }) => foldersAbove(real)));
    return [...folders].filter((folder) => !this.has(folder) && this.accessTo(folder) === "write");
  }

  paths(): string[] {
    return [...this.#entries.keys()].sort((a, b) => a.length - b.length);
  }

  /** Bubblewrap's arguments for every mount but the root's. `sealing` must follow whatever else is put in the sandbox. */
  arguments(): { mounts: string[]; sealing: string[] } {
    const paths = this.paths().filter((path) => path !== "/");
    return {
      mounts: paths.flatMap((path) => mountArguments(path, this.accessTo(path))),
      sealing: paths.filter((path) => this.accessTo(path) === "empty").flatMap((path) => ["--remount-ro", path]),
    };
  }
}

export function mountArguments(path: string, access: Access): string[] {
  if (access === "read") return ["--ro-bind-try", path, path];
  if (access === "write") return ["--bind", path, path];
  if (access === "unreadable") return ["--ro-bind", "/dev/null", path];
  return ["--size", String(scratchBytes), "--tmpfs", path];
}
