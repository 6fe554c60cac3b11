import type { Settings } from "../config/settings.ts";
import { localCaller, type Principal, type Tier, type ToolAccess } from "../model/principal.ts";
import { type Ability, abilities, abilitiesOf, accessOf, grantedTier, type Roles, rolesOf } from "../model/roles.ts";
import type { Store } from "../store/store.ts";
import type { OAuthGrantRow } from "../store/tables/oauth.ts";
import { type Claims, profileOf, tierOf } from "./oauth/claims.ts";
import { OAuthGrants } from "./oauth/grants.ts";
import { labelOf, People, type Person, type Profile } from "./people.ts";
import { type TokenRecord, Tokens } from "./tokens.ts";

/** Whoever uses the dashboard or the admin API: a signed-in person, or an operator's token. */
export interface Operator {
  readonly id: string;
  readonly kind: "person" | "token";
  readonly name: string;
  /** The person, or the token's owner. */
  readonly person?: Person;
  readonly roles: readonly string[];
  readonly can: readonly Ability[];
}

/** What decides a person's roles. */
type Member = Pick<Person, "id" | "email" | "groups" | "status">;

/** Whether it is a token with no role and no owner, which can do everything, as the CLI can. */
export function isUnrestricted({ person, roles }: Operator): boolean {
  return !person && roles.length === 0;
}

/** Says what a token or a person may do now, from the store and the roles in force. A disabled person is nobody. */
export class Directory {
  readonly #tokens: Tokens;
  readonly #people: People;
  readonly #grants: OAuthGrants;
  readonly #settings: () => Settings;

  constructor({ store, settings }: { store: Store; settings: () => Settings }) {
    this.#tokens = new Tokens({ store, settings });
    this.#people = new People(store);
    this.#grants = new OAuthGrants(store);
    this.#settings = settings;
  }

