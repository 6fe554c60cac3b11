import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { execa } from "execa";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { EnvScope, inEnvScope } from "../../src/lib/env-scope.ts";
import { PostgresClient } from "../../src/lib/postgres/client.ts";
import { newAuthority } from "../support/certificates.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { queryPostgres, startPostgres, usePostgres } from "../support/postgres.ts";

const folder = mkdtempSync(join(tmpdir(), "toolkeep-tls-"));
const databaseWithoutTls = usePostgres();
const state = `select case when ssl then 'tls' else 'clear' end as state from pg_stat_ssl where pid = pg_backend_pid()`;
let server;
let ca;
let otherCa;

beforeAll(async () => {
  [ca, otherCa] = await Promise.all([newAuthority(folder), newAuthority(folder, "other")]);
  const { cert, key } = await ca.issue("127.0.0.1");
  server = await startPostgres({
    "server.crt": cert,
    "server.key": key,
    "root.crt": ca.cert,
    "postgresql.auto.conf": "ssl = on\nssl_ca_file = 'root.crt'",
    "pg_hba.conf": `host all postgres 127.0.0.1/32 trust
hostssl all tls_only 127.0.0.1/32 trust
hostnossl all clear_only 127.0.0.1/32 trust
hostssl all certified 127.0.0.1/32 cert`,
  });
  for (const statement of ["user tls_only superuser", "user clear_only", "user certified", "database store"])
    await queryPostgres(`${server.origin}/postgres`, `create ${statement}`);
});
beforeEach(() => void vi.stubEnv("HOME", folderWith()));
afterEach(() => void vi.unstubAllEnvs());
afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true });
});

/** The certificate is for 127.0.0.1, so `localhost` is the right server under a wrong name. */
function urlOf(query: string, { user = "postgres", host = "127.0.0.1", database = "postgres" } = {}) {
  const parameters = query.replace("=OURS", `=${ca.certFile}`).replace("=OTHER", `=${otherCa.certFile}`);
  return `postgres://${user}@${host}:${new URL(server.origin).port}/${database}?${parameters}`;
}

/** `tls`, `clear`, or why it cannot connect. */
async function ours(connectionString: string) {
  const client = new PostgresClient({ connectionString });
  try {
    await client.connect();
    return (await client.query(state)).rows[0].state;
  } catch (error) {
    return `refused: ${error.message}`;
  } finally {
    await client.end();
  }
}

async function expectAsLibpq(url: string, expected: string) {
  const { stdout, stderr } = await execa("psql", [url, "-XAtwc", state], { reject: false });
  expect(stderr.startsWith("psql: error") ? "refused" : stdout).toBe(expected);
  expect((await ours(url)).split(":")[0]).toBe(expected);
}

test.each([
  ["", {}, "tls"],
  ["sslmode=disable", {}, "clear"],
  ["sslmode=disable", { user: "tls_only" }, "refused"],
  ["sslmode=allow", {}, "clear"],
  ["sslmode=allow", { user: "tls_only" }, "tls"],
  ["sslmode=prefer", {}, "tls"],
  ["sslmode=prefer", { user: "clear_only" }, "clear"],
  ["sslmode=prefer&sslrootcert=OTHER", {}, "clear"],
  ["sslmode=require", {}, "tls"],
  ["sslmode=require", { user: "clear_only" }, "refused"],
  ["sslmode=require&sslrootcert=OURS", { host: "localhost" }, "tls"],
  ["sslmode=require&sslrootcert=OTHER", {}, "refused"],
  ["sslmode=verify-ca", {}, "refused"],
  ["sslmode=verify-ca&sslrootcert=OURS", { host: "localhost" }, "tls"],
  ["sslmode=verify-ca&sslrootcert=OTHER", {}, "refused"],
  ["sslmode=verify-full", {}, "refused"],
  ["sslmode=verify-full&sslrootcert=OURS", {}, "tls"],
  ["sslmode=verify-full&sslrootcert=OURS", { host: "localhost" }, "refused"],
  ["sslmode=verify-full&sslrootcert=OTHER", {}, "refused"],
  ["sslmode=verify_full", {}, "refused"],
])("?%s with %o is %s, as in psql", (query, where, expected) => expectAsLibpq(urlOf(query, where), expected));

