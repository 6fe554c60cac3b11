import type { Kysely } from "kysely";
import { z } from "zod";
import { randomId } from "../lib/ids.ts";
import { didYouMean } from "../lib/suggest.ts";
import { isoTime } from "../lib/time.ts";
import { ToolError } from "../model/errors.ts";
import { storable } from "../store/database.ts";
import { type Actor, recordEvent } from "../store/events.ts";
import type { Tables } from "../store/format.ts";
import type { Store } from "../store/store.ts";
import { accountsTopic } from "../store/tables/accounts.ts";
import type { PersonRow } from "../store/tables/people.ts";
import { announceCancelledWork, cancelOpenWork } from "./open-work.ts";

/** A person, as the CLI and the admin API list them. Times are ISO 8601. */
export interface Person extends Pick<PersonRow, "id" | "issuer" | "subject" | "email" | "name"> {
  groups: string[];
  /** A lapsed person is one whom the provider no longer confirms. */
  status: "active" | "lapsed" | "disabled";
  created_at: string;
  signed_in_at: string | null;
}

/** What an identity provider says of a person. `email` is null unless the provider has verified it. */
export interface Profile extends Pick<Person, "email" | "name" | "groups"> {
  issuer: string;
  subject: string;
}

/** The people whom the gateway knows. A person is an issuer and a subject. */
export class People {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async list(): Promise<Person[]> {
    return (await this.#store.db.selectFrom("people").selectAll().orderBy("created_at").execute()).map(toPerson);
  }

  async find(id: string): Promise<Person | undefined> {
    const row = await this.#store.db.selectFrom("people").selectAll().where("id", "=", id).executeTakeFirst();
    return row && toPerson(row);
  }

  async findBySubject({ issuer, subject }: Profile, db: Kysely<Tables> = this.#store.db): Promise<Person | undefined> {
    const query = db.selectFrom("people").selectAll();
    const row = await query.where((person) => person.and({ issuer, subject: storable(subject) })).executeTakeFirst();
    return row && toPerson(row);
  }

  /** Everyone who has this email. The one who signed in last comes last. */
  allWithEmail(email: string): Promise<Person[]> {
    return withEmail(this.#store.db, storable(email.toLowerCase()));
  }

  /** The person who has this email now. If there is none, one is added, and the first to sign in with it becomes them. */
  async withEmail(typed: string): Promise<Person> {
    const email = emailOf(typed);
    return this.#change(async (db) => (await withEmail(db, email)).at(-1) ?? (await add(db, { email })));
  }

  /** Stores what a provider says, and returns the person, who may be disabled. `isSignIn` is false for a refresh or a JWT. */
  update(profile: Profile, isSignIn: boolean): Promise<Person> {
    const email = profile.email && storable(profile.email.toLowerCase());
    return this.#change(async (db) => {
      const namesakes = email ? await withEmail(db, email) : [];
      const person =
        (await this.findBySubject(profile, db)) ?? namesakes.find(({ issuer }) => !issuer) ?? (await add(db, {}));
      // Otherwise a disabled person could come back under a new subject, or through a second provider.
      const isBarred = person.email !== email && namesakes.some(({ status }) => status === "disabled");
      const row = await db
        .updateTable("people")
        .set({
          issuer: profile.issuer,
          subject: storable(profile.subject),
          email,
          name: profile.name && storable(profile.name),
          groups: JSON.stringify(profile.groups),
          ...(isSignIn && { signed_in_at: Date.now(), lapsed_at: null }),
          ...(isBarred && { disabled_at: Date.now() }),
        })
        .where("id", "=", person.id)
        .returningAll()
        .executeTakeFirstOrThrow();
      return toPerson(row);
    });
  }

  /** Notes a sign-in by invitation. Groups that a provider once gave are dropped, as nothing confirms them now. */
  async acceptInvitation(id: string): Promise<void> {
    const signedIn = { groups: "[]", signed_in_at: Date.now(), lapsed_at: null };
    await this.#store.db.updateTable("people").set(signedIn).where("id", "=", id).execute();
  }

