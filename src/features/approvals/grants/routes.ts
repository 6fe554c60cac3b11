import { type Context, Hono } from "hono";
import { limitedTo, signedIn } from "../../needs.ts";
import type { AdminEnv } from "../../routes.ts";
import type { BallotParts } from "../ballots.ts";
import { GrantService } from "./service.ts";

/** Those who can approve or manage see and revoke every grant, and anyone else those of their own callers. */
export function grantRoutes(parts: BallotParts): Hono<AdminEnv> {
  const grantsOf = ({ var: { operator, actor } }: Context<AdminEnv>): GrantService =>
    new GrantService(parts, actor, limitedTo(operator, "approve") && limitedTo(operator, "manage"));
  return new Hono<AdminEnv>()
    .get("/", signedIn, async (c) => c.json(await grantsOf(c).list()))
    .delete("/:id", signedIn, async (c) => c.json(await grantsOf(c).revoke(c.req.param("id"))));
}
