import pg from "pg";
import Cursor from "pg-cursor";
import { messageOf } from "../../../lib/errors.ts";
import { FairQueue, type Requester } from "../../../lib/fair-queue.ts";
import { PostgresClient } from "../../../lib/postgres/client.ts";
import { isToolError, ToolError } from "../../../model/errors.ts";
import { type Caps, checkParameterCount, notReadOnly, type Query, RowCollector, type Rows, tooSlow } from "../query.ts";
import { checkWithCatalog } from "./catalog.ts";
import { cellTypes } from "./cells.ts";
import { inspect } from "./statement.ts";

export interface PostgresDatabase {
  url: string;
  allowFunctions: readonly string[];
}

/** How long past the timeout to wait for a silent server. */
const graceMs = 2000;
/** How much longer than the time cap a query may wait for a connection. */
const waitSeconds = 5;

/** Runs queries in read-only transactions that are always rolled back. */
export class PostgresReader {
  readonly #pools = new Map<string, { pool: pg.Pool; queue: FairQueue }>();

  async query({ url, allowFunctions }: PostgresDatabase, query: Query, requester: Requester): Promise<Rows> {
    const statement = await inspect(query.sql);
    checkParameterCount(statement.parameterCount, query.params.length);
    const { concurrency, timeoutSeconds } = query.caps;
    const { pool, queue } = this.#poolFor(url, query.caps);
    const error = (): Error =>
      new ToolError("TIMEOUT", `Other queries kept the ${concurrency} connections busy (sql.concurrency). Try again.`);
    const check = (client: pg.PoolClient): Promise<unknown> => checkWithCatalog(client, statement, allowFunctions);
    return queue.run(requester, () => this.#read(pool, query, check, requester.signal), {
      seconds: timeoutSeconds + waitSeconds,
      error,
    });
  }

  async #read(
    pool: pg.Pool,
    query: Query,
    check: (client: pg.PoolClient) => Promise<unknown>,
    signal: AbortSignal,
  ): Promise<Rows> {
    const client = await connect(pool);
    const hangUp = (): void => void client.connection.stream.destroy();
    let isLate = false;
    const timer = setTimeout(
      () => {
        isLate = true;
        hangUp();
      },
      query.caps.timeoutSeconds * 1000 + graceMs,
    );
    signal.addEventListener("abort", hangUp);
    try {
      signal.throwIfAborted();
      await client.query(beginning(query.caps));
      await check(client);
      return await fetchRows(client, query, hangUp);
    } catch (error) {
      throw isLate ? tooSlow(query.caps) : explain(error, query.caps);
    } finally {
      client.release(!(await reset(client)));
      clearTimeout(timer);
      signal.removeEventListener("abort", hangUp);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#pools.values()].map(({ pool }) => pool.end()));
  }

  #poolFor(url: string, { concurrency, timeoutSeconds }: Caps): { pool: pg.Pool; queue: FairQueue } {
    const known = this.#pools.get(url);
    if (known) return known;
    const pool = new pg.Pool({
      connectionString: url,
      Client: PostgresClient,
      max: concurrency,
      connectionTimeoutMillis: (timeoutSeconds + waitSeconds) * 1000,
      allowExitOnIdle: true,
    });
    // A lost connection fails the query that is using it, and the pool replaces it.
    pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
    const opened = { pool, queue: new FairQueue(concurrency) };
    this.#pools.set(url, opened);
    return opened;
  }
}

function connect(pool: pg.Pool): Promise<pg.PoolClient> {
  return pool.connect().catch((error: NodeJS.ErrnoException) => {
    const why = error instanceof pg.DatabaseError ? error.message : (error.code ?? error.message);
    throw new ToolError(
      "UPSTREAM_ERROR",
      `Cannot connect to the database (${why}). Check its \`url\` under \`databases\`.`,
    );
  });
}

/** Makes the server read strings as our parser did and, if it can, cancel a query whose client is gone. */
function beginning({ timeoutSeconds }: Caps): string {
  return `begin read only;
    set local statement_timeout = ${Math.ceil(timeoutSeconds * 1000)};
    set local standard_conforming_strings = on;
    set local datestyle = iso;
    select set_config('client_connection_check_interval', '200', true)
    where current_setting('server_version_num')::int >= 140000 and version() ~* 'linux|darwin'`;
}

/** A cursor uses the extended protocol, in which the server takes one statement only. */
async function fetchRows(client: pg.PoolClient, { sql, params, caps }: Query, hangUp: () => void): Promise<Rows> {
  const collector = new RowCollector(caps);
  let columns: string[] = [];
  let unread = 0;
  let isCut = false;
  const cut = (): void => {
    isCut = true;
    hangUp();
  };
  // The driver would buffer a row of any size.
  const count = (chunk: Buffer): void => {
    unread += chunk.length;
    if (unread > 2 * caps.maxBytes + 2 ** 20) {
      collector.overflow();
      cut();
    }
  };
  const { stream } = client.connection;
  stream.on("data", count);
  try {
    const cursor = client.query(new Cursor(sql, [...params], { rowMode: "array", types: cellTypes }));
    cursor.on("row", (row: unknown[], { fields }: pg.QueryResult) => {
      if (columns.length === 0) columns = fields.map(({ name }) => name);
      collector.add(row);
    });
    await new Promise<void>((resolve, reject) =>
      cursor.read(caps.maxRows + 1, (error, _rows, result) => {
        if (error) return reject(error);
        columns = result.fields.map(({ name }) => name);
        resolve();
      }),
    );
    await cursor.close();
  } catch (error) {
    if (!isCut) throw error;
  } finally {
    stream.off("data", count);
  }
  return collector.result(columns);
}

/** Clears session state, such as a lock that a view took. Returns whether the connection is reusable. */
async function reset(client: pg.PoolClient): Promise<boolean> {
  try {
    await client.query("rollback");
    await client.query("discard all");
    return true;
  } catch {
    return false;
  }
}

function explain(error: unknown, caps: Caps): ToolError {
  if (isToolError(error)) return error;
  if (!(error instanceof pg.DatabaseError)) {
    return new ToolError("UPSTREAM_ERROR", `The connection to the database was lost (${messageOf(error)}).`);
  }
  const { code = "", message, hint } = error;
  if (code === "57014") return tooSlow(caps);
  if (code === "25006") return notReadOnly(`PostgreSQL says: ${message}`);
  const text = `PostgreSQL: ${message.slice(0, 1000)}${hint ? `. ${hint}` : ""}`;
  if (code === "42501") return new ToolError("FORBIDDEN", text);
  // These SQLSTATE classes mean that the server failed, not the query.
  return new ToolError(/^(08|40|53|55|57|58|XX)/.test(code) ? "UPSTREAM_ERROR" : "INVALID_INPUT", text);
}