test.each([
  ["prefer", "clear"],
  ["require", "refused"],
])("on a server without TLS, %s is %s, as in psql", async (mode, expected) => {
  await expectAsLibpq(`${await databaseWithoutTls()}?sslmode=${mode}`, expected);
});

test("the variables, the usual root file and a client's certificate count, as in psql", async () => {
  const { certFile, keyFile } = await ca.issue("certified");
  await expectAsLibpq(urlOf(`sslmode=require&sslcert=${certFile}&sslkey=${keyFile}`, { user: "certified" }), "tls");
  mkdirSync(join(process.env.HOME, ".postgresql"));
  copyFileSync(otherCa.certFile, join(process.env.HOME, ".postgresql/root.crt"));
  await expectAsLibpq(urlOf("sslmode=require"), "refused");
  vi.stubEnv("PGSSLMODE", "verify-full").stubEnv("PGSSLROOTCERT", ca.certFile);
  await expectAsLibpq(urlOf(""), "tls");
  await expectAsLibpq(urlOf("", { host: "localhost" }), "refused");
  await expectAsLibpq(urlOf("sslmode=disable"), "clear");
});

test.each([
  ["ssl=true", /certificate/],
  ["sslrootcert=OTHER", /certificate/],
  ["sslrootcert=system", /certificate/],
  ["sslrootcert=system&sslmode=require", /needs sslmode=verify-full/],
  ["sslmode=require&sslrootcert=missing.crt", /sslrootcert cannot be read.*missing.crt/],
  ["sslmode=verify-ca", /needs sslrootcert/],
  ["sslmode=no-verify", /^tls$/],
])("?%s gives %s", async (query, expected) => expect(await ours(urlOf(query))).toMatch(expected));

test("the store, its listener and the SQL tools reach a server that has its own CA, and doctor says which verify", async () => {
  const store = { url: urlOf("sslmode=require", { user: "tls_only", database: "store" }), key: "k".repeat(32) };
  const databases = {
    verified: { url: urlOf("sslmode=verify-full&sslrootcert=OURS") },
    wrong: { url: urlOf("sslmode=verify-full&sslrootcert=OTHER") },
  };
  const gateway = await startGateway({ store, databases, builtins: ["sql_query"] });
  const query = (database) => gateway.call("sql_query", { database, sql: "select 7 as n" });
  expect(await query("verified")).toMatchObject({ ok: true });
  expect((await query("wrong")).error.message).toMatch(/Cannot connect.*CERT/);
  const listeners = `select ssl from pg_stat_ssl join pg_stat_activity using (pid) where query = 'listen toolkeep'`;
  await expect.poll(() => queryPostgres(`${server.origin}/postgres`, listeners)).toEqual([{ ssl: true }]);

  const { stdout } = await toolkeep(folderWith({ "toolkeep.yaml": JSON.stringify({ store, databases }) }), ["doctor"]);
  expect(stdout.match(/^warn\w* +\w+(?= +Its sslmode)/gm)).toEqual([expect.stringMatching(/ store$/)]);
});

test("a connection that is opened during a module's call ignores the PG variables of .env", async () => {
  const scope = new EnvScope(() => undefined);
  scope.update({ PGSSLMODE: "disable", PGOPTIONS: "-c search_path=shop" });
  const row = await inEnvScope(scope, async () => {
    const client = new PostgresClient({ connectionString: `${server.origin}/postgres` });
    await client.connect();
    const { rows } = await client.query(`select (${state}), current_setting('search_path') as path`);
    await client.end();
    return rows[0];
  });
  expect(row).toEqual({ state: "tls", path: '"$user", public' });
});

test("a Unix socket ignores sslmode", async () => {
  const [sockets, { port }] = [folderWith(), new URL(server.origin)];
  const relay = createServer((client) => pipeline(client, connect(Number(port), "127.0.0.1"), client, () => undefined));
  await once(relay.listen(join(sockets, `.s.PGSQL.${port}`)), "listening");
  onTestFinished(() => void relay.close());
  const url = `${server.origin}/postgres?host=${sockets}&sslmode=verify-full`;
  const client = new PostgresClient({ connectionString: url });
  await client.connect();
  expect((await client.query(state)).rows).toEqual([{ state: "clear" }]);
  await client.end();
});
