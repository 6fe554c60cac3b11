export const tiers = ["read", "read_write", "admin"] as const;
export type Tier = (typeof tiers)[number];

export const callerKinds = ["token", "person", "oauth", "app", "local", "anonymous"] as const;
export type CallerKind = (typeof callerKinds)[number];

/** What one role grants: the tools that `tools` matches, or all, up to a tier. */
export interface ToolAccess {
  readonly tier: Tier;
  readonly tools?: readonly string[];
}

/** Who makes a call. Users know it as `Caller`, and as `ctx.caller`. */
export interface Principal {
  /** Unique within its kind, and never reused. An anonymous caller's is its address. */
  readonly id: string;
  readonly kind: CallerKind;
  readonly tier: Tier;
  /** What people call it, where the id is not that: a token's name. */
  readonly name?: string;
  /** The allow-list: dotted names or globs. Absent means every tool of its tier. */
  readonly tools?: readonly string[];
  readonly claims?: Readonly<Record<string, unknown>>;
  /** The person whom it acts for: a signed-in one, or a token's owner. */
  readonly personId?: string;
  /** That person's email, if it is verified. */
  readonly email?: string;
  readonly groups?: readonly string[];
  readonly roles?: readonly string[];
  /** What its roles grant. Where this is set, one entry must grant both a tool's tier and its name. */
  readonly access?: readonly ToolAccess[];
  /** The name of the OAuth client that it signed in with. */
  readonly client?: string;
  /** The person's consent to that client. */
  readonly grantId?: string;
}

/** A caller as an app gives it. The kind defaults to `app` and the tier to `read`. */
export type CallerInput = Pick<Principal, "id"> &
  Partial<Pick<Principal, "kind" | "tier" | "name" | "tools" | "claims">>;

/** Copies only the known fields: an app may pass its whole user record, and callers are stored. */
export function toCaller(given: CallerInput): Principal {
  const { id, kind = "app", tier = "read", name, tools, claims } = given;
  if (id === undefined || id === null || id === "") throw new TypeError("A caller needs an id.");
  if (!tiers.includes(tier)) throw new TypeError(`"${tier}" is not a tier; use ${tiers.join(", ")}.`);
  if (!callerKinds.includes(kind)) throw new TypeError(`"${kind}" is not a kind; use ${callerKinds.join(", ")}.`);
  if (tools !== undefined && !isAllowList(tools))
    throw new TypeError("A caller's tools must be a list of names or globs.");
  // A caller that the gateway itself made, such as `ctx.caller`, must keep the limits of its roles.
  const { personId, email, groups, roles, access, client, grantId } = given as Principal;
  const isOurs = ["token", "person", "oauth"].includes(kind) && (personId || access || roles);
  return {
    ...(isOurs && { personId, email, groups, roles, access, client, grantId }),
    id: String(id),
    kind,
    tier,
    ...(name && { name: String(name) }),
    ...(tools && { tools }),
    ...(claims && { claims }),
  };
}

export function isAllowList(value: unknown): value is readonly string[] {
  return Array.isArray(value) && value.every((pattern) => typeof pattern === "string");
}

/** Whoever runs the CLI, or starts the server on stdio. */
export function localCaller(id: string = "local", tier: Tier = "read_write"): Principal {
  return { id, kind: "local", tier };
}

export function tierReaches(tier: Tier, needed: Tier): boolean {
  return tiers.indexOf(tier) >= tiers.indexOf(needed);
}

/** The principal with `auth.max_tier` applied. */
export function capTier(principal: Principal, maxTier: Tier): Principal {
  return tierReaches(maxTier, principal.tier) ? principal : { ...principal, tier: maxTier };
}

const callerKeys = new WeakMap<Principal, string>();

/** Tells callers apart, anonymous ones by their address. It is kept, since each new string must be hashed to be looked up. */
export function callerKey(caller: Principal): string {
  let key = callerKeys.get(caller);
  if (key === undefined) {
    key = `${caller.kind}:${caller.id}`;
    callerKeys.set(caller, key);
  }
  return key;
}

/** The key under which a caller's approvals, memory, runs and results are kept. Anonymous callers own nothing. */
export function ownerKey(caller: Principal): string | undefined {
  return caller.kind === "anonymous" ? undefined : callerKey(caller);
}

/** What to call the person whom a caller acts for: their email, if they have one. */
export function personOf({ kind, name, personId, email }: Principal): string | undefined {
  return personId && (email ?? (kind === "token" ? undefined : name) ?? personId);
}

/** A permission that holds for every caller but an anonymous one. */
export function isAuthenticated(ctx: { readonly caller: Principal }): boolean {
  return ctx.caller.kind !== "anonymous";
}
