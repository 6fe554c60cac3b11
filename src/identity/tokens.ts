import { createHash, randomBytes } from "node:crypto";
import type { Kysely, SelectQueryBuilder } from "kysely";
import type { Settings } from "../config/settings.ts";
import { randomId } from "../lib/ids.ts";
import { didYouMean } from "../lib/suggest.ts";
import { isoTime } from "../lib/time.ts";
import { ToolError } from "../model/errors.ts";
import { blame, fieldError } from "../model/field-error.ts";
import { isAllowList, type Tier, tiers } from "../model/principal.ts";
import { storable } from "../store/database.ts";
import { type Actor, libraryActor, recordEvent } from "../store/events.ts";
import type { Tables } from "../store/format.ts";
import type { Store } from "../store/store.ts";
import type { TokenRow } from "../store/tables/tokens.ts";
import { labelOf, People, type Person } from "./people.ts";

/** Every token that we issue starts so, which tells ours from an app's or an identity provider's. */
export const tokenPrefix = "tk_";

export interface NewToken {
  name: string;
  expiresAt?: Date;
  /** An operator's token opens the dashboard and the admin API. Any other is a caller's, and opens MCP. */
  operator?: boolean;
  tier?: Tier;
  tools?: readonly string[];
  roles?: readonly string[];
  /** The email of the person whom it acts for. Given neither role nor tier, it has their roles. */
  owner?: string;
}

/** A token as the CLI and the admin API list it. Times are ISO 8601. */
export interface TokenRecord {
  id: string;
  name: string;
  kind: "caller" | "operator";
  tier: Tier | null;
  tools: string[] | null;
  roles: string[] | null;
  owner: string | null;
  owner_id: string | null;
  /** It has only roles that its owner has at the time: all of them, or those that `roles` names. */
  within_owner: boolean;
  /** Its tier only caps what its roles grant. This is fixed when it is made, so that editing a role cannot lift its limits. */
  tier_is_cap: boolean;
  status: "active" | "expired" | "revoked";
  created_at: string;
  expires_at: string | null;
  last_used_at: string | null;
  /** While the secret that a rotation replaced still works: when it stops. */
  grace_ends_at: string | null;
}

/** Caller tokens and operator tokens. Only their hashes are stored. */
export class Tokens {
  readonly #store: Store;
  readonly #roles: () => Settings["roles"];

  constructor({ store, settings }: { store: Store; settings: () => Pick<Settings, "roles"> }) {
    this.#store = store;
    this.#roles = () => settings().roles;
  }

