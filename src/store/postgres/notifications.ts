import type pg from "pg";
import { PostgresClient } from "../../lib/postgres/client.ts";
import type { Notifications } from "../database.ts";

const channel = "toolkeep";
const reconnectMs = 1000;

/** LISTEN and NOTIFY. The listener has its own connection, and reconnects when that is lost. */
export function postgresNotifications(pool: pg.Pool, config: pg.ClientConfig): Notifications {
  return {
    async notify() {
      await pool.query(`notify ${channel}`);
    },
    listen(wake) {
      let client: pg.Client;
      let retry: NodeJS.Timeout | undefined;
      let isEnded = false;
      const reconnectLater = (): void => {
        clearTimeout(retry);
        if (!isEnded) retry = setTimeout(connect, reconnectMs).unref();
      };
      const connect = async (): Promise<void> => {
        client = new PostgresClient(config);
        const own = client;
        own.on("notification", wake).on("error", () => void own.end());
        own.once("end", reconnectLater);
        try {
          await own.connect();
          await own.query(`listen ${channel}`);
          wake();
        } catch {
          // A client that failed before it opened a socket emits no `end`.
          await own.off("end", reconnectLater).end();
          reconnectLater();
        }
      };
      void connect();
      return async () => {
        isEnded = true;
        clearTimeout(retry);
        await client.end();
      };
    },
  };
}
