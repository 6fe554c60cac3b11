import { commandLine } from "../lib/command-line.ts";
import { messageOf } from "../lib/errors.ts";
import type { Log } from "../lib/log.ts";
import { Changes } from "./changes.ts";
import { Cipher } from "./cipher.ts";
import { type Database, inMemory, isPostgresUrl, redactedUrl } from "./database.ts";
import { defaultKey, keyFileOf, newKeyFileOf, newKeyVariable, WrongKeyError } from "./key.ts";
import { type Format, migrate, readFormat } from "./migrate.ts";
import { RestoreGuard } from "./restores.ts";

export interface Store extends Database {
  /** False in memory, where all is lost at exit. */
  readonly isDurable: boolean;
  readonly cipher: Cipher;
  readonly changes: Changes;
  readonly restores: RestoreGuard;
  close(): Promise<void>;
}

export interface StoreOptions {
  url: string;
  key?: string;
  /** The store is about to be filled from another, so it does not record this location. */
  isCopyTarget?: boolean;
}

/** Opens a store, creating or migrating it as needed. With the wrong key it throws and writes nothing. */
export async function openStore({ url, key, isCopyTarget }: StoreOptions, log: Log): Promise<Store> {
  let database: Database | undefined;
  try {
    const dialect = isPostgresUrl(url) ? await import("./postgres/database.ts") : await import("./sqlite/database.ts");
    database = await dialect.openDatabase(url, log);
    const found = await readFormat(database, database.db);
    const secret = key ?? (await defaultKey(url, !found));
    const { keyCheck } = new Cipher(secret);
    // Checks the key again, in case another process has just created the store.
    const format = found && found.key_check !== keyCheck ? found : await migrate(database, keyCheck);
    if (format.key_check !== keyCheck) throw new WrongKeyError(whyWrong(format, url, key === undefined));
    const cipher = new Cipher(secret, format.digest_key);
    const restores = new RestoreGuard(database, url, log);
    if (!isCopyTarget) await restores.check();
    const { db } = database;
    const changes = new Changes(database);
    const close = (): Promise<void> => changes.close().then(() => db.destroy());
    return { ...database, isDurable: url !== inMemory, cipher, changes, restores, close };
  } catch (cause) {
    await database?.db.destroy();
    const hint = /(table|relation) .* already exists/.test(messageOf(cause)) ? ". Give it a database of its own." : "";
    throw new Error(`Cannot open the store at ${redactedUrl(url)}: ${messageOf(cause)}${hint}`, { cause });
  }
}

function whyWrong({ key_check, next_key_check, digest_key }: Format, url: string, isFromFile: boolean): string {
  const given = isFromFile ? `the key in ${keyFileOf(url)}` : "store.key";
  if (next_key_check === key_check) {
    const then = isFromFile ? `, which is in ${newKeyFileOf(url)}` : ", then set store.key to that key";
    return `${given} is wrong: a key rotation is not finished. Run \`${commandLine("store rotate-key")}\` again with the same ${newKeyVariable}${then}`;
  }
  return digest_key
    ? `${given} is wrong: the store's key has been rotated. Use the newest one; nothing was changed`
    : `${given} is wrong: the store was made with another key. Use that one; nothing was changed`;
}
