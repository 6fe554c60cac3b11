import { type AccountKind, accountKindOf, type PerUserSettings } from "../../config/sections/per-user.ts";
import { checkFields } from "../../credentials/accounts/fields.ts";
import { AccountRecords, type AccountState } from "../../credentials/accounts/records.ts";
import type { ConfiguredAccounts } from "../../credentials/accounts/source-accounts.ts";
import type { Person } from "../../identity/people.ts";
import { messageOf } from "../../lib/errors.ts";
import { isoTime } from "../../lib/time.ts";
import { ToolError } from "../../model/errors.ts";
import type { Actor } from "../../store/events.ts";
import type { AccountRow } from "../../store/tables/accounts.ts";
import type { Host } from "../feature.ts";

/** A person's account at one source, as the CLI and the admin API list it. It never holds a credential. */
export interface Connection {
  source: string;
  /** `none` is a source that needs no credential, or one that is no longer in the config. */
  kind: AccountKind;
  fields: { name: string; label: string; secret: boolean }[];
  state: AccountState;
  connected_at: string | null;
  last_used_at: string | null;
  connect_url: string | null;
}

export interface StoredConnection extends Connection {
  /** The person's id. */
  person: string;
  email: string | null;
}

/** What people and operators do with accounts. */
export class Connections {
  readonly #parts: Pick<Host, "accounts" | "store" | "secrets">;

  constructor(parts: Pick<Host, "accounts" | "store" | "secrets">) {
    this.#parts = parts;
  }

  /** One entry for each of these sources, whether the person has connected it or not. */
  async ofPerson(personId: string, sources: readonly string[]): Promise<Connection[]> {
    const { accounts, store } = this.#parts;
    await accounts.flush();
    const query = store.db.selectFrom("accounts").selectAll().where("person_id", "=", personId);
    const rows = sources.length > 0 ? await query.where("source", "in", sources).execute() : [];
    const rowOf = (name: string): AccountRow | undefined => rows.find(({ source }) => source === name);
    return Promise.all(sources.map((name) => this.#describe(name, personId, rowOf(name))));
  }

  /** The accounts in the store. One whose source has moved or gone is `missing`. */
  async stored({ source, email }: { source?: string; email?: string } = {}): Promise<StoredConnection[]> {
    const { accounts, store } = this.#parts;
    await accounts.flush();
    const rows = await store.db
      .selectFrom("accounts")
      .innerJoin("people", "people.id", "person_id")
      .selectAll("accounts")
      .select("email")
      .where("status", "!=", "disconnected")
      .$if(source !== undefined, (query) => query.where("source", "=", source ?? ""))
      .$if(email !== undefined, (query) => query.where("email", "=", email?.trim().toLowerCase() ?? ""))
      .orderBy("source")
      .orderBy("email")
      .execute();
    const listed: StoredConnection[] = [];
    for (const row of rows)
      listed.push({
        ...(await this.#describe(row.source, row.person_id, row)),
        person: row.person_id,
        email: row.email,
      });
    return listed;
  }

  /** Checks what was pasted for a source. Returns the function that stores it, so that bad input adds no person. */
  prepare(name: string, given: unknown): (person: Person, by: Actor) => Promise<void> {
    const source = this.#parts.accounts.require(name);
    if (source.kind !== "fields") {
      const how = source.kind === "none" ? "It needs no credential." : "Each person connects it in a browser.";
      throw new ToolError("INVALID_INPUT", `${name} takes no fields. ${how}`);
    }
    const values = checkFields(source.settings, given);
    return async (person, by) => {
      if (person.status === "disabled") throw new ToolError("FORBIDDEN", `${person.email ?? person.id} is disabled.`);
      await source.connect(person, by, { values });
    };
  }

  /** Returns whether the person had an account. That of a source which is no longer in the config can be erased too. */
  async revoke(name: string, person: Person, by: Actor): Promise<boolean> {
    const { accounts, store } = this.#parts;
    const source = accounts.find(name);
    if (source) return source.disconnect(person, by);
    const row = await new AccountRecords(store, name).disconnect(person, by, false);
    if (!row) accounts.require(name);
    return row !== undefined;
  }

  /** Tries the person's account at the source. */
  async test(name: string, personId: string): Promise<{ ok: boolean; message: string }> {
    const { accounts, secrets } = this.#parts;
    const source = accounts.require(name);
    const { ok, message } = await tryAccount(source, personId).then(
      (answer) => ({ ok: true, message: answer }),
      (error: unknown) => ({ ok: false, message: messageOf(error) }),
    );
    return { ok, message: secrets.of(personId).scrub(message) };
  }

  async #describe(name: string, personId: string, row: AccountRow | undefined): Promise<Connection> {
    const { accounts } = this.#parts;
    const source = accounts.find(name);
    const perUser = accounts.entries.get(name)?.perUser ?? { appKeys: [] };
    const state = (await source?.stateOf(personId, row)) ?? "missing";
    const current = state === "missing" ? undefined : row;
    return {
      source: name,
      kind: accountKindOf(perUser),
      fields: fieldsOf(perUser),
      state,
      connected_at: isoTime(current?.connected_at ?? null),
      last_used_at: isoTime(current?.last_used_at ?? null),
      connect_url: source && source.kind !== "none" ? source.connectUrl(personId) : null,
    };
  }
}

export function fieldsOf({ fields = {} }: PerUserSettings): Connection["fields"] {
  return Object.entries(fields).map(([name, { label = name, secret }]) => ({ name, label, secret }));
}

async function tryAccount(source: ConfiguredAccounts, personId: string): Promise<string> {
  await source.get(personId);
  return source.hooks?.test?.(personId) ?? `Your account is stored. ${source.name} has no request to try it with.`;
}
