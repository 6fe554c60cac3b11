import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import pg from "pg";
import { afterAll } from "vitest";
import { freePort } from "./ports.ts";

/**
 * Call once at the top of a test file. The function that it gives makes an empty database and gives its URL.
 * The server starts on first use and ends with the file. Every role, `postgres` too, is let in without a password.
 */
export function usePostgres() {
  let starting: ReturnType<typeof startPostgres> | undefined;
  let count = 0;
  afterAll(async () => (await starting)?.stop());
  return async function freshDatabase() {
    starting ??= startPostgres();
    const name = `test_${++count}`;
    const { origin } = await starting;
    await queryPostgres(`${origin}/postgres`, `create database ${name}`);
    return `${origin}/${name}`;
  };
}

/** Runs SQL on a connection of its own, and gives the rows of the last statement. */
export async function queryPostgres(url: string, sql: string, params?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return [await client.query(sql, params)].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

/** A server of its own on a free loopback port. `files` go in its data folder, such as `pg_hba.conf`. */
export async function startPostgres(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "toolkeep-postgres-"));
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  await execa(
    program("initdb"),
    ["-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"],
    options,
  );
  for (const [name, data] of Object.entries(files)) {
    writeFileSync(join(folder, name), data, { mode: 0o600 });
    if (user) chownSync(join(folder, name), user.uid, user.gid);
  }
  const port = await freePort();
  let end = await serve(folder, port, options);
  return {
    origin: `postgres://postgres@127.0.0.1:${port}`,
    /** Ends the server at once, as a crash would. */
    halt: () => end("SIGQUIT"),
    /** Starts it again after `halt`, on the same port and data. */
    async resume() {
      end = await serve(folder, port, options);
    },
    async stop() {
      await end("SIGINT");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Waits until the server takes connections, and gives the function that ends it. */
async function serve(folder: string, port: number, options) {
  const settings = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"];
  const server = execa(program("postgres"), ["-D", folder, ...settings.flatMap((setting) => ["-c", setting])], {
    ...options,
    buffer: false,
    reject: false,
    forceKillAfterDelay: false,
  });
  await new Promise((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-4000);
      if (log.includes("ready to accept connections")) resolve(undefined);
    });
    server.then(() => reject(new Error(`PostgreSQL ended: ${log}`)));
  });
  return async (signal: NodeJS.Signals) => {
    server.kill(signal);
    await server;
  };
}

/** Debian keeps the server's programs off the PATH. */
function program(name: string) {
  const root = "/usr/lib/postgresql";
  const versions = existsSync(root) ? readdirSync(root).sort((a, b) => Number(b) - Number(a)) : [];
  return versions.map((version) => join(root, version, "bin", name)).find(existsSync) ?? name;
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execaSync("id", [flag, "nobody"]).stdout);
  return { uid: id("-u"), gid: id("-g") };
}
