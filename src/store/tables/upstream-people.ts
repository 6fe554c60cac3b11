import type { Kysely } from "kysely";

/** What MCP servers with `per_user` list to each person, and Toolkeep's OAuth client at each. */
export interface UpstreamPeopleTables {
  /** A server's lists, or a set of pins, as encrypted JSON. People for whom it is the same share the row. */
  upstream_lists: { server: string; digest: string; sealed: string; used_at: number };
  upstream_people: {
    server: string;
    person_id: string;
    /** The account and a digest of the settings with which the person was last listed. */
    account: string;
    target: string;
    /** Digests in `upstream_lists`: what was last listed to the person, and their pins. */
    offered: string;
    accepted: string;
    /** Whether the two differed. */
    has_changes: number;
    listed_at: number;
  };
  /** A digest of a tool's changed or new definition, the notice that announced it, and whether an operator accepted it. */
  upstream_changes: { server: string; digest: string; notice_id: string | null; is_accepted: number };
  /** The authorization server that was first discovered and the client there, encrypted. Null until there is one. */
  upstream_clients: { server: string; target: string; sealed: string | null; leased_until: number };
}

export function listPlace(server: string, digest: string): string {
  return `a list of ${server} (${digest})`;
}

export function clientPlace(server: string, target: string): string {
  return `the client at ${server} (${target})`;
}

export async function createUpstreamPeopleTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("upstream_lists")
    .addColumn("server", "text", (column) => column.notNull())
    .addColumn("digest", "text", (column) => column.notNull())
    .addColumn("sealed", "text", (column) => column.notNull())
    .addColumn("used_at", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("upstream_lists_key", ["server", "digest"])
    .execute();
  await db.schema
    .createTable("upstream_people")
    .addColumn("server", "text", (column) => column.notNull())
    .addColumn("person_id", "text", (column) => column.notNull())
    .addColumn("account", "text", (column) => column.notNull())
    .addColumn("target", "text", (column) => column.notNull())
    .addColumn("offered", "text", (column) => column.notNull())
    .addColumn("accepted", "text", (column) => column.notNull())
    .addColumn("has_changes", "integer", (column) => column.notNull())
    .addColumn("listed_at", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("upstream_people_key", ["server", "person_id"])
    .execute();
  for (const column of ["offered", "accepted", "has_changes"]) {
    await db.schema
      .createIndex(`upstream_people_by_${column}`)
      .on("upstream_people")
      .columns(["server", column])
      .execute();
  }
  await db.schema
    .createTable("upstream_changes")
    .addColumn("server", "text", (column) => column.notNull())
    .addColumn("digest", "text", (column) => column.notNull())
    .addColumn("notice_id", "text")
    .addColumn("is_accepted", "integer", (column) => column.notNull())
    .addPrimaryKeyConstraint("upstream_changes_key", ["server", "digest"])
    .execute();
  await db.schema
    .createTable("upstream_clients")
    .addColumn("server", "text", (column) => column.notNull())
    .addColumn("target", "text", (column) => column.notNull())
    .addColumn("sealed", "text")
    .addColumn("leased_until", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("upstream_clients_key", ["server", "target"])
    .execute();
}