  /**
   * The result holds the only copy of the token. A token that a person makes `forSelf` never has more than they do, and
   * is named `PERSON/NAME`, so that it cannot take or pass for another's name.
   */
  async create(options: NewToken, by: Actor = libraryActor, forSelf?: Person): Promise<{ id: string; token: string }> {
    const problem = problemWith({ ...options, owner: forSelf?.id ?? options.owner }, Object.keys(this.#roles()));
    if (problem) throw fieldError(...problem);
    const { expiresAt, operator, tier, tools } = options;
    const name = forSelf ? storable(`${labelOf(forSelf)}/${options.name}`) : options.name;
    const roles = options.roles?.length ? [...new Set(options.roles)] : undefined;
    const owner =
      forSelf ??
      (options.owner === undefined
        ? undefined
        : await new People(this.#store).withEmail(options.owner).catch(blame("owner")));
    const id = randomId("tok", 8);
    const token = newSecret();
    const kind = operator ? "operator" : "caller";
    await this.#store.db.transaction().execute(async (db) => {
      if (owner) await this.#checkOwner(db, owner, forSelf !== undefined);
      const created = await db
        .insertInto("tokens")
        .values({
          id,
          name,
          kind,
          hash: hashOf(token),
          tier: tier ?? null,
          tools: tools ? JSON.stringify(tools) : null,
          roles: roles ? JSON.stringify(roles) : null,
          owner_id: owner?.id ?? null,
          tier_is_cap: tier && (forSelf || roles?.some((role) => this.#roles()[role]?.tier)) ? 1 : 0,
          within_owner: forSelf || (owner && !tier && !roles) ? 1 : 0,
          created_at: Date.now(),
          expires_at: expiresAt?.getTime() ?? null,
        })
        .onConflict((conflict) => conflict.doNothing())
        .returning("id")
        .executeTakeFirst();
      const advice = "Revoke it, or choose another name.";
      if (!created) throw fieldError("name", `There is a token named "${name}" already. ${advice}`, "ALREADY_EXISTS");
      const details = { id, kind, tier, tools, roles, owner: owner && labelOf(owner), expires_at: expiresAt };
      await recordEvent(db, by, "token.create", name, details);
    });
    return { id, token };
  }

  /** Every token, or those of one owner. */
  async list(ownerId?: string): Promise<TokenRecord[]> {
    const rows = ownerId === undefined ? this.#rows() : this.#rows().where("tokens.owner_id", "=", ownerId);
    return (await rows.orderBy("tokens.created_at").execute()).map(toRecord);
  }

  /**
   * Returns a token a new secret. It stays the same caller. The old secret, and the token's sessions and sign-in links,
   * end after `graceSeconds`. A secret that is still in the grace of an earlier rotation ends at once.
   */
  async rotate(
    nameOrId: string,
    { graceSeconds = 0 }: { graceSeconds?: number } = {},
    by: Actor = libraryActor,
  ): Promise<{ id: string; token: string }> {
    if (!Number.isFinite(graceSeconds) || graceSeconds < 0 || graceSeconds > maxGraceDays * 86_400)
      throw new ToolError("INVALID_INPUT", `The grace period must be from 0 seconds to ${maxGraceDays} days.`);
    const token = newSecret();
    return this.#store.db.transaction().execute(async (db) => {
      await this.#store.lock(db, "token rotation");
      const row = await db
        .selectFrom("tokens")
        .selectAll()
        .where(nameOrId.match(idPattern) ? "id" : "name", "=", storable(nameOrId))
        .where("revoked_at", "is", null)
        .executeTakeFirst();
      if (!row) throw new ToolError("NOT_FOUND", `There is no token "${nameOrId}" to rotate.`);
      if (statusOf(row) === "expired")
        throw new ToolError("INVALID_INPUT", `The token "${row.name}" has expired, so a new secret would not work.`);
      const { id } = row;
      const until = Math.round(Date.now() + graceSeconds * 1000);
      const previous = { previous_hash: graceSeconds ? row.hash : null, previous_until: graceSeconds ? until : null };
      await db
        .updateTable("tokens")
        .set({ hash: hashOf(token), ...previous })
        .where("id", "=", id)
        .execute();
      // Without grace they are deleted, so that a replica whose clock is behind cannot honour them.
      await db
        .deleteFrom("sessions")
        .where("holder_id", "=", id)
        .$if(graceSeconds > 0, (query) => query.where("expires_at", "<=", graceEndOf(row) ?? 0))
        .execute();
      const sessions = db.updateTable("sessions").where("holder_id", "=", id).where("expires_at", ">", until);
      await sessions.set({ expires_at: until }).execute();
      await recordEvent(db, by, "token.rotate", row.name, { id, grace_s: graceSeconds });
      return { id, token };
    });
  }

  /** Frees the name too. A new token of that name is another caller, and owns nothing of this one's. */
  async revoke(nameOrId: string, by: Actor = libraryActor): Promise<void> {
    await this.#store.db.transaction().execute(async (db) => {
      const revoked = await db
        .updateTable("tokens")
        .set({ revoked_at: Date.now() })
        .where(nameOrId.match(idPattern) ? "id" : "name", "=", nameOrId)
        .where("revoked_at", "is", null)
        .returning(["id", "name"])
        .executeTakeFirst();
      if (!revoked) throw new ToolError("NOT_FOUND", `There is no token "${nameOrId}" to revoke.`);
      await recordEvent(db, by, "token.revoke", revoked.name, { id: revoked.id });
    });
  }

  /** The active token with this text. For a replaced secret, `expires_at` is the end of its grace. Use is noted, to the minute. */
  async verify(token: string): Promise<TokenRecord | undefined> {
    const row = await this.#withSecret(hashOf(token));
    if (row && Math.abs(Date.now() - (row.last_used_at ?? 0)) > 60_000) {
      // A store that is locked or full must neither delay nor refuse readers.
      void this.#store.db
        .updateTable("tokens")
        .set({ last_used_at: Date.now() })
        .where("id", "=", row.id)
        .execute()
        .catch(() => undefined);
    }
    return row && toRecord(row);
  }

  /** The active token with this id. */
  async find(id: string): Promise<TokenRecord | undefined> {
    const token = await this.findAny(id);
    return token?.status === "active" ? token : undefined;
  }

