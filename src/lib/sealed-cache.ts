import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";

export interface CacheLimits {
  readonly maxEntries: number;
  readonly maxBytes: number;
  /** Since an entry's last use. */
  readonly maxAgeMs: number;
}

const ivBytes = 12;
const tagBytes = 16;
/** An entry, or the draft of one. No other file is ever removed. */
const ownName = /^[0-9a-f]{64}(\.[0-9a-f]{24})?$/;

/**
 * Values in files, encrypted and authenticated with a secret. An entry that is damaged, forged or another key's is a
 * miss, and no method rejects. Entries are written to the first folder that takes them.
 */
export class SealedCache<Value> {
  readonly #folders: readonly string[];
  readonly #secret: string;
  readonly #limits: CacheLimits;

  constructor(folders: readonly string[], secret: string, limits: CacheLimits) {
    this.#folders = folders;
    this.#secret = secret;
    this.#limits = limits;
  }

  /** Each folder's value for the key. One that has become read-only may hold an older value than the next. */
  async *find(key: string): AsyncGenerator<Value> {
    const { name, cipherKey } = this.#derive(key);
    for (const path of this.#folders.map((folder) => join(folder, name))) {
      const value = await this.#read(path, cipherKey).catch(() => undefined);
      if (value !== undefined) yield value;
    }
  }

  async set(key: string, value: Value): Promise<void> {
    const { name, cipherKey } = this.#derive(key);
    const iv = randomBytes(ivBytes);
    const cipher = createCipheriv("aes-256-gcm", cipherKey, iv);
    const parts = [iv, cipher.update(serialize(value)), cipher.final(), cipher.getAuthTag()];
    for (const folder of this.#folders) {
      // Another process sees the old entry or the new one, never a part.
      const draft = join(folder, `${name}.${iv.toString("hex")}`);
      try {
        await mkdir(folder, { recursive: true, mode: 0o700 });
        await writeFile(draft, parts, { mode: 0o600, flag: "wx" });
        await rename(draft, join(folder, name));
        return await this.#prune(folder).catch(() => undefined);
      } catch {
        await rm(draft, { force: true }).catch(() => undefined);
      }
    }
  }

  #derive(key: string): { name: string; cipherKey: Buffer } {
    const digest = createHmac("sha512", this.#secret).update(key).digest();
    return { name: digest.subarray(0, 32).toString("hex"), cipherKey: digest.subarray(32) };
  }

  async #read(path: string, cipherKey: Buffer): Promise<Value | undefined> {
    const file = await stat(path);
    if (!file.isFile() || file.size > this.#limits.maxBytes) return undefined;
    const sealed = await readFile(path);
    const decipher = createDecipheriv("aes-256-gcm", cipherKey, sealed.subarray(0, ivBytes), {
      authTagLength: tagBytes,
    }).setAuthTag(sealed.subarray(-tagBytes));
    const plain = decipher.update(sealed.subarray(ivBytes, -tagBytes));
    decipher.final();
    await utimes(path, new Date(), new Date()).catch(() => undefined);
    return deserialize(plain);
  }

  /** Keeps the most recently used entries that fit the limits. */
  async #prune(folder: string): Promise<void> {
    const { maxEntries, maxBytes, maxAgeMs } = this.#limits;
    const paths = (await readdir(folder)).filter((name) => ownName.test(name)).map((name) => join(folder, name));
    const found = await Promise.allSettled(paths.map(async (path) => ({ path, file: await stat(path) })));
    const entries = found.flatMap((one) => (one.status === "fulfilled" ? one.value : []));
    let [count, bytes] = [0, 0];
    for (const { path, file } of entries.sort((a, b) => b.file.mtimeMs - a.file.mtimeMs)) {
      if (count < maxEntries && bytes + file.size <= maxBytes && Date.now() - file.mtimeMs <= maxAgeMs) {
        count++;
        bytes += file.size;
      } else await rm(path, { force: true });
    }
  }
}
