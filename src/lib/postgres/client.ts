import pg from "pg";
import { inEnvScope } from "../env-scope.ts";
import { OwnSocket } from "../own-sockets.ts";
import { attemptsOf, tlsSettingsOf, withoutTls } from "./tls.ts";

const noTls = "The server does not support SSL connections";
/** The SQLSTATE with which `pg_hba.conf` turns a connection away. A wrong password has another, and is not sent again. */
const notAuthorized = "28000";

/**
 * A client to a database that the operator configured, which gives `sslmode` libpq's meaning. The driver's own cannot
 * try a second way to connect, as `allow` and `prefer` need. It reads the certificates anew for each connection.
 */
export class PostgresClient extends pg.Client {
  readonly #url: string;
  readonly #config: pg.ClientConfig;

  constructor({ connectionString: url = "", ...more }: pg.ClientConfig = {}) {
    const config = {
      ...more,
      connectionString: withoutTls(url),
      ssl: false,
      sslnegotiation: "postgres" as const,
      stream: (): OwnSocket => new OwnSocket(),
      fallback_application_name: "toolkeep",
    };
    super(config);
    this.#url = url;
    this.#config = config;
  }

  override connect(): Promise<pg.Client>;
  override connect(callback: (error: Error) => void): void;
  override connect(callback?: (error: Error) => void): Promise<pg.Client> | undefined {
    // A pool may connect during a module's call. The `PG*` variables of `.env` are for that module's own database.
    const connected = inEnvScope(undefined, () => this.#negotiate());
    if (!callback) return connected;
    connected.then(() => (callback as () => void)(), callback);
    return undefined;
  }

  async #negotiate(): Promise<pg.Client> {
    if (new pg.Client(this.#config).host.startsWith("/")) return this.#attempt(false);
    const settings = tlsSettingsOf(this.#url);
    const [first, second] = attemptsOf(settings);
    try {
      return await this.#attempt(first, settings.negotiation);
    } catch (error) {
      // The driver sets it in `end`, which would wait for ever if a second connection took the first one's place.
      const isEnding = Reflect.get(this, "_ending");
      if (second === undefined || isEnding || !mayWorkOtherwise(error as Error)) throw error;
      return this.#attempt(second).catch((last: Error) => Promise.reject(moreTelling(error as Error, last)));
    }
  }

  /** The driver connects a client only once, so this one takes the state of a new one, and keeps its own listeners. */
  #attempt(ssl: pg.ClientConfig["ssl"], sslnegotiation: string = "postgres"): Promise<pg.Client> {
    this.connection.removeAllListeners().on("error", () => undefined);
    this.connection.stream.destroy();
    const { _events, _eventsCount, ...state } = Object(
      new pg.Client({ ...this.#config, ssl, sslnegotiation } as pg.ClientConfig),
    );
    Object.assign(this, state);
    return super.connect();
  }
}

/** Whether the server or the TLS handshake refused this way of connecting. A network's failure has a `syscall` or no code. */
function mayWorkOtherwise(error: NodeJS.ErrnoException): boolean {
  if (error instanceof pg.DatabaseError) return error.code === notAuthorized;
  return error.message === noTls || (error.code !== undefined && !error.syscall && !(error instanceof AggregateError));
}

function moreTelling(first: Error, last: Error): Error {
  if (last.message === noTls) return first;
  if (first.message !== noTls && first.message !== last.message)
    last.message = `${first.message}; then ${last.message}`;
  return last;
}
