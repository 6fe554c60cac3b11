import { setImmediate as nextTurn } from "node:timers/promises";
import type { Principal } from "../model/principal.ts";
import type { Store } from "../store/store.ts";

/** How often the callers of running calls and open streams are looked up. */
export const recheckMs = 250;
const idsPerQuery = 500;

/**
 * The callers among these whose access has been taken away since they were admitted: their token or client was revoked, their
 * person was disabled, or the provider no longer confirms their sign-in. It makes a few queries, however many they are.
 */
export async function withdrawnAmong({ db }: Store, callers: readonly Principal[]): Promise<Set<Principal>> {
  const tokenIds = callers.flatMap(({ kind, id }) => (kind === "token" ? id : []));
  const personIds = callers.flatMap(({ personId }) => personId ?? []);
  const revoked = await rowsById(tokenIds, (ids) =>
    db.selectFrom("tokens").select("id").where("id", "in", ids).where("revoked_at", "is not", null).execute(),
  );
  const inactive = await rowsById(personIds, (ids) =>
    db
      .selectFrom("people")
      .select(["id", "disabled_at"])
      .where("id", "in", ids)
      .where((person) => person.or([person("disabled_at", "is not", null), person("lapsed_at", "is not", null)]))
      .execute(),
  );
  const grantIds = callers.flatMap(({ grantId }) => grantId ?? []);
  const grants = await rowsById(grantIds, (ids) =>
    db.selectFrom("oauth_grants").select("id").where("id", "in", ids).execute(),
  );
  const isWithdrawn = ({ kind, id, personId = "", grantId }: Principal): boolean => {
    if (grantId && !grants.has(grantId)) return true;
    const person = inactive.get(personId);
    if (person && (kind === "person" || person.disabled_at !== null)) return true;
    return kind === "token" && revoked.has(id);
  };
  return new Set(callers.filter(isWithdrawn));
}

/** What decides a person's roles, as a text that changes when that does. */
export function membershipOf({ email, groups = [] }: { email?: string | null; groups?: readonly string[] }): string {
  return JSON.stringify([email ?? null, groups]);
}

/** Each of these people's `membershipOf`, now. */
export async function membershipsOf({ db }: Store, personIds: readonly string[]): Promise<[string, string][]> {
  const people = await rowsById(personIds, (ids) =>
    db.selectFrom("people").select(["id", "email", "groups", "lapsed_at"]).where("id", "in", ids).execute(),
  );
  return [...people.values()].map(({ id, email, groups, lapsed_at }) => [
    id,
    membershipOf({ email, groups: lapsed_at === null ? JSON.parse(groups) : [] }),
  ]);
}

async function rowsById<Row extends { id: string }>(
  ids: readonly string[],
  read: (ids: string[]) => Promise<Row[]>,
): Promise<Map<string, Row>> {
  const distinct = [...new Set(ids)];
  const rows = new Map<string, Row>();
  for (let start = 0; start < distinct.length; start += idsPerQuery) {
    if (start > 0) await nextTurn();
    for (const row of await read(distinct.slice(start, start + idsPerQuery))) rows.set(row.id, row);
  }
  return rows;
}