  /** Disables everyone with this email or id, and ends their sessions, OAuth grants, tokens, requests and runs for good. */
  async disable(emailOrId: string, by: Actor): Promise<Person[]> {
    const disabled = await this.#setDisabled(emailOrId, Date.now(), async (db, { id, email }) => {
      await endSignIns(db, id);
      await cancelOpenWork(this.#store, db, id);
      const owned = db.updateTable("tokens").where("owner_id", "=", id).where("revoked_at", "is", null);
      const revoked = await owned.set({ revoked_at: Date.now() }).returning("name").execute();
      await recordEvent(db, by, "person.disable", email ?? id, { id, revoked: revoked.map(({ name }) => name) });
    });
    await announceCancelledWork(this.#store);
    await this.#store.changes.publish(
      accountsTopic,
      disabled.map(({ id }) => id),
    );
    return disabled;
  }

  enable(emailOrId: string, by: Actor): Promise<Person[]> {
    return this.#setDisabled(emailOrId, null, (db, { id, email }) =>
      recordEvent(db, by, "person.enable", email ?? id, { id }),
    );
  }

  /** Takes away the roles, sessions and OAuth grants of a person whom the provider no longer confirms. */
  lapse({ id, email }: Person, reason: string): Promise<void> {
    return this.#change(async (db) => {
      await db.updateTable("people").set({ lapsed_at: Date.now() }).where("id", "=", id).execute();
      await endSignIns(db, id);
      await recordEvent(db, { name: "toolkeep", via: "gateway" }, "person.lapse", email ?? id, { id, reason });
    });
  }

  #setDisabled(
    emailOrId: string,
    at: number | null,
    then: (db: Kysely<Tables>, person: Person) => Promise<void>,
  ): Promise<Person[]> {
    const key = storable(emailOrId.trim());
    return this.#change(async (db) => {
      const named = await db.selectFrom("people").selectAll().where("id", "=", key).executeTakeFirst();
      // At another provider, the same email is the same human. At the same one, it has passed to someone else.
      const namesakes = await withEmail(db, named ? (named.email ?? "") : key.toLowerCase());
      const others = namesakes.filter(({ issuer }) => issuer !== named?.issuer).map(({ id }) => id);
      const rows = await db
        .updateTable("people")
        .set({ disabled_at: at })
        .where("id", "in", [key, ...others])
        .returningAll()
        .execute();
      if (rows.length === 0) {
        const emails = (await db.selectFrom("people").select("email").execute()).flatMap(({ email }) => email ?? []);
        throw new ToolError("NOT_FOUND", `There is no person "${key}"${didYouMean(key, emails) || "."}`);
      }
      const people = rows.map(toPerson);
      for (const person of people) await then(db, person);
      return people;
    });
  }

  /** Changes take turns across processes, so that two cannot both add one person. */
  #change<Value>(change: (db: Kysely<Tables>) => Promise<Value>): Promise<Value> {
    return this.#store.db.transaction().execute(async (db) => {
      await this.#store.lock(db, "people");
      return change(db);
    });
  }
}

/** What the dashboard and the trails call a person. */
export function labelOf({ email, name, subject, id }: Pick<Person, "email" | "name" | "subject" | "id">): string {
  return email ?? (name && subject ? `${name} (${subject})` : (subject ?? id));
}

function emailOf(typed: string): string {
  const email = typed.trim().toLowerCase();
  if (z.regexes.unicodeEmail.test(email) && !/[*\0]/.test(email)) return email;
  throw new ToolError("INVALID_INPUT", `"${typed}" is not an email address.`);
}

/** The one who signed in last comes last. */
async function withEmail(db: Kysely<Tables>, email: string): Promise<Person[]> {
  const rows = await db.selectFrom("people").selectAll().where("email", "=", email).orderBy("created_at").execute();
  return rows.sort((a, b) => (a.signed_in_at ?? 0) - (b.signed_in_at ?? 0)).map(toPerson);
}

async function add(db: Kysely<Tables>, known: Partial<PersonRow>): Promise<Person> {
  const row = { id: randomId("per", 8), groups: "[]", created_at: Date.now(), ...known };
  return toPerson(await db.insertInto("people").values(row).returningAll().executeTakeFirstOrThrow());
}

async function endSignIns(db: Kysely<Tables>, personId: string): Promise<void> {
  await db.deleteFrom("sessions").where("holder_id", "=", personId).execute();
  await db.deleteFrom("oauth_grants").where("person_id", "=", personId).execute();
  await db.deleteFrom("sign_ins").where("person_id", "=", personId).execute();
}

function toPerson({ id, issuer, subject, email, name, ...row }: PersonRow): Person {
  return {
    id,
    issuer,
    subject,
    email,
    name,
    groups: JSON.parse(row.groups),
    status: row.disabled_at !== null ? "disabled" : row.lapsed_at !== null ? "lapsed" : "active",
    created_at: new Date(row.created_at).toISOString(),
    signed_in_at: isoTime(row.signed_in_at),
  };
}
