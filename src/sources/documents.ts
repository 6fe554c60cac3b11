import { fileVersion } from "../lib/file-version.ts";

/** The local files that a source's tools were made from. Under `--watch`, a change to one has it load them again. */
export class LocalDocument {
  readonly #versions = new Map<string, string>();
  readonly #reload: () => Promise<void>;

  /** `reload` never rejects, and keeps the last good tools if the files are broken. */
  constructor(reload: () => Promise<void>) {
    this.#reload = reload;
  }

  get files(): string[] {
    return [...this.#versions.keys()];
  }

  /** To be called just before a file is read. */
  readonly onRead = (path: string): void => {
    this.#versions.set(path, fileVersion(path));
  };

  async reloadIfChanged(): Promise<void> {
    if ([...this.#versions].every(([path, version]) => fileVersion(path) === version)) return;
    // A broken file may hide those that it refers to, which stay followed.
    for (const path of this.files) this.onRead(path);
    await this.#reload();
  }
}