  rolesOf(person: Member): string[] {
    return person.status === "active" ? rolesOf(person, this.#settings().roles) : [];
  }

  /** A signed-in person as a caller. */
  callerOfPerson(person: Person | undefined): Principal | undefined {
    if (person?.status !== "active") return undefined;
    const roles = this.rolesOf(person);
    const rights = rightsOf(accessOf(roles, this.#settings().roles));
    const name = labelOf(person);
    return { id: person.id, kind: "person", name, ...factsOf(person), roles, ...rights };
  }

  /** The person for whom an OAuth client calls. */
  async callerOfGrant({ id, person_id, client_name }: OAuthGrantRow): Promise<Principal | undefined> {
    const caller = this.callerOfPerson(await this.#people.find(person_id));
    return caller && { ...caller, client: client_name, grantId: id };
  }

  /** Returns nothing for an operator's token. */
  async callerOfToken(token: TokenRecord): Promise<Principal | undefined> {
    const held = token.kind === "caller" ? await this.#ownerAndRoles(token) : undefined;
    if (!held) return undefined;
    const { id, name, tools } = token;
    const { owner, roles } = held;
    return {
      id,
      kind: "token",
      name,
      ...tokenRights(token, roles, this.#settings().roles),
      ...(tools && { tools }),
      ...(owner && factsOf(owner)),
      ...(roles.length > 0 && { roles }),
    };
  }

  /** An operator as the caller of a tool, with what their roles grant. */
  callerOfOperator(operator: Operator): Principal {
    const { id, kind, name, person, roles } = operator;
    if (isUnrestricted(operator)) return { ...localCaller(id), name };
    const rights = rightsOf(accessOf(roles, this.#settings().roles));
    return { id, kind, name, ...(person && factsOf(person)), roles, ...rights };
  }

  /** The caller of a verified JWT of `auth.oauth`, or why there is none. */
  async callerOfJwt(claims: Claims): Promise<Principal | "disabled" | "no access"> {
    const profile = profileOf(claims, this.#groupsClaim());
    const person = await this.#personOfJwt(profile, claims);
    if (person.status === "disabled") return "disabled";
    return this.#jwtCaller(claims, { ...person, ...profile, status: "active" }) ?? "no access";
  }

  /** A caller from some time ago, with the rights that it has now. Returns nothing once it is revoked or disabled. */
  async current(caller: Principal): Promise<Principal | undefined> {
    const { id, kind, claims, grantId } = caller;
    if (grantId) return this.#grants.find(grantId).then((grant) => grant && this.callerOfGrant(grant));
    if (kind === "person") return this.callerOfPerson(await this.#people.find(id));
    if (kind === "token") {
      const token = await this.#tokens.find(id);
      const operator = token && (await this.operatorOfToken(token));
      return operator ? this.callerOfOperator(operator) : token && this.callerOfToken(token);
    }
    if (kind !== "oauth" || !claims?.sub) return caller;
    const profile = profileOf(claims, this.#groupsClaim());
    const person = (await this.#people.findBySubject(profile)) ?? (await this.#people.update(profile, false));
    if (person.status !== "active") return undefined;
    const groups = profile.groups.filter((group) => person.groups.includes(group));
    return this.#jwtCaller(claims, { ...person, email: profile.email, groups });
  }

  /**
   * A caller from the audit trail, with what the roles in force grant to its email, groups and claims of that time.
   * Gives "no access" for one who would now be refused at the door, and nothing for a token that the store lacks.
   */
  async underPresentRoles(caller: Principal): Promise<Principal | "no access" | undefined> {
    const { id, kind, claims, personId, email = null, groups = [] } = caller;
    const { roles: all, auth } = this.#settings();
    const own = rolesOf({ email, groups }, all);
    if (kind === "person" && personId) return { ...caller, roles: own, ...rightsOf(accessOf(own, all)) };
    if (kind === "oauth" && personId && claims)
      return this.#jwtCaller(claims, { id: personId, email, groups: [...groups], status: "active" }) ?? "no access";
    if (kind === "anonymous")
      return auth.unauthenticatedTier === "none" ? "no access" : { ...caller, tier: auth.unauthenticatedTier };
    if (kind !== "token") return caller;
    const token = await this.#tokens.findAny(id);
    if (!token) return undefined;
    const roles = token.within_owner ? own.filter((role) => token.roles?.includes(role) ?? true) : (token.roles ?? []);
    return { ...caller, roles, tools: token.tools ?? undefined, ...tokenRights(token, roles, all) };
  }

  /** The operator that a person's or a token's id stands for. */
  async operator(id: string): Promise<Operator | undefined> {
    const token = await this.#tokens.find(id);
    if (token) return this.operatorOfToken(token);
    const person = await this.#people.find(id);
    if (person?.status !== "active") return undefined;
    const roles = this.rolesOf(person);
    return {
      id,
      kind: "person",
      name: labelOf(person),
      person,
      roles,
      can: abilitiesOf(roles, this.#settings().roles),
    };
  }

  /** Returns nothing for a caller's token. */
  async operatorOfToken(token: TokenRecord): Promise<Operator | undefined> {
    const held = token.kind === "operator" ? await this.#ownerAndRoles(token) : undefined;
    if (!held) return undefined;
    const { owner: person, roles } = held;
    const can = person || token.roles ? abilitiesOf(roles, this.#settings().roles) : abilities;
    return { id: token.id, kind: "token", name: token.name, person, roles, can };
  }

  async #ownerAndRoles(token: TokenRecord): Promise<{ owner?: Person; roles: string[] } | undefined> {
    if (!token.owner_id) return { roles: token.roles ?? [] };
    const owner = await this.#people.find(token.owner_id);
    if (!owner || owner.status === "disabled") return undefined;
    if (!token.within_owner) return { owner, roles: token.roles ?? [] };
    return { owner, roles: this.rolesOf(owner).filter((role) => token.roles?.includes(role) ?? true) };
  }

  /** Finds or adds a JWT's person, and stores what the JWT says of them where nothing else keeps that up to date. */
  async #personOfJwt(profile: Profile, claims: Claims): Promise<Person> {
    const known = await this.#people.findBySubject(profile);
    if (!known) return this.#people.update(profile, false);
    // An access token may say less than a sign-in at the provider did, and the provider is asked again for those.
    const isRefreshed = known.signed_in_at !== null && known.issuer === this.#settings().auth.signIn?.issuer;
    if (isRefreshed || known.status === "disabled") return known;
    // A token that names no email leaves the known one, by which the person is disabled.
    const email = claims.email === undefined ? known.email : profile.email;
    const isSame = JSON.stringify([email, profile.groups]) === JSON.stringify([known.email, known.groups]);
    return isSame ? known : this.#people.update({ ...profile, email }, false);
  }

  /** Where any role grants tools, roles decide, and the token's own tier is only a cap. Otherwise that tier decides. */
  #jwtCaller(claims: Claims, person: Member): Principal | undefined {
    const { auth, roles: all } = this.#settings();
    if (!auth.oauth) return undefined;
    const tier = tierOf(claims, auth.oauth);
    const roles = this.rolesOf(person);
    const access = Object.values(all).some((role) => role.tier) ? accessOf(roles, all, tier) : undefined;
    const rights = access ? access.length > 0 && rightsOf(access) : tier && { tier };
    if (!rights) return undefined;
    // A subject is unique only within its issuer.
    const [id, name] = [`${claims.iss}#${claims.sub}`, String(claims.sub)];
    return { id, kind: "oauth", name, ...factsOf(person), roles, ...rights, claims };
  }

  #groupsClaim(): string {
    const { oauth, signIn } = this.#settings().auth;
    return oauth?.groupsClaim ?? signIn?.groupsClaim ?? "groups";
  }
}

/** What a token reaches: all of its tier, or what these roles grant, up to its tier. */
export function tokenRights(
  { tier, tier_is_cap }: Pick<TokenRecord, "tier" | "tier_is_cap">,
  names: readonly string[],
  roles: Roles,
): Pick<Principal, "tier" | "access"> {
  return tier && !tier_is_cap ? { tier } : rightsOf(accessOf(names, roles, tier ?? undefined));
}

function rightsOf(access: readonly ToolAccess[]): { tier: Tier; access: readonly ToolAccess[] } {
  return { tier: grantedTier(access) ?? "read", access };
}

function factsOf({ id, email, groups, status }: Member): Pick<Principal, "personId" | "email" | "groups"> {
  return { personId: id, ...(email && { email }), groups: status === "active" ? groups : [] };
}
