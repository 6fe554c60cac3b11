import type { Kysely } from "kysely";
import type { Tables } from "./format.ts";

/** All that differs between SQLite and PostgreSQL. Everything else is written once, on `db`. */
export interface Database {
  readonly dialect: "sqlite" | "postgres";
  readonly db: Kysely<Tables>;
  /** Takes a named lock, across processes, until the transaction ends. */
  lock(transaction: Kysely<Tables>, name: string): Promise<void>;
  hasTable(db: Kysely<Tables>, name: string): Promise<boolean>;
  /** Reads whole tables as they were at one moment, a page at a time, while others go on writing. */
  snapshot(tables: readonly string[], onPage: (table: string, rows: object[]) => Promise<void>): Promise<void>;
  /** Wakes other processes, so that they can poll less often. */
  readonly notifications?: Notifications;
  /** Rate-limit counters that replicas share. */
  readonly countCalls?: CountCalls;
  /** Checks a whole SQLite file, off the event loop. May return a recent result. */
  isDamaged?(): Promise<boolean>;
}

/** Adds calls to a key's fixed window. Returns the window's total, and how long it has left. */
export type CountCalls = (key: string, calls: number, windowMs: number) => Promise<{ total: number; leftMs: number }>;

export interface Notifications {
  notify(): Promise<void>;
  /** Calls `wake` at each notification, and whenever one may have been missed. Returns a stop function. */
  listen(wake: () => void): () => Promise<void>;
}

export const inMemory = ":memory:";
export const rowsPerPage = 500;

export const restoreAdvice =
  "Stop every Toolkeep process, and point store.url at a file made by `toolkeep store backup`. With no backup, `sqlite3 FILE .recover` saves what is left.";

export function isPostgresUrl(url: string): boolean {
  return /^postgres(ql)?:\/\//i.test(url);
}

/** A store's URL without its credentials. */
export function redactedUrl(url: string): string {
  return isPostgresUrl(url) ? url.replace(/\/\/.*@/, "//").replace(/\?.*/, "") : url;
}

/** Makes text safe for PostgreSQL, where one NUL would fail a row and block those behind it. */
export function storable(text: string): string {
  return text.includes("\0") ? text.replaceAll("\0", "\uFFFD") : text;
}
