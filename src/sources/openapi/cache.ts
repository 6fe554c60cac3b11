import { createHash } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { SealedCache } from "../../lib/sealed-cache.ts";
import { codeRoot, version } from "../../package.ts";
import type { Project } from "../../project.ts";
import { cacheFolders } from "./cache-folders.ts";
import type { ConversionSettings, ConvertedDocument } from "./conversion.ts";
import type { DocumentFiles, FileStamp } from "./document/files.ts";

interface Entry {
  readonly code: string;
  /** Every file that conversion asked for, in that order. */
  readonly files: readonly FileStamp[];
  readonly converted: ConvertedDocument;
}

const limits = { maxEntries: 64, maxBytes: 512 * 2 ** 20, maxAgeMs: 30 * 24 * 3600 * 1000 };

/** Converted documents, sealed with the store's key: a forged entry could turn a DELETE into a read. */
export class ConversionCache {
  readonly #entries: SealedCache<Entry>;

  constructor({ config, store }: Pick<Project, "config" | "store">) {
    // The key of a store in memory ends with the process.
    const folders = store.isDurable ? cacheFolders(config) : [];
    this.#entries = new SealedCache(folders, store.cipher.derive("converted documents"), limits);
  }

  /** The last conversion with these settings, if it was by this code and each of its files is as it was. */
  async get(files: DocumentFiles, settings: ConversionSettings): Promise<ConvertedDocument | undefined> {
    for await (const entry of this.#entries.find(keyOf(files, settings))) {
      if (entry.code === codeStamp() && (await files.match(entry.files))) return entry.converted;
    }
    return undefined;
  }

  async set(files: DocumentFiles, settings: ConversionSettings, converted: ConvertedDocument): Promise<void> {
    await this.#entries.set(keyOf(files, settings), { code: codeStamp(), files: await files.stamps(), converted });
  }
}

function keyOf({ url, maxBytes }: DocumentFiles, settings: ConversionSettings): string {
  return JSON.stringify([url, maxBytes, settings]);
}

let stamp: string | undefined;

/** Changes with the release, Node, and any edit or rebuild of our code, in which the YAML parser is bundled. */
function codeStamp(): string {
  if (stamp) return stamp;
  const root = fileURLToPath(codeRoot);
  const names = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) => /\.[jt]s$/.test(name));
  const files = names.sort().map((name) => {
    const file = statSync(join(root, name), { throwIfNoEntry: false });
    return [name, file?.size, file?.mtimeMs];
  });
  stamp = createHash("sha256")
    .update(JSON.stringify([version, process.version, files]))
    .digest("hex");
  return stamp;
}
