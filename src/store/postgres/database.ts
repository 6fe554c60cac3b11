import { Socket } from "node:net";
import { Kysely, PostgresDialect, sql } from "kysely";
import pg from "pg";
import type { Log } from "../../lib/log.ts";
import { PostgresClient } from "../../lib/postgres/client.ts";
import { type Database, rowsPerPage } from "../database.ts";
import type { Tables } from "../format.ts";
import { postgresCounter } from "./counter.ts";
import { postgresNotifications } from "./notifications.ts";

const connectMs = 5000;
const silenceMs = 30_000;

export function openDatabase(url: string, log: Pick<Log, "warn">): Database {
  const types = new pg.TypeOverrides();
  // Times and counts are 64-bit there and far below 2^53, so they are numbers here, as on SQLite.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const config = {
    connectionString: url,
    types,
    connectionTimeoutMillis: connectMs,
    keepAlive: true,
  };
  const pool = watchedPool(config, log);
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  return {
    dialect: "postgres",
    db,
    notifications: postgresNotifications(pool, config),
    async lock(transaction, name) {
      await sql`select pg_advisory_xact_lock(hashtextextended(${`toolkeep:${name}`}, 0))`.execute(transaction);
    },
    async hasTable(on, name) {
      const query = sql`select 1 from pg_tables where schemaname = current_schema() and tablename = ${name}`;
      return (await query.execute(on)).rows.length > 0;
    },
    snapshot: (tables, onPage) =>
      db
        .transaction()
        .setIsolationLevel("repeatable read")
        .execute(async (transaction) => {
          const nextPage = async (): Promise<object[]> =>
            (await sql<object>`fetch ${sql.lit(rowsPerPage)} from pages`.execute(transaction)).rows;
          for (const table of tables) {
            await sql`declare pages cursor for select * from ${sql.table(table)}`.execute(transaction);
            for (let rows = await nextPage(); rows.length > 0; rows = await nextPage()) await onPage(table, rows);
            await sql`close pages`.execute(transaction);
          }
        }),
    countCalls: postgresCounter(db),
  };
}

/** A pool that outlives its server: a lost connection fails its query, and one that goes silent in use is dropped. */
function watchedPool(config: pg.PoolConfig, log: Pick<Log, "warn">): pg.Pool {
  const pool = new pg.Pool({ ...config, Client: PostgresClient });
  const socketOf = (client: pg.PoolClient): Socket | undefined => {
    const { stream } = (client as unknown as pg.Client).connection;
    return stream instanceof Socket ? stream : undefined;
  };
  pool.on("error", ({ message }) => log.warn(`An idle connection to the store was lost: ${message}`));
  pool.on("connect", (client) => {
    client.on("error", () => undefined);
    socketOf(client)?.on("timeout", () => socketOf(client)?.destroy(new Error("The store did not answer.")));
  });
  pool.on("acquire", (client) => socketOf(client)?.setTimeout(silenceMs));
  pool.on("release", (_error, client) => socketOf(client)?.setTimeout(0));
  return pool;
}