  /** The token with this id, even if it has expired or was revoked. */
  async findAny(id: string): Promise<TokenRecord | undefined> {
    const row = await this.#rows().where("tokens.id", "=", storable(id)).executeTakeFirst();
    return row && toRecord(row);
  }

  /** Takes the lock under which people are disabled, so that no token is made just after its owner's were revoked. */
  async #checkOwner(db: Kysely<Tables>, owner: Person, isForSelf: boolean): Promise<void> {
    await this.#store.lock(db, "people");
    const person = await db.selectFrom("people").select("disabled_at").where("id", "=", owner.id).executeTakeFirst();
    if (person?.disabled_at !== null) throw new ToolError("INVALID_INPUT", `${labelOf(owner)} is disabled.`);
    if (!isForSelf) return;
    const owned = db.selectFrom("tokens").selectAll().where("owner_id", "=", owner.id).where("within_owner", "=", 1);
    const rows = await owned.where("revoked_at", "is", null).execute();
    if (rows.filter((row) => statusOf(row) === "active").length >= maxOwnTokens)
      throw new ToolError("INVALID_INPUT", `A person may have ${maxOwnTokens} tokens. Revoke one first.`);
  }

  async #withSecret(hash: string): Promise<OwnedRow | undefined> {
    const row = await this.#rows()
      .where((token) => token.or([token("hash", "=", hash), token("previous_hash", "=", hash)]))
      .executeTakeFirst();
    if (row && row.hash !== hash) row.expires_at = Math.min(row.previous_until ?? 0, row.expires_at ?? Infinity);
    return row && statusOf(row) === "active" ? row : undefined;
  }

  #rows(): SelectQueryBuilder<Tables, "tokens", OwnedRow> {
    return this.#store.db
      .selectFrom("tokens")
      .selectAll()
      .select(({ selectFrom }) =>
        selectFrom("people").select("email").whereRef("people.id", "=", "owner_id").as("owner"),
      );
  }
}

type OwnedRow = TokenRow & { owner: string | null };

const maxGraceDays = 365;
const maxOwnTokens = 20;
const idPattern = /^tok_[0-9a-f]{16}$/;

function problemWith(options: NewToken, known: readonly string[]): [field: string, message: string] | undefined {
  const { name, expiresAt, operator, tier, tools, roles = [], owner } = options;
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_ .@-]{0,63}$/u.test(name) || idPattern.test(name))
    return [
      "name",
      "A token's name is 1 to 64 letters, digits, spaces or _ . @ -, starts with a letter or digit, and is no token's id.",
    ];
  if (!isAllowList(roles)) return ["roles", "A token's roles must be a list of names."];
  const unknown = roles.find((role) => !known.includes(role));
  if (unknown !== undefined)
    return ["roles", `There is no role "${unknown}" in the config${didYouMean(unknown, known) || "."}`];
  if (operator && (tier || tools)) return ["operator", "An operator's token takes no tier and no tools."];
  if (tier === undefined ? !operator && roles.length === 0 && owner === undefined : !tiers.includes(tier))
    return ["tier", `A token's tier is one of ${tiers.join(", ")}. A caller's token needs a tier, a role or an owner.`];
  if (tools !== undefined && !isAllowList(tools)) return ["tools", "A token's tools must be a list of names or globs."];
  return expiresAt && Number.isNaN(expiresAt.getTime()) ? ["expiresAt", "A token's expiry must be a date."] : undefined;
}

function newSecret(): string {
  return tokenPrefix + randomBytes(32).toString("base64url");
}

function graceEndOf({ previous_until: until }: TokenRow): number | null {
  return until !== null && until > Date.now() ? until : null;
}

function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

function statusOf({ revoked_at, expires_at }: TokenRow): TokenRecord["status"] {
  if (revoked_at !== null) return "revoked";
  return expires_at !== null && expires_at <= Date.now() ? "expired" : "active";
}

function toRecord(row: OwnedRow): TokenRecord {
  return {
    id: row.id,
    name: row.name,
    kind: row.kind,
    tier: row.tier,
    tools: JSON.parse(row.tools ?? "null"),
    roles: JSON.parse(row.roles ?? "null"),
    owner: row.owner ?? row.owner_id,
    owner_id: row.owner_id,
    within_owner: row.within_owner === 1,
    tier_is_cap: row.tier_is_cap === 1,
    status: statusOf(row),
    created_at: new Date(row.created_at).toISOString(),
    expires_at: isoTime(row.expires_at),
    last_used_at: isoTime(row.last_used_at),
    grace_ends_at: isoTime(graceEndOf(row)),
  };
}
