import { createHash } from "node:crypto";
import { readFile, realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "../../../lib/errors.ts";
import { takeTurn } from "../../../lib/take-turns.ts";
import type { Fetch } from "../../../model/context.ts";
import { isToolError } from "../../../model/errors.ts";

export interface FileRules {
  /** Is told of each local file, before it is read. */
  readonly onRead?: (path: string) => void;
  /** A path or a URL. */
  spec: string;
  specRoot?: string;
  /** Behind the egress guard. */
  fetch: Fetch;
  /** For all the files together. */
  maxBytes: number;
}

export interface DocumentFile {
  readonly bytes: Uint8Array;
  /** The URL after redirects, which references are relative to. */
  readonly foundAt: string;
  /** Its strong `ETag`. A weak one, like `Last-Modified`, can stay the same through a change. */
  readonly etag?: string;
}

export interface FileReader {
  /** Of the document itself. */
  readonly url: string;
  read(url: string): Promise<DocumentFile>;
}

/** How the reading of one file ended. */
export interface FileStamp extends Partial<Pick<DocumentFile, "foundAt" | "etag">> {
  /** Empty for the document's own URL, whose query may hold a key. So is `foundAt`. */
  readonly url: string;
  /** The digest of its content, or why it could not be read. */
  readonly outcome: string;
}

/** A failure that is worth retrying. */
export class UnreachableError extends Error {}

const maxFiles = 10_000;
export const filesAtOnce = 8;
const bytesPerTurn = 4 * 2 ** 20;
const notModified = new Uint8Array();

export function isRemote(spec: string): boolean {
  return /^https?:/i.test(spec);
}

/** Reads a document's files. One from the web reaches no local file, and a local one none outside its folder. */
export class DocumentFiles implements FileReader {
  readonly url: string;
  /** The document's location, without its query, which may hold a key. */
  readonly label: string;
  readonly maxBytes: number;
  readonly #rules: FileRules;
  readonly #files = new Map<string, Promise<DocumentFile>>();
  #bytes = 0;

  constructor(rules: FileRules) {
    const { spec } = rules;
    if (isRemote(spec) && !URL.canParse(spec)) throw new Error("spec is not a valid URL.");
    if (/^https?:\/\/[^/?#]*@/i.test(spec))
      throw new Error("spec must hold no user or password; put them under `basic`.");
    this.url = (isRemote(spec) || spec.startsWith("file:") ? new URL(spec) : pathToFileURL(spec)).href.replace(
      /#.*/,
      "",
    );
    this.label = labelOf(this.url);
    this.maxBytes = rules.maxBytes;
    this.#rules = rules;
  }

  /** Each file is read once, so that what is stamped is what was converted. */
  async read(url: string): Promise<DocumentFile> {
    const known = this.#files.get(url);
    if (known) return known;
    if (this.#files.size >= maxFiles) throw new Error(`The document has more than ${maxFiles} files.`);
    const file = isRemote(url) ? this.#download(url) : this.#open(url);
    this.#files.set(url, file);
    return file;
  }

  /** A stamp for each file that has been asked for, starting with the document itself. */
  stamps(): Promise<FileStamp[]> {
    return Promise.all([...this.#files.keys()].map((url) => this.#stamp(url)));
  }

  /** Whether every file is as it was stamped. They are read under the same rules as for a conversion. */
  async match([own, ...others]: readonly FileStamp[]): Promise<boolean> {
    if (!own || !(await this.#isUnchanged(own))) return false;
    // A changed file may no longer refer to the rest, so they must not count towards this reader's limits.
    const reader = new DocumentFiles(this.#rules);
    for (let at = 0; at < others.length; at += filesAtOnce) {
      const found = await Promise.all(others.slice(at, at + filesAtOnce).map((stamp) => reader.#isUnchanged(stamp)));
      if (found.includes(false)) return false;
    }
    return true;
  }

  async #isUnchanged(stamp: FileStamp): Promise<boolean> {
    const url = stamp.url || this.url;
    if (stamp.etag && !this.#files.has(url)) {
      const file = this.#download(url, stamp);
      if (
        await file.then(
          ({ bytes }) => bytes === notModified,
          () => false,
        )
      )
        return true;
      this.#files.set(url, file);
    }
    const { outcome, foundAt } = await this.#stamp(url);
    return outcome === stamp.outcome && foundAt === stamp.foundAt;
  }

  async #stamp(url: string): Promise<FileStamp> {
    const stamped = (address: string): string => (address === this.url ? "" : address);
    try {
      const { bytes, foundAt, etag } = await this.read(url);
      const outcome = await digestOf(bytes);
      return { url: stamped(url), outcome, foundAt: stamped(foundAt), etag };
    } catch (error) {
      return { url: stamped(url), outcome: messageOf(error) };
    }
  }

  async #open(url: string): Promise<DocumentFile> {
    if (isRemote(this.url) || !url.startsWith("file:"))
      throw new Error("A document may refer to http and https URLs, and only a local one to files.");
    this.#rules.onRead?.(fileURLToPath(url));
    const path = await realpath(fileURLToPath(url)).catch(({ code }: NodeJS.ErrnoException) => {
      throw new Error(`Cannot read ${labelOf(url)}: ${code === "ENOENT" ? "there is no such file" : code}.`);
    });
    if (url !== this.url) {
      const root = this.#rules.specRoot ?? dirname(this.label);
      const way = relative(await realpath(root), path);
      if (way.split(sep)[0] === ".." || isAbsolute(way))
        throw new Error(`${labelOf(url)} is outside ${root}. Set spec_root to a folder that holds all the files.`);
    }
    const file = await stat(path);
    if (!file.isFile()) throw new Error(`${labelOf(url)} is not a file.`);
    this.#count(file.size);
    return { bytes: await readFile(path), foundAt: url };
  }

  /** With a stamp the request is conditional, and the bytes are `notModified` if the server says so. */
  async #download(url: string, stamp?: FileStamp): Promise<DocumentFile> {
    let file: DocumentFile;
    try {
      const accept = "application/vnd.oai.openapi+json, application/json, application/yaml;q=0.9, */*;q=0.8";
      const headers = { accept, ...(stamp?.etag && { "if-none-match": stamp.etag }) };
      const response = await this.#rules.fetch(url, { headers, signal: AbortSignal.timeout(60_000) });
      // Without its query, which may hold the API's key.
      const foundAt = response.redirected ? labelOf(response.url) : url;
      // An ETag says nothing about the file at another address.
      if (stamp && response.status === 304)
        return foundAt === (stamp.foundAt || this.url) ? { bytes: notModified, foundAt } : this.#download(url);
      if (!response.ok) {
        await response.body?.cancel();
        throw new Error(`it answered HTTP ${response.status}`);
      }
      const etag = /^".*"$/.exec(response.headers.get("etag") ?? "")?.[0];
      file = { bytes: new Uint8Array(await response.arrayBuffer()), foundAt, etag };
    } catch (error) {
      const why = messageOf(Object(error).cause ?? error).replace(/\.$/, "");
      throw new (isToolError(error) ? Error : UnreachableError)(`Cannot fetch ${labelOf(url)}: ${why}.`);
    }
    this.#count(file.bytes.length);
    return file;
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    const { maxBytes } = this.#rules;
    if (this.#bytes > maxBytes)
      throw new Error(`${this.label} is larger than the limit of ${maxBytes} bytes (limits.document_bytes).`);
  }
}

async function digestOf(bytes: Uint8Array): Promise<string> {
  const hash = createHash("sha256");
  for (let start = 0; start < bytes.length; start += bytesPerTurn) {
    if (start > 0) await takeTurn();
    hash.update(bytes.subarray(start, start + bytesPerTurn));
  }
  return hash.digest("hex");
}

export function labelOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return isRemote(url) ? origin + pathname : fileURLToPath(url);
}
