import { Hono } from "hono";
import { signedIn } from "../../../features/needs.ts";
import { type AdminEnv, bodyOf } from "../../../features/routes.ts";
import type { Operator } from "../../../identity/directory.ts";
import type { TokenRecord } from "../../../identity/tokens.ts";
import { ToolError } from "../../../model/errors.ts";
import { type Tier, tierReaches } from "../../../model/principal.ts";
import { accessOf, grantedTier } from "../../../model/roles.ts";
import type { AdminParts } from "../parts.ts";
import { callerToken, createdToken, expiryIn } from "./tokens.ts";

/** A person's own caller tokens, which never have more rights than the person has at the time. */
export function ownTokenRoutes(parts: AdminParts): Hono<AdminEnv> {
  const { tokens, settings } = parts;
  const owned = async ({ person }: Operator): Promise<TokenRecord[]> =>
    person ? (await tokens.list(person.id)).filter(({ kind }) => kind === "caller") : [];

  /** Such a token would work no better than its owner's roles allow, but they should hear that now. */
  function requireWithinRights({ roles: held }: Operator, roles: readonly string[] = held, tier?: Tier): void {
    const foreign = roles.find((role) => !held.includes(role));
    if (foreign !== undefined) throw new ToolError("FORBIDDEN", `You do not have the role "${foreign}".`);
    const highest = grantedTier(accessOf(roles, settings().roles));
    if (!highest) throw new ToolError("FORBIDDEN", "The token would reach nothing: none of its roles grants a tool.");
    if (tier && !tierReaches(highest, tier))
      throw new ToolError("FORBIDDEN", `Your roles grant no tier above ${highest}, so the token cannot have ${tier}.`);
  }

  return new Hono<AdminEnv>()
    .get("/", signedIn, async (c) => c.json(await owned(c.var.operator)))
    .post("/", signedIn, async (c) => {
      const { operator, actor } = c.var;
      if (!operator.person) throw new ToolError("FORBIDDEN", "This operator's token has no owner to make a token for.");
      const { expires_in_s: seconds, ...asked } = bodyOf(c, callerToken);
      // An operator's token that was given certain roles must not make one that has all of its owner's.
      const isLimited = operator.kind === "token" && (await tokens.find(operator.id))?.roles !== null;
      const roles = asked.roles?.length ? asked.roles : isLimited ? operator.roles : undefined;
      requireWithinRights(operator, roles, asked.tier);
      const created = await tokens.create({ ...asked, roles, expiresAt: expiryIn(seconds) }, actor, operator.person);
      return c.json(await createdToken(c, parts, created), 201);
    })
    .delete("/:id", signedIn, async (c) => {
      const token = (await owned(c.var.operator)).find(({ id }) => id === c.req.param("id"));
      if (!token) throw new ToolError("NOT_FOUND", "You have no token with that id.");
      await tokens.revoke(token.id, c.var.actor);
      return c.body(null, 204);
    });
}
