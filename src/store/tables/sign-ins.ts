import type { Kysely } from "kysely";

/** A person's latest sign-in, which is checked again with the provider for as long as it lasts. */
export interface SignInRow {
  person_id: string;
  method: "provider" | "invitation";
  /** The provider's refresh token, sealed at `refreshTokenPlace`. */
  sealed: string | null;
  /** Its access token as JSON, sealed at `accessTokenPlace`. It is kept only for sources with `token_exchange`. */
  sealed_access: string | null;
  /** When the provider last said who the person is. */
  confirmed_at: number;
  /** When the next check is due or, during one, when its lease ends. */
  due_at: number;
  /** Names the check that is under way. */
  lease: string | null;
}

export interface SignInTables {
  sign_ins: SignInRow;
}

export function refreshTokenPlace(personId: string): string {
  return `sign_ins/${personId}`;
}

export function accessTokenPlace(personId: string): string {
  return `sign_ins/${personId}/access`;
}

export async function createSignInTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("sign_ins")
    .addColumn("person_id", "text", (column) => column.primaryKey())
    .addColumn("method", "text", (column) => column.notNull())
    .addColumn("sealed", "text")
    .addColumn("sealed_access", "text")
    .addColumn("confirmed_at", "bigint", (column) => column.notNull())
    .addColumn("due_at", "bigint", (column) => column.notNull())
    .addColumn("lease", "text")
    .execute();
}
